// The members of `compact_core` that create or replace the whole filter: construction, copying,
// `clear`, `reserve`, `shrink_to_fit`, `optimize` and `merge`.
#include "bloomery/detail/compact/compact_core.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "resize/rebuild_all.hpp"
#include "state/snapshots.hpp"

namespace bloomery::detail {
namespace {

using namespace compact;

/// Returns a builder whose tables are wide enough for every entry of `sources`, untruncated.
table_builder lossless_builder(const filter_state& filter, std::span<const table_list> sources) {
  table_builder builder{.policy = filter.policy, .settings = filter.settings};
  for (const table_list& tables : sources) {
    for (const hash_table& table : tables) {
      if (table.header().used == 0) continue;
      builder.min_length = std::max(builder.min_length, table.length());
    }
  }
  return builder;
}

table_list empty_tables(const compact_settings& settings, const compact_policy& policy) {
  check_reserved_memory(settings, policy);
  return rebuild_all({}, {.policy = policy, .settings = settings});
}

}  // namespace

compact_core::compact_core(const compact_policy& policy) noexcept : policy_(policy) {}

compact_core::compact_core(compact_core&& other) noexcept
    // NOLINTNEXTLINE(performance-move-constructor-init): a moved-from core may allocate again.
    : policy_(other.allocation_policy()), state_(other.state_.exchange(nullptr)) {}

compact_core& compact_core::operator=(compact_core&& other) noexcept {
  delete state_.exchange(other.state_.exchange(nullptr));
  policy_ = other.policy_;
  return *this;
}

compact_core::~compact_core() { delete state_; }

compact_core::compact_core(const compact_policy& policy, const compact_settings& settings)
    : policy_(policy) {
  settings.check_values();
  table_list tables = empty_tables(settings, policy);
  // `empty_tables` checked the size of a plain filter. A concurrent one has at least one table for
  // each stripe, and so can be larger.
  check_memory_cap(settings, policy, compact::size_bytes(tables));
  state_ = new filter_state(policy, settings, std::move(tables));
}

compact_core::compact_core(const compact_policy& policy, const compact_core& other)
    : policy_(policy) {
  const filter_state* const source = other.state_;
  if (source == nullptr) return;
  state_ = new filter_state(policy, other.settings(), copy_tables(*source, policy));
}

void compact_core::allocate() {
  const std::unique_lock lock = lock_allocation();
  if (unallocated()) adopt({policy_, compact_settings{}});
}

void compact_core::enforce_limits(bool enforced) noexcept {
  policy_.enforces_cap = enforced;
  if (filter_state* const filter = state_) filter->policy.enforces_cap = enforced;
}

void compact_core::clear() {
  filter_state* const filter = state_;
  if (filter == nullptr) return;
  const auto locks = filter->lock_all_stripes();
  compact_settings initial = filter->settings;
  initial.reserved = initial.first_capacity;
  filter->replace_all(empty_tables(initial, policy_));
  filter->settings.reserved = initial.reserved;
}

void compact_core::reserve(std::uint64_t keys) {
  filter_state& filter = allocated_state();
  const auto locks = filter.lock_all_stripes();
  if (keys <= filter.settings.reserved) return;
  check_capacity_and_rate(keys, filter.settings.error_rate);
  const std::array sources{filter.all_tables()};
  table_builder builder = lossless_builder(filter, sources);
  builder.settings.reserved = keys;
  check_reserved_memory(builder.settings, policy_);
  filter.replace_all(rebuild_all(sources, builder));
  filter.settings.reserved = keys;
}

void compact_core::shrink_to_fit() {
  filter_state* const filter = state_;
  if (filter == nullptr) return;
  const auto locks = filter->lock_all_stripes();
  table_builder builder{.policy = policy_, .settings = filter->settings, .may_truncate = true};
  builder.settings.reserved = 0;
  table_list tables = rebuild_all(std::array{filter->all_tables()}, builder);
  if (compact::size_bytes(tables) <= filter->size_bytes) {
    filter->replace_all(std::move(tables));
  } else {
    // The old tables are smaller and stay. With no keys reserved, erases must now shrink them.
    for (const hash_table& table : filter->all_tables()) {
      table.header().shrink_at = shrink_threshold(table.header().used);
    }
  }
  filter->settings.reserved = 0;
}

void compact_core::optimize(optimize_for goal) {
  compact_settings::check_goal(goal);
  filter_state& filter = allocated_state();
  const auto locks = filter.lock_all_stripes();
  const std::array sources{filter.all_tables()};
  // A file that was saved while another thread converted the filter has the old goal and some
  // tables of the new form. So a filter for memory may still have lanes to convert.
  const bool has_lanes = std::ranges::any_of(
      sources.front(), [](const hash_table& table) { return table.format != line_format::packed; });
  if (goal == filter.settings.goal && (goal == optimize_for::speed || !has_lanes)) return;
  table_builder builder{.policy = policy_, .settings = filter.settings, .may_truncate = true};
  builder.settings.goal = goal;
  check_reserved_memory(builder.settings, policy_);
  filter.replace_all(rebuild_all(sources, builder));
  filter.settings.goal = goal;
}

void compact_core::merge(std::span<const compact_core* const> others,
                         std::optional<max_error_rate> rate_limit) {
  if (others.empty()) {
    // The caller has copied its only source into this core, which raises no rate. So only an
    // explicit limit is checked.
    if (rate_limit) check_merged_rate(estimated_error_rate(), 0, rate_limit);
    return;
  }
  std::vector<table_list> sources;
  double highest_requested_rate = settings().error_rate;
  for (const compact_core* const other : others) {
    sources.push_back(validated_snapshot(*other->state_));
    highest_requested_rate = std::max(highest_requested_rate, other->settings().error_rate);
  }
  filter_state& filter = *state_;
  const auto locks = filter.lock_all_stripes();
  sources.push_back(filter.all_tables());
  table_list tables = rebuild_all(sources, lossless_builder(filter, sources));
  word coverage = 0;
  for (const hash_table& table : tables) coverage += table.header().budget.spent;
  check_merged_rate(rate_of(coverage), highest_requested_rate, rate_limit);
  filter.replace_all(std::move(tables));
}

}  // namespace bloomery::detail

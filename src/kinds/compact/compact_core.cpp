// The members of `compact_core` that create or replace the whole filter: construction, copying,
// `clear`, `reserve`, `shrink_to_fit`, `optimize` and `merge`.
#include "bloomery/detail/compact/compact_core.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

#include "bloomery/error.hpp"
#include "resize/rebuild_all.hpp"
#include "state/snapshots.hpp"

namespace bloomery::detail {
namespace {

using namespace compact;

/// Returns the length of the longest new entry in any table that is not empty.
unsigned max_length_in(std::span<const table_list> sources) {
  unsigned length = min_entry_length;
  for (const table_list& tables : sources) {
    for (const hash_table& table : tables) {
      if (table.header().used != 0) length = std::max(length, table.length());
    }
  }
  return length;
}

/// Rebuilds `sources` into tables that are wide enough for every entry, untruncated.
table_list rebuild_losslessly(std::span<const table_list> sources, const compact_settings& settings,
                              const compact_policy& policy) {
  return rebuild_all(
      sources, {.policy = policy, .settings = settings, .min_length = max_length_in(sources)});
}

filter_contents empty_contents(const compact_settings& settings, const compact_policy& policy,
                               bool may_be_array = true) {
  if (entry_array array = may_be_array ? array_for({}, 0, settings, policy) : entry_array()) {
    return {.array = std::move(array)};
  }
  check_reserved_memory(settings, policy);
  return {.tables = rebuild_all({}, {.policy = policy, .settings = settings})};
}

/// Returns the entries of all `sources`, or nothing if any of them has tables or the entries are
/// past the budget of an array.
std::optional<entry_list> merge_arrays(std::span<const filter_snapshot> sources,
                                       const compact_settings& settings) {
  entry_list entries;
  for (const filter_snapshot& source : sources) {
    if (!source.array) return std::nullopt;
    const std::span<const entry> added = source.array.entries();
    if (settings.is_digest_set()) {
      entries = unite_entries(entries, added);
    } else {
      entries.insert(entries.end(), added.begin(), added.end());
    }
  }
  check_total_count(total_count(entries));
  std::ranges::sort(entries, {}, &entry::bits);
  entries.resize(truncate_entries(entries).size());
  if (!is_within_array_budget(entries, entries.size(), settings.error_rate)) return std::nullopt;
  return entries;
}

/// Returns the contents of a filter with `settings` that has the inserts of all `sources`.
filter_contents merged_contents(std::span<filter_snapshot> sources,
                                const compact_settings& settings, const compact_policy& policy) {
  if (const std::optional entries = merge_arrays(sources, settings)) {
    return contents_for(*entries, 0, settings, policy);
  }
  std::vector<table_list> tables;
  for (filter_snapshot& source : sources) {
    if (!source.array) tables.push_back(std::move(source.tables));
  }
  // An array's entries stay as long as its own rate needs, and as the other tables have space for.
  const unsigned length = max_length_in(tables);
  for (filter_snapshot& source : sources) {
    if (!source.array) continue;
    source.settings.goal = optimize_for::memory;  // Lanes would round the length up.
    tables.push_back(tables_for(source.array.entries(), source.settings, heap_policy(), length));
  }
  return {.tables = rebuild_losslessly(tables, settings, policy)};
}

}  // namespace

compact_core::compact_core(const compact_policy& policy) noexcept : policy_(policy) {}

// NOLINTNEXTLINE(performance-move-constructor-init): a moved-from core may allocate again.
compact_core::compact_core(compact_core&& other) noexcept : policy_(other.allocation_policy()) {
  adopt(std::move(other));
}

compact_core& compact_core::operator=(compact_core&& other) noexcept {
  if (this == &other) return *this;
  const std::unique_ptr<filter_root> old(root_);
  policy_ = other.policy_;
  adopt(std::move(other));
  return *this;
}

compact_core::~compact_core() { delete root_; }

compact_core::compact_core(const compact_policy& policy, const compact_settings& settings)
    : policy_(policy) {
  filter_contents contents = empty_contents(settings, policy);
  // `empty_contents` checked the size of a plain filter. A concurrent one has at least one table
  // for each stripe, and so can be larger.
  check_memory_cap(settings, policy, contents.size_bytes());
  take_root(std::make_unique<filter_root>(policy, settings, std::move(contents)));
}

compact_core::compact_core(const compact_policy& policy, const compact_core& other)
    : policy_(policy) {
  const filter_root* const source = other.root_;
  if (source == nullptr) return;
  filter_snapshot copy = copy_contents(*source, policy);
  const compact_settings copied_settings = copy.settings;
  take_root(std::make_unique<filter_root>(policy, copied_settings, std::move(copy)));
}

void compact_core::take_root(std::unique_ptr<filter_root> root) noexcept {
  state_.store(root && !root->array ? root->state.get() : nullptr, std::memory_order_release);
  // This comes second, since a thread that sees the root may go on to change `state_`.
  root_.store(root.release(), std::memory_order_release);
}

void compact_core::adopt(compact_core&& source) noexcept {
  std::unique_ptr<filter_root> root(source.root_);
  source.take_root(nullptr);
  take_root(std::move(root));
}

void compact_core::allocate() {
  const std::unique_lock lock = lock_allocation();
  if (unallocated()) adopt({policy_, compact_settings{}});
}

void compact_core::enforce_limits(bool enforced) noexcept {
  policy_.enforces_cap = enforced;
  const filter_root* const root = root_;
  if (root != nullptr && root->state) root->state->policy.enforces_cap = enforced;
}

void compact_core::keep_tables() {
  policy_.uses_arrays = false;
  filter_root* const root = root_;
  if (root == nullptr || !root->array) return;
  root_writer(*root, state_, policy_)
      .install({.tables = tables_for(root->array.entries(), root->settings, policy_)},
               root->settings);
}

void compact_core::clear() {
  filter_root* const root = root_;
  if (root == nullptr) return;
  root_writer writer(*root, state_, policy_);
  compact_settings initial = root->settings;
  initial.reserved = initial.first_capacity;
  writer.install(empty_contents(initial, policy_, writer.may_install_array()), initial);
}

void compact_core::reserve(std::uint64_t keys) {
  filter_root& root = allocated_root();
  root_writer writer(root, state_, policy_);
  if (keys <= root.settings.reserved && (!root.array || keys <= root.array.capacity())) return;
  check_capacity_and_rate(keys, root.settings.error_rate);
  compact_settings next = root.settings;
  next.reserved = std::max(next.reserved, keys);
  check_reserved_memory(next, policy_);
  if (root.array) {
    return writer.install(contents_for(root.array.entries(), keys, next, policy_), next);
  }
  writer.install(
      {.tables = rebuild_losslessly(std::array{root.state->all_tables()}, next, policy_)}, next);
}

void compact_core::shrink_to_fit() {
  filter_root* const root = root_;
  if (root == nullptr) return;
  root_writer writer(*root, state_, policy_);
  compact_settings next = root->settings;
  next.reserved = 0;
  if (root->array) {
    return writer.install(contents_for(root->array.entries(), 0, next, policy_), next);
  }
  const std::array sources{root->state->all_tables()};
  filter_contents fitted;
  if (writer.may_install_array()) fitted.array = array_for(sources.front(), next, policy_);
  if (!fitted.array) {
    fitted.tables =
        rebuild_all(sources, {.policy = policy_, .settings = next, .may_truncate = true});
  }
  if (fitted.size_bytes() <= root->state->size_bytes)
    return writer.install(std::move(fitted), next);
  // The old tables are smaller and stay. With no keys reserved, erases must now shrink them.
  for_each_table(root->state.get(), [](const hash_table& table) {
    table.header().shrink_at = shrink_threshold(table.header().used);
  });
  root->settings = next;
}

void compact_core::optimize(optimize_for goal) {
  compact_settings::check_goal(goal);
  filter_root& root = allocated_root();
  root_writer writer(root, state_, policy_);
  const std::array sources{root.array ? table_list() : root.state->all_tables()};
  // A file that was saved while another thread converted the filter has the old goal and some
  // tables of the new form. So a filter for memory may still have lanes to convert.
  const bool has_any_lanes = std::ranges::any_of(
      sources.front(), [](const hash_table& table) { return has_lanes(table.format); });
  if (goal == root.settings.goal && (goal == optimize_for::speed || !has_any_lanes)) return;
  compact_settings next = root.settings;
  next.goal = goal;
  check_reserved_memory(next, policy_);
  if (root.array) {
    return writer.install(contents_for(root.array.entries(), 0, next, policy_), next);
  }
  writer.install(
      {.tables = rebuild_all(sources, {.policy = policy_, .settings = next, .may_truncate = true})},
      next);
}

void compact_core::merge(std::span<const compact_core* const> others,
                         std::optional<max_error_rate> rate_limit) {
  if (others.empty()) {
    // The caller has copied its only source into this core, which raises no rate. So only an
    // explicit limit is checked.
    if (rate_limit) check_merged_rate(estimated_error_rate(), 0, rate_limit);
    return;
  }
  std::vector<filter_snapshot> sources;
  sources.reserve(others.size() + 1);
  for (const compact_core* const other : others) {
    sources.push_back(validated_snapshot(*other->root_));
  }
  filter_root& root = *root_;
  root_writer writer(root, state_, policy_);
  sources.push_back({root.array ? filter_contents{.array = root.array.copy(heap_policy())}
                                : filter_contents{.tables = root.state->all_tables()},
                     root.settings});
  double highest_requested_rate = 0;
  for (const filter_snapshot& source : sources) {
    if (source.settings.mode != root.settings.mode) {
      fail<std::invalid_argument>(
          "a digest set, which dedup makes by default, merges only with other digest sets");
    }
    highest_requested_rate = std::max(highest_requested_rate, source.settings.error_rate);
  }
  filter_contents merged = merged_contents(sources, root.settings, policy_);
  auto coverage = static_cast<word>(total_coverage(merged.array.entries()));
  for (const hash_table& table : merged.tables) coverage += table.header().budget.spent;
  check_merged_rate(rate_of(coverage), highest_requested_rate, rate_limit);
  writer.install(std::move(merged), root.settings);
}

}  // namespace bloomery::detail

// The core as a whole: making, copying, merging, resizing and measuring it.
#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "bloomery/error.hpp"
#include "bloomery/policy/allocator.hpp"
#include "nesting.hpp"
#include "state.hpp"

namespace bloomery::detail {
namespace {

using namespace compact;

/// For tables that keep all the bits of their entries.
builder exact_builder(const state& filter, std::span<const table_list> sources) {
  builder wanted{filter.policy, filter.settings};
  for (const table_list& tables : sources) {
    for (const table& each : tables) {
      if (each.header().used != 0) wanted.length = std::max(wanted.length, each.length());
    }
  }
  return wanted;
}

/// Throws, before any memory is touched, unless the reserved keys can be given their room.
void check_reserved_room(const compact_settings& settings, const compact_policy& policy) {
  const std::uint64_t bytes = first_size_bytes(settings);
  check_cap(settings, policy, bytes);
  if (policy.uses_heap) check_heap_has(bytes);
}

table_list empty_tables(const compact_settings& settings, const compact_policy& policy) {
  check_reserved_room(settings, policy);
  return repack({}, {policy, settings});
}

/// A view shares the words, and whatever may change a view's words checks them first.
table_list copy_tables(const state& from, const compact_policy& policy) {
  table_list tables;
  for_each_table(&from, [&](const table& each) {
    if (policy.make == nullptr) {
      tables.push_back(each);
    } else {
      tables.push_back(from.policy.make == nullptr ? checked_copy(each, policy)
                                                   : each.copy(policy));
    }
  });
  return tables;
}

/// Tables that no other thread changes. With copies, only one filter is ever locked at a time.
table_list steady_tables(const state& from) {
  return from.policy.concurrent ? copy_tables(from, on_heap()) : from.all_tables();
}

/// The same, and undamaged.
table_list sound_tables(const state& from) {
  return from.policy.make == nullptr ? copy_tables(from, on_heap()) : steady_tables(from);
}

entry_list entries_of_table_at(state& filter, word hashed) {
  const stripe& part = filter.stripe_of(hashed);
  const std::unique_lock held = filter.hold(part);
  return entries_of(part.tables.find(hashed));
}

template <std::invocable<const table&> Measure>
std::uint64_t sum_of(const state* filter, Measure measure) {
  std::uint64_t total = 0;
  for_each_table(filter, [&](const table& each) { total += measure(each); });
  return total;
}

void check_goal(optimize_for goal) {
  if (goal == optimize_for::memory || goal == optimize_for::speed) return;
  fail<std::invalid_argument>("optimize_for is memory or speed, not ", static_cast<int>(goal));
}

void check_values(const compact_settings& settings) {
  check_first_size(settings.first_capacity, settings.error_rate);
  check_goal(settings.goal);
  if (settings.growth != growth_options{.max_bytes = settings.growth.max_bytes}) {
    fail<std::invalid_argument>("of the growth options, a compact filter takes only max_bytes");
  }
}

double rate_of(word mass) { return std::ldexp(static_cast<double>(mass), -int{word_bits}); }

}  // namespace

void compact_settings::check() const {
  check_values(*this);
  check_cap(*this, compact_policy{}, first_size_bytes(*this));
}

void compact_settings::check_heap() const { check_heap_has(first_size_bytes(*this)); }

compact_core::compact_core(const compact_policy& policy) noexcept : policy_(policy) {}

compact_core::compact_core(compact_core&& other) noexcept
    // NOLINTNEXTLINE(performance-move-constructor-init): a moved-from core may allocate again.
    : policy_(other.own_policy()), state_(other.state_.exchange(nullptr)) {}

compact_core& compact_core::operator=(compact_core&& other) noexcept {
  delete state_.exchange(other.state_.exchange(nullptr));
  policy_ = other.policy_;
  return *this;
}

compact_core::~compact_core() { delete state_; }

compact_core::compact_core(const compact_policy& policy, const compact_settings& settings)
    : policy_(policy) {
  check_values(settings);
  table_list tables = empty_tables(settings, policy);
  check_cap(settings, policy, compact::size_bytes(tables));
  state_ = new state(policy, settings, std::move(tables));
}

compact_core::compact_core(const compact_policy& policy, const compact_core& other)
    : policy_(policy) {
  const state* const theirs = other.state_;
  if (theirs != nullptr) state_ = new state(policy, other.settings(), copy_tables(*theirs, policy));
}

void compact_core::allocate() {
  const std::unique_lock held = lock_allocation();
  if (unallocated()) adopt({policy_, compact_settings{}});
}

void compact_core::enforce_limits(bool enforced) noexcept {
  policy_.enforces_cap = enforced;
  if (state* const filter = state_) filter->policy.enforces_cap = enforced;
}

void compact_core::clear() {
  state* const filter = state_;
  if (filter == nullptr) return;
  const auto held = filter->hold_all();
  compact_settings fresh = filter->settings;
  fresh.reserved = fresh.first_capacity;
  filter->replace_all(empty_tables(fresh, policy_));
  filter->settings.reserved = fresh.reserved;
}

void compact_core::reserve(std::uint64_t keys) {
  state& filter = writable_state();
  const auto held = filter.hold_all();
  if (keys <= filter.settings.reserved) return;
  check_first_size(keys, filter.settings.error_rate);
  const std::array sources{filter.all_tables()};
  builder wanted = exact_builder(filter, sources);
  wanted.settings.reserved = keys;
  check_reserved_room(wanted.settings, policy_);
  filter.replace_all(repack(sources, wanted));
  filter.settings.reserved = keys;
}

void compact_core::shrink_to_fit() {
  state* const filter = state_;
  if (filter == nullptr) return;
  const auto held = filter->hold_all();
  builder wanted{policy_, filter->settings};
  wanted.settings.reserved = 0;
  table_list tables = repack(std::array{filter->all_tables()}, wanted);
  if (compact::size_bytes(tables) <= filter->size_bytes) {
    filter->replace_all(std::move(tables));
  } else {  // It is as small as it can be, but has to follow its keys down from now on.
    for (const table& each : filter->all_tables())
      each.header().shrink_at = shrink_mark(each.header().used);
  }
  filter->settings.reserved = 0;
}

void compact_core::optimize(optimize_for goal) {
  check_goal(goal);
  state& filter = writable_state();
  const auto held = filter.hold_all();
  const std::array sources{filter.all_tables()};
  // A save that a conversion overtook has the old goal, and some tables of the new.
  const bool has_lanes = std::ranges::any_of(
      sources.front(), [](const table& each) { return each.format != line_format::packed; });
  if (goal == filter.settings.goal && (goal == optimize_for::speed || !has_lanes)) return;
  builder wanted{policy_, filter.settings};
  wanted.settings.goal = goal;
  check_reserved_room(wanted.settings, policy_);
  filter.replace_all(repack(sources, wanted));
  filter.settings.goal = goal;
}

void compact_core::merge(std::span<const compact_core* const> others,
                         std::optional<max_error_rate> accepted) {
  if (others.empty()) {  // A copy raises no rate, so only a limit that is given counts.
    if (accepted) check_merged_rate(estimated_error_rate(), 0, accepted);
    return;
  }
  std::vector<table_list> sources;
  double loosest = settings().error_rate;
  for (const compact_core* const each : others) {
    sources.push_back(sound_tables(*each->state_));
    loosest = std::max(loosest, each->settings().error_rate);
  }
  state& filter = *state_;
  const auto held = filter.hold_all();
  sources.push_back(filter.all_tables());
  table_list tables = repack(sources, exact_builder(filter, sources));
  word mass = 0;
  for (const table& each : tables) mass += each.header().rate.mass;
  check_merged_rate(rate_of(mass), loosest, accepted);
  filter.replace_all(std::move(tables));
}

compact_settings compact_core::settings() const {
  const state* const filter = state_;
  if (filter == nullptr) return {};
  const std::unique_lock held = filter->hold(filter->stripes.front());
  return filter->settings;
}

std::uint64_t compact_core::size() const {
  return sum_of(state_, [](const table& each) { return each.header().inserts; });
}

std::uint64_t compact_core::capacity() const {
  // The tables' rooms include a margin for chance, so that none grows before the reserved keys are
  // in.
  const std::uint64_t reserved = settings().reserved;
  return std::max(reserved, sum_of(state_, [reserved](const table& each) {
                    const key_share share = share_of(reserved, each.range.depth);
                    return each.shape.room <= share.most ? reserved >> each.range.depth
                                                         : each.shape.room;
                  }));
}

std::uint64_t compact_core::max_capacity() const {
  const compact_settings made = settings();
  const unsigned depth = stripe_depth(policy_);
  const std::uint64_t as_new = reach_of_growth(made, depth);
  // A merge, a `reserve` or a split into stripes can leave less of the budget than growth would.
  std::optional<growth_point> poorest;
  for_each_table(state_, [&](const table& each) {
    const growth_point full = when_full(each);
    if (!poorest || full.slack < poorest->slack) poorest = full;
  });
  if (!poorest) return as_new;
  const std::uint64_t first_keys = std::max(made.reserved, made.first_capacity);
  return std::min(as_new, reach_from(*poorest, first_keys, made, depth));
}

std::uint64_t compact_core::size_bytes() const noexcept {
  const state* const filter = state_;
  return filter != nullptr ? filter->size_bytes.load() : 0;
}

double compact_core::error_rate_bound() const {
  const word limit = sum_of(state_, [](const table& each) { return each.header().rate.limit; });
  return std::max(settings().error_rate, rate_of(limit));
}

// Where the keys' digests lie in only a part of all, so do those of the keys that are asked for.
double compact_core::estimated_error_rate() const {
  constexpr std::uint64_t enough_to_tell = 64;
  constexpr double even_spread = 0.6;
  word first = ~word{0};  // These lie in the outermost tables that are not empty.
  word last = 0;
  std::uint64_t count = 0;
  const double rate = rate_of(sum_of(state_, [&](const table& each) {
    if (each.header().used != 0) {
      first = std::min(first, each.range.first);
      last = each.range.first;
      count += each.header().used - each.header().second_slots;
    }
    return each.header().rate.mass;
  }));
  if (count < enough_to_tell || rate_of(last - first) >= even_spread) return rate;
  const entry_list lowest = entries_of_table_at(*state_, first);
  const entry_list highest = entries_of_table_at(*state_, last);
  if (lowest.empty() || highest.empty()) return rate;  // Another thread has erased them.
  const double spread =
      rate_of(highest.back().first() + highest.back().mass() - 1 - lowest.front().first());
  return spread >= even_spread ? rate : std::min(1.0, rate / spread);
}

double compact_core::estimated_size() const {
  return static_cast<double>(sum_of(state_, count_innermost));
}

double compact_core::estimated_union_size(const compact_core& other) const {
  if (unallocated() || other.unallocated()) return estimated_size() + other.estimated_size();
  const std::array sources{sound_tables(*state_), sound_tables(*other.state_)};
  const unsigned depth = depth_for((size_bytes() + other.size_bytes()) / 2);
  std::uint64_t total = 0;
  for (word index = 0; index >> depth == 0; ++index) {
    total += innermost(gather(sources, digest_range::at(index, depth)));
  }
  return static_cast<double>(total);
}

bool compact_core::equals(const compact_core& other) const {
  if (unallocated() || other.unallocated()) return unallocated() == other.unallocated();
  const auto same_words = [](const table& a, const table& b) {
    return std::ranges::equal(a.words(), b.words());
  };
  return settings() == other.settings() &&
         std::ranges::equal(steady_tables(*state_), steady_tables(*other.state_), same_words);
}

void compact_core::report(std::vector<report_field>& facts) const {
  const std::uint64_t room = sum_of(state_, [](const table& each) { return each.shape.room; });
  const std::uint64_t used = sum_of(state_, [](const table& each) { return each.header().used; });
  facts.insert(facts.end(), {{"error_rate_bound", error_rate_bound()},
                             {"inserts", size()},
                             {"regions", sum_of(state_, [](const table&) { return 1U; })},
                             {"fill", static_cast<double>(used) /
                                          static_cast<double>(std::max<word>(room, 1))}});
}

}  // namespace bloomery::detail

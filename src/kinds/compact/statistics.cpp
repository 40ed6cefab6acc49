// The members of `compact_core` that only read the whole filter: its settings, sizes,
// false-positive rates, estimates of distinct keys, equality and report.
//
// table/hash_table.hpp has a glossary of the terms.
#include <algorithm>
#include <array>

#include "bloomery/detail/compact/compact_core.hpp"
#include "inspect/contents.hpp"
#include "inspect/nesting.hpp"
#include "resize/rebuild_all.hpp"
#include "state/snapshots.hpp"

namespace bloomery::detail {
namespace {

using namespace compact;

/// Returns all entries of the table that a digest belongs to.
entry_list entries_of_table_at(filter_state& filter, word hashed) {
  const lock_stripe& stripe = filter.stripe_of(hashed);
  const std::unique_lock lock = filter.lock_out_writers(stripe);
  return entries_of(stripe.tables.find(hashed));
}

template <std::invocable<const hash_table&> Measure>
std::uint64_t sum_over_tables(const filter_state* filter, Measure measure) {
  std::uint64_t total = 0;
  for_each_table(filter, [&](const hash_table& table) { total += measure(table); });
  return total;
}

}  // namespace

compact_settings compact_core::settings() const {
  const filter_state* const filter = state_;
  if (filter == nullptr) return {};
  const std::unique_lock lock = filter->lock_out_writers(filter->stripes.front());
  return filter->settings;
}

std::uint64_t compact_core::size() const {
  return sum_over_tables(state_, [](const hash_table& table) { return table.header().inserts; });
}

std::uint64_t compact_core::capacity() const {
  // A table's capacity includes a margin for chance, so that no table grows before the reserved
  // keys are in. That margin is not reported.
  const std::uint64_t reserved = settings().reserved;
  const std::uint64_t total = sum_over_tables(state_, [reserved](const hash_table& table) {
    const key_estimate share = keys_per_table(reserved, table.range.depth);
    return table.shape.slot_capacity <= share.upper_bound ? reserved >> table.range.depth
                                                          : table.shape.slot_capacity;
  });
  return std::max(reserved, total);
}

std::uint64_t compact_core::max_capacity() const {
  const compact_settings current = settings();
  const unsigned depth = stripe_depth(policy_);
  const std::uint64_t as_new = max_capacity_when_new(current, depth);
  // A merge, a `reserve` or a split into stripes can leave less error budget than plain growth
  // would. The result is based on the table that has the least budget left for its share of the
  // digests.
  std::optional<growth_point> tightest;
  for_each_table(state_, [&](const hash_table& table) {
    const growth_point full = point_when_full(table);
    if (!tightest || full.remaining < tightest->remaining) tightest = full;
  });
  if (!tightest) return as_new;
  const std::uint64_t first_keys = std::max(current.reserved, current.first_capacity);
  return std::min(as_new, max_capacity_from(*tightest, first_keys, current, depth));
}

std::uint64_t compact_core::size_bytes() const noexcept {
  const filter_state* const filter = state_;
  return filter != nullptr ? filter->size_bytes.load() : 0;
}

double compact_core::error_rate_bound() const {
  const word limit =
      sum_over_tables(state_, [](const hash_table& table) { return table.header().budget.limit; });
  return std::max(settings().error_rate, rate_of(limit));
}

// The total coverage is the rate for uniformly random digests, except that it counts twice the
// digests that two entries match. If the stored digests occupy only a part of the digest space,
// queries are assumed to come from that part too, and the rate is scaled up.
double compact_core::estimated_error_rate() const {
  constexpr std::uint64_t min_sample = 64;
  constexpr double even_spread = 0.6;
  // The first digests of the lowest and the highest table that are not empty.
  word first = ~word{0};
  word last = 0;
  std::uint64_t count = 0;
  const double rate = rate_of(sum_over_tables(state_, [&](const hash_table& table) {
    if (table.header().used != 0) {
      first = std::min(first, table.range.first);
      last = table.range.first;
      count += table.header().used - table.header().second_slots;
    }
    return table.header().budget.spent;
  }));
  if (count < min_sample || rate_of(last - first) >= even_spread) return rate;
  const entry_list lowest = entries_of_table_at(*state_, first);
  const entry_list highest = entries_of_table_at(*state_, last);
  if (lowest.empty() || highest.empty()) return rate;  // Another thread has erased the entries.
  const double spread =
      rate_of(highest.back().first() + highest.back().coverage() - 1 - lowest.front().first());
  return spread >= even_spread ? rate : std::min(1.0, rate / spread);
}

double compact_core::estimated_size() const {
  return static_cast<double>(
      sum_over_tables(state_, [](const hash_table& table) { return count_innermost(table); }));
}

double compact_core::estimated_union_size(const compact_core& other) const {
  if (unallocated() || other.unallocated()) return estimated_size() + other.estimated_size();
  const std::array sources{validated_snapshot(*state_), validated_snapshot(*other.state_)};
  // Merges one range at a time, to bound the memory. A slot takes about two bytes.
  const unsigned depth = depth_for((size_bytes() + other.size_bytes()) / 2);
  std::uint64_t total = 0;
  for (word index = 0; index >> depth == 0; ++index) {
    total += count_innermost(merged_entries_in(sources, digest_range::nth(index, depth)));
  }
  return static_cast<double>(total);
}

bool compact_core::equals(const compact_core& other) const {
  if (unallocated() || other.unallocated()) return unallocated() == other.unallocated();
  const auto same_words = [](const hash_table& a, const hash_table& b) {
    return std::ranges::equal(a.words(), b.words());
  };
  return settings() == other.settings() &&
         std::ranges::equal(snapshot_tables(*state_), snapshot_tables(*other.state_), same_words);
}

void compact_core::report(std::vector<report_field>& fields) const {
  const std::uint64_t slots =
      sum_over_tables(state_, [](const hash_table& table) { return table.shape.slot_capacity; });
  const std::uint64_t used =
      sum_over_tables(state_, [](const hash_table& table) { return table.header().used; });
  // The tables are reported as "regions", their name in release 1.1.
  const std::uint64_t tables = sum_over_tables(state_, [](const hash_table&) { return 1U; });
  fields.insert(fields.end(), {{"error_rate_bound", error_rate_bound()},
                               {"inserts", size()},
                               {"regions", tables},
                               {"fill", static_cast<double>(used) /
                                            static_cast<double>(std::max<word>(slots, 1))}});
}

}  // namespace bloomery::detail

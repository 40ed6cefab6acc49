// The members of `compact_core` that only read the whole filter: its settings, sizes,
// false-positive rates, estimates of distinct keys, equality and report.
//
// table/hash_table.hpp has a glossary of the terms.
#include <algorithm>
#include <optional>

#include "bloomery/detail/compact/compact_core.hpp"
#include "inspect/contents.hpp"
#include "inspect/nesting.hpp"
#include "sizing.hpp"
#include "state/snapshots.hpp"

namespace bloomery::detail {
namespace {

using namespace compact;

/// Returns all entries of the table that a digest belongs to.
entry_list entries_of_table_at(const filter_state& filter, word hashed) {
  const lock_stripe& stripe = filter.stripes[filter.policy.concurrent ? stripe_number(hashed) : 0];
  const std::unique_lock lock = filter.lock_out_writers(stripe);
  return entries_of(stripe.tables.find(hashed));
}

template <std::invocable<const hash_table&> Measure>
std::uint64_t sum_over_tables(const root_reader& filter, Measure measure) {
  std::uint64_t total = 0;
  for_each_table(filter.state, [&](const hash_table& table) { total += measure(table); });
  return total;
}

std::uint64_t slots_in_use(const root_reader& filter) {
  return sum_over_tables(filter, [](const hash_table& table) { return table.header().used; });
}

std::uint64_t table_count(const root_reader& filter) {
  return sum_over_tables(filter, [](const hash_table&) { return 1U; });
}

/// Returns the exact number of digests in a digest set. In a table, each takes one slot.
std::uint64_t set_size(const root_reader& filter) {
  if (filter.array != nullptr) return count_members(filter.array->entries());
  return sum_over_tables(filter, [](const hash_table& table) {
    // The header of a damaged view may claim more slots than its table has room for.
    return std::min<word>(table.header().used,
                          table.words().size() * word_bits / table.shape.slot_bits());
  });
}

double count_distinct_keys(const root_reader& filter) {
  if (filter.settings.is_digest_set()) return static_cast<double>(set_size(filter));
  if (filter.array != nullptr) return static_cast<double>(count_innermost(filter.array->entries()));
  return static_cast<double>(
      sum_over_tables(filter, [](const hash_table& table) { return count_innermost(table); }));
}

}  // namespace

compact_settings compact_core::settings() const {
  const filter_root* const root = root_;
  if (root == nullptr) return {};
  const std::unique_lock lock = root->lock_out_writers();
  return root->settings;
}

std::uint64_t compact_core::size() const {
  const root_reader filter(root_);
  if (filter.settings.is_digest_set()) return set_size(filter);
  if (filter.array != nullptr) return static_cast<word>(total_count(filter.array->entries()));
  return sum_over_tables(filter, [](const hash_table& table) { return table.header().inserts; });
}

std::uint64_t compact_core::capacity() const {
  const root_reader filter(root_);
  const std::uint64_t reserved = filter.settings.reserved;
  if (filter.array != nullptr) return std::max<word>(reserved, filter.array->capacity());
  // A table's capacity includes a margin for chance, so that no table grows before the reserved
  // keys are in. That margin is not reported.
  const std::uint64_t total = sum_over_tables(filter, [reserved](const hash_table& table) {
    const key_estimate share = keys_per_table(reserved, table.range.depth);
    return table.shape.slot_capacity <= share.upper_bound ? reserved >> table.range.depth
                                                          : table.shape.slot_capacity;
  });
  return std::max(reserved, total);
}

std::uint64_t compact_core::max_capacity() const {
  const root_reader filter(root_);
  const compact_settings& current = filter.settings;
  const unsigned depth = stripe_depth(policy_);
  const std::uint64_t as_new = max_capacity_when_new(current, depth);
  // A merge, a `reserve` or a split into stripes can leave less error budget than plain growth
  // would. The result is based on the table that has the least budget left for its share of the
  // digests.
  std::optional<growth_point> tightest;
  const auto consider = [&](const hash_table& table) {
    const growth_point full = point_when_full(table);
    if (!tightest || full.remaining < tightest->remaining) tightest = full;
  };
  for_each_table(filter.state, consider);
  if (filter.array != nullptr) {
    const std::span<const entry> entries = filter.array->entries();
    // An array whose entries are all new spends less than tables that grew to the same size.
    if (current.reserved != current.first_capacity ||
        total_coverage(entries) != double_word{min_coverage} * entries.size()) {
      compact_policy on_heap = heap_policy();
      on_heap.concurrent = policy_.concurrent;
      std::ranges::for_each(tables_for(entries, current, on_heap), consider);
    }
  }
  if (!tightest) return as_new;
  const std::uint64_t first_keys = std::max(current.reserved, current.first_capacity);
  return std::min(as_new, max_capacity_from(*tightest, first_keys, current, depth));
}

std::uint64_t compact_core::size_bytes() const noexcept {
  if (const filter_state* const filter = state_) return filter->size_bytes;
  const root_reader filter(root_);
  if (filter.array != nullptr) return filter.array->words().size_bytes();
  return filter.state != nullptr ? filter.state->size_bytes.load() : 0;
}

std::uint64_t compact_core::heap_bytes() const {
  const filter_root* const root = root_;
  if (root == nullptr) return policy_.allocator_bytes;
  // The state is counted even if its stripes are closed. A reader keeps it from being created.
  const root_reader reader(root);
  return policy_.allocator_bytes + sizeof(filter_root) + (root->lock ? sizeof(root_lock) : 0) +
         (reader.array != nullptr ? reader.array->heap_bytes(policy_) : 0) +
         (root->state ? root->state->heap_bytes() : 0);
}

double compact_core::error_rate_bound() const {
  const root_reader filter(root_);
  const word limit =
      sum_over_tables(filter, [](const hash_table& table) { return table.header().budget.limit; });
  return std::max(filter.settings.error_rate, rate_of(limit));
}

// The total coverage is the rate for uniformly random digests, except that it counts twice the
// digests that two entries match. If the stored digests occupy only a part of the digest space,
// queries are assumed to come from that part too, and the rate is scaled up.
double compact_core::estimated_error_rate() const {
  constexpr std::uint64_t min_sample = 64;
  constexpr double even_spread = 0.6;
  const root_reader filter(root_);
  if (filter.settings.is_digest_set()) return rate_of(set_size(filter));
  if (filter.array != nullptr) {
    return rate_of(static_cast<word>(total_coverage(filter.array->entries())));
  }
  // The first digests of the lowest and the highest table that are not empty.
  word first = ~word{0};
  word last = 0;
  std::uint64_t count = 0;
  const double rate = rate_of(sum_over_tables(filter, [&](const hash_table& table) {
    if (table.header().used != 0) {
      first = std::min(first, table.range.first);
      last = table.range.first;
      count += table.header().used - table.header().second_slots;
    }
    return table.header().budget.spent;
  }));
  if (count < min_sample || rate_of(last - first) >= even_spread) return rate;
  const entry_list lowest = entries_of_table_at(*filter.state, first);
  const entry_list highest = entries_of_table_at(*filter.state, last);
  if (lowest.empty() || highest.empty()) return rate;  // Another thread has erased the entries.
  const double spread =
      rate_of(highest.back().first() + highest.back().coverage() - 1 - lowest.front().first());
  return spread >= even_spread ? rate : std::min(1.0, rate / spread);
}

double compact_core::estimated_size() const { return count_distinct_keys(root_reader(root_)); }

double compact_core::sampled_size() const {
  // A table's sample is a half to the whole of its share of these slots. If a third of all slots
  // are not innermost, the standard error is then at most 0.4%.
  constexpr std::uint64_t max_sample_slots = 1U << 16;
  constexpr std::uint64_t max_sampled_tables = 256;
  const root_reader filter(root_);
  const std::uint64_t used = slots_in_use(filter);
  if (filter.state == nullptr || filter.settings.is_digest_set() ||
      (used <= max_sample_slots &&
       filter.state->size_bytes <= max_sample_slots * sampled_bytes_per_slot)) {
    return count_distinct_keys(filter);
  }
  const std::uint64_t tables = table_count(filter);
  const std::uint64_t stride = divide_up(tables, max_sampled_tables);
  const std::uint64_t share = max_sample_slots / divide_up(tables, stride);
  std::uint64_t index = 0;
  double keys = 0;
  const std::uint64_t slots = sum_over_tables(filter, [&](const hash_table& table) {
    if (index++ % stride != 0) return 0U;
    keys += sample_innermost(table, share);
    return table.header().used;
  });
  if (slots == 0) return static_cast<double>(used);  // The digests cluster in the other tables.
  return keys * static_cast<double>(used) / static_cast<double>(slots);
}

double compact_core::estimated_union_size(const compact_core& other) const {
  if (unallocated() || other.unallocated()) return estimated_size() + other.estimated_size();
  const filter_snapshot ours = validated_snapshot(*root_);
  const filter_snapshot theirs = validated_snapshot(*other.root_);
  // Merges one range at a time, to bound the memory. A slot takes about two bytes.
  const unsigned depth = depth_for((ours.size_bytes() + theirs.size_bytes()) / 2);
  std::uint64_t total = 0;
  for (word index = 0; index >> depth == 0; ++index) {
    const digest_range range = digest_range::nth(index, depth);
    total += count_innermost(merge_entries(ours.entries_in(range), theirs.entries_in(range)));
  }
  return static_cast<double>(total);
}

bool compact_core::equals(const compact_core& other) const {
  if (unallocated() || other.unallocated()) return unallocated() == other.unallocated();
  if (settings() != other.settings()) return false;
  const auto same_words = [](const auto& a, const auto& b) {
    return std::ranges::equal(a.words(), b.words());
  };
  const filter_snapshot ours = snapshot_of(*root_);
  const filter_snapshot theirs = snapshot_of(*other.root_);
  return same_words(ours.array, theirs.array) &&
         std::ranges::equal(ours.tables, theirs.tables, same_words);
}

void compact_core::report(std::vector<report_field>& fields) const {
  fields.insert(fields.end(), {{"error_rate_bound", error_rate_bound()}, {"inserts", size()}});
  const root_reader filter(root_);
  const bool has_array = filter.array != nullptr;
  if (filter.settings.is_digest_set()) fields.push_back({"digest_bits", std::uint64_t{word_bits}});
  const std::uint64_t slots =
      has_array ? filter.array->capacity()
                : sum_over_tables(filter, [](auto& table) { return table.shape.slot_capacity; });
  const std::uint64_t used = has_array ? filter.array->entries().size() : slots_in_use(filter);
  // The sections are reported as "regions", their name in release 1.1.
  fields.insert(fields.end(), {{"regions", has_array ? 1 : table_count(filter)},
                               {"fill", static_cast<double>(used) /
                                            static_cast<double>(std::max<word>(slots, 1))}});
}

}  // namespace bloomery::detail

// The members of `compact_core` that load and save it. The stored form is a descriptor, and
// sections that hold whole tables in the order of their digests. The sections of release 1.1 hold
// *regions*, an older data structure, which loading converts to tables.
#include <algorithm>
#include <utility>

#include "bloomery/detail/compact/compact_core.hpp"
#include "inspect/contents.hpp"
#include "legacy_regions.hpp"
#include "resize/rebuild_all.hpp"
#include "state/filter_state.hpp"

namespace bloomery::detail {

using namespace compact;

compact_core::compact_core(const compact_policy& policy, const descriptor& stored,
                           const std::function<word_buffer(std::size_t)>& section)
    : policy_(policy) {
  compact_settings settings = compact_settings::of(stored);
  if (stored.sections == 0) return;
  const bool has_regions = compact_settings::has_legacy_regions(stored);
  table_list tables;
  for (std::size_t index = 0; index < stored.sections; ++index) {
    for (word_buffer rest = section(index); !rest.words.empty();) {
      if (has_regions) {
        convert_region(rest.words, settings, policy.is_view() ? heap_policy() : policy, tables);
        continue;
      }
      hash_table stored_table(rest);
      rest.words = rest.words.subspan(stored_table.words().size());
      tables.push_back(policy.is_view() ? std::move(stored_table)
                                        : checked_copy(stored_table, policy));
    }
  }

  // The tables must cover all digests without a gap, their error budget limits must add up to less
  // than 2^64, and their inserts to less than 2^63. That is twice `max_inserts`, since single
  // inserts are not checked against it.
  double_word next_digest = 0;
  double_word budget_limits = 0;
  double_word inserts = 0;
  std::uint64_t slot_capacity = 0;
  for (const hash_table& table : tables) {
    if (table.range.first != next_digest) fail_damaged("its tables overlap or leave a gap");
    next_digest = double_word{table.range.last()} + 1;
    budget_limits += table.header().budget.limit;
    inserts += table.header().inserts;
    slot_capacity += table.shape.slot_capacity;
  }
  if (next_digest >> word_bits != 1 || budget_limits >> word_bits != 0 ||
      inserts >= 2 * max_inserts) {
    fail_damaged("a table is missing, or the tables' totals are too large");
  }
  if (has_regions) record_merge_excess(tables, settings.error_rate);
  // Caps the number of reserved keys at the tables' real capacity, so that a forged number cannot
  // make a later resize huge.
  settings.reserved = std::min(settings.reserved, slot_capacity);
  state_ = new filter_state(policy, settings, std::move(tables));
}

void compact_core::describe(descriptor& result) const {
  settings().describe(result);
  for_each_table(state_, [&](const hash_table&) { ++result.sections; });
}

std::vector<std::span<const word>> compact_core::table_words() const {
  std::vector<std::span<const word>> sections;
  for_each_table(state_, [&](const hash_table& table) { sections.push_back(table.words()); });
  return sections;
}

std::vector<std::uint64_t> compact_core::stripe_word_counts() const {
  std::vector<std::uint64_t> sizes;
  const filter_state* const filter = state_;
  if (filter == nullptr) return sizes;
  for (const lock_stripe& stripe : filter->stripes) {
    const std::unique_lock lock = filter->lock_out_writers(stripe);
    sizes.push_back(compact::size_bytes(stripe.tables.all()) / sizeof(word));
  }
  return sizes;
}

void compact_core::copy_stripes(const std::function<void(std::span<const word>)>& write) const {
  const filter_state* const filter = state_;
  if (filter == nullptr) return;
  for (const lock_stripe& stripe : filter->stripes) {
    std::vector<word> copy;
    {
      const std::unique_lock lock = filter->lock_out_writers(stripe);
      copy.reserve(compact::size_bytes(stripe.tables.all()) / sizeof(word));
      for (const hash_table& table : stripe.tables.all()) {
        copy.insert(copy.end(), table.words().begin(), table.words().end());
      }
    }
    write(copy);
  }
}

}  // namespace bloomery::detail

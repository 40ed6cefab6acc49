// The members of `compact_core` that load and save it. The stored form is a descriptor, and
// either a section with an entry array, or sections that hold whole tables in the order of their
// digests. The sections of release 1.1 hold *regions*, an older data structure, which loading
// converts to tables.
#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "bloomery/detail/compact/compact_core.hpp"
#include "inspect/contents.hpp"
#include "legacy_regions.hpp"
#include "resize/rebuild_all.hpp"
#include "state/filter_root.hpp"

namespace bloomery::detail {
namespace {

using namespace compact;

using section_reader = std::function<word_buffer(std::size_t)>;

entry_array load_array(const compact_policy& policy, const descriptor& stored,
                       const compact_settings& settings, const section_reader& section) {
  if (stored.sections != 1) fail_damaged("an array takes exactly one section");
  if (settings.reserved > default_capacity) fail_damaged("too many keys are reserved for an array");
  entry_array array(section(0), settings.mode);
  // The limit is twice `max_inserts`, since single inserts are not checked against that.
  if (!is_within_array_budget(array.entries(), array.capacity(), settings.error_rate) ||
      total_count(array.entries()) >= 2 * max_inserts) {
    fail_damaged("the totals of its array are too large");
  }
  return policy.is_view() ? std::move(array) : array.copy(policy);
}

/// Also lowers `settings.reserved` if the tables have no space for that many keys.
table_list load_tables(const compact_policy& policy, const descriptor& stored,
                       compact_settings& settings, const section_reader& section) {
  const bool has_regions = compact_settings::sections_of(stored) == compact_sections::regions;
  table_list tables;
  for (std::size_t index = 0; index < stored.sections; ++index) {
    for (word_buffer rest = section(index); !rest.words.empty();) {
      if (has_regions) {
        convert_region(rest.words, settings, policy.is_view() ? heap_policy() : policy, tables);
        continue;
      }
      hash_table stored_table(rest);
      if ((stored_table.format == line_format::digest_set) != settings.is_digest_set()) {
        fail_damaged("its parameters and a table disagree on whether it is a digest set");
      }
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
  return tables;
}

}  // namespace

compact_core::compact_core(const compact_policy& policy, const descriptor& stored,
                           const section_reader& section)
    : policy_(policy) {
  compact_settings settings = compact_settings::of(stored);
  filter_contents contents;
  if (compact_settings::sections_of(stored) == compact_sections::entry_array) {
    contents.array = load_array(policy, stored, settings, section);
  } else if (stored.sections != 0) {
    contents.tables = load_tables(policy, stored, settings, section);
  } else {
    return;
  }
  take_root(std::make_unique<filter_root>(policy, settings, std::move(contents)));
}

void compact_core::describe(descriptor& result) const {
  const root_reader filter(root_);
  const bool has_array = filter.array != nullptr;
  filter.settings.describe(result,
                           has_array ? compact_sections::entry_array : compact_sections::tables);
  result.sections = has_array ? 1 : 0;
  for_each_table(filter.state, [&](const hash_table&) { ++result.sections; });
}

std::vector<std::span<const word>> compact_core::table_words() const {
  const root_reader filter(root_);
  if (filter.array != nullptr) return {filter.array->words()};
  std::vector<std::span<const word>> sections;
  for_each_table(filter.state, [&](const hash_table& table) { sections.push_back(table.words()); });
  return sections;
}

std::vector<std::uint64_t> compact_core::stripe_word_counts() const {
  const root_reader filter(root_);
  if (filter.array != nullptr) return {filter.array->words().size()};
  std::vector<std::uint64_t> sizes;
  if (filter.state == nullptr) return sizes;
  for (const lock_stripe& stripe : filter.state->stripes) {
    const std::unique_lock lock = filter.state->lock_out_writers(stripe);
    sizes.push_back(compact::size_bytes(stripe.tables.all()) / sizeof(word));
  }
  return sizes;
}

void compact_core::copy_stripes(
    descriptor description, const std::function<section_writer(const descriptor&)>& begin) const {
  // A filter that was described while it was unallocated may have another seed by now.
  if (description.sections == 0) return static_cast<void>(begin(description));
  std::optional<root_reader> filter(root_);
  if (filter->array != nullptr) {
    filter->settings.describe(description, compact_sections::entry_array);
    description.sections = 1;
    const entry_array copy = filter->array->copy(heap_policy());
    filter.reset();
    return begin(description)(copy.words());
  }
  const filter_state& state = *filter->state;
  filter->settings.describe(description);
  description.sections = static_cast<std::uint32_t>(state.stripes.size());
  const section_writer write = begin(description);
  for (const lock_stripe& stripe : state.stripes) {
    std::vector<word> copy;
    {
      const std::unique_lock lock = state.lock_out_writers(stripe);
      copy.reserve(compact::size_bytes(stripe.tables.all()) / sizeof(word));
      for (const hash_table& table : stripe.tables.all()) {
        copy.insert(copy.end(), table.words().begin(), table.words().end());
      }
    }
    write(copy);
  }
}

}  // namespace bloomery::detail

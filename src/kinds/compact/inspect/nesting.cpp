// Counts a table's innermost entries: all slots, minus second slots, void markers and prefixes of
// other entries, plus the void entries that contain no other entry.
#include "nesting.hpp"

#include <algorithm>
#include <iterator>

#include "../calls.hpp"
#include "../resize/entry_stats.hpp"
#include "contents.hpp"

namespace bloomery::detail::compact {
namespace {

/// Tells whether any quotient that a void entry covers has a slot besides the void marker.
bool covers_slots(const hash_table& table, entry void_entry) {
  for (word offset = 0; offset != void_entry.coverage();
       offset += word{1} << table.quotient_shift) {
    if (kernel_for(table.format).slots_at(&table, void_entry.first() + offset).size() > 1) {
      return true;
    }
  }
  return false;
}

/// Returns the void entries of the side list, skipping any that damage has made invalid.
entry_list void_entries_of(const hash_table& table) {
  entry_list void_entries;
  std::ranges::copy_if(table.side_list(), std::back_inserter(void_entries), [&](entry candidate) {
    return candidate.bits > (void_entries.empty() ? table.range.first : void_entries.back().bits) &&
           candidate.bits <= table.range.last() && candidate.length() >= min_entry_length &&
           candidate.is_void(table.address_bits());
  });
  return void_entries;
}

}  // namespace

void nesting_counter::add_pair(tagged_slot lower, word higher) noexcept {
  const word first = lower.slot >> table_.shape.count_bits;
  const word second = higher >> table_.shape.count_bits;
  // `outer` is the shorter fingerprint, and `first ^ second ^ outer` is the other.
  const word outer = trailing_zeros(first) > trailing_zeros(second) ? first : second;
  if (first == second) {
    ++uncounted_;
  } else if (outer != table_.void_marker() && fingerprint_matches(outer, first ^ second ^ outer)) {
    const word position = lower.quotient << table_.line_shape.width | outer;
    uncounted_ += position != last_outer_ ? 1 : 0;
    last_outer_ = position;
  }
}

std::uint64_t count_innermost(const hash_table& table) {
  nesting_counter pairs(table);
  std::uint64_t count = kernel_for(table.format).find_prefix_pairs(&table, &pairs);
  const entry_list void_entries = void_entries_of(table);
  for (std::size_t i = 0; i < void_entries.size(); ++i) {
    if (is_innermost(void_entries, i) && !covers_slots(table, void_entries[i])) ++count;
  }
  const std::uint64_t void_markers = void_markers_for(void_entries, table.address_bits()).size();
  return count - std::min(count, pairs.uncounted() + void_markers);
}

double sample_innermost(const hash_table& table, std::uint64_t max_slots) {
  const table_header& header = table.header();
  digest_range range = table.range;
  word extent = std::max<word>(header.used, table.words().size_bytes() / sampled_bytes_per_slot);
  for (; extent > max_slots && range.depth < table.address_bits(); extent /= 2) {
    range = range.half(0);
  }
  const entry_list entries = entries_of(table, range);
  std::uint64_t slots = 0;
  for (const entry& current : entries) {
    if (current.is_void(table.address_bits())) {
      slots += current.coverage() >> table.quotient_shift;
    } else {
      slots += current.count > word{1} << table.shape.count_bits ? 2U : 1U;
    }
  }
  // The sample is empty if the table is nearly empty, or its digests cluster elsewhere.
  if (slots == 0) return header.used - std::min(header.used, header.second_slots);
  return static_cast<double>(count_innermost(entries)) * header.used / static_cast<double>(slots);
}

}  // namespace bloomery::detail::compact

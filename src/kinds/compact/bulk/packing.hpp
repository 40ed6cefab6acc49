// Converting between a table's slots and a sorted list of its entries, for either line format.
//
// table/hash_table.hpp has a glossary of the terms.
#pragma once

#include <span>
#include <vector>

#include "../operations/general_path.hpp"
#include "overflow_streams.hpp"

namespace bloomery::detail::compact {

/// Returns the entries of the lines [first, last), merged with those of `side_list`. An entry's two
/// slots and its count in the side list become one entry, and void markers are dropped. Safe on a
/// damaged table.
template <line_policy Lines>
BLOOMERY_INLINE entry_list unpack(const hash_table* table, word first, word last,
                                  std::span<const entry> side_list) {
  const word count_bits = count_bits_of<Lines>(*table);
  const word count_mask = low_bits(~word{0}, count_bits);
  const word marker_mask = (table->void_marker() - 1) << count_bits;
  const word first_digest = table->range.first;
  const word fingerprint_shift = table->fingerprint_shift;

  entry_list entries((last - first) * table->line_shape.slots +
                     max_overflow_slots(*table, last - first) + side_list.size());
  entry* next = entries.data();
  auto side_entry = side_list.begin();
  word previous = 0;
  const auto entry_at = [=](word position) BLOOMERY_INLINE_LAMBDA {
    return entry{first_digest + (position >> count_bits << fingerprint_shift),
                 (position & count_mask) + 1};
  };
  Lines::for_each_segment(*table, first, last, [&](auto segment) BLOOMERY_INLINE_LAMBDA {
    for (auto it = segment.begin(); it != segment.end(); ++it) {
      // The fast loop takes the common slots: those before the side list's next entry that are
      // neither second slots nor void markers.
      const word next_side_entry = side_entry == side_list.end() ? ~word{0} : side_entry->bits;
      entry current = entry_at(static_cast<word>(*it));
      while (current.bits < next_side_entry && current.bits != previous &&
             (static_cast<word>(*it) & marker_mask) != 0)
        [[likely]] {
          previous = current.bits;
          *next++ = current;
          if (++it == segment.end()) return;
          current = entry_at(static_cast<word>(*it));
        }
      if ((static_cast<word>(*it) & marker_mask) == 0) continue;
      if (current.bits == previous) current.count += (--next)->count;
      for (; side_entry != side_list.end() && side_entry->bits < current.bits; ++side_entry) {
        *next++ = *side_entry;
      }
      if (side_entry != side_list.end() && side_entry->bits == current.bits) {
        current.count += side_entry++->count;
      }
      previous = current.bits;
      *next++ = current;
    }
  });
  next = std::copy(side_entry, side_list.end(), next);
  entries.resize(static_cast<std::size_t>(next - entries.data()));
  return entries;
}

/// Passes the positions of the lines [0, last) to `validator`.
template <line_policy Lines>
BLOOMERY_INLINE void validate_lines(const hash_table* table, word last, slot_validator* validator) {
  Lines::for_each_segment(*table, 0, last, [=](auto segment) BLOOMERY_INLINE_LAMBDA {
    validator->add<typename Lines::cpu>(segment);
  });
}

/// What `pack` could not put in the lines and overflow lines.
struct table_lists {
  entry_list side_list;
  std::vector<word> stash;
};

/// Writes every line of a new table. `entries` must lie in its range, and none may be too long for
/// it. `void_markers` are the markers of the void entries, in ascending order. `slots` is the
/// number of slots that entries and markers take together.
template <line_policy Lines>
BLOOMERY_INLINE table_lists pack(std::span<const entry> entries, std::span<const word> void_markers,
                                 word slots, const hash_table* destination) {
  using position = typename Lines::position;
  const word count_bits = count_bits_of<Lines>(*destination);
  const word max_count = max_count_in_slots(count_bits_of<Lines>(*destination));
  const word stored_mask = destination->quotient_mask | destination->fingerprint_mask;
  const word fingerprint_shift = destination->fingerprint_shift;
  const unsigned address_bits = destination->address_bits();
  const auto position_of = [=](word bits, std::uint64_t copies) BLOOMERY_INLINE_LAMBDA {
    const word stored_bits = Lines::cpu::extract(bits, stored_mask, fingerprint_shift);
    return static_cast<position>((stored_bits << count_bits) + copies - 1);
  };

  typename Lines::writer lines(*destination, slots);
  const auto append = [&](word bits, std::uint64_t copies) BLOOMERY_INLINE_LAMBDA {
    position* const out = lines.reserve(1);
    *out = position_of(bits, copies);
    lines.commit(out + 1);
  };

  entry_list side_list;
  auto marker = void_markers.begin();
  for (auto it = entries.begin(); it != entries.end(); ++it) {
    // The fast loop takes the common entries: those before the next marker that are not void and
    // need one slot.
    const word next_marker = marker == void_markers.end() ? ~word{0} : *marker;
    const word max_taken = std::min(slots_per_segment, static_cast<word>(entries.end() - it) - 1);
    position* out = lines.reserve(max_taken);
    for (const position* const end = out + max_taken;
         out != end && it->bits < next_marker && it->count <= max_count / 2 &&
         !it->is_void(address_bits);
         ++it) {
      *out++ = position_of(it->bits, it->count);
    }
    lines.commit(out);
    for (; marker != void_markers.end() && *marker < it->bits; ++marker) append(*marker, 1);
    if (it->is_void(address_bits)) {
      side_list.push_back(*it);
      continue;
    }
    if (it->count > max_count) side_list.push_back({it->bits, it->count - max_count});
    if (it->count > max_count / 2) append(it->bits, std::min(it->count, max_count) - max_count / 2);
    append(it->bits, std::min(it->count, max_count / 2));
  }
  for (; marker != void_markers.end(); ++marker) append(*marker, 1);
  return {std::move(side_list), lines.finish()};
}

}  // namespace bloomery::detail::compact

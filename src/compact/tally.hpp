// Adding up the slots of a table, and checking that they agree with one another.
#pragma once

#include <span>

#include "counts.hpp"

namespace bloomery::detail::compact {

/// What the header of a table says of its entries.
struct table_sums {
  double_word mass;
  double_word inserts;
  word used;
  word second_slots;
};

/// Of the slots in `range`, which is that of the table or its lower half. The table's lines are
/// well formed. `markers` are those that the range's elders call for. Throws `format_error` unless
/// `pack` could have made these slots.
template <line_policy Lines>
BLOOMERY_INLINE table_sums tally(const table* in, digest_range range,
                                 std::span<const word> markers) {
  const word count_bits = count_bits_of<Lines>(*in);
  const word count_mask = low_bits(~word{0}, count_bits);
  const word width = in->own.width;
  // A fingerprint has a one among these, unless it is a marker or its entry is too short.
  const word shortest = std::max(least_length, in->address_bits() + 1);
  const word length_mask = low_bits(~word{0}, in->length() + 1 - shortest) << count_bits;

  double_word last_ones = 0;  // Each is half of its entry's mass.
  double_word further_inserts = 0;
  word used = 0;
  word second_slots = 0;
  word previous = 0;  // The last position, with the highest count.
  word last_doubled = 0;
  auto marker = markers.begin();
  const auto take_irregular = [&](word position) BLOOMERY_INLINE_LAMBDA {
    if (position > previous && marker != markers.end() &&
        position == (in->quotient_of(*marker) << width | in->marker() << count_bits)) {
      ++marker;
    } else if (position == previous && (position & length_mask) != 0 && position != last_doubled) {
      ++second_slots;
      further_inserts += count_mask;
      last_doubled = position;
    } else {
      refuse_damaged("an entry is out of place");
    }
    previous = position | count_mask;
  };

  const word last_position = low_bits(~word{0}, width) | in->quotient_of(range.last()) << width;
  const word last_line = in->number_of(in->home_of(range.last()).line);
  Lines::for_each_chunk(*in, 0, last_line + 1, [&](auto chunk) BLOOMERY_INLINE_LAMBDA {
    while (!chunk.empty() && static_cast<word>(chunk.back()) > last_position) {
      if (range.depth == in->range.depth) refuse_damaged("an entry is out of place");
      chunk = chunk.first(chunk.size() - 1);
    }
    used += chunk.size();
    for (auto each = chunk.begin(); each != chunk.end();) {
      word ones = 0;
      word counts = 0;
      word last = previous;
      for (; each != chunk.end(); ++each) {
        const auto position = static_cast<word>(*each);
        if (position <= last || (position & length_mask) == 0) [[unlikely]]
          break;
        const word uncounted = position & ~count_mask;
        ones += uncounted & -uncounted;
        counts += position & count_mask;
        last = position | count_mask;
      }
      last_ones += ones;
      further_inserts += counts;
      previous = last;
      if (each != chunk.end()) take_irregular(static_cast<word>(*each++));
    }
  });
  if (marker != markers.end()) refuse_damaged("an entry is out of place");

  return {last_ones >> count_bits << 1 << in->fingerprint_shift,
          used - markers.size() + further_inserts, used, second_slots};
}

}  // namespace bloomery::detail::compact

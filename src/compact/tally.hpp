// Adding up the slots of a table, and checking that they agree with one another and its ledger.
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

/// Of the entries in `range`, which is that of the table or its lower half. The table's lines are
/// well formed and its ledger has valid entries. `markers` are those that the range's elders call
/// for. Throws `format_error` unless `pack` could have made these slots.
template <line_policy Lines>
BLOOMERY_INLINE table_sums tally(const table* in, digest_range range,
                                 std::span<const word> markers) {
  const word count_bits = count_bits_of<Lines>(*in);
  const word count_mask = low_bits(~word{0}, count_bits);
  const word width = in->own.width;
  // A fingerprint has a one among these, unless it is a marker or its entry is too short.
  const word shortest = std::max(least_length, in->address_bits() + 1);
  const word length_mask = low_bits(~word{0}, in->length() + 1 - shortest) << count_bits;

  // The masses are summed as the last ones of the slots. Markers count as slots, and for nothing
  // else.
  double_word last_ones = 0;
  word further_inserts = 0;
  word used = 0;
  word second_slots = 0;
  word previous = 0;  // The last slot below its quotient, with the highest count.
  word last_doubled = 0;
  auto marker = markers.begin();
  const word last_quotient = in->quotient_of(range.last());
  const word last_line = in->number_of(in->home_of(range.last()).line);
  Lines::for_each_item(*in, 0, last_line + 1, [&](item each) BLOOMERY_INLINE_LAMBDA {
    if (each.quotient > last_quotient) [[unlikely]]
      return;
    const word listed = each.quotient << width | each.slot;
    ++used;
    further_inserts += each.slot & count_mask;
    if (listed > previous && (each.slot & length_mask) != 0) [[likely]] {
      const word fingerprint = each.slot & ~count_mask;
      last_ones += fingerprint & -fingerprint;
    } else if (listed > previous && each.slot == in->marker() << count_bits &&
               marker != markers.end() && in->quotient_of(*marker) == each.quotient) {
      ++marker;
    } else if (listed == previous && (each.slot & length_mask) != 0 && listed != last_doubled) {
      ++second_slots;
      last_doubled = listed;
    } else {
      refuse_damaged("an entry is out of place");
    }
    previous = listed | count_mask;
  });
  if (marker != markers.end()) refuse_damaged("an entry is out of place");

  double_word mass = last_ones >> count_bits << 1 << in->fingerprint_shift;
  double_word inserts = double_word{used - markers.size()} + further_inserts;
  for (const entry& listed : within(range, in->ledger())) {
    inserts += listed.count;
    if (listed.length() <= in->address_bits()) {
      mass += listed.mass();
      continue;
    }
    const home at = in->home_of(listed.bits);
    word full_slots = 0;
    for_each_slot<Lines>(*in, at, [&](word slot) {
      full_slots += slot == (at.fingerprint << count_bits | count_mask) ? 1 : 0;
    });
    if (full_slots != 2) refuse_damaged("a count is out of place");
  }
  return {mass, inserts, used, second_slots};
}

}  // namespace bloomery::detail::compact

// Checking that the slots of a stored table agree with one another, its ledger and its header.
#pragma once

#include <span>

#include "counts.hpp"

namespace bloomery::detail::compact {

/// For a table whose lines are well formed and whose ledger has valid entries. `markers` are those
/// that its elders call for. Throws `format_error` unless `pack` could have made it.
template <line_policy Lines>
BLOOMERY_INLINE void audit(const table* in, std::span<const word> markers) {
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
  Lines::for_each_item(*in, 0, in->shape.lines, [&](item each) BLOOMERY_INLINE_LAMBDA {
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
  if (marker != markers.end() || previous >> width >= in->shape.quotients()) {
    refuse_damaged("an entry is out of place");
  }

  double_word mass = last_ones >> count_bits << 1 << in->fingerprint_shift;
  double_word inserts = double_word{used - markers.size()} + further_inserts;
  for (const entry& listed : in->ledger()) {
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
  const table_header& header = in->header();
  if (mass != header.rate.mass || inserts != header.inserts || used != header.used ||
      second_slots != header.second_slots) {
    refuse_damaged("a table's sums are wrong");
  }
}

}  // namespace bloomery::detail::compact

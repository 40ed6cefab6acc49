// Counting the entries of a table that have no longer one within them, as `innermost` does for a
// list.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>

#include "census.hpp"
#include "counts.hpp"

namespace bloomery::detail::compact {

/// Whether any of an elder's quotients has a slot beside its marker.
template <line_policy Lines>
BLOOMERY_INLINE bool covers_slots(const table& in, entry elder) {
  bool found = false;
  for (word offset = 0; !found && offset != elder.mass(); offset += word{1} << in.quotient_shift) {
    for_each_slot<Lines>(in, in.home_of(elder.first() + offset),
                         [&](word slot) { found |= slot >> in.shape.count_bits != in.marker(); });
  }
  return found;
}

/// Safe on a damaged table.
template <line_policy Lines>
BLOOMERY_INLINE std::uint64_t count_innermost(const table* in) {
  const unsigned count_bits = count_bits_of<Lines>(*in);
  word uncounted = 0;  // Second slots, markers, and entries that have a neighbour within them.
  word last_outer = 0;
  const auto weigh = [&](item lower, word higher) {
    const word one = lower.slot >> count_bits;
    const word other = higher >> count_bits;
    const word outer = lowest_one(one) > lowest_one(other) ? one : other;
    if (one == other) {
      ++uncounted;
    } else if (outer != in->marker() && fingerprint_matches(outer, one ^ other ^ outer)) {
      const word listed = lower.quotient << in->own.width | outer;
      uncounted += listed != last_outer ? 1 : 0;
      last_outer = listed;
    }
  };
  word counted = Lines::for_each_close_pair(*in, weigh);

  entry_list elders;
  std::ranges::copy_if(in->ledger(), std::back_inserter(elders), [&](entry each) {
    return each.bits > (elders.empty() ? in->range.first : elders.back().bits) &&
           each.bits <= in->range.last() && each.length() >= least_length &&
           each.length() <= in->address_bits();
  });
  uncounted += markers_for(elders, in->address_bits()).size();
  for (std::size_t at = 0; at < elders.size(); ++at) {
    if (is_innermost(elders, at) && !covers_slots<Lines>(*in, elders[at])) ++counted;
  }
  return counted - std::min(counted, uncounted);
}

}  // namespace bloomery::detail::compact

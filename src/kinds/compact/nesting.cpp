#include "nesting.hpp"

#include <algorithm>
#include <iterator>

#include "calls.hpp"
#include "census.hpp"

namespace bloomery::detail::compact {
namespace {

/// Whether any of an elder's quotients has a slot beside its marker.
bool covers_slots(const table& in, entry elder) {
  for (word offset = 0; offset != elder.mass(); offset += word{1} << in.quotient_shift) {
    if (calls(in.format).slots_at(&in, elder.first() + offset).size() > 1) return true;
  }
  return false;
}

/// Without those that damage has put out of place.
entry_list elders_of(const table& in) {
  entry_list elders;
  std::ranges::copy_if(in.ledger(), std::back_inserter(elders), [&](entry each) {
    return each.bits > (elders.empty() ? in.range.first : elders.back().bits) &&
           each.bits <= in.range.last() && each.length() >= least_length &&
           each.length() <= in.address_bits();
  });
  return elders;
}

}  // namespace

void nesting_counter::weigh(item lower, word higher) noexcept {
  const word one = lower.slot >> in_.shape.count_bits;
  const word other = higher >> in_.shape.count_bits;
  const word outer = lowest_one(one) > lowest_one(other) ? one : other;
  if (one == other) {
    ++uncounted_;
  } else if (outer != in_.marker() && fingerprint_matches(outer, one ^ other ^ outer)) {
    const word position = lower.quotient << in_.own.width | outer;
    uncounted_ += position != last_outer_ ? 1 : 0;
    last_outer_ = position;
  }
}

std::uint64_t count_innermost(const table& in) {
  nesting_counter pairs(in);
  std::uint64_t counted = calls(in.format).find_close_pairs(&in, &pairs);
  const entry_list elders = elders_of(in);
  for (std::size_t at = 0; at < elders.size(); ++at) {
    if (is_innermost(elders, at) && !covers_slots(in, elders[at])) ++counted;
  }
  const std::uint64_t markers = markers_for(elders, in.address_bits()).size();
  return counted - std::min(counted, pairs.uncounted() + markers);
}

}  // namespace bloomery::detail::compact

#include "census.hpp"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <utility>

namespace bloomery::detail::compact {
namespace {

unsigned count_bits_in(entry counted) {
  return static_cast<unsigned>(std::bit_width(counted.count - 1));
}

}  // namespace

census::census(std::span<const entry> entries, unsigned address_bits) : size(entries.size()) {
  const word past_address = ~word{0} >> 1 >> address_bits;
  const auto is_elder = [=](entry each) { return (each.bits & past_address) == 0; };
  std::uint64_t repeats = 0;
  const auto count_all = [&](std::span<const entry> some) {
    for (const entry each : some) {
      repeats += each.count - 1;
      ++by_count_bits[count_bits_in(each)];
      if (is_elder(each)) elders.push_back(each);
    }
  };
  // Repeats come at random, so a branch for each entry would be mispredicted.
  constexpr std::size_t at_once = 8;
  for (; entries.size() >= at_once; entries = entries.subspan(at_once)) {
    word borrows = 0;  // An elder sets the top bit.
    word counts = 0;
#pragma GCC unroll 8
    for (const entry each : entries.first<at_once>()) {
      borrows |= (each.bits & past_address) - 1;
      counts |= each.count;
    }
    if (borrows >> max_length != 0 || counts != 1) count_all(entries.first(at_once));
  }
  count_all(entries);
  inserts = size + repeats;
  markers = markers_for(elders, address_bits);
}

slot_counts census::with_count_bits(unsigned count_bits) const noexcept {
  if (inserts == size) return {size - elders.size() + markers.size(), 0, elders.size()};
  // The entries whose counts need more than so many bits, less the elders, which take no slot.
  const auto larger_than = [&](unsigned bits) {
    const auto is_larger = [&](entry elder) { return count_bits_in(elder) > bits; };
    return std::reduce(by_count_bits.begin() + bits + 1, by_count_bits.end()) -
           static_cast<std::uint64_t>(std::ranges::count_if(elders, is_larger));
  };
  const std::uint64_t second_slots = larger_than(count_bits);
  return {size - elders.size() + markers.size() + second_slots, second_slots,
          elders.size() + larger_than(count_bits + 1)};
}

std::uint8_t census::best_count_bits(std::uint64_t least_slots, table_shape shape) const noexcept {
  if (inserts == size) return 0;
  constexpr std::uint64_t marks_and_waste = 4;                  // In bits a slot.
  constexpr std::uint64_t ledger_bits = 2 * 8 * sizeof(entry);  // With as much again free.
  const unsigned most =
      std::min(max_slot_bits, word_bits - shape.quotient_bits) - shape.fingerprint_bits;
  std::pair<std::uint64_t, unsigned> best{~word{0}, 0};
  std::uint64_t in_ledger = 0;
  for (unsigned bits = word_bits; bits-- != 0;) {
    const std::uint64_t seconds = in_ledger + by_count_bits[bits + 1];
    const std::uint64_t all_slots = std::max(least_slots, size + seconds);
    const std::uint64_t cost =
        all_slots * (shape.fingerprint_bits + bits + marks_and_waste) + in_ledger * ledger_bits;
    if (bits <= most) best = std::min(best, {cost, bits});
    in_ledger = seconds;
  }
  return static_cast<std::uint8_t>(best.second);
}

std::vector<word> markers_for(std::span<const entry> entries, unsigned address_bits) {
  entry_list elders;
  std::ranges::copy_if(entries, std::back_inserter(elders),
                       [&](entry each) { return each.length() <= address_bits; });
  std::ranges::sort(elders, {}, [](entry each) { return std::pair(each.first(), each.length()); });
  const word step = word{1} << (word_bits - address_bits);
  std::vector<word> markers;
  for (const entry& each : elders) {
    if (!markers.empty() && markers.back() > each.first()) continue;  // It lies within another.
    for (word offset = step / 2; offset < each.mass(); offset += step) {
      markers.push_back(each.first() + offset);
    }
  }
  return markers;
}

}  // namespace bloomery::detail::compact

// Gathering the statistics of a list of entries, and choosing the count bits of a table from them.
#include "entry_stats.hpp"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <utility>

namespace bloomery::detail::compact {
namespace {

/// Returns the count bits with which an entry fits one slot.
unsigned count_bits_in(entry current) {
  return static_cast<unsigned>(std::bit_width(current.count - 1));
}

}  // namespace

entry_stats::entry_stats(std::span<const entry> entries, unsigned address_bits)
    : size(entries.size()) {
  std::uint64_t repeats = 0;
  const auto count_each = [&](std::span<const entry> block) {
    for (const entry current : block) {
      repeats += current.count - 1;
      ++by_count_bits[count_bits_in(current)];
      if (current.is_void(address_bits)) void_entries.push_back(current);
    }
  };
  // Repeats and void entries come at random, so a branch per entry would be mispredicted. Blocks
  // that have neither are skipped.
  constexpr std::size_t block_size = 8;
  for (; entries.size() >= block_size; entries = entries.subspan(block_size)) {
    word borrows = 0;  // A void entry sets the top bit.
    word counts = 0;
#pragma GCC unroll 8
    for (const entry current : entries.first<block_size>()) {
      borrows |= current.bits_past(address_bits) - 1;
      counts |= current.count;
    }
    if (borrows >> max_entry_length != 0 || counts != 1) count_each(entries.first(block_size));
  }
  count_each(entries);
  inserts = size + repeats;
  void_markers = void_markers_for(void_entries, address_bits);
}

entry_stats entry_stats::of_set(std::span<const entry> entries) noexcept {
  std::uint64_t with_even = 0;
  std::uint64_t with_odd = 0;
  for (const entry current : entries) {
    with_even += current.count % 2;
    with_odd += current.count / 2;
  }
  entry_stats stats(entries.size());
  stats.inserts = with_even + 2 * with_odd;
  stats.by_count_bits[1] = stats.size - with_even;
  stats.by_count_bits[2] = with_even + with_odd - stats.size;
  return stats;
}

slot_usage entry_stats::with_count_bits(unsigned count_bits) const noexcept {
  if (inserts == size) {
    return {size - void_entries.size() + void_markers.size(), 0, void_entries.size()};
  }
  // Counts the entries whose counts need more than `bits` bits. Void entries take no slot, so they
  // are left out.
  const auto count_wider_than = [&](unsigned bits) {
    const auto is_larger = [&](entry void_entry) { return count_bits_in(void_entry) > bits; };
    return std::reduce(by_count_bits.begin() + bits + 1, by_count_bits.end()) -
           static_cast<std::uint64_t>(std::ranges::count_if(void_entries, is_larger));
  };
  const std::uint64_t second_slots = count_wider_than(count_bits);
  return {size - void_entries.size() + void_markers.size() + second_slots, second_slots,
          void_entries.size() + count_wider_than(count_bits + 1)};
}

std::uint8_t entry_stats::best_count_bits(std::uint64_t min_slots,
                                          table_geometry shape) const noexcept {
  if (inserts == size) return 0;
  constexpr std::uint64_t marks_and_waste = 4;  // In bits per slot.
  // This is twice the size of an entry, since a new side list has as much free space as it uses.
  constexpr std::uint64_t bits_per_side_entry = 2 * 8 * sizeof(entry);
  const unsigned max_count_bits =
      std::min(max_slot_bits, word_bits - shape.quotient_bits) - shape.fingerprint_bits;
  std::pair<std::uint64_t, unsigned> best{~word{0}, 0};
  std::uint64_t side_entries = 0;
  for (unsigned bits = word_bits; bits-- != 0;) {
    const std::uint64_t second_slots = side_entries + by_count_bits[bits + 1];
    const std::uint64_t all_slots = std::max(min_slots, size + second_slots);
    const std::uint64_t cost = all_slots * (shape.fingerprint_bits + bits + marks_and_waste) +
                               side_entries * bits_per_side_entry;
    if (bits <= max_count_bits) best = std::min(best, {cost, bits});
    side_entries = second_slots;
  }
  return static_cast<std::uint8_t>(best.second);
}

std::vector<word> void_markers_for(std::span<const entry> entries, unsigned address_bits) {
  entry_list void_entries;
  std::ranges::copy_if(entries, std::back_inserter(void_entries),
                       [&](entry current) { return current.is_void(address_bits); });
  std::ranges::sort(void_entries, {},
                    [](entry current) { return std::pair(current.first(), current.length()); });
  const word step = word{1} << (word_bits - address_bits);
  std::vector<word> void_markers;
  for (const entry& current : void_entries) {
    // Skips a void entry that lies within the previous one.
    if (!void_markers.empty() && void_markers.back() > current.first()) continue;
    for (word offset = step / 2; offset < current.coverage(); offset += step) {
      void_markers.push_back(current.first() + offset);
    }
  }
  return void_markers;
}

}  // namespace bloomery::detail::compact

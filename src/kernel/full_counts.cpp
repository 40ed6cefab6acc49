// The hash map of the counts of full counters, and the kernels' slow path into it.
#include "bloomery/detail/kernel/full_counts.hpp"

#include <algorithm>
#include <bit>
#include <iterator>
#include <utility>

#include "bloomery/error.hpp"
#include "bloomery/mix.hpp"
#include "bloomery/policy/blocked_layout.hpp"

namespace bloomery::kernel {
namespace {

/// Enough for the cells of any one key, so that a key which comes and goes allocates only once.
constexpr std::size_t min_slots = 128;
constexpr unsigned cells_per_word = word_bits / cell::counter::bits;

std::size_t home_slot(std::uint64_t cell, std::size_t slot_count) {
  return detail::scale(mix(cell, {}).value, slot_count);
}

/// Returns the number of the first cell in the word `*cells`.
std::uint64_t first_cell(const word* cells, counter_sink sink) {
  return static_cast<std::uint64_t>(cells - sink.words) * cells_per_word;
}

}  // namespace

full_count_map::full_count_map(std::uint64_t cell_count) noexcept
    : max_count_(~word{0} >> std::bit_width(cell_count | 1)) {}

std::uint64_t full_count_map::count(std::uint64_t cell, word value) const noexcept {
  if (value != counter::max) return value;
  const word entry = size_ == 0 ? 0 : *find(cell);
  return entry == 0 ? unknown : entry & max_count_;
}

void full_count_map::set_count(std::uint64_t cell, std::uint64_t count) noexcept {
  word* slot = size_ == 0 ? nullptr : find(cell);
  const bool has_entry = slot != nullptr && *slot != 0;
  if (count < counter::max || count == unknown) {
    if (has_entry) remove(slot);
    return;
  }
  if (!has_entry) {
    if (4 * size_ >= 3 * slots().size()) try_rehash(size_);
    if (size_ + 1 >= slots().size()) return;  // No memory, and `find` needs a free slot to end.
    slot = find(cell);
    ++size_;
  }
  *slot = cell * (max_count_ + 1) + std::min(count, max_count_);
}

std::vector<word> full_count_map::entries() const {
  std::vector<word> sorted;
  sorted.reserve(size_);
  std::ranges::remove_copy(slots(), std::back_inserter(sorted), word{0});
  std::ranges::sort(sorted);
  return sorted;
}

void full_count_map::restore(std::span<const word> stored, std::uint64_t cell_count) {
  std::uint64_t min_cell = 0;
  for (const word entry : stored) {
    if (cell_of(entry) < min_cell || cell_of(entry) >= cell_count ||
        (entry & max_count_) < counter::max) {
      detail::fail<format_error>("the count of the full counter ", cell_of(entry),
                                 " is out of order or out of range");
    }
    min_cell = cell_of(entry) + 1;
  }
  if (stored.empty()) return;
  rehash(std::max(min_slots, stored.size() * 3 / 2));
  insert_entries(stored);
  size_ = stored.size();
}

void full_count_map::insert_entries(std::span<const word> entries) noexcept {
  for (const word entry : entries) {
    if (entry != 0) *find(cell_of(entry)) = entry;
  }
}

std::uint64_t full_count_map::cell_of(word entry) const noexcept {
  return entry >> std::bit_width(max_count_);
}

word* full_count_map::find(std::uint64_t cell) const noexcept {
  const std::span<word> all_slots = slots();
  std::size_t index = home_slot(cell, all_slots.size());
  while (all_slots[index] != 0 && cell_of(all_slots[index]) != cell)
    index = index + 1 == all_slots.size() ? 0 : index + 1;
  return &all_slots[index];
}

/// Later entries of the same run may have probed past the slot, so each is inserted again.
void full_count_map::remove(word* slot) noexcept {
  const std::span<word> all_slots = slots();
  *slot = 0;
  for (;;) {
    slot = slot == &all_slots.back() ? all_slots.data() : slot + 1;
    const word entry = std::exchange(*slot, 0);
    if (entry == 0) break;
    *find(cell_of(entry)) = entry;
  }
  --size_;
  if (all_slots.size() > min_slots && 8 * size_ < all_slots.size()) try_rehash(size_);
}

void full_count_map::try_rehash(std::size_t entry_count) noexcept {
  try {
    rehash(std::max(min_slots, 2 * entry_count));
  } catch (...) {
    // Whatever the allocator throws, the old slots remain valid.
  }
}

bool raise_high_cell(word* cells, word lowest_bit, counter_sink sink) noexcept {
  const unsigned cell_in_word =
      static_cast<unsigned>(std::countr_zero(lowest_bit)) / cell::counter::bits;
  return sink.counts->raise(sink.words, first_cell(cells, sink) + cell_in_word) != 0;
}

bool raise_high_line(word* block, word pattern, counter_sink sink) noexcept {
  bool present = true;
  for (unsigned lane = 0; lane < layout::blocked::lanes; ++lane) {
    const unsigned cell_in_word = layout::blocked::cell_in_lane(pattern, lane, cells_per_word);
    present &= sink.counts->raise(sink.words, first_cell(block + lane, sink) + cell_in_word) != 0;
  }
  return present;
}

}  // namespace bloomery::kernel

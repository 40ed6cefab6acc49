// One key's probe of a block that fills a cache line, on vectors. Each of the block's eight lanes
// is a word, and the key has one cell in each.

#include <bit>

#include "bloomery/detail/kernel/full_counts.hpp"

namespace bloomery::kernel::BLOOMERY_CPU {

/// A *pattern* names a cell in each lane: its byte for the lane is the left shift that takes the
/// cell to the top of the word. The caller clears all bits of a pattern but `pattern_bits`, which a
/// batch does for many keys at once.
template <class V, class Cell>
struct vector_line {
  static constexpr unsigned words = layout::blocked::lanes;
  static constexpr word pattern_bits = word{0x0101010101010101} * (word_bits - Cell::bits);

  /// Returns whether all of the pattern's cells are occupied.
  BLOOMERY_KERNEL static bool test(const word* block, const word& pattern) noexcept {
    vec all_occupied = ~vec{};
    for (unsigned lane = 0; lane < words; lane += V::width)
      all_occupied &= occupied(cells_at_top(block, pattern, lane));
    return V::all_signs(all_occupied);
  }

  /// As `test`, for a loop that tests one pattern in many blocks. A mask costs more to make than
  /// the shifts and less to apply, and the compiler hoists it out of the loop.
  BLOOMERY_KERNEL static bool test_by_mask(const word* block, const word& pattern) noexcept
      requires(V::width == words) {
    return V::all_overlap(V::load(block), top_one * Cell::max >> V::bytes_of(pattern, 0));
  }

  /// Returns how many of the pattern's cells are zero.
  BLOOMERY_KERNEL static unsigned count_zeros(const word* block, const word& pattern) noexcept {
    unsigned occupied_lanes = 0;
    for (unsigned lane = 0; lane < words; lane += V::width) {
      occupied_lanes += static_cast<unsigned>(
          std::popcount(V::signs(occupied(cells_at_top(block, pattern, lane)))));
    }
    return words - occupied_lanes;
  }

  /// Raises the pattern's cells, and returns whether all were occupied before. Counters have to be
  /// at most eight.
  BLOOMERY_KERNEL static bool raise(word* block, const word& pattern) noexcept {
    // Hides the address from GCC, which would compute it again for each vector.
    if constexpr (V::width < words) asm("" : "+r"(block));
    vec all_occupied = ~vec{};
    for (unsigned lane = 0; lane < words; lane += V::width) {
      const vec cells = V::load(block + lane);
      const vec shift = V::bytes_of(pattern, lane);
      // The counters are at most eight, so adding seven carries into the sign unless they are zero.
      all_occupied &= (cells << shift) + top_one * (Cell::max / 2);
      store(block + lane,
            counting_cell<Cell> ? cells + (top_one >> shift) : cells | top_one >> shift);
    }
    return V::all_signs(all_occupied);
  }

  /// Returns whether one of the pattern's counters is eight or more.
  BLOOMERY_KERNEL static bool has_high(const word* block, const word& pattern) noexcept {
    vec any{};
    for (unsigned lane = 0; lane < words; lane += V::width)
      any |= cells_at_top(block, pattern, lane);
    return V::signs(any) != 0;
  }

  /// As `raise`, for counters of any value.
  BLOOMERY_KERNEL static bool raise(word* block, const word& pattern, counter_sink sink) noexcept {
    if (has_high(block, pattern)) [[unlikely]]
      return raise_high_line(block, pattern, sink);
    return raise(block, pattern);
  }

  /// Lowers each of the pattern's counters that is neither zero nor full.
  BLOOMERY_KERNEL static void lower(word* block, const word& pattern) noexcept {
    for (unsigned lane = 0; lane < words; lane += V::width) {
      const vec value = cells_at_top(block, pattern, lane) >> (word_bits - Cell::bits);
      const vec one = (can_lower << value & top_one) >> V::bytes_of(pattern, lane);
      store(block + lane, V::load(block + lane) - one);
    }
  }

 private:
  using vec = typename V::vec;
  /// The value one, in a cell at the top of a word.
  static constexpr word top_one = word{1} << (word_bits - Cell::bits);
  /// Shifted left by any count but zero and 15, this has a bit at `top_one`.
  static constexpr word can_lower = top_one - (top_one >> 14);

  /// Loads a vector of lanes from `lane` on, each shifted so that the pattern's cell is at its top.
  BLOOMERY_KERNEL static vec cells_at_top(const word* block, const word& pattern,
                                          unsigned lane) noexcept {
    return V::load(block + lane) << V::bytes_of(pattern, lane);
  }

  /// Returns, in the sign bit of each lane, whether the cell at the lane's top is occupied.
  BLOOMERY_KERNEL static vec occupied(vec tops) noexcept {
    return counting_cell<Cell> ? 0 - (tops >> (word_bits - Cell::bits)) : tops;
  }

  /// Stores a vector. Unlike `memcpy`, this tells the compiler that only words are written.
  BLOOMERY_KERNEL static void store(word* cells, vec value) noexcept {
    using unaligned [[gnu::aligned(sizeof(word))]] = vec;
    *reinterpret_cast<unaligned*>(cells) = value;
  }
};

}  // namespace bloomery::kernel::BLOOMERY_CPU

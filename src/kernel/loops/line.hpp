// One key's probe of a block that fills a cache line, so that each lane of the block is a word.

#include <bit>

#include "bloomery/detail/kernel/excess.hpp"

namespace bloomery::kernel::BLOOMERY_CPU {

/// Each byte of a pattern is the shift that takes its cell to the lane's top. `raise` and `test`
/// tell whether all of those cells were occupied, and `vacancies` how many are not. Without a
/// `spill`, `raise` takes only bits, and counters up to eight.
template <class V, class Cell>
struct vector_line {
  static constexpr unsigned words = layout::blocked::lanes;
  static constexpr word pattern_bits = word{0x0101010101010101} * (word_bits - Cell::bits);

  BLOOMERY_KERNEL static bool test(const word* block, const word& pattern) noexcept {
    vec all = ~vec{};
    for (unsigned at = 0; at < words; at += V::width) all &= occupied(at_top(block, pattern, at));
    return V::all_signs(all);
  }

  /// As `test`, for a loop that tests one pattern in many blocks. Its mask costs more to make than
  /// the shifts, and less to apply, and the compiler makes it once.
  BLOOMERY_KERNEL static bool test_by_mask(const word* block, const word& pattern) noexcept
      requires(V::width == words) {
    return V::all_overlap(V::load(block), top_one * Cell::max >> V::bytes_of(pattern, 0));
  }

  BLOOMERY_KERNEL static unsigned vacancies(const word* block, const word& pattern) noexcept {
    unsigned lanes = 0;
    for (unsigned at = 0; at < words; at += V::width) {
      lanes += static_cast<unsigned>(std::popcount(V::signs(occupied(at_top(block, pattern, at)))));
    }
    return words - lanes;
  }

  BLOOMERY_KERNEL static bool raise(word* block, const word& pattern) noexcept {
    // GCC would work out the address of each vector anew.
    if constexpr (V::width < words) asm("" : "+r"(block));
    vec all = ~vec{};
    for (unsigned at = 0; at < words; at += V::width) {
      const vec cells = V::load(block + at);
      const vec shift = V::bytes_of(pattern, at);
      // The counters are at most eight, so adding seven carries into the sign unless they are zero.
      all &= (cells << shift) + top_one * (Cell::max / 2);
      store(block + at,
            counting_cell<Cell> ? cells + (top_one >> shift) : cells | top_one >> shift);
    }
    return V::all_signs(all);
  }

  /// Whether one of the pattern's counters has reached eight.
  BLOOMERY_KERNEL static bool has_high(const word* block, const word& pattern) noexcept {
    vec any{};
    for (unsigned at = 0; at < words; at += V::width) any |= at_top(block, pattern, at);
    return V::signs(any) != 0;
  }

  BLOOMERY_KERNEL static bool raise(word* block, const word& pattern, spill to) noexcept {
    if (has_high(block, pattern)) [[unlikely]]
      return raise_high_line(block, pattern, to);
    return raise(block, pattern);
  }

  BLOOMERY_KERNEL static void lower(word* block, const word& pattern) noexcept {
    for (unsigned at = 0; at < words; at += V::width) {
      const vec value = at_top(block, pattern, at) >> (word_bits - Cell::bits);
      const vec one = (movable << value & top_one) >> V::bytes_of(pattern, at);
      store(block + at, V::load(block + at) - one);
    }
  }

 private:
  using vec = typename V::vec;
  static constexpr word top_one = word{1} << (word_bits - Cell::bits);
  /// Any count but zero and 15 shifts one of these bits to `top_one`.
  static constexpr word movable = top_one - (top_one >> 14);

  BLOOMERY_KERNEL static vec at_top(const word* block, const word& pattern, unsigned at) noexcept {
    return V::load(block + at) << V::bytes_of(pattern, at);
  }

  /// In the sign of each lane.
  BLOOMERY_KERNEL static vec occupied(vec tops) noexcept {
    return counting_cell<Cell> ? 0 - (tops >> (word_bits - Cell::bits)) : tops;
  }

  /// Unlike a copy of bytes, this lets the compiler know that only words are written.
  BLOOMERY_KERNEL static void store(word* cells, vec value) noexcept {
    using unaligned [[gnu::aligned(sizeof(word))]] = vec;
    *reinterpret_cast<unaligned*>(cells) = value;
  }
};

}  // namespace bloomery::kernel::BLOOMERY_CPU

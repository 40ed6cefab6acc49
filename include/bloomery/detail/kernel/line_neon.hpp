// One key's probe of one cache line of the blocked layout, as four NEON vectors.
#pragma once

#ifdef __aarch64__

#include <arm_neon.h>

#include <concepts>
#include <cstdint>

#include "bloomery/detail/kernel/full_counts.hpp"
#include "bloomery/digest.hpp"
#include "bloomery/policy/cell.hpp"

namespace bloomery::kernel::neon {

/// Has the members of `vector_line` in src/kernel/loops/line.hpp, which describes them, except for
/// `test_by_mask`. Each byte of a pattern is the left shift that takes its cell to the top of its
/// lane.
template <cell_policy Cell>
struct line {
  static constexpr unsigned words = 8;
  static constexpr word pattern_bits = word{0x0101010101010101} * (word_bits - Cell::bits);

  static bool test(const word* block, word pattern) noexcept {
    return all_ones(occupied(block, pattern));
  }

  static unsigned count_zeros(const word* block, word pattern) noexcept {
    uint64x2_t count{};
    for_each_pair(pattern, [&](unsigned i, int64x2_t shifts) {
      count -= ~vtstq_u64(vld1q_u64(block + i), in_cells(shifts, Cell::max));
    });
    return static_cast<unsigned>(vaddvq_u64(count));
  }

  static bool raise(word* block, word pattern) noexcept {
    const uint64x2_t before = occupied(block, pattern);
    for_each_pair(pattern, [&](unsigned i, int64x2_t shifts) {
      const uint64x2_t cells = vld1q_u64(block + i);
      vst1q_u64(block + i,
                counting_cell<Cell> ? cells + in_cells(shifts, 1) : cells | in_cells(shifts, 1));
    });
    return all_ones(before);
  }

  static bool has_high(const word* block, word pattern) noexcept {
    uint64x2_t high{};
    for_each_pair(pattern, [&](unsigned i, int64x2_t shifts) {
      high |= vld1q_u64(block + i) & in_cells(shifts, cell::counter::high);
    });
    return vmaxvq_u32(vreinterpretq_u32_u64(high)) != 0;
  }

  static bool raise(word* block, word pattern, counter_sink sink) noexcept {
    if (has_high(block, pattern)) [[unlikely]]
      return raise_high_line(block, pattern, sink);
    return raise(block, pattern);
  }

  static void lower(word* block, word pattern) noexcept requires counting_cell<Cell> {
    for_each_pair(pattern, [&](unsigned i, int64x2_t shifts) {
      const uint64x2_t cells = vld1q_u64(block + i);
      const uint64x2_t masks = in_cells(shifts, Cell::max);
      const uint64x2_t can_lower = vtstq_u64(cells, masks) & vtstq_u64(~cells, masks);
      vst1q_u64(block + i, cells - (in_cells(shifts, 1) & can_lower));
    });
  }

 private:
  /// Calls `visit` for each pair of words, with the index of the first word and the positions of
  /// the two cells' lowest bits. A NEON shift reads only the low byte of each lane, so the other
  /// bytes need no mask.
  template <std::invocable<unsigned, int64x2_t> Visit>
  [[gnu::always_inline]] static void for_each_pair(word pattern, Visit visit) noexcept {
    const word shifts = pattern ^ pattern_bits;
    const uint64x2_t first{shifts, shifts >> 8};
#pragma GCC unroll 4
    for (unsigned i = 0; i < words; i += 2) visit(i, vreinterpretq_s64_u64(first >> (8 * i)));
  }

  /// Returns `value`, shifted to the position of the cell in each lane.
  static uint64x2_t in_cells(int64x2_t shifts, word value) noexcept {
    return vshlq_u64(vdupq_n_u64(value), shifts);
  }

  /// Returns a vector that is all ones if each of the pattern's cells is occupied.
  [[gnu::always_inline]] static uint64x2_t occupied(const word* block, word pattern) noexcept {
    uint64x2_t lanes = vdupq_n_u64(~word{0});
    for_each_pair(pattern, [&](unsigned i, int64x2_t shifts) {
      lanes &= vtstq_u64(vld1q_u64(block + i), in_cells(shifts, Cell::max));
    });
    return lanes;
  }

  static bool all_ones(uint64x2_t lanes) noexcept {
    return vminvq_u32(vreinterpretq_u32_u64(lanes)) != 0;
  }
};

}  // namespace bloomery::kernel::neon

#endif

// One key's probe of one cache line of the blocked layout, as four NEON vectors.
#pragma once

#ifdef __aarch64__

#include <arm_neon.h>

#include <concepts>
#include <cstdint>

#include "bloomery/detail/kernel/excess.hpp"
#include "bloomery/digest.hpp"
#include "bloomery/policy/cell.hpp"

namespace bloomery::kernel::neon {

/// As `vector_line`. Each byte of a pattern is the shift that takes its cell to the lane's top.
template <cell_policy Cell>
struct line {
  static constexpr unsigned words = 8;
  static constexpr word pattern_bits = word{0x0101010101010101} * (word_bits - Cell::bits);

  static bool test(const word* block, word pattern) noexcept {
    return all(occupied(block, pattern));
  }

  static unsigned vacancies(const word* block, word pattern) noexcept {
    uint64x2_t count{};
    for_each_pair(pattern, [&](unsigned at, int64x2_t places) {
      count -= ~vtstq_u64(vld1q_u64(block + at), in(places, Cell::max));
    });
    return static_cast<unsigned>(vaddvq_u64(count));
  }

  static bool raise(word* block, word pattern) noexcept {
    const uint64x2_t before = occupied(block, pattern);
    for_each_pair(pattern, [&](unsigned at, int64x2_t places) {
      const uint64x2_t cells = vld1q_u64(block + at);
      vst1q_u64(block + at, counting_cell<Cell> ? cells + in(places, 1) : cells | in(places, 1));
    });
    return all(before);
  }

  static bool has_high(const word* block, word pattern) noexcept {
    uint64x2_t high{};
    for_each_pair(pattern, [&](unsigned at, int64x2_t places) {
      high |= vld1q_u64(block + at) & in(places, cell::counter::high);
    });
    return vmaxvq_u32(vreinterpretq_u32_u64(high)) != 0;
  }

  static bool raise(word* block, word pattern, spill to) noexcept {
    if (has_high(block, pattern)) [[unlikely]]
      return raise_high_line(block, pattern, to);
    return raise(block, pattern);
  }

  static void lower(word* block, word pattern) noexcept requires counting_cell<Cell> {
    for_each_pair(pattern, [&](unsigned at, int64x2_t places) {
      const uint64x2_t cells = vld1q_u64(block + at);
      const uint64x2_t masks = in(places, Cell::max);
      const uint64x2_t movable = vtstq_u64(cells, masks) & vtstq_u64(~cells, masks);
      vst1q_u64(block + at, cells - (in(places, 1) & movable));
    });
  }

 private:
  /// Passes `visit` the first word of each two, and the lowest bits of their cells. A shift reads
  /// only the low byte of each lane, so the others may stay.
  template <std::invocable<unsigned, int64x2_t> Visit>
  [[gnu::always_inline]] static void for_each_pair(word pattern, Visit visit) noexcept {
    const word places = pattern ^ pattern_bits;
    const uint64x2_t first{places, places >> 8};
#pragma GCC unroll 4
    for (unsigned at = 0; at < words; at += 2) visit(at, vreinterpretq_s64_u64(first >> (8 * at)));
  }

  static uint64x2_t in(int64x2_t places, word value) noexcept {
    return vshlq_u64(vdupq_n_u64(value), places);
  }

  [[gnu::always_inline]] static uint64x2_t occupied(const word* block, word pattern) noexcept {
    uint64x2_t found = vdupq_n_u64(~word{0});
    for_each_pair(pattern, [&](unsigned at, int64x2_t places) {
      found &= vtstq_u64(vld1q_u64(block + at), in(places, Cell::max));
    });
    return found;
  }

  static bool all(uint64x2_t found) noexcept {
    return vminvq_u32(vreinterpretq_u32_u64(found)) != 0;
  }
};

}  // namespace bloomery::kernel::neon

#endif

// One key's probe of one block of bits in scalar code. It goes a word at a time, and so works with
// any access policy and any width of lane. policy/blocked_layout.hpp defines blocks, lanes and
// patterns.
#pragma once

#include "bloomery/digest.hpp"
#include "bloomery/policy/access.hpp"
#include "bloomery/policy/blocked_layout.hpp"

namespace bloomery::kernel {

/// `test` returns whether all of the pattern's bits are set. `raise` sets them, and returns whether
/// all were set before.
template <unsigned LaneBits, access_policy Access = word_access::plain>
struct bit_block {
  static constexpr unsigned words = layout::blocked::lanes * LaneBits / word_bits;
  /// The bits of a pattern that a caller has to keep. Scalar code needs none cleared.
  static constexpr word pattern_bits = ~word{0};

  static bool test(const word* block, word pattern) noexcept {
    word all_set = 1;
#pragma GCC unroll 8
    for (unsigned lane = 0; lane < layout::blocked::lanes; ++lane) {
      all_set &= Access::load(block[lane * LaneBits / word_bits]) >> shift(pattern, lane);
    }
    return all_set != 0;
  }

  static bool raise(word* block, word pattern) noexcept {
    word all_set = 1;
#pragma GCC unroll 8
    for (unsigned lane = 0; lane < layout::blocked::lanes; ++lane) {
      const unsigned position = shift(pattern, lane);
      const auto raised = [position](word cells) { return cells | word{1} << position; };
      all_set &= Access::update(block[lane * LaneBits / word_bits], raised) >> position;
    }
    return all_set != 0;
  }

 private:
  static constexpr unsigned shift(word pattern, unsigned lane) noexcept {
    return lane * LaneBits % word_bits + layout::blocked::cell_in_lane(pattern, lane, LaneBits);
  }
};

/// The width of a lane in a filter of bits that `to_bits` made from counters. Such a block is
/// *narrow*: a quarter of a cache line.
inline constexpr unsigned narrow_lane_bits = 16;

}  // namespace bloomery::kernel

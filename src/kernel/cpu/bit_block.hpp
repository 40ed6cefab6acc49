// One key's probe of one block of bits, a word at a time, and so with any access to the words.
#pragma once

#include "bloomery/digest.hpp"
#include "bloomery/policy/access.hpp"
#include "bloomery/policy/blocked_layout.hpp"

namespace bloomery::kernel {

/// `raise` and `test` tell whether all of the pattern's bits were set.
template <unsigned LaneBits, access_policy Access = word_access::plain>
struct bit_block {
  static constexpr unsigned words = layout::blocked::lanes * LaneBits / word_bits;
  /// The caller clears all other bits of a pattern, which a batch does for many keys at once.
  static constexpr word pattern_bits = ~word{0};

  static bool test(const word* block, word pattern) noexcept {
    word all = 1;
#pragma GCC unroll 8
    for (unsigned lane = 0; lane < layout::blocked::lanes; ++lane) {
      all &= Access::load(block[lane * LaneBits / word_bits]) >> shift(pattern, lane);
    }
    return all != 0;
  }

  static bool raise(word* block, word pattern) noexcept {
    word all = 1;
#pragma GCC unroll 8
    for (unsigned lane = 0; lane < layout::blocked::lanes; ++lane) {
      const unsigned at = shift(pattern, lane);
      const auto raised = [at](word cells) { return cells | word{1} << at; };
      all &= Access::update(block[lane * LaneBits / word_bits], raised) >> at;
    }
    return all != 0;
  }

 private:
  static constexpr unsigned shift(word pattern, unsigned lane) noexcept {
    return lane * LaneBits % word_bits + layout::blocked::cell_in_lane(pattern, lane, LaneBits);
  }
};

/// The lanes of bits that were made from counters.
inline constexpr unsigned narrow_lane_bits = 16;

}  // namespace bloomery::kernel

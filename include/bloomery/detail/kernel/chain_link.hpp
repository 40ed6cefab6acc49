// What a kernel needs to know of each blocked slice, to look a key up in a whole chain in one call.
#pragma once

#include <array>
#include <cstdint>

#include "bloomery/digest.hpp"
#include "bloomery/policy/blocked_layout.hpp"

namespace bloomery::kernel {

struct chain_link {
  /// The cache lines among which a digest picks its first block. A slice whose blocks are narrower
  /// than a line has one line of all ones here instead. Every key passes that line and goes on to
  /// the full lookup, so the loop over links needs no test for such slices.
  const word* lines;
  std::uint64_t line_count;

  // For the full lookup of a key that passes its first block.
  const word* words;
  layout::blocked probing;

  chain_link(const word* cells, const layout::blocked& layout, unsigned cell_bits) noexcept
      : lines(cells), line_count(layout.blocks), words(cells), probing(layout) {
    constexpr word all_ones = ~word{0};
    static constexpr std::array all_ones_line{all_ones, all_ones, all_ones, all_ones,
                                              all_ones, all_ones, all_ones, all_ones};
    if (layout.lane_cells * cell_bits == word_bits) return;
    lines = all_ones_line.data();
    line_count = 1;
  }
};

}  // namespace bloomery::kernel

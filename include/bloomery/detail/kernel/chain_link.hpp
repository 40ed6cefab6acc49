// What a kernel needs of each blocked slice, to look a key up in a whole chain in one call.
#pragma once

#include <array>
#include <cstdint>

#include "bloomery/digest.hpp"
#include "bloomery/policy/blocked_layout.hpp"

namespace bloomery::kernel {

struct chain_link {
  /// The cache lines among which a digest picks its first. Blocks that are narrower than a line
  /// have one full line in their place, which every key passes, so the loop over links needs no
  /// test for them.
  const word* lines;
  std::uint64_t line_count;

  const word* words;
  layout::blocked probing;

  chain_link(const word* cells, const layout::blocked& layout, unsigned cell_bits) noexcept
      : lines(cells), line_count(layout.blocks), words(cells), probing(layout) {
    constexpr word full = ~word{0};
    static constexpr std::array full_line{full, full, full, full, full, full, full, full};
    if (layout.lane_cells * cell_bits == word_bits) return;
    lines = full_line.data();
    line_count = 1;
  }
};

}  // namespace bloomery::kernel

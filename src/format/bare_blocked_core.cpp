// Scalar lookups in a blocked Bloom filter's bits, a byte at a time.
#include "bloomery/detail/file/bare_blocked_core.hpp"

#include "bloomery/detail/fixed/prefetching.hpp"

namespace bloomery::detail {

bool bare_blocked_core::contains(digest hashed) const noexcept {
  using layout::blocked;
  // A block has eight equal parts, its *lanes*, and a key has one bit in each. All eight bits are
  // tested, to avoid a branch for each.
  const auto block_matches = [this](std::uint64_t block, word pattern) {
    const unsigned lane_cells = block_layout.lane_cells;
    unsigned all_set = 1;
    for (unsigned lane = 0; lane < blocked::lanes; ++lane) {
      const std::uint64_t cell = (block * blocked::lanes + lane) * lane_cells +
                                 blocked::cell_in_lane(pattern, lane, lane_cells);
      all_set &= std::to_integer<unsigned>(bytes[cell / 8]) >> cell % 8;
    }
    return all_set != 0;
  };
  return !bytes.empty() && block_layout.probe_blocks(hashed, block_matches);
}

void bare_blocked_core::contains(std::span<const digest> digests, bool* answers) const noexcept {
  prefetching(*this, digests, answers, [this](digest hashed) { return contains(hashed); });
}

void bare_blocked_core::prefetch(digest hashed) const noexcept {
  if (bytes.empty()) return;
  // An unaligned block can straddle two cache lines, so both of its ends are prefetched.
  block_layout.probe_lines(hashed, [this](std::uint64_t first_cell) {
    const std::uint64_t last_cell =
        first_cell + layout::blocked::lanes * block_layout.lane_cells - 1;
    __builtin_prefetch(&bytes[first_cell / 8], 0, 2);
    __builtin_prefetch(&bytes[last_cell / 8], 0, 2);
    asm volatile("");  // GCC deletes a loop whose only effect is to prefetch.
    return true;
  });
}

}  // namespace bloomery::detail

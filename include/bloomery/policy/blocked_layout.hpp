// The blocked layout, a split block Bloom filter: eight probes share one cache line, so a key costs
// one cache miss per block instead of one per probe.
#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>

#include "bloomery/digest.hpp"
#include "bloomery/geometry.hpp"
#include "bloomery/mix.hpp"
#include "bloomery/policy/layout.hpp"

namespace bloomery::layout {

/// A *block* is eight *lanes*, each of 64 bits or of 16 counters, and a key has one cell in each
/// lane. At low false-positive rates a key has several blocks, chosen independently within its
/// region (see `geometry`). `layout_policy` and `foldable_layout` describe the members that all
/// layouts have.
struct blocked {
  using digest_type = digest;
  static constexpr std::string_view name = "blocked";
  static constexpr unsigned lanes = 8;

  std::uint32_t blocks = 0;
  std::uint32_t blocks_per_key = 0;
  std::uint32_t regions = 0;
  std::uint32_t region_blocks = 0;  ///< Blocks per region.
  std::uint32_t lane_cells = 0;     ///< Cells per lane.
  /// Equals `lane_cells` if a key has one block, and is otherwise zero, so that one comparison
  /// selects the fastest probe code.
  std::uint32_t only_block_lane_cells = 0;

  blocked() = default;
  explicit blocked(const geometry& shape) noexcept;

  [[nodiscard]] static geometry fit(geometry shape, unsigned cell_bits = 1);
  [[nodiscard]] static geometry plan(std::uint64_t capacity, double rate, unsigned cell_bits = 1);
  [[nodiscard]] static double error_rate(const geometry& shape, double keys);
  [[nodiscard]] static fold_plan folding(const geometry& shape) noexcept;

  /// Returns the index of the digest's first block.
  [[nodiscard]] std::uint64_t first_block(digest hashed) const noexcept {
    return detail::scale(hashed.value, blocks);
  }

  /// Returns a block's pattern: eight bytes, each of which selects a cell in one lane. The top bits
  /// of `state` have chosen the block, so the multiplication spreads the other bits over the
  /// pattern.
  [[nodiscard]] static constexpr word pattern_of(std::uint64_t state) noexcept {
    return state * detail::probe_multiplier;
  }

  /// Iterates over a digest's blocks. It starts on the first one.
  struct cursor {
    std::uint64_t block;  ///< The index of the current block.
    std::uint64_t state;  ///< The digest, rehashed for each block after the first.
    std::uint32_t left;   ///< The remaining blocks, including the current one.

    cursor(const blocked& layout, digest hashed) noexcept
        : block(layout.first_block(hashed)), state(hashed.value), left(layout.blocks_per_key) {}

    /// Returns the pattern of the current block.
    [[nodiscard]] word pattern() const noexcept { return pattern_of(state); }

    /// Moves to the next block. Returns false if there is none.
    bool advance(const blocked& layout, digest hashed) noexcept {
      if (--left == 0) return false;
      state = (detail::fold_halves(state) ^ detail::golden_ratio) * detail::mix_multiplier;
      block = detail::scale(hashed.value, layout.regions) * layout.region_blocks +
              detail::scale_small(state, layout.region_blocks);
      return true;
    }
  };

  /// Calls `visit(block, pattern)` for each of the digest's blocks. Stops and returns false as soon
  /// as `visit` returns false.
  template <std::predicate<std::uint64_t, word> Visit>
  [[gnu::always_inline]] bool probe_blocks(digest hashed, Visit visit) const {
    for (cursor position(*this, hashed); visit(position.block, position.pattern());) {
      if (!position.advance(*this, hashed)) return true;
    }
    return false;
  }

  /// Does what `probe` does, but visits only the first cell of each block, which is enough to
  /// prefetch its cache line.
  template <std::predicate<std::uint64_t> Visit>
  bool probe_lines(digest hashed, Visit visit) const {
    return probe_blocks(hashed, [&](std::uint64_t block, word /*pattern*/) {
      return visit(block * lanes * lane_cells);
    });
  }

  /// Returns the cell, in [0, cells), that a pattern selects in a lane. The low six bits of the
  /// pattern's byte for that lane give the cell's distance from the top of the lane, in 64ths of
  /// the lane. So SIMD code can test the cell by shifting it left into the sign bit.
  [[nodiscard]] static constexpr unsigned cell_in_lane(word pattern, unsigned lane,
                                                       unsigned cells) noexcept {
    return static_cast<unsigned>(~pattern >> (8 * lane)) % word_bits * cells / word_bits;
  }

  template <std::predicate<std::uint64_t> Visit>
  bool probe(digest hashed, Visit visit) const {
    return probe_blocks(hashed, [&visit, cells = lane_cells](std::uint64_t block, word pattern) {
      for (unsigned lane = 0; lane < lanes; ++lane) {
        if (!visit((block * lanes + lane) * cells + cell_in_lane(pattern, lane, cells))) {
          return false;
        }
      }
      return true;
    });
  }
};

}  // namespace bloomery::layout

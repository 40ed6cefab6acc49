// The layout policy of Parquet's split block Bloom filter, and the accelerator through which a
// slice probes it. A key sets eight bits in one 256-bit block: one in each 32-bit *lane*, which the
// specification calls a word.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <string_view>

#include "bloomery/detail/kernel/accelerator.hpp"
#include "bloomery/digest.hpp"
#include "bloomery/geometry.hpp"
#include "bloomery/mix.hpp"

namespace bloomery {
namespace detail::interop {

struct parquet_layout {
  using digest_type = digest;
  static constexpr std::string_view name = "parquet";
  static constexpr unsigned lanes = 8;
  static constexpr unsigned lane_cells = 32;
  static constexpr unsigned block_cells = lanes * lane_cells;
  /// The specification's `salt`: an odd multiplier for each lane.
  static constexpr std::array<std::uint32_t, lanes> salts = {0x47b6137b, 0x44974d91, 0x8824ad5b,
                                                             0xa2b7289d, 0x705495c7, 0x2df1424b,
                                                             0x9efc4947, 0x5c6bfb31};
  /// Leaves the top five bits of a 32-bit product, which choose a cell in a lane.
  static constexpr unsigned product_shift = 27;

  std::uint32_t block_count = 0;

  parquet_layout() = default;
  /// `shape` must come from `fit`.
  explicit parquet_layout(const geometry& shape) noexcept
      : block_count(static_cast<std::uint32_t>(shape.cells / block_cells)) {}

  /// Rounds the cells up to whole blocks, and sets eight probes. Throws `std::length_error` for
  /// 2 GiB or more, and `std::invalid_argument` for an invalid geometry or more than eight probes.
  [[nodiscard]] static geometry fit(geometry shape, unsigned cell_bits = 1);
  /// Returns the smallest size whose `error_rate` at `capacity` is at most `rate`, among those that
  /// every Parquet reader accepts: the powers of two from 32 bytes to 128 MiB. Throws
  /// `std::length_error` if there is none.
  [[nodiscard]] static geometry plan(std::uint64_t capacity, double rate, unsigned cell_bits = 1);
  /// Returns the expected false-positive rate with `keys` distinct keys. It allows for the uneven
  /// load of the blocks, which the formula of other Parquet writers ignores.
  [[nodiscard]] static double error_rate(const geometry& shape, double keys);

  /// Says that `fold` joins whole adjacent blocks. So a size that is a power of two remains one.
  [[nodiscard]] static fold_plan folding(const geometry& shape) noexcept {
    return {shape.cells / block_cells, block_cells};
  }

  /// Returns the index of the digest's block, which its high 32 bits choose.
  [[nodiscard]] std::uint64_t block_of(digest hashed) const noexcept {
    return detail::scale_small(hashed.value, block_count);
  }

  /// Returns the digest's cell within `lane`, from 0 to 31, which its low 32 bits choose.
  [[nodiscard]] static unsigned cell_in_lane(digest hashed, unsigned lane) noexcept {
    return static_cast<std::uint32_t>(hashed.value) * salts[lane] >> product_shift;
  }

  /// Calls `visit` with each of the digest's cells until it returns false. Returns whether every
  /// call returned true.
  template <std::predicate<std::uint64_t> Visit>
  bool probe(digest hashed, Visit visit) const {
    const std::uint64_t first_cell = block_of(hashed) * block_cells;
    for (unsigned lane = 0; lane < lanes; ++lane) {
      if (!visit(first_cell + lane * lane_cells + cell_in_lane(hashed, lane))) return false;
    }
    return true;
  }

  friend bool operator==(const parquet_layout&, const parquet_layout&) = default;
};

}  // namespace detail::interop

/// What a slice calls for Parquet's layout, in place of its reference loops. Each function
/// dispatches to the active kernel, which is the one that `kernel_name` reports.
template <>
struct kernel::accelerator<detail::interop::parquet_layout, cell::bit> {
  using layout_type = detail::interop::parquet_layout;

  static const batches<layout_type, cell::bit>& batch();
  /// Returns whether all of the digest's bits are set.
  static bool contains(const layout_type& layout, const word* words, digest hashed) noexcept;
  /// Sets the digest's bits, and returns whether any was clear.
  static bool insert(const layout_type& layout, word* words, digest hashed) noexcept;
};

}  // namespace bloomery

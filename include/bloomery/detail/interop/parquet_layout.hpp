// Parquet's split-block layout: one bit in each 32-bit lane of one 32-byte block.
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
  /// The specification's multiplier for each lane. The top five bits of a product name a cell.
  static constexpr std::array<std::uint32_t, lanes> salts = {0x47b6137b, 0x44974d91, 0x8824ad5b,
                                                             0xa2b7289d, 0x705495c7, 0x2df1424b,
                                                             0x9efc4947, 0x5c6bfb31};
  static constexpr unsigned product_shift = 27;

  std::uint32_t blocks = 0;

  parquet_layout() = default;
  explicit parquet_layout(const geometry& shape) noexcept
      : blocks(static_cast<std::uint32_t>(shape.cells / block_cells)) {}

  /// Any number of whole blocks under 2 GiB, and eight probes.
  [[nodiscard]] static geometry fit(geometry shape, unsigned cell_bits = 1);
  /// The smallest power of two from 32 bytes to 128 MiB, the sizes that every reader accepts, whose
  /// `error_rate` is at most `rate`.
  [[nodiscard]] static geometry plan(std::uint64_t capacity, double rate, unsigned cell_bits = 1);
  /// Counts the uneven load of the blocks, which the usual writers' formula leaves out.
  [[nodiscard]] static double error_rate(const geometry& shape, double keys);

  /// A power of two of blocks stays one.
  [[nodiscard]] static fold_plan folding(const geometry& shape) noexcept {
    return {shape.cells / block_cells, block_cells};
  }

  [[nodiscard]] std::uint64_t block_of(digest hashed) const noexcept {
    return detail::scale_small(hashed.value, blocks);
  }

  [[nodiscard]] static unsigned cell_in_lane(digest hashed, unsigned lane) noexcept {
    return static_cast<std::uint32_t>(hashed.value) * salts[lane] >> product_shift;
  }

  template <std::predicate<std::uint64_t> Visit>
  bool probe(digest hashed, Visit visit) const {
    const std::uint64_t first = block_of(hashed) * block_cells;
    for (unsigned lane = 0; lane < lanes; ++lane) {
      if (!visit(first + lane * lane_cells + cell_in_lane(hashed, lane))) return false;
    }
    return true;
  }

  friend bool operator==(const parquet_layout&, const parquet_layout&) = default;
};

}  // namespace detail::interop

template <>
struct kernel::accelerator<detail::interop::parquet_layout, cell::bit> {
  using layout_type = detail::interop::parquet_layout;

  // Those of the kernel that `kernel_name` names.
  static const batches<layout_type, cell::bit>& batch();
  static bool contains(const layout_type& probing, const word* words, digest hashed) noexcept;
  static bool insert(const layout_type& probing, word* words, digest hashed) noexcept;
};

}  // namespace bloomery

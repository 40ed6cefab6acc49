// `geometry`, the dimensions of a slice (one cell array of a Bloom filter), with its limits, the
// checks of sizing arguments, and the relation between occupied cells and keys.
#pragma once

#include <cstdint>

#include "bloomery/digest.hpp"
#include "bloomery/mix.hpp"

namespace bloomery {

/// How many cells a slice has and how a key is spread over them. Set `cells` and `probes`; a
/// layout rounds them up to what it can address, and fills in the fields left at zero.
struct geometry {
  std::uint64_t cells = 0;       ///< Bits or counters: the textbook's m.
  std::uint32_t probes = 0;      ///< Cells per key: the textbook's k.
  std::uint32_t regions = 0;     ///< Equal parts of the slice. All of a key's cells lie in one.
  std::uint32_t lane_cells = 0;  ///< Blocked layout only: cells in each of a block's eight lanes.

  friend constexpr bool operator==(const geometry&, const geometry&) = default;
};

/// A slice is smaller than 256 GiB, which keeps its count of cache lines within 32 bits.
inline constexpr std::uint64_t max_slice_bytes = (std::uint64_t{1} << 38) - cache_line_bytes;

/// The widest cell. A cell's width in bits is a power of two.
inline constexpr unsigned max_cell_bits = 32;

/// The capacity and false-positive rate of a default-constructed filter.
inline constexpr std::uint64_t default_capacity = 1024;
inline constexpr double default_error_rate = 0.01;

/// Returns the number of words that hold the cells. `shape` must pass `check_geometry`.
[[nodiscard]] constexpr std::uint64_t word_count(const geometry& shape,
                                                 unsigned cell_bits) noexcept {
  return detail::divide_up(shape.cells * cell_bits, word_bits);
}

/// Returns the memory that the cells take. `shape` must pass `check_geometry`.
[[nodiscard]] constexpr std::uint64_t size_bytes(const geometry& shape,
                                                 unsigned cell_bits) noexcept {
  return word_count(shape, cell_bits) * sizeof(word);
}

/// Throws `std::invalid_argument` unless 0 < `error_rate` < 1.
void check_error_rate(double error_rate);

/// Checks what a filter is sized for. Throws `std::invalid_argument` if `capacity` is zero or
/// `check_error_rate` fails, and `std::length_error` if `capacity` is 2^63 or more.
void check_target(std::uint64_t capacity, double error_rate);

/// Returns the capacity that a new filter gets if a user asks for `capacity`: the same number,
/// except that zero is taken as one. Throws as `check_target` does for the result.
[[nodiscard]] std::uint64_t checked_capacity(std::uint64_t capacity, double error_rate);

/// Throws `std::invalid_argument` if `shape` has no cells or no probes, and `std::length_error` if
/// its cells take more than `max_slice_bytes`.
void check_geometry(const geometry& shape, unsigned cell_bits);

/// Throws `std::invalid_argument`, naming the first field that differs, unless the two are equal.
void check_same(const geometry& ours, const geometry& theirs);

/// Estimates the number of distinct keys from the number of nonzero cells. The result is finite,
/// even for a full slice.
[[nodiscard]] double keys_for_occupancy(const geometry& shape, std::uint64_t occupied_cells);

/// Returns the expected number of nonzero cells after inserting `keys` distinct keys.
[[nodiscard]] double occupancy_for_keys(const geometry& shape, double keys);

}  // namespace bloomery

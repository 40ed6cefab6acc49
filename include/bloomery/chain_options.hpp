// The options of scalable filters and window filters. Both are chains of Bloom filters, which are
// called *slices*.
#pragma once

#include <cstdint>
#include <limits>

namespace bloomery {

/// How a scalable filter grows. Whenever its newest slice is full, it adds another.
struct growth_options {
  /// The capacity of each slice divided by that of the previous one; from 1 to 1024.
  double growth_factor = 2;
  /// The false-positive rate of each slice divided by that of the previous one; between 0 and 1.
  double tightening_ratio = 0.9;
  /// The limit on the cells' memory. An insert that would exceed it throws `std::length_error`.
  std::uint64_t max_bytes = std::numeric_limits<std::uint64_t>::max();

  friend constexpr bool operator==(const growth_options&, const growth_options&) = default;
};

/// How a window filter forgets. Whenever its newest slice is full, it clears and reuses the oldest.
struct window_options {
  /// The number of slices, from 2 to 64. With more, keys are forgotten sooner after they leave the
  /// window, but lookups are slower.
  std::uint32_t generations = 5;

  friend constexpr bool operator==(const window_options&, const window_options&) = default;
};

/// Throws `std::invalid_argument`, naming the option, if one is out of range.
void check_options(const growth_options& options);
void check_options(const window_options& options);

}  // namespace bloomery

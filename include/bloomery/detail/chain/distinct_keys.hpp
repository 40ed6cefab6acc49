// Estimates how many distinct keys several slices hold, from how many of their cells are set.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "bloomery/slice.hpp"

namespace bloomery::detail {

/// A slice's geometry and words, without its storage and access policies in the type.
struct slice_cells {
  geometry shape;
  std::span<const word> words;
};

/// Estimates the number of distinct keys in `slices`. Slices of the same geometry are estimated
/// from the union of their cells, so that a key in several of them counts once.
template <cell_policy Cell, access_policy Access>
[[nodiscard]] double estimate_distinct_keys(std::vector<slice_cells> slices) {
  // The union of many slices can be almost saturated, and then says nothing about their keys. With
  // fewer clear cells than this, each slice is estimated alone.
  constexpr std::uint64_t min_clear_cells = 16;
  double total = 0;
  for (auto first = slices.begin(); first != slices.end();) {
    const geometry shape = first->shape;
    const auto last = std::partition(
        first, slices.end(), [&](const slice_cells& slice) { return slice.shape == shape; });
    std::vector<std::span<const word>> same_shape;
    for (; first != last; ++first) same_shape.push_back(first->words);

    const std::uint64_t occupied_in_union = occupied_in_any<Cell, Access>(same_shape);
    if (occupied_in_union + min_clear_cells <= shape.cells) {
      total += keys_for_occupancy(shape, occupied_in_union);
      continue;
    }
    for (const std::span<const word>& words : same_shape) {
      total += keys_for_occupancy(shape, occupied_in_any<Cell, Access>({&words, 1}));
    }
  }
  return total;
}

}  // namespace bloomery::detail

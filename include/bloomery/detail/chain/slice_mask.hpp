// A set of a chain's slices as a bit mask. A counting chain keeps one for each digest of a batch (a
// chunk), to know which slices may match that digest.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "bloomery/digest.hpp"

namespace bloomery::detail {

/// Bit i stands for slice i. The top bit stands for slice 63 and all later ones.
using slice_mask = word;

inline constexpr slice_mask all_slices_mask = ~slice_mask{0};

[[nodiscard]] constexpr slice_mask mask_of_slice(std::size_t index) noexcept {
  return slice_mask{1} << std::min<std::size_t>(index, word_bits - 1);
}

/// Adds `slice` to `masks[i]` wherever `matches[i]` is true.
void add_to_masks(std::span<slice_mask> masks, std::span<const bool> matches,
                  slice_mask slice) noexcept;

}  // namespace bloomery::detail

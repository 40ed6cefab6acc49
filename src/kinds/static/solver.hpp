// Solves the linear equations of one layer of a ribbon filter. layer.hpp defines the terms.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "bloomery/digest.hpp"

namespace bloomery::detail::ribbons {

/// Writes a layer of `groups` groups to `bytes`, which must be `layer_bytes` zeros. `positions` has
/// the `position_of` each key, sorted and distinct. Returns the positions of the keys that the
/// layer bumps.
///
/// A layer of `min_groups` cannot store a threshold. If it bumps a key, `bytes` is not a valid
/// layer, and the caller has to try again with more groups.
[[nodiscard]] std::vector<word> solve_layer(std::span<const word> positions, std::uint64_t groups,
                                            unsigned slot_bits, std::byte* bytes);

}  // namespace bloomery::detail::ribbons

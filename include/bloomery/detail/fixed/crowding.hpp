// The error rate of a slice whose digests have uneven top bits, which choose the region and the
// first block. That happens to a part of a data set that was split by them, and to 32-bit hashes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "bloomery/detail/occupancy.hpp"
#include "bloomery/geometry.hpp"

namespace bloomery::detail {

/// The occupied cells in so many words from the first.
using occupancy = std::function<std::uint64_t(std::size_t first, std::size_t count)>;
/// A layout's `error_rate`.
using error_model = double (*)(const geometry&, double keys);

/// Unless the digests are as even as chance would leave them, `found` gets the rate for absent ones
/// that crowd where the present ones do.
void allow_for_crowding(occupancy_stats& found, const geometry& shape, unsigned cell_bits,
                        const occupancy& occupied, error_model model);

}  // namespace bloomery::detail

// Corrects the estimated false-positive rate of a slice whose digests *crowd*: their top bits,
// which choose the region and the first block, are skewed. That happens to one part of a data set
// that was partitioned by those bits, and to 32-bit hashes. geometry.hpp defines regions, and
// policy/blocked_layout.hpp blocks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "bloomery/detail/occupancy.hpp"
#include "bloomery/geometry.hpp"

namespace bloomery::detail {

/// Returns the number of occupied cells in a range of a slice's words.
using occupancy_counter =
    std::function<std::uint64_t(std::size_t first_word, std::size_t word_count)>;

/// Tests whether the occupied cells are spread less evenly than chance explains. If so, it replaces
/// `stats.estimated_error_rate` by the rate for absent digests that crowd where the present ones
/// do, and fills in `stats.crowd`.
void correct_for_crowding(occupancy_stats& stats, const geometry& shape, unsigned cell_bits,
                          const occupancy_counter& count_occupied, error_model model);

}  // namespace bloomery::detail

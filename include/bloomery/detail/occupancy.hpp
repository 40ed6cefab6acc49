// What the occupied cells of a slice, or of a chain of slices, tell about the number of keys and
// the false-positive rate.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <span>

#include "bloomery/geometry.hpp"

namespace bloomery::detail {

/// A layout's `error_rate`: the expected false-positive rate of a geometry with `keys` keys.
using error_model = double (*)(const geometry&, double keys);

/// Where digests crowd into some blocks (see fixed/crowding.hpp), this describes the absent digests
/// that have all of their blocks among the crowded ones. Those digests are the same in each slice
/// of a chain, so their false positives are not independent from slice to slice. Both fields assume
/// that absent digests are skewed as the present ones are.
struct crowding_stats {
  double share = 0;       ///< Their fraction of all absent digests.
  double error_rate = 0;  ///< Their part of the whole false-positive rate.
};

struct occupancy_stats {
  std::uint64_t occupied_cells = 0;  ///< The cells that are not zero.
  double estimated_size = 0;         ///< The number of distinct keys.
  double estimated_error_rate = 0;   ///< The whole rate, including `crowd.error_rate`.
  crowding_stats crowd{};
};

/// Returns the estimates for a slice with evenly spread digests. `model` is an `error_model`, or
/// any callable with the same arguments and result.
template <std::invocable<const geometry&, double> Model>
[[nodiscard]] occupancy_stats occupancy_stats_of(const geometry& shape,
                                                 std::uint64_t occupied_cells, Model model) {
  const double keys = keys_for_occupancy(shape, occupied_cells);
  if (occupied_cells == 0) return {0, keys, 0};
  return {occupied_cells, keys, occupied_cells >= shape.cells ? 1 : model(shape, keys)};
}

/// Returns the estimates for a chain from a range of those for its slices. Cells and keys add up,
/// and an absent key has a chance of a false positive in each slice.
template <std::ranges::forward_range SliceStats>
[[nodiscard]] occupancy_stats combined(const SliceStats& slices) {
  occupancy_stats chain;
  crowding_stats& crowd = chain.crowd;
  for (const auto& stats : slices) crowd.share = std::max(crowd.share, stats.crowd.share);
  double rate_outside_crowd = 0;
  for (const auto& stats : slices) {
    chain.occupied_cells += stats.occupied_cells;
    chain.estimated_size += stats.estimated_size;
    const double in_crowd = stats.crowd.error_rate;
    if (in_crowd != 0) crowd.error_rate += (1 - crowd.error_rate / crowd.share) * in_crowd;
    rate_outside_crowd += (1 - rate_outside_crowd) * (stats.estimated_error_rate - in_crowd);
  }
  chain.estimated_error_rate = std::min(1.0, rate_outside_crowd + crowd.error_rate);
  return chain;
}

}  // namespace bloomery::detail

// What the set cells of slices tell about their keys.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <ranges>

#include "bloomery/geometry.hpp"

namespace bloomery::detail {

/// Where digests crowd into some blocks, those absent ones whose every block is among these. They
/// are the same digests in each slice of a chain.
struct crowding_stats {
  double share = 0;
  double error_rate = 0;  ///< Their part of the whole rate.
};

struct occupancy_stats {
  std::uint64_t occupied_cells = 0;
  double estimated_size = 0;
  double estimated_error_rate = 0;
  crowding_stats crowd{};
};

/// `model` is the layout's `error_rate`.
template <std::invocable<const geometry&, double> Model>
[[nodiscard]] occupancy_stats occupancy_stats_of(const geometry& shape, std::uint64_t occupied,
                                                 Model model) {
  const double keys = keys_for_occupancy(shape, occupied);
  return {occupied, keys, occupied == 0 ? 0 : occupied >= shape.cells ? 1 : model(shape, keys)};
}

/// Of a chain, from those of its slices. An absent key has a chance to match in each.
template <std::ranges::input_range Surveys>
[[nodiscard]] occupancy_stats combined(const Surveys& slices) {
  occupancy_stats whole;
  crowding_stats& crowd = whole.crowd;
  for (const auto& each : slices) crowd.share = std::max(crowd.share, each.crowd.share);
  double outside = 0;
  for (const auto& each : slices) {
    whole.occupied_cells += each.occupied_cells;
    whole.estimated_size += each.estimated_size;
    const double inside = each.crowd.error_rate;
    if (inside != 0) crowd.error_rate += (1 - crowd.error_rate / crowd.share) * inside;
    outside += (1 - outside) * (each.estimated_error_rate - inside);
  }
  whole.estimated_error_rate = std::min(1.0, outside + crowd.error_rate);
  return whole;
}

}  // namespace bloomery::detail

// Closed-form bounds on the cells that each built-in layout needs, for a filter of one region.
//
// Each inverts a model of error_model.cpp to first order. The margins cover the second-order terms,
// which were measured against the model for rates up to 1/2 and for the probe counts that the
// search tries. Bounds that are too wide only cost time, but wrong ones change a geometry.
#include <cmath>

#include "bloomery/policy/blocked_layout.hpp"
#include "sizing.hpp"

namespace bloomery::layout {
namespace {

/// The load at which an ideal Bloom filter, with independent probes, just meets the target rate.
struct critical_load {
  double fill;             ///< The fraction of cells that are set.
  double probes_per_cell;  ///< keys * probes / cells

  critical_load(const geometry& unit, const sizing_target& target)
      : fill(std::exp(target.log_rate / unit.probes)), probes_per_cell(-std::log(1 - fill)) {}

  /// Returns the number of cells in which `total_probes` random probes give this fill. The next
  /// term of the series is `probes_per_cell / total_probes / 12`.
  [[nodiscard]] double cells_for(double total_probes) const {
    return total_probes / probes_per_cell + 0.5;
  }
};

/// Adds margins to an estimate for the classic or partitioned layout, whose second-order terms lie
/// between -0.29 and 0.11 times `probes / keys`.
size_bounds with_margins(double cells, const geometry& unit, const sizing_target& target) {
  const double error_scale = unit.probes / target.keys;
  return {.lower = cells - 0.4 * error_scale, .upper = cells + 0.2 * error_scale};
}

}  // namespace

size_bounds classic_bounds(const geometry& unit, const sizing_target& target) {
  // Two probes of one key may hit the same cell. That costs as much space as (probes - 1) / 2
  // further probes in the whole filter.
  const double total_probes = target.keys * unit.probes + (unit.probes - 1) / 2.0;
  return with_margins(critical_load(unit, target).cells_for(total_probes), unit, target);
}

size_bounds partitioned_bounds(const geometry& unit, const sizing_target& target) {
  return with_margins(unit.probes * critical_load(unit, target).cells_for(target.keys), unit,
                      target);
}

size_bounds blocked_bounds(const geometry& unit, const sizing_target& target) {
  constexpr double lanes = blocked::lanes;
  const critical_load load(unit, target);
  const double blocks_per_key = unit.probes / lanes;
  const double cell_probability = 1.0 / unit.lane_cells;
  const double clear_per_set = 1 / load.fill - 1;
  const double ideal_blocks = load.cells_for(target.keys * blocks_per_key) * cell_probability;

  // The fraction of space that is lost because blocks get unequal numbers of keys.
  const double imbalance_loss = (lanes - 1) / 2 * clear_per_set * cell_probability;
  const double blocks = ideal_blocks + imbalance_loss * (ideal_blocks - 1);
  // The number of blocks that are lost because a key may pick the same block twice.
  const double repeat_loss = (blocks_per_key - 1) / 2 *
                             (1 / load.probes_per_cell + lanes * clear_per_set) * cell_probability;

  // The remaining terms are positive. Together with `repeat_loss` they reach 0.9 of this margin.
  const double margin = ideal_blocks * imbalance_loss *
                            (imbalance_loss / 2 + 0.6 * load.probes_per_cell * cell_probability) +
                        repeat_loss * (1.5 + 12 * imbalance_loss);
  constexpr double min_margin = 0.01;
  const auto block_cells = static_cast<double>(unit.cells);
  return {.lower = (blocks - min_margin) * block_cells,
          .upper = (blocks + margin + min_margin) * block_cells};
}

}  // namespace bloomery::layout

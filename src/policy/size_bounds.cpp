// Closed-form bounds on the cells that each built-in layout needs in one region.
//
// Each inverts a model of error_model.cpp to first order. The margins cover the terms of second
// order, which were measured against the model for rates up to 1/2 and for the probe counts that
// the search tries. A bound that is too wide only costs time; one that is wrong changes a geometry.
#include <cmath>

#include "bloomery/policy/blocked_layout.hpp"
#include "sizing.hpp"

namespace bloomery::layout {
namespace {

/// The state of a filter whose probes are independent and which just meets the rate.
struct critical_load {
  double fill;             ///< The share of the cells that are set.
  double probes_per_cell;  ///< Of all keys together.

  critical_load(const geometry& unit, const sizing_target& target)
      : fill(std::exp(target.log_rate / unit.probes)), probes_per_cell(-std::log(1 - fill)) {}

  /// The cells that `throws` fill that far. The next term is `probes_per_cell / throws / 12`.
  [[nodiscard]] double cells_for(double throws) const { return throws / probes_per_cell + 0.5; }
};

/// The terms of second order lie between -0.29 and 0.11 times `probes / keys`.
size_bounds around(double cells, const geometry& unit, const sizing_target& target) {
  const double scale = unit.probes / target.keys;
  return {.lower = cells - 0.4 * scale, .upper = cells + 0.2 * scale};
}

}  // namespace

size_bounds classic_bounds(const geometry& unit, const sizing_target& target) {
  // Probes of one key that coincide cost as much as (probes - 1) / 2 further throws.
  const double throws = target.keys * unit.probes + (unit.probes - 1) / 2.0;
  return around(critical_load(unit, target).cells_for(throws), unit, target);
}

size_bounds partitioned_bounds(const geometry& unit, const sizing_target& target) {
  return around(unit.probes * critical_load(unit, target).cells_for(target.keys), unit, target);
}

size_bounds blocked_bounds(const geometry& unit, const sizing_target& target) {
  constexpr double lanes = blocked::lanes;
  const critical_load load(unit, target);
  const double picks = unit.probes / lanes;
  const double per_cell = 1.0 / unit.lane_cells;
  const double clear_per_set = 1 / load.fill - 1;
  const double even_blocks = load.cells_for(target.keys * picks) * per_cell;

  // The share of space that is lost because blocks get unequal numbers of keys.
  const double uneven = (lanes - 1) / 2 * clear_per_set * per_cell;
  const double blocks = even_blocks + uneven * (even_blocks - 1);
  // The blocks that are lost because two picks of one key may name the same block.
  const double repeated =
      (picks - 1) / 2 * (1 / load.probes_per_cell + lanes * clear_per_set) * per_cell;

  // The remaining terms are positive. With `repeated`, they reach 0.9 of this margin.
  const double margin =
      even_blocks * uneven * (uneven / 2 + 0.6 * load.probes_per_cell * per_cell) +
      repeated * (1.5 + 12 * uneven);
  constexpr double least_margin = 0.01;
  const auto block_cells = static_cast<double>(unit.cells);
  return {.lower = (blocks - least_margin) * block_cells,
          .upper = (blocks + margin + least_margin) * block_cells};
}

}  // namespace bloomery::layout

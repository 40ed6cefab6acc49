// The members of the built-in layouts that need not be inline: construction from a geometry, `fit`,
// `plan` and `folding`. The false-positive models are in error_model.cpp.
#include <stdexcept>

#include "bloomery/error.hpp"
#include "bloomery/policy/blocked_layout.hpp"
#include "bloomery/policy/scattered_layout.hpp"
#include "sizing.hpp"

namespace bloomery::layout {
namespace {

template <class Layout>
constexpr sizing_rules sizing_rules_for(bounds_function bounds, std::uint32_t probe_step,
                                        double min_saving_per_step) {
  return {Layout::fit, Layout::error_rate, Layout::folding,
          bounds,      probe_step,         min_saving_per_step};
}

}  // namespace

template <bool Partitioned>
basic_scattered<Partitioned>::basic_scattered(const geometry& shape) noexcept
    : scattered{shape.probes, shape.regions,
                static_cast<std::uint32_t>(shape.cells / shape.regions)} {
  window_cells = Partitioned ? region_cells / probes : region_cells;
  stride = Partitioned ? window_cells : 0;
}

template <bool Partitioned>
geometry basic_scattered<Partitioned>::fit(geometry shape, unsigned cell_bits) {
  shape.lane_cells = 0;
  return fit_regions(shape, Partitioned ? shape.probes : 1, cell_bits);
}

template <bool Partitioned>
geometry basic_scattered<Partitioned>::plan(std::uint64_t capacity, double rate,
                                            unsigned cell_bits) {
  constexpr bounds_function bounds = Partitioned ? partitioned_bounds : classic_bounds;
  return plan_geometry(sizing_rules_for<basic_scattered>(bounds, 1, 0), capacity, rate, cell_bits);
}

template <bool Partitioned>
double basic_scattered<Partitioned>::error_rate(const geometry& shape, double keys) {
  return scattered_error_rate(basic_scattered(fit(shape)), keys);
}

template <bool Partitioned>
fold_plan basic_scattered<Partitioned>::folding(const geometry& shape) noexcept {
  return {.places = basic_scattered(shape).window_cells, .place_cells = 1};
}

template struct basic_scattered<false>;
template struct basic_scattered<true>;

blocked::blocked(const geometry& shape) noexcept
    : blocks(static_cast<std::uint32_t>(shape.cells / lanes / shape.lane_cells)),
      blocks_per_key(shape.probes / lanes),
      regions(shape.regions),
      region_blocks(blocks / regions),
      lane_cells(shape.lane_cells),
      only_block_lane_cells(blocks_per_key == 1 ? lane_cells : 0) {}

geometry blocked::fit(geometry shape, unsigned cell_bits) {
  // Counters of any width have 16 cells per lane. A bit filter from `to_bits` keeps these narrow
  // lanes, so that its keys probe the same cells.
  constexpr std::uint32_t narrow_lane_cells = 16;
  const std::uint32_t cells_per_word = word_bits / cell_bits;
  if (shape.lane_cells == 0) shape.lane_cells = cell_bits == 1 ? cells_per_word : narrow_lane_cells;
  if (shape.lane_cells != cells_per_word && shape.lane_cells != narrow_lane_cells) {
    detail::fail<std::invalid_argument>("lane_cells must be 16, or 64 for bits, not ",
                                        shape.lane_cells);
  }
  // The number of blocks must fit in 32 bits, so bits in narrow lanes get the size limit of 4-bit
  // counters.
  shape = fit_regions(shape, std::uint64_t{lanes} * shape.lane_cells, word_bits / shape.lane_cells);
  shape.probes = static_cast<std::uint32_t>(detail::round_up(shape.probes, lanes));
  return shape;
}

geometry blocked::plan(std::uint64_t capacity, double rate, unsigned cell_bits) {
  // Each further block per key is a further cache miss. To be worth that, it has to save 1.5% of a
  // bit filter's space, or the same number of bytes in a counting filter.
  return plan_geometry(sizing_rules_for<blocked>(blocked_bounds, lanes, 0.015 / cell_bits),
                       capacity, rate, cell_bits);
}

fold_plan blocked::folding(const geometry& shape) noexcept {
  return {.places = blocked(shape).region_blocks,
          .place_cells = std::uint64_t{lanes} * shape.lane_cells};
}

}  // namespace bloomery::layout

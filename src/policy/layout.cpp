// The geometries that the built-in layouts can address.
#include <stdexcept>

#include "bloomery/error.hpp"
#include "bloomery/policy/blocked_layout.hpp"
#include "bloomery/policy/scattered_layout.hpp"
#include "sizing.hpp"

namespace bloomery::layout {
namespace {

template <class Layout>
constexpr sizing_rules rules_of(bounds_function bounds, std::uint32_t probe_step,
                                double saving_per_step) {
  return {Layout::fit, Layout::error_rate, Layout::folding, bounds, probe_step, saving_per_step};
}

}  // namespace

template <bool Strides>
basic_scattered<Strides>::basic_scattered(const geometry& shape) noexcept
    : scattered{shape.probes, shape.regions,
                static_cast<std::uint32_t>(shape.cells / shape.regions)} {
  window_cells = Strides ? region_cells / probes : region_cells;
  stride = Strides ? window_cells : 0;
}

template <bool Strides>
geometry basic_scattered<Strides>::fit(geometry shape, unsigned cell_bits) {
  shape.lane_cells = 0;
  return fit_regions(shape, Strides ? shape.probes : 1, cell_bits);
}

template <bool Strides>
geometry basic_scattered<Strides>::plan(std::uint64_t capacity, double rate, unsigned cell_bits) {
  constexpr bounds_function bounds = Strides ? partitioned_bounds : classic_bounds;
  return plan_geometry(rules_of<basic_scattered>(bounds, 1, 0), capacity, rate, cell_bits);
}

template <bool Strides>
double basic_scattered<Strides>::error_rate(const geometry& shape, double keys) {
  return scattered_error_rate(basic_scattered(fit(shape)), keys);
}

template <bool Strides>
fold_plan basic_scattered<Strides>::folding(const geometry& shape) noexcept {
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
  // Counters of any width have narrow lanes. Bits made from them keep those, and so their
  // positions.
  constexpr std::uint32_t narrow_lane = 16;
  const std::uint32_t full_lane = word_bits / cell_bits;
  if (shape.lane_cells == 0) shape.lane_cells = cell_bits == 1 ? full_lane : narrow_lane;
  if (shape.lane_cells != full_lane && shape.lane_cells != narrow_lane) {
    detail::fail<std::invalid_argument>("lane_cells must be 16, or 64 for bits, not ",
                                        shape.lane_cells);
  }
  // Blocks are counted in 32 bits, so narrow lanes have the counters' limit.
  shape = fit_regions(shape, std::uint64_t{lanes} * shape.lane_cells, word_bits / shape.lane_cells);
  shape.probes = static_cast<std::uint32_t>(detail::round_up(shape.probes, lanes));
  return shape;
}

geometry blocked::plan(std::uint64_t capacity, double rate, unsigned cell_bits) {
  // Another block is another cache miss for every key. It has to save 1.5% of a bit filter's space,
  // or as many bytes of counters.
  return plan_geometry(rules_of<blocked>(blocked_bounds, lanes, 0.015 / cell_bits), capacity, rate,
                       cell_bits);
}

fold_plan blocked::folding(const geometry& shape) noexcept {
  return {.places = blocked(shape).region_blocks,
          .place_cells = std::uint64_t{lanes} * shape.lane_cells};
}

}  // namespace bloomery::layout

// Sizing of the built-in layouts: finding the geometry for a capacity and a false-positive rate.
//
// error_model.cpp gives the expected rate of a geometry, but is slow. size_bounds.cpp brackets the
// size in closed form, and sizing.cpp searches within that bracket.
#pragma once

#include <cstdint>

#include "bloomery/geometry.hpp"
#include "bloomery/policy/layout.hpp"
#include "bloomery/policy/scattered_layout.hpp"

namespace bloomery::layout {

/// More probes would be useful only at rates that a 64-bit digest cannot reach.
inline constexpr unsigned max_probes = 64;

/// Returns the probability that a key's 64-bit digest equals that of one of `keys` other keys. No
/// filter's false-positive rate can be lower.
inline double digest_floor(double keys) { return keys * 0x1p-64; }

/// Throws `std::invalid_argument` if `rate` is less than twice `digest_floor(capacity)`.
void check_rate_achievable(std::uint64_t capacity, double rate);

/// Rounds the cells up so that each region has a multiple of `region_multiple` cells, and chooses
/// the number of regions if `shape` has zero. Throws as `check_geometry` does, and
/// `std::invalid_argument` for too many probes or an impossible number of regions.
geometry fit_regions(geometry shape, std::uint64_t region_multiple, unsigned cell_bits);

/// Returns the expected false-positive rate of the classic or partitioned layout with `keys` keys.
[[nodiscard]] double scattered_error_rate(const scattered& layout, double keys);

/// The number of keys, and the false-positive rate to meet with them.
struct sizing_target {
  double keys;
  double log_rate;  ///< ln(rate - digest_floor(keys))
};

/// Bounds on the size of a filter of one region: `lower` cells or fewer miss the target rate, and
/// `upper` cells or more meet it.
struct size_bounds {
  double lower;
  double upper;
};

/// Returns a layout's bounds. `unit` is its smallest geometry with the number of probes to try.
using bounds_function = size_bounds (*)(const geometry& unit, const sizing_target& target);

[[nodiscard]] size_bounds classic_bounds(const geometry& unit, const sizing_target& target);
[[nodiscard]] size_bounds partitioned_bounds(const geometry& unit, const sizing_target& target);
[[nodiscard]] size_bounds blocked_bounds(const geometry& unit, const sizing_target& target);

/// A layout, as the search sees it. The first three members are its functions of the same names.
struct sizing_rules {
  geometry (*fit)(geometry, unsigned);
  double (*error_rate)(const geometry&, double);
  fold_plan (*folding)(const geometry&);
  bounds_function bounds;
  std::uint32_t probe_step;    ///< The number of probes is a multiple of this.
  double min_saving_per_step;  ///< The fraction of space that `probe_step` more probes must save.
};

/// Returns about the smallest geometry that holds `capacity` keys at `rate`, rounded up by
/// `round_up_to_foldable`. Throws `std::invalid_argument` for a bad argument, and
/// `std::length_error` past `max_slice_bytes`.
geometry plan_geometry(const sizing_rules& rules, std::uint64_t capacity, double rate,
                       unsigned cell_bits);

}  // namespace bloomery::layout

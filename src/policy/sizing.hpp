// The search for a geometry, which the built-in layouts share.
#pragma once

#include <cmath>
#include <cstdint>

#include "bloomery/geometry.hpp"
#include "bloomery/policy/layout.hpp"
#include "bloomery/policy/scattered_layout.hpp"

namespace bloomery::layout {

/// A 64-bit digest cannot give a rate that needs more probes than this.
inline constexpr unsigned max_probes = 64;

/// The chance that a key has the same digest as one of `keys` others.
inline double digest_floor(double keys) { return keys * 0x1p-64; }

/// Throws `std::invalid_argument` for a rate under twice that floor.
void check_within_reach(std::uint64_t capacity, double rate);

/// Rounds `shape` up so that each region is a whole number of `granule` cells, and chooses the
/// regions if it has none.
geometry fit_regions(geometry shape, std::uint64_t granule, unsigned cell_bits);

[[nodiscard]] double scattered_error_rate(const scattered& layout, double keys);

struct sizing_target {
  double keys;
  double log_rate;  ///< The natural logarithm of the rate, less the digests' floor.
};

/// In one region, up to `lower` cells miss a target, and `upper` cells or more meet it.
struct size_bounds {
  double lower;
  double upper;
};

/// `unit` is the layout's smallest geometry with the probes in question.
using bounds_function = size_bounds (*)(const geometry& unit, const sizing_target& target);

[[nodiscard]] size_bounds classic_bounds(const geometry& unit, const sizing_target& target);
[[nodiscard]] size_bounds partitioned_bounds(const geometry& unit, const sizing_target& target);
[[nodiscard]] size_bounds blocked_bounds(const geometry& unit, const sizing_target& target);

/// What the search needs to know of a layout.
struct sizing_rules {
  geometry (*fit)(geometry, unsigned);
  double (*error_rate)(const geometry&, double);
  fold_plan (*folding)(const geometry&);
  bounds_function bounds;
  std::uint32_t probe_step;  ///< Probes come in multiples of this.
  double saving_per_step;    ///< The share of space that another step of probes has to save.
};

/// The smallest geometry that holds `capacity` keys at `rate` and can be folded.
geometry plan_geometry(const sizing_rules& rules, std::uint64_t capacity, double rate,
                       unsigned cell_bits);

}  // namespace bloomery::layout

// The expected false-positive rate of each built-in layout, from balls-into-bins models.
//
// The textbook formula is too low for small filters, because it assumes that no two probes of a key
// coincide. These models count such coincidences, and then treat different cells (or blocks) as
// independent. The loads of bins are negatively associated, so assuming independence can only
// overstate the rate.
#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <cstdint>

#include "bloomery/policy/blocked_layout.hpp"
#include "bloomery/policy/scattered_layout.hpp"
#include "sizing.hpp"

namespace bloomery::layout {
namespace {

constexpr unsigned max_blocks_per_key = max_probes / blocked::lanes;

/// Returns the probability that a particular one of `bins` gets at least one of `balls`.
double hit_probability(double bins, double balls) {
  return balls <= 0 ? 0 : -std::expm1(balls * std::log1p(-1 / bins));
}

/// Returns the probability that `probes` random probes among `cells` hit only set cells, if each
/// cell is set with probability `fill`. A cell that is probed again is already known to be set.
double all_set_probability(unsigned probes, double cells, double fill) {
  // Element d: the probability that the probes so far hit d distinct cells, all of them set. This
  // function is hot, so elements are initialized only as they are needed.
  std::array<double, max_probes + 1> by_distinct;
  by_distinct[0] = 1;
  const double cell_probability = 1 / cells;
  for (unsigned probe = 1; probe <= probes; ++probe) {
    by_distinct[probe] = 0;
    for (unsigned seen = probe; seen != 0; --seen) {
      const double unseen_set_cells = std::max(0.0, cells - (seen - 1)) * fill;
      by_distinct[seen] =
          (by_distinct[seen] * seen + by_distinct[seen - 1] * unseen_set_cells) * cell_probability;
    }
    by_distinct[0] = 0;
  }
  double total = 0;
  for (unsigned seen = 1; seen <= probes; ++seen) total += by_distinct[seen];
  return total;
}

/// A *pattern* is the eight cells that a key sets in one block. The number of `patterns` that land
/// in one of `blocks`, its load, is binomially distributed. For each likely load, calls
/// `visit(fill, weight)` with the fraction of a lane's cells that are then set, and a weight
/// proportional to that load's probability.
template <std::invocable<double, double> Visit>
void for_each_block_load(double patterns, double blocks, double lane_cells, Visit visit) {
  if (blocks == 1) return visit(hit_probability(lane_cells, patterns), 1.0);
  const double mean_load = std::floor(patterns / blocks);
  const double mean_fill = hit_probability(lane_cells, mean_load);
  const double miss_probability = 1 - 1 / lane_cells;  // That one pattern misses a given cell.
  // Rare overloaded blocks cause most of a very low rate, so the upper tail is followed much
  // further than the lower.
  double weight = 1;
  double fill = mean_fill;
  for (auto load = static_cast<std::int64_t>(mean_load); weight > 1e-24; ++load) {
    visit(fill, weight);
    weight *= (patterns - double(load)) / (double(load + 1) * (blocks - 1));
    fill = fill * miss_probability + 1 / lane_cells;
  }
  weight = 1;
  fill = mean_fill;
  for (auto load = static_cast<std::int64_t>(mean_load) - 1; load >= 0 && weight > 1e-9; --load) {
    weight *= double(load + 1) * (blocks - 1) / (patterns - double(load));
    fill = std::max(0.0, (fill - 1 / lane_cells) * (1 / miss_probability));
    visit(fill, weight);
  }
}

/// Element t is the probability that t random patterns all match one block.
using match_probabilities = std::array<double, max_blocks_per_key + 1>;

/// Computes the `match_probabilities` for t up to `blocks_per_key`. Sizing spends most of its time
/// here, and loop overhead would dominate, so the recursion turns `blocks_per_key` into the
/// constant `Blocks`.
template <unsigned Blocks = 1>
match_probabilities block_match_probabilities(const blocked& layout, double keys) {
  if constexpr (Blocks < max_blocks_per_key) {
    if (layout.blocks_per_key > Blocks) return block_match_probabilities<Blocks + 1>(layout, keys);
  }
  const double cells = layout.lane_cells;
  // distinct[t][d]: the probability that t patterns select d distinct cells in a lane.
  std::array<match_probabilities, Blocks + 1> distinct{{{1}}};
  for (unsigned picks = 1; picks <= Blocks; ++picks) {
    for (unsigned seen = 1; seen <= picks; ++seen) {
      distinct[picks][seen] = (distinct[picks - 1][seen] * seen +
                               distinct[picks - 1][seen - 1] * (cells - (seen - 1))) /
                              cells;
    }
  }
  match_probabilities matches{};
  double total_weight = 0;
  const double total_patterns = std::round(keys) * Blocks;
  for_each_block_load(total_patterns, layout.region_blocks, cells, [&](double fill, double weight) {
    for (unsigned patterns = 1; patterns <= Blocks; ++patterns) {
      double lane_match = 0;
      for (unsigned seen = patterns; seen != 0; --seen)
        lane_match = (lane_match + distinct[patterns][seen]) * fill;
      const double four_lanes = (lane_match * lane_match) * (lane_match * lane_match);
      matches[patterns] += weight * four_lanes * four_lanes;
    }
    total_weight += weight;
  });
  for (double& probability : matches) probability /= total_weight;
  return matches;
}

/// Returns the false-positive rate of one region that holds `keys` keys. A key picks
/// `blocks_per_key` blocks, of which some may coincide, so this sums over the partitions of its
/// picks into groups that fall in the same block.
double blocked_region_rate(const blocked& layout, double keys) {
  const double blocks = layout.region_blocks;
  const unsigned picks = layout.blocks_per_key;
  constexpr double saturating_load = 40;  // Probes per cell; e^-40 of the cells stay clear.
  if (keys * picks > saturating_load * blocks * layout.lane_cells) return 1;
  const match_probabilities matches = block_match_probabilities(layout, keys);

  // ways[n][g]: over all partitions of n picks into g groups, the sum of the probabilities that
  // every group matches its block.
  std::array<match_probabilities, max_blocks_per_key + 1> ways{{{1}}};
  for (unsigned n = 1; n <= picks; ++n) {
    // C(n - 1, size - 1): the ways to choose the other picks in the first pick's group.
    double combinations = 1;
    for (unsigned size = 1; size <= n; ++size) {
      for (unsigned groups = 1; groups <= n; ++groups) {
        ways[n][groups] += combinations * matches[size] * ways[n - size][groups - 1];
      }
      combinations *= static_cast<double>(n - size) / size;
    }
  }
  double rate = 0;
  // The probability that the picks fall into distinct blocks as one particular partition says.
  double partition_probability = std::pow(blocks, -static_cast<double>(picks));
  for (unsigned groups = 1; groups <= picks; ++groups) {
    partition_probability *= std::max(0.0, blocks - (groups - 1));
    rate += partition_probability * ways[picks][groups];
  }
  return rate;
}

/// Averages `region_rate(keys_in_region)` over the distribution of a region's number of keys, by
/// three-point Gauss-Hermite quadrature, and adds the probability of a full digest collision.
template <std::invocable<double> RegionRate>
double average_over_regions(std::uint32_t regions, double keys, RegionRate region_rate) {
  const double region_keys = keys / regions;
  double rate = region_rate(region_keys);
  if (regions > 1) {
    const double spread = std::sqrt(3 * region_keys * (1 - 1.0 / regions));
    rate = (4 * rate + region_rate(std::max(0.0, region_keys - spread)) +
            region_rate(region_keys + spread)) /
           6;
  }
  return std::min(1.0, rate + digest_floor(keys));
}

}  // namespace

double scattered_error_rate(const scattered& layout, double keys) {
  return average_over_regions(layout.regions, keys, [&](double region_keys) {
    if (layout.stride != 0) {  // Partitioned: the probes of a key cannot coincide.
      return std::pow(hit_probability(layout.window_cells, region_keys), layout.probes);
    }
    const double fill = hit_probability(layout.window_cells, region_keys * layout.probes);
    return all_set_probability(layout.probes, layout.window_cells, fill);
  });
}

double blocked::error_rate(const geometry& shape, double keys) {
  const blocked layout(fit(shape));
  return average_over_regions(layout.regions, keys, [&](double region_keys) {
    return blocked_region_rate(layout, region_keys);
  });
}

}  // namespace bloomery::layout

// Detects digests that crowd into some regions or blocks of a slice, by a Poisson test on their
// loads, and estimates the false-positive rate for such digests. A block's *load* is the number of
// keys that set cells in it.
//
// A *region* is one of the equal parts of a slice, and holds all of a key's cells. In the blocked
// layout a region consists of *blocks* of eight *lanes*, and a key has one cell in each lane of
// each of its blocks. Within a region, skew affects only the choice of a key's first block.
#include "bloomery/detail/fixed/crowding.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include "bloomery/policy/blocked_layout.hpp"

namespace bloomery::detail {
namespace {

constexpr unsigned lanes = layout::blocked::lanes;

/// Evenly spread digests reach this `surprise` at most about once in e^25, or 7e10, tries.
constexpr double max_chance_surprise = 25;

/// Returns how unlikely `load` keys are where `expected` are expected: minus the logarithm of the
/// Chernoff bound on the Poisson tail. The load was estimated from cells that `probes_per_cell`
/// probes have hit on average, and each key has `probes` probes among them. Fuller cells give a
/// noisier estimate, and the result is discounted for that noise.
double surprise(double load, double expected, double probes_per_cell, unsigned probes) {
  if (load <= expected) return 0;
  const double noise = (std::expm1(probes_per_cell) - probes_per_cell) / (probes_per_cell * probes);
  return (load * std::log(load / expected) - load + expected) / (1 + noise);
}

double sum_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

double mean_of(std::span<const double> values) {
  return sum_of(values) / static_cast<double>(values.size());
}

/// Splits `loads` into runs of `width` blocks, and keeps the runs whose total is nearer to that of
/// the fullest run than to the mean. Returns the load of each block in the kept runs.
std::vector<double> fullest_runs(std::span<const double> loads, std::size_t width) {
  const double mean = mean_of(loads);
  const auto run_at = [&](std::size_t first) {
    return loads.subspan(first, std::min(width, loads.size() - first));
  };
  const auto surplus = [&](std::span<const double> run) {
    return sum_of(run) - mean * static_cast<double>(run.size());
  };
  double max_surplus = 0;
  for (std::size_t first = 0; first < loads.size(); first += width) {
    max_surplus = std::max(max_surplus, surplus(run_at(first)));
  }
  std::vector<double> kept;
  for (std::size_t first = 0; first < loads.size(); first += width) {
    const std::span<const double> run = run_at(first);
    if (surplus(run) >= max_surplus / 2) kept.insert(kept.end(), run.begin(), run.end());
  }
  return kept;
}

/// The estimated loads of the blocks of one region at a time.
class block_loads {
 public:
  block_loads(const geometry& shape, unsigned cell_bits)
      : lane_cells_(shape.lane_cells),
        block_words_(std::size_t{lanes} * shape.lane_cells * cell_bits / word_bits),
        blocks_per_key_(shape.probes / lanes),
        load_by_occupancy_(lanes * shape.lane_cells + 1, -1.0),
        loads_(shape.cells / shape.regions / lanes / shape.lane_cells) {}

  /// Replaces the loads by those of `region`.
  void read(std::size_t region, const occupancy_counter& count_occupied) {
    for (std::size_t i = 0; i < loads_.size(); ++i) {
      loads_[i] =
          load_of(count_occupied((region * loads_.size() + i) * block_words_, block_words_));
    }
  }

  [[nodiscard]] double keys() const { return sum_of(loads_) / blocks_per_key_; }

  /// Finds the crowded blocks, and returns nothing if there are none. Otherwise it sets two fields.
  /// `estimated_error_rate` is for absent digests whose first block is crowded, and whose other
  /// blocks are anywhere in the region. `crowd` describes those among them whose other blocks are
  /// all crowded too.
  [[nodiscard]] std::optional<occupancy_stats> crowded_stats() const {
    std::vector<double> crowd_loads = loads_;
    for (std::size_t width = 0; (width = most_surprising_width(crowd_loads)) != 0;) {
      // Keeps runs of a quarter of that width, so that most of the kept runs lie wholly within the
      // crowd.
      crowd_loads = fullest_runs(crowd_loads, std::max<std::size_t>(1, width / 4));
    }
    if (crowd_loads.size() == loads_.size()) return std::nullopt;
    const double rate_in_region = match_rate(loads_);
    const double rate_in_crowd = match_rate(crowd_loads);
    const double share =
        std::pow(static_cast<double>(crowd_loads.size()) / static_cast<double>(loads_.size()),
                 blocks_per_key_ - 1);
    return occupancy_stats{
        .estimated_error_rate = rate_in_crowd * std::pow(rate_in_region, blocks_per_key_ - 1),
        .crowd = {share, share * std::pow(rate_in_crowd, blocks_per_key_)}};
  }

 private:
  /// Returns the load that most likely left `occupied` of a block's cells occupied.
  double load_of(std::uint64_t occupied) {
    double& load = load_by_occupancy_[occupied];
    if (load < 0) {
      const double cells = lanes * lane_cells_;
      // A completely full block would have an infinite load, so it counts as a quarter cell short.
      const double fill = std::min(static_cast<double>(occupied), cells - 0.25) / cells;
      load = std::log1p(-fill) / std::log1p(-1 / lane_cells_);
    }
    return load;
  }

  /// Returns the chance that an absent key finds all of its eight cells occupied, in a random one
  /// of the blocks with `loads`.
  [[nodiscard]] double match_rate(std::span<const double> loads) const {
    double total = 0;
    for (const double load : loads)
      total += std::pow(1 - std::pow(1 - 1 / lane_cells_, load), lanes);
    return total / static_cast<double>(loads.size());
  }

  /// Returns the width, a power of two, at which a run of blocks is fuller than chance explains by
  /// the widest margin, or zero if there is no such run. `runs` starts as the load of each block,
  /// and each round adds up neighbouring runs.
  [[nodiscard]] std::size_t most_surprising_width(std::vector<double> runs) const {
    const double mean = mean_of(runs);
    std::size_t best_width = 0;
    double max_surprise = max_chance_surprise;
    for (std::size_t width = 1; runs.size() > 1; width *= 2) {
      const double expected = mean * static_cast<double>(width);
      const double run_surprise =
          surprise(std::ranges::max(runs), expected, mean / lane_cells_, lanes);
      if (run_surprise > max_surprise) {
        max_surprise = run_surprise;
        best_width = width;
      }
      if (runs.size() % 2 != 0) runs.push_back(expected);
      for (std::size_t i = 0; i < runs.size(); i += 2) runs[i / 2] = runs[i] + runs[i + 1];
      runs.resize(runs.size() / 2);
    }
    return best_width;
  }

  double lane_cells_;
  std::size_t block_words_;
  unsigned blocks_per_key_;
  std::vector<double> load_by_occupancy_;  ///< Caches `load_of`; negative where not yet computed.
  std::vector<double> loads_;
};

}  // namespace

void correct_for_crowding(occupancy_stats& stats, const geometry& shape, unsigned cell_bits,
                          const occupancy_counter& count_occupied, error_model model) {
  // A user's layout may give these fields other meanings.
  if (shape.regions == 0 || shape.cells % shape.regions != 0) return;
  const std::uint64_t region_cells = shape.cells / shape.regions;
  std::optional<block_loads> blocks;
  if (shape.lane_cells >= lanes && shape.lane_cells <= word_bits && shape.lane_cells % lanes == 0 &&
      shape.probes % lanes == 0 && region_cells % (std::uint64_t{lanes} * shape.lane_cells) == 0) {
    blocks.emplace(shape, cell_bits);
  } else if (shape.regions == 1 || region_cells * cell_bits < word_bits * word_bits) {
    return;  // Regions are read in whole words, which would blur such small ones.
  }

  // Estimates the keys of each region, and looks for crowded blocks within it.
  std::vector<double> keys(shape.regions);
  std::vector<std::optional<occupancy_stats>> crowds(shape.regions);
  for (std::size_t region = 0; region < shape.regions; ++region) {
    if (blocks) {
      blocks->read(region, count_occupied);
      keys[region] = blocks->keys();
      crowds[region] = blocks->crowded_stats();
    } else {
      const std::size_t first = region * region_cells * cell_bits / word_bits;
      const std::size_t end = (region + 1) * region_cells * cell_bits / word_bits;
      keys[region] = keys_for_occupancy({.cells = region_cells, .probes = shape.probes},
                                        count_occupied(first, end - first));
    }
  }

  const double total = sum_of(keys);
  const double mean_keys = total / shape.regions;
  const double probes_per_cell = mean_keys * shape.probes / static_cast<double>(region_cells);
  if (surprise(std::ranges::max(keys), mean_keys, probes_per_cell, shape.probes) <=
          max_chance_surprise &&
      std::ranges::none_of(crowds, [](const auto& crowd) { return crowd.has_value(); })) {
    return;
  }
  // An absent digest falls in a region as often as the present ones did.
  stats.estimated_error_rate = 0;
  for (std::size_t region = 0; region < shape.regions; ++region) {
    if (keys[region] == 0) continue;
    const double weight = keys[region] / total;
    const occupancy_stats region_stats = crowds[region].value_or(
        occupancy_stats{.estimated_error_rate = model(shape, keys[region] * shape.regions)});
    stats.estimated_error_rate += weight * region_stats.estimated_error_rate;
    stats.crowd.share += weight * region_stats.crowd.share;
    stats.crowd.error_rate += weight * region_stats.crowd.error_rate;
  }
}

}  // namespace bloomery::detail

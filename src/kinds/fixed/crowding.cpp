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

/// Chance is this surprising about once in e^25, or 7e10, tries.
constexpr double beyond_chance = 25;

/// How surprising `load` keys are where `expected` should be: minus the logarithm of Poisson's
/// tail. The load was judged from cells that `depth` probes have hit on average, and the fuller
/// those are, the less they tell.
double surprise(double load, double expected, double depth, unsigned probes) {
  if (load <= expected) return 0;
  const double blur = (std::expm1(depth) - depth) / (depth * probes);
  return (load * std::log(load / expected) - load + expected) / (1 + blur);
}

double sum_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

double mean_of(std::span<const double> values) {
  return sum_of(values) / static_cast<double>(values.size());
}

/// The loads of those runs of `width` blocks that are nearer to the fullest run than to the mean.
std::vector<double> fullest_runs(std::span<const double> loads, std::size_t width) {
  const double mean = mean_of(loads);
  const auto run_at = [&](std::size_t first) {
    return loads.subspan(first, std::min(width, loads.size() - first));
  };
  const auto surplus = [&](std::span<const double> run) {
    return sum_of(run) - mean * static_cast<double>(run.size());
  };
  double most = 0;
  for (std::size_t first = 0; first < loads.size(); first += width) {
    most = std::max(most, surplus(run_at(first)));
  }
  std::vector<double> kept;
  for (std::size_t first = 0; first < loads.size(); first += width) {
    const std::span<const double> run = run_at(first);
    if (surplus(run) >= most / 2) kept.insert(kept.end(), run.begin(), run.end());
  }
  return kept;
}

/// The blocks of one region after another.
class block_survey {
 public:
  block_survey(const geometry& shape, unsigned cell_bits)
      : lane_cells_(shape.lane_cells),
        block_words_(std::size_t{lanes} * shape.lane_cells * cell_bits / word_bits),
        blocks_per_key_(shape.probes / lanes),
        by_occupancy_(lanes * shape.lane_cells + 1, -1.0),
        loads_(shape.cells / shape.regions / lanes / shape.lane_cells) {}

  void read(std::size_t region, const occupancy& occupied) {
    for (std::size_t at = 0; at < loads_.size(); ++at) {
      loads_[at] = load_of(occupied((region * loads_.size() + at) * block_words_, block_words_));
    }
  }

  [[nodiscard]] double keys() const { return sum_of(loads_) / blocks_per_key_; }

  /// A key's first block is among the crowded ones, and its others are anywhere in the region.
  [[nodiscard]] std::optional<occupancy_stats> survey_crowd() const {
    std::vector<double> crowd = loads_;
    for (std::size_t width = 0; (width = most_surprising_width(crowd)) != 0;) {
      // Narrower runs than that, so that most of those which stand out lie within the crowd.
      crowd = fullest_runs(crowd, std::max<std::size_t>(1, width / 4));
    }
    if (crowd.size() == loads_.size()) return std::nullopt;
    const double anywhere = match_rate(loads_);
    const double crowded = match_rate(crowd);
    const double share =
        std::pow(static_cast<double>(crowd.size()) / static_cast<double>(loads_.size()),
                 blocks_per_key_ - 1);
    return occupancy_stats{
        .estimated_error_rate = crowded * std::pow(anywhere, blocks_per_key_ - 1),
        .crowd = {share, share * std::pow(crowded, blocks_per_key_)}};
  }

 private:
  /// The patterns that most likely occupied so many of a block's cells.
  double load_of(std::uint64_t occupied) {
    double& load = by_occupancy_[occupied];
    if (load < 0) {
      const double cells = lanes * lane_cells_;
      const double fill = std::min(static_cast<double>(occupied), cells - 0.25) / cells;
      load = std::log1p(-fill) / std::log1p(-1 / lane_cells_);
    }
    return load;
  }

  /// The chance that a pattern matches one of these blocks.
  [[nodiscard]] double match_rate(std::span<const double> loads) const {
    double total = 0;
    for (const double load : loads)
      total += std::pow(1 - std::pow(1 - 1 / lane_cells_, load), lanes);
    return total / static_cast<double>(loads.size());
  }

  /// Zero if no run of blocks holds more than chance allows. Each round joins neighbouring runs.
  [[nodiscard]] std::size_t most_surprising_width(std::vector<double> runs) const {
    const double mean = mean_of(runs);
    std::size_t found = 0;
    double most = beyond_chance;
    for (std::size_t width = 1; runs.size() > 1; width *= 2) {
      const double expected = mean * static_cast<double>(width);
      const double its = surprise(std::ranges::max(runs), expected, mean / lane_cells_, lanes);
      if (its > most) {
        most = its;
        found = width;
      }
      if (runs.size() % 2 != 0) runs.push_back(expected);
      for (std::size_t at = 0; at < runs.size(); at += 2) runs[at / 2] = runs[at] + runs[at + 1];
      runs.resize(runs.size() / 2);
    }
    return found;
  }

  double lane_cells_;
  std::size_t block_words_;
  unsigned blocks_per_key_;
  std::vector<double> by_occupancy_;  ///< `load_of`, or negative until that is asked for.
  std::vector<double> loads_;
};

}  // namespace

void allow_for_crowding(occupancy_stats& found, const geometry& shape, unsigned cell_bits,
                        const occupancy& occupied, error_model model) {
  // A user's layout may give these fields other meanings.
  if (shape.regions == 0 || shape.cells % shape.regions != 0) return;
  const std::uint64_t region_cells = shape.cells / shape.regions;
  std::optional<block_survey> blocks;
  if (shape.lane_cells >= lanes && shape.lane_cells <= word_bits && shape.lane_cells % lanes == 0 &&
      shape.probes % lanes == 0 && region_cells % (std::uint64_t{lanes} * shape.lane_cells) == 0) {
    blocks.emplace(shape, cell_bits);
  } else if (shape.regions == 1 || region_cells * cell_bits < word_bits * word_bits) {
    return;  // Regions are read in whole words, which would blur such small ones.
  }

  std::vector<double> keys(shape.regions);
  std::vector<std::optional<occupancy_stats>> crowds(shape.regions);
  for (std::size_t region = 0; region < shape.regions; ++region) {
    if (blocks) {
      blocks->read(region, occupied);
      keys[region] = blocks->keys();
      crowds[region] = blocks->survey_crowd();
    } else {
      const std::size_t first = region * region_cells * cell_bits / word_bits;
      const std::size_t end = (region + 1) * region_cells * cell_bits / word_bits;
      keys[region] = keys_for_occupancy({.cells = region_cells, .probes = shape.probes},
                                        occupied(first, end - first));
    }
  }

  const double total = sum_of(keys);
  const double share = total / shape.regions;
  const double depth = share * shape.probes / static_cast<double>(region_cells);
  if (surprise(std::ranges::max(keys), share, depth, shape.probes) <= beyond_chance &&
      std::ranges::none_of(crowds, [](const auto& each) { return each.has_value(); })) {
    return;
  }
  found.estimated_error_rate = 0;
  for (std::size_t region = 0; region < shape.regions; ++region) {
    if (keys[region] == 0) continue;
    const double weight = keys[region] / total;
    const occupancy_stats its = crowds[region].value_or(
        occupancy_stats{.estimated_error_rate = model(shape, keys[region] * shape.regions)});
    found.estimated_error_rate += weight * its.estimated_error_rate;
    found.crowd.share += weight * its.crowd.share;
    found.crowd.error_rate += weight * its.crowd.error_rate;
  }
}

}  // namespace bloomery::detail

#include "sizing.hpp"

#include <algorithm>
#include <bit>
#include <numbers>
#include <optional>
#include <stdexcept>

#include "bloomery/core/error.hpp"

namespace bloomery::layout {
namespace {

using detail::fail;

// 512 KiB of bits or 2 MiB of counters: enough keys that regions fill evenly, and few enough cells
// that 32 bits of hash pick one evenly. Rounding may carry a region a little further.
constexpr std::uint64_t usual_region_cells = std::uint64_t{1} << 22;
constexpr std::uint64_t max_region_cells = 2 * usual_region_cells;

bool has_only_small_factors(std::uint64_t number) {
  for (const std::uint64_t prime : {2U, 3U, 5U, 7U, 11U, 13U}) {
    while (number % prime == 0) number /= prime;
  }
  return number == 1;
}

/// The next count that folds in many ways. It costs under 0.5% for cells and under 2% for blocks.
std::uint64_t next_foldable(std::uint64_t places) {
  if (places <= 16) return places;
  const std::uint64_t step = std::max<std::uint64_t>(2, std::bit_floor(places) >> 17);
  places = detail::round_up(places, step);
  while (!has_only_small_factors(places)) places += step;
  return places;
}

struct search {
  const sizing_rules& rules;
  double keys;
  double rate;
  unsigned cell_bits;

  /// No layout does with fewer cells than this.
  [[nodiscard]] double textbook_cells() const {
    return -keys * std::log(rate) / (std::numbers::ln2 * std::numbers::ln2);
  }

  /// Leaves room for the rounding that follows.
  [[nodiscard]] std::uint64_t most_cells() const {
    return max_slice_bytes * 8 / cell_bits / 50 * 49;
  }

  [[nodiscard]] std::optional<geometry> smallest_with(std::uint32_t probes) const {
    const auto shape = [&](std::uint64_t cells) {
      return rules.fit({.cells = cells, .probes = probes}, cell_bits);
    };
    const auto suffices = [&](std::uint64_t cells) {
      return rules.error_rate(shape(cells), keys) <= rate;
    };
    if (textbook_cells() >= static_cast<double>(most_cells())) return std::nullopt;
    auto too_few = std::max<std::uint64_t>(word_bits - 1, std::uint64_t(textbook_cells()));
    std::uint64_t enough = too_few;
    do {
      if (enough == most_cells()) return std::nullopt;
      too_few = enough;
      enough = std::min(most_cells(), enough + enough / 4);
    } while (!suffices(enough));
    while (enough - too_few > 1 + enough / 4096) {
      const std::uint64_t middle = too_few + (enough - too_few) / 2;
      (suffices(middle) ? enough : too_few) = middle;
    }
    return shape(enough);
  }
};

}  // namespace

void check_within_reach(std::uint64_t capacity, double rate) {
  if (const double least = 2 * digest_floor(static_cast<double>(capacity)); rate < least) {
    fail<std::invalid_argument>("an error rate of ", rate, " is out of reach for a capacity of ",
                                capacity, ": 64-bit digests allow no less than ", least);
  }
}

geometry fit_regions(geometry shape, std::uint64_t granule, unsigned cell_bits) {
  check_geometry(shape, cell_bits);
  if (shape.probes > max_probes) {
    fail<std::invalid_argument>("probes must be at most ", max_probes, ", not ", shape.probes);
  }
  if (shape.regions == 0) {
    shape.regions = static_cast<std::uint32_t>(detail::divide_up(shape.cells, usual_region_cells));
  }
  if (shape.regions > shape.cells || shape.cells / shape.regions > max_region_cells) {
    fail<std::invalid_argument>(shape.regions, " regions do not suit ", shape.cells,
                                " cells: a region has 1 to ", max_region_cells);
  }
  shape.cells = detail::round_up(shape.cells, shape.regions * granule);
  check_geometry(shape, cell_bits);
  return shape;
}

geometry plan_geometry(const sizing_rules& rules, std::uint64_t capacity, double rate,
                       unsigned cell_bits) {
  check_target(capacity, rate);
  const search target{rules, static_cast<double>(capacity), rate, cell_bits};
  const auto too_large = [&] {
    fail<std::length_error>("a capacity of ", capacity, " at an error rate of ", rate,
                            " is past the limit of 256 GiB for one slice");
  };
  if (target.keys > static_cast<double>(target.most_cells())) too_large();
  check_within_reach(capacity, rate);

  // The best number of probes is next to the textbook's.
  const auto ideal_steps = static_cast<std::uint32_t>(-std::log2(rate)) / rules.probe_step;
  const std::uint32_t fewest = (std::max(ideal_steps, 2U) - 1) * rules.probe_step;
  const std::uint32_t most = std::min((ideal_steps + 1) * rules.probe_step, max_probes);
  std::optional<geometry> best;
  for (std::uint32_t probes = fewest; probes <= most; probes += rules.probe_step) {
    const std::optional<geometry> shape = target.smallest_with(probes);
    if (shape && (!best || static_cast<double>(shape->cells) <
                               static_cast<double>(best->cells) * (1 - rules.saving_per_step))) {
      best = shape;
    }
  }
  if (!best) too_large();

  const std::uint64_t places = rules.folding(*best).places;
  best->cells = best->cells / places * next_foldable(places);
  return rules.fit(*best, cell_bits);
}

}  // namespace bloomery::layout

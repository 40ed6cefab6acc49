#include "sizing.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <numbers>
#include <optional>
#include <span>
#include <stdexcept>

#include "bloomery/error.hpp"

namespace bloomery::layout {
namespace {

using detail::fail;

// 512 KiB of bits or 2 MiB of counters: enough keys that regions fill evenly, and few enough cells
// that 32 bits of hash pick one evenly. Rounding may carry a region a little further.
constexpr std::uint64_t usual_region_cells = std::uint64_t{1} << 22;
constexpr std::uint64_t max_region_cells = 2 * usual_region_cells;

constexpr std::uint32_t most_fold_steps = 1 << 18;

/// The numbers up to `most_fold_steps` that have no prime factor above 13, in order. Each is the
/// least multiple of an earlier one by such a prime that is not listed yet (Hamming's problem).
constexpr auto smooth_numbers = [] {
  struct multiples {
    std::uint32_t prime;
    const std::uint32_t* factor;  ///< The listed number of which the next multiple comes.
  };
  std::array<std::uint32_t, 2616> numbers{1};
  const std::uint32_t* const one = numbers.data();
  std::array<multiples, 6> all{{{2, one}, {3, one}, {5, one}, {7, one}, {11, one}, {13, one}}};
  std::uint32_t last = 1;
  // Clang counts each call towards its limit on constant evaluation, so the inner loop has none.
  for (std::uint32_t& number : std::span(numbers).subspan(1)) {
    number = std::numeric_limits<std::uint32_t>::max();
    for (multiples& each : all) {
      if (*each.factor * each.prime == last) ++each.factor;
      if (*each.factor * each.prime < number) number = *each.factor * each.prime;
    }
    last = number;
  }
  return numbers;
}();
static_assert(smooth_numbers.back() == most_fold_steps);

/// The next count that folds in many ways. It costs under 0.5% for cells and under 2% for blocks.
std::uint64_t next_foldable(std::uint64_t places) {
  if (places <= 16) return places;
  const std::uint64_t step =
      std::max<std::uint64_t>(2, std::bit_floor(places) / (most_fold_steps / 2));
  const std::uint64_t steps = detail::divide_up(places, step);
  // The list's nth number is at least n.
  const std::span candidates =
      std::span(smooth_numbers).first(std::min<std::size_t>(smooth_numbers.size(), steps));
  return step * *std::ranges::lower_bound(candidates, steps);
}

/// The most cells of a search, which leaves room for the rounding that follows.
std::uint64_t max_cells(unsigned cell_bits) { return max_slice_bytes * 8 / cell_bits / 50 * 49; }

struct trial {
  double cells;
  double excess;  ///< The logarithm of how far their rate is too high.
};

/// A few steps of the secant method, from `least` cells up. `attempt` tries about so many.
template <std::invocable<double> Attempt>
void close_in(std::uint64_t least, Attempt attempt) {
  const auto floor = static_cast<double>(least);
  trial last = attempt(floor * 1.02);
  double next = last.cells * 1.05;
  for (int step = 0; step < 3 && next > floor && next < 4 * floor; ++step) {
    const trial tried = attempt(next);
    const double move = tried.excess * (tried.cells - last.cells) / (last.excess - tried.excess);
    // Near enough: one try on the other side leaves little in doubt.
    if (const double margin = tried.cells / 8192; std::abs(move) < 8 * margin) {
      attempt(tried.cells + move + std::copysign(margin, move));
      return;
    }
    next = tried.cells + move;
    last = tried;
  }
}

/// What is known of the size that one number of probes needs.
struct candidate {
  geometry unit;              ///< The smallest geometry. Every size is a multiple of its cells.
  std::uint64_t refused = 0;  ///< The most cells that are known to miss the rate.
  std::uint64_t accepted = std::numeric_limits<std::uint64_t>::max();  ///< The least to meet it.

  [[nodiscard]] double least_cells() const { return static_cast<double>(refused + unit.cells); }
  /// The search may end a little above `accepted`.
  [[nodiscard]] double most_cells() const { return static_cast<double>(accepted) * 1.001; }
};

/// Finds the size that a number of probes needs for one capacity and rate.
class search {
 public:
  search(const sizing_rules& rules, std::uint64_t capacity, double rate, unsigned cell_bits)
      : rules_(rules),
        target_{.keys = static_cast<double>(capacity),
                .log_rate = std::log(rate - digest_floor(static_cast<double>(capacity)))},
        rate_(rate),
        textbook_cells_(-target_.keys * std::log(rate) / (std::numbers::ln2 * std::numbers::ln2)),
        cell_bits_(cell_bits) {}

  /// As far as the layout's closed-form bounds tell.
  [[nodiscard]] candidate bounded(std::uint32_t probes) const {
    // Far from a second region, where the rate no longer falls with every further cell.
    constexpr double most_bounded_cells = usual_region_cells / 2.0;
    constexpr double most_bounded_rate = 0.5;
    constexpr double rounding = 1e-9;
    candidate known{.unit = fit(1, probes)};
    if (rate_ > most_bounded_rate) return known;
    const size_bounds bounds = rules_.bounds(known.unit, target_);
    if (bounds.upper > most_bounded_cells) return known;
    const auto whole_units = [unit = known.unit.cells](double cells) {
      const double allowed = std::max<double>(min_cells - 1, cells);
      return static_cast<std::uint32_t>(allowed / static_cast<double>(unit)) * unit;
    };
    known.refused = whole_units(bounds.lower * (1 - rounding));
    known.accepted = whole_units(bounds.upper * (1 + rounding)) + known.unit.cells;
    return known;
  }

  /// None if a slice cannot be large enough.
  [[nodiscard]] std::optional<geometry> smallest(candidate known) const {
    if (textbook_cells_ >= static_cast<double>(max_cells(cell_bits_))) return std::nullopt;
    const std::uint64_t unit = known.unit.cells;
    const bool has_few_units = known.accepted < resolution * unit - 1;
    if (known.accepted - known.refused > most_units_to_bisect * unit) close_in_on(known);
    if (!has_few_units) return nearly_smallest(known);
    // Among so few units `nearly_smallest` finds the very least size too, but in many more steps.
    while (known.accepted - known.refused > unit) {
      try_shape(known, fit((known.refused + known.accepted) / 2, known.unit.probes));
    }
    // The exception is a size just above the textbook's, where those steps begin and may overshoot.
    if (too_few_cells() + known.accepted / resolution >= known.accepted)
      return nearly_smallest(known);
    known.unit.cells = known.accepted;
    return known.unit;
  }

 private:
  static constexpr std::uint64_t min_cells = word_bits;
  /// A size is found to one part in this many.
  static constexpr std::uint64_t resolution = 4096;
  /// Beyond this, the secant method asks the model less often.
  static constexpr std::uint64_t most_units_to_bisect = 8;

  [[nodiscard]] geometry fit(std::uint64_t cells, std::uint32_t probes) const {
    return rules_.fit({.cells = cells, .probes = probes}, cell_bits_);
  }

  [[nodiscard]] std::uint64_t too_few_cells() const {
    return std::max(min_cells - 1, static_cast<std::uint64_t>(textbook_cells_));
  }

  /// Asks the model, which is slow, and returns the rate that it expects.
  double try_shape(candidate& known, const geometry& tried) const {
    const double expected = rules_.error_rate(tried, target_.keys);
    if (expected <= rate_) known.accepted = std::min(known.accepted, tried.cells);
    if (expected > rate_) known.refused = std::max(known.refused, tried.cells);
    return expected;
  }

  void close_in_on(candidate& known) const {
    close_in(too_few_cells(), [&](double cells) {
      const geometry tried = fit(std::min(max_cells(cell_bits_), static_cast<std::uint64_t>(cells)),
                                 known.unit.probes);
      return trial{static_cast<double>(tried.cells), std::log(try_shape(known, tried) / rate_)};
    });
  }

  /// These steps decide the geometry, and so must stay. The model is asked only about sizes between
  /// the nearest that are known to be refused and accepted.
  [[nodiscard]] std::optional<geometry> nearly_smallest(candidate known) const {
    const std::uint64_t limit = max_cells(cell_bits_);
    const auto suffices = [&](std::uint64_t cells) {
      const geometry tried = fit(cells, known.unit.probes);
      if (tried.cells > known.refused && tried.cells < known.accepted) try_shape(known, tried);
      return tried.cells >= known.accepted;
    };
    std::uint64_t too_few = too_few_cells();
    std::uint64_t enough = too_few;
    do {
      if (enough == limit) return std::nullopt;
      too_few = enough;
      enough = std::min(limit, enough + enough / 4);
    } while (!suffices(enough));
    while (enough - too_few > 1 + enough / resolution) {
      const std::uint64_t middle = too_few + (enough - too_few) / 2;
      (suffices(middle) ? enough : too_few) = middle;
    }
    return fit(enough, known.unit.probes);
  }

  const sizing_rules& rules_;
  sizing_target target_;
  double rate_;
  double textbook_cells_;  ///< No layout does with fewer.
  unsigned cell_bits_;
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
  const auto too_large = [&] {
    fail<std::length_error>("a capacity of ", capacity, " at an error rate of ", rate,
                            " is past the limit of 256 GiB for one slice");
  };
  if (capacity > max_cells(cell_bits)) too_large();
  check_within_reach(capacity, rate);

  // The best number of probes is next to the textbook's.
  const auto ideal_steps = static_cast<std::uint32_t>(-std::log2(rate)) / rules.probe_step;
  const std::uint32_t fewest = (std::max(ideal_steps, 2U) - 1) * rules.probe_step;
  const std::uint32_t most = std::min((ideal_steps + 1) * rules.probe_step, max_probes);
  const search sizes(rules, capacity, rate, cell_bits);
  const auto saves = [&](double cells, double over) {
    return cells < over * (1 - rules.saving_per_step);
  };
  std::optional<geometry> best;
  const auto beats_best = [&](double cells) {
    return !best || saves(cells, static_cast<double>(best->cells));
  };
  candidate next = sizes.bounded(fewest);
  for (std::uint32_t probes = fewest; probes <= most; probes += rules.probe_step) {
    const candidate known = next;
    // The bounds alone rule out most candidates that lose.
    if (probes != most) {
      next = sizes.bounded(probes + rules.probe_step);
      if (saves(next.most_cells(), known.least_cells())) continue;
    }
    if (!beats_best(known.least_cells())) continue;
    const std::optional<geometry> shape = sizes.smallest(known);
    if (shape && beats_best(static_cast<double>(shape->cells))) best = shape;
  }
  if (!best) too_large();

  const std::uint64_t places = rules.folding(*best).places;
  best->cells = best->cells / places * next_foldable(places);
  return rules.fit(*best, cell_bits);
}

}  // namespace bloomery::layout

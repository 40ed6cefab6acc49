// The search for a Bloom filter's geometry. For each number of probes near the textbook optimum, it
// finds the fewest cells with which the layout's error model meets the rate, and keeps the best.
//
// The results must never change: filters that two releases create from the same capacity and rate
// have to merge. `reference_search` defines the size, and everything else only makes it faster.
#include "sizing.hpp"

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <numbers>
#include <optional>
#include <stdexcept>

#include "bloomery/error.hpp"
#include "bloomery/mix.hpp"
#include "foldable_size.hpp"

namespace bloomery::layout {
namespace {

using detail::fail;

// A region has up to about 512 KiB of bits or 2 MiB of counters: enough keys that regions fill
// evenly, and few enough cells that 32 bits of hash pick one without bias. Rounding may make a
// region slightly larger.
constexpr std::uint64_t target_region_cells = std::uint64_t{1} << 22;
constexpr std::uint64_t max_region_cells = 2 * target_region_cells;

/// Returns the largest size that the search tries. It leaves 2% below a slice's limit for rounding
/// up to a foldable size.
std::uint64_t max_search_cells(unsigned cell_bits) {
  return max_slice_bytes * 8 / cell_bits / 50 * 49;
}

/// One evaluation of the error model.
struct size_trial {
  double cells;
  double log_ratio;  ///< ln(expected rate / target rate), which is zero at the exact size.
};

/// Takes a few steps of the secant method towards the exact size, starting just above `min_size`
/// cells. `evaluate(cells)` runs the model on about that size, and records the outcome.
template <std::invocable<double> Evaluate>
void secant_search(std::uint64_t min_size, Evaluate evaluate) {
  const auto lower_limit = static_cast<double>(min_size);
  size_trial previous = evaluate(lower_limit * 1.02);
  double next = previous.cells * 1.05;
  for (int step = 0; step < 3 && next > lower_limit && next < 4 * lower_limit; ++step) {
    const size_trial current = evaluate(next);
    const double correction = current.log_ratio * (current.cells - previous.cells) /
                              (previous.log_ratio - current.log_ratio);
    // Close to the root, one trial just beyond it brackets the size tightly.
    if (const double margin = current.cells / 8192; std::abs(correction) < 8 * margin) {
      evaluate(current.cells + correction + std::copysign(margin, correction));
      return;
    }
    next = current.cells + correction;
    previous = current;
  }
}

/// The search state for one number of probes: a bracket around the size that it needs.
struct size_bracket {
  geometry unit;  ///< The smallest geometry. Every size is a multiple of its cells.
  std::uint64_t insufficient = 0;  ///< The largest size known to miss the rate.
  /// The smallest size known to meet the rate.
  std::uint64_t sufficient = std::numeric_limits<std::uint64_t>::max();

  /// Returns a lower bound on the size that the search will find.
  [[nodiscard]] double min_result() const { return static_cast<double>(insufficient + unit.cells); }
  /// Returns an upper bound on that size, which may be slightly above `sufficient`.
  [[nodiscard]] double max_result() const { return static_cast<double>(sufficient) * 1.001; }
};

/// Finds, for one capacity and rate, the number of cells that a number of probes needs.
class size_search {
 public:
  size_search(const sizing_rules& rules, std::uint64_t capacity, double rate, unsigned cell_bits)
      : rules_(rules),
        target_{.keys = static_cast<double>(capacity),
                .log_rate = std::log(rate - digest_floor(static_cast<double>(capacity)))},
        rate_(rate),
        textbook_cells_(-target_.keys * std::log(rate) / (std::numbers::ln2 * std::numbers::ln2)),
        cell_bits_(cell_bits) {}

  /// Returns the bracket that the layout's closed-form bounds give, or an open one where they do
  /// not apply.
  [[nodiscard]] size_bracket initial_bracket(std::uint32_t probes) const {
    // The bounds hold for one region. Stay far below the size that gets a second one, where the
    // rate no longer falls with every added cell.
    constexpr double max_bounded_cells = target_region_cells / 2.0;
    constexpr double max_bounded_rate = 0.5;
    constexpr double rounding_margin = 1e-9;
    size_bracket bracket{.unit = fit(1, probes)};
    if (rate_ > max_bounded_rate) return bracket;
    const size_bounds bounds = rules_.bounds(bracket.unit, target_);
    if (bounds.upper > max_bounded_cells) return bracket;
    const auto round_down_to_units = [unit = bracket.unit.cells](double cells) {
      const double clamped = std::max<double>(min_cells - 1, cells);
      return static_cast<std::uint32_t>(clamped / static_cast<double>(unit)) * unit;
    };
    bracket.insufficient = round_down_to_units(bounds.lower * (1 - rounding_margin));
    bracket.sufficient =
        round_down_to_units(bounds.upper * (1 + rounding_margin)) + bracket.unit.cells;
    return bracket;
  }

  /// Returns the geometry that `reference_search` would, usually with fewer evaluations of the
  /// model. Returns nothing if no slice is large enough.
  [[nodiscard]] std::optional<geometry> smallest_geometry(size_bracket bracket) const {
    if (textbook_cells_ >= static_cast<double>(max_search_cells(cell_bits_))) return std::nullopt;
    const std::uint64_t unit = bracket.unit.cells;
    const bool has_few_units = bracket.sufficient < resolution * unit - 1;
    if (bracket.sufficient - bracket.insufficient > max_units_to_bisect * unit)
      narrow_by_secant(bracket);
    if (!has_few_units) return reference_search(bracket);
    // With fewer than `resolution` units, `reference_search` finds the exact minimum, and so does
    // this bisection in far fewer steps.
    while (bracket.sufficient - bracket.insufficient > unit) {
      run_model(bracket, fit((bracket.insufficient + bracket.sufficient) / 2, bracket.unit.probes));
    }
    // The exception is a size just above the textbook's, where `reference_search` begins and may
    // overshoot.
    if (starting_cells() + bracket.sufficient / resolution >= bracket.sufficient)
      return reference_search(bracket);
    bracket.unit.cells = bracket.sufficient;
    return bracket.unit;
  }

 private:
  static constexpr std::uint64_t min_cells = word_bits;
  /// `reference_search` finds a size to within one part in `resolution`.
  static constexpr std::uint64_t resolution = 4096;
  /// For a wider bracket, the secant method needs fewer evaluations than bisection.
  static constexpr std::uint64_t max_units_to_bisect = 8;

  [[nodiscard]] geometry fit(std::uint64_t cells, std::uint32_t probes) const {
    return rules_.fit({.cells = cells, .probes = probes}, cell_bits_);
  }

  /// Returns a size that is certainly too small, from which the searches start.
  [[nodiscard]] std::uint64_t starting_cells() const {
    return std::max(min_cells - 1, static_cast<std::uint64_t>(textbook_cells_));
  }

  /// Runs the error model, which is slow, and narrows `bracket` by the outcome. Returns the
  /// expected rate.
  double run_model(size_bracket& bracket, const geometry& shape) const {
    const double expected = rules_.error_rate(shape, target_.keys);
    if (expected <= rate_) bracket.sufficient = std::min(bracket.sufficient, shape.cells);
    if (expected > rate_) bracket.insufficient = std::max(bracket.insufficient, shape.cells);
    return expected;
  }

  void narrow_by_secant(size_bracket& bracket) const {
    secant_search(starting_cells(), [&](double cells) {
      const geometry shape =
          fit(std::min(max_search_cells(cell_bits_), static_cast<std::uint64_t>(cells)),
              bracket.unit.probes);
      return size_trial{static_cast<double>(shape.cells),
                        std::log(run_model(bracket, shape) / rate_)};
    });
  }

  /// Grows the size by quarters from the textbook's until it meets the rate, and then bisects. This
  /// sequence of sizes defines the geometry, and so must not change. The model runs only for sizes
  /// inside `bracket`.
  [[nodiscard]] std::optional<geometry> reference_search(size_bracket bracket) const {
    const std::uint64_t limit = max_search_cells(cell_bits_);
    const auto suffices = [&](std::uint64_t cells) {
      const geometry shape = fit(cells, bracket.unit.probes);
      if (shape.cells > bracket.insufficient && shape.cells < bracket.sufficient)
        run_model(bracket, shape);
      return shape.cells >= bracket.sufficient;
    };
    std::uint64_t too_few = starting_cells();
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
    return fit(enough, bracket.unit.probes);
  }

  const sizing_rules& rules_;
  sizing_target target_;
  double rate_;
  double textbook_cells_;  ///< -n ln(p) / ln(2)^2, which no layout can beat.
  unsigned cell_bits_;
};

}  // namespace

void check_rate_achievable(std::uint64_t capacity, double rate) {
  if (const double min_rate = 2 * digest_floor(static_cast<double>(capacity)); rate < min_rate) {
    fail<std::invalid_argument>("an error rate of ", rate, " is out of reach for a capacity of ",
                                capacity, ": 64-bit digests allow no less than ", min_rate);
  }
}

geometry fit_regions(geometry shape, std::uint64_t region_multiple, unsigned cell_bits) {
  check_geometry(shape, cell_bits);
  if (shape.probes > max_probes) {
    fail<std::invalid_argument>("probes must be at most ", max_probes, ", not ", shape.probes);
  }
  if (shape.regions == 0) {
    shape.regions = static_cast<std::uint32_t>(detail::divide_up(shape.cells, target_region_cells));
  }
  if (shape.regions > shape.cells || shape.cells / shape.regions > max_region_cells) {
    fail<std::invalid_argument>(shape.regions, " regions do not suit ", shape.cells,
                                " cells: a region has 1 to ", max_region_cells, " cells");
  }
  shape.cells = detail::round_up(shape.cells, shape.regions * region_multiple);
  check_geometry(shape, cell_bits);
  return shape;
}

geometry plan_geometry(const sizing_rules& rules, std::uint64_t capacity, double rate,
                       unsigned cell_bits) {
  capacity = checked_capacity(capacity, rate);
  const auto fail_too_large = [&] {
    fail<std::length_error>("a capacity of ", capacity, " at an error rate of ", rate,
                            " is past the limit of 256 GiB for one slice");
  };
  if (capacity > max_search_cells(cell_bits)) fail_too_large();
  check_rate_achievable(capacity, rate);

  // The best number of probes is within one step of the textbook's, -log2(rate).
  const auto ideal_steps = static_cast<std::uint32_t>(-std::log2(rate)) / rules.probe_step;
  const std::uint32_t first_probes = (std::max(ideal_steps, 2U) - 1) * rules.probe_step;
  const std::uint32_t last_probes = std::min((ideal_steps + 1) * rules.probe_step, max_probes);
  const size_search search(rules, capacity, rate, cell_bits);
  const auto saves_enough = [&](double cells, double rival_cells) {
    return cells < rival_cells * (1 - rules.min_saving_per_step);
  };
  std::optional<geometry> best;
  const auto beats_best = [&](double cells) {
    return !best || saves_enough(cells, static_cast<double>(best->cells));
  };
  size_bracket next = search.initial_bracket(first_probes);
  for (std::uint32_t probes = first_probes; probes <= last_probes; probes += rules.probe_step) {
    const size_bracket bracket = next;
    // The closed-form bounds rule out most losing candidates without running the model.
    if (probes != last_probes) {
      next = search.initial_bracket(probes + rules.probe_step);
      if (saves_enough(next.max_result(), bracket.min_result())) continue;
    }
    if (!beats_best(bracket.min_result())) continue;
    const std::optional<geometry> shape = search.smallest_geometry(bracket);
    if (shape && beats_best(static_cast<double>(shape->cells))) best = shape;
  }
  if (!best) fail_too_large();

  const std::uint64_t places = rules.folding(*best).places;
  best->cells = best->cells / places * round_up_to_foldable(places);
  return rules.fit(*best, cell_bits);
}

}  // namespace bloomery::layout

// The periods of an expiring filter's slices: their stored form, how they follow a clock that
// jumps, and the size of each generation. expiry.hpp defines the terms.
#include "bloomery/detail/chain/expiry.hpp"

#include <algorithm>
#include <stdexcept>

#include "../../policy/sizing.hpp"
#include "bloomery/detail/chain/growth.hpp"
#include "bloomery/detail/fields.hpp"

namespace bloomery::detail {
namespace {

using std::chrono::milliseconds;
using std::chrono::nanoseconds;

constexpr unsigned periods_per_lifetime = expiry::live_periods - 1;
/// The live generations split the filter's false-positive rate equally.
constexpr double generation_rate_share = 1.0 / expiry::live_periods;

/// Describes one generation of `chain` as a scalable filter without slices. A generation seldom
/// needs a second slice, so its tightening ratio is below the default of 0.9, which gives the first
/// slice more of the error budget.
descriptor empty_generation(const descriptor& chain) {
  return {.cell_bits = chain.cell_bits,
          .capacity = chain.capacity,
          .error_rate = chain.error_rate,
          .growth = {.tightening_ratio = 0.75}};
}

/// Below this false-positive rate, the usual schedule would end before a generation has a billion
/// keys, because ever larger slices get ever lower rates, and 64-bit digests put a floor under
/// those.
constexpr double min_rate_for_usual_schedule = 1e-7;

/// Returns the slice that a generation adds next at a lower rate than that, or nothing if its error
/// budget is used up. The schedule takes only a quarter of the budget, which costs about three bits
/// a key. The rest raises the rates of large slices to what the digests allow.
std::optional<slice_descriptor> next_slice_at_low_rate(const descriptor& generation,
                                                       std::uint64_t min_capacity, planner plan) {
  const double ratio = generation.growth.tightening_ratio;
  double unspent = generation.error_rate * generation_rate_share;
  double scheduled_rate = unspent / 4 * (1 - ratio);
  std::uint64_t capacity = generation.capacity;
  for (const slice_descriptor& slice : generation.slices) {
    unspent -= slice.error_rate;
    scheduled_rate *= ratio;
    capacity = 2 * slice.capacity;
  }
  const double rate_per_key = 2 * layout::digest_floor(1);
  capacity = std::min(capacity, static_cast<std::uint64_t>(std::max(unspent, 0.0) / rate_per_key));
  if (capacity < min_capacity) return std::nullopt;
  const double rate =
      std::min(unspent, std::max(scheduled_rate, static_cast<double>(capacity) * rate_per_key));
  slice_descriptor next{.capacity = capacity, .error_rate = rate};
  next.shape = plan(capacity, rate, generation.cell_bits);
  return next;
}

/// Returns the slice that a generation of `chain` adds next. Throws as `next_slice` does.
slice_descriptor next_in_generation(const descriptor& generation, const descriptor& chain,
                                    planner plan) {
  if (chain.error_rate > 0 && chain.error_rate < min_rate_for_usual_schedule) {
    if (const std::optional next = next_slice_at_low_rate(generation, chain.capacity, plan)) {
      return *next;
    }
    // The usual schedule has no room for a slice either, and throws the error that says so.
  }
  return next_slice(generation, plan, generation_rate_share);
}

}  // namespace

void check_lifetime(milliseconds lifetime) {
  if (lifetime < milliseconds(1) || lifetime > std::chrono::years(100)) {
    fail<std::invalid_argument>("the lifetime must be from 1 ms to 100 years, not ",
                                lifetime.count(), " ms");
  }
}

// The parameters are the lifetime in milliseconds, the period of each slice, and after a setback
// `setback_periods` and `period_before_setback`. Each takes 8 bytes.

expiry expiry::of(const descriptor& stored) {
  expiry result;
  if (stored.parameters.empty() && stored.slices.empty()) return result;
  field_reader fields(stored.parameters);
  result.lifetime = milliseconds(fields.take<std::int64_t>());
  check_stored_fields([&] { check_lifetime(result.lifetime); });
  const std::uint64_t max_period = result.period_at(nanoseconds::max());
  while (result.periods.size() < stored.slices.size()) {
    result.periods.push_back(std::min(fields.take<std::uint64_t>(), max_period + 1));
  }
  if (fields.rest().size() == 2 * sizeof(std::uint64_t)) {
    result.setback_periods = fields.take<std::uint64_t>();
    result.period_before_setback = fields.take<std::uint64_t>();
  }
  if (!fields.rest().empty() || !std::is_sorted(result.periods.begin(), result.periods.end()) ||
      result.newest_period() > max_period || result.period_before_setback > max_period ||
      result.setback_periods > result.period_before_setback) {
    fail<format_error>("the parameters are not valid for an expiring filter");
  }
  return result;
}

void expiry::describe(descriptor& result) const {
  result.parameters.clear();
  append_field(result.parameters, std::int64_t{lifetime.count()});
  for (const std::uint64_t period : periods) append_field(result.parameters, period);
  if (setback_periods == 0) return;
  append_field(result.parameters, setback_periods);
  append_field(result.parameters, period_before_setback);
}

std::optional<milliseconds> lifetime_of(const descriptor& stored) {
  if (stored.own_kind != "expiring") return std::nullopt;
  return expiry::of(stored).lifetime;
}

std::uint64_t expiry::period_at(nanoseconds since_epoch) const noexcept {
  const auto whole_periods =
      std::max(since_epoch, nanoseconds(0)) / (nanoseconds(lifetime) / periods_per_lifetime);
  return static_cast<std::uint64_t>(whole_periods) + live_periods;
}

std::uint64_t expiry::observe_setback(std::uint64_t period) const noexcept {
  const std::uint64_t old_value = setback_seen_in;
  const std::uint64_t earliest = old_value == 0 ? period : std::min(old_value, period);
  const std::uint64_t new_value = is_set_back(period) ? earliest : 0;
  // No compare-and-swap is needed, since threads that race here have read nearly the same time.
  if (new_value != old_value) setback_seen_in.store(new_value);
  return new_value == 0 ? period : new_value;
}

bool expiry::has_leapt_forward(std::uint64_t period) const noexcept {
  // A leap undoes the setback, to within the rounding of one period. A step of a single period is
  // just time passing.
  return setback_periods != 0 &&
         period >= newest_period() + std::max<std::uint64_t>(setback_periods - 1, 2);
}

std::uint64_t expiry::follow_clock(std::uint64_t period) noexcept {
  const std::uint64_t newest = newest_period();
  if (is_set_back(period)) {
    std::uint64_t previous = 0;
    for (std::uint64_t& written : periods) {
      // A slice moves only if its period is later than `period`. A live slice keeps its age, less
      // one period for rounding. An expired slice becomes live again with an age of zero, since it
      // may have expired only because the clock was ahead.
      const bool was_live = written + periods_per_lifetime >= newest;
      if (written > period) {
        written = was_live ? std::min(period, period + 1 - (newest - written)) : period;
      }
      written = std::max(written, previous);  // Keeps the periods sorted.
      previous = written;
    }
    period_before_setback = std::max(period_before_setback, newest);
    setback_periods = std::min(setback_periods + (newest - period), period_before_setback);
  } else if (const bool leapt = has_leapt_forward(period);
             leapt || period >= period_before_setback) {
    if (leapt) {
      for (std::uint64_t& written : periods) written = std::min(written + leap_periods(), period);
    }
    setback_periods = 0;
    period_before_setback = 0;
  }
  return std::max(period, newest_period());
}

milliseconds expiry::latest_expiry_of(std::uint64_t period) const noexcept {
  // A generation expires `live_periods` after its period starts, which cancels the offset that
  // `period_at` adds.
  return milliseconds(
      divide_up((period + leap_periods()) * static_cast<std::uint64_t>(lifetime.count()),
                periods_per_lifetime));
}

std::size_t expiry::slices_before(std::uint64_t period) const noexcept {
  return static_cast<std::size_t>(std::lower_bound(periods.begin(), periods.end(), period) -
                                  periods.begin());
}

std::size_t expiry::expired_slices_in(std::uint64_t period) const noexcept {
  // A lookup cannot move the periods after a leap, so it allows for the leap here.
  const std::uint64_t max_age =
      periods_per_lifetime + (has_leapt_forward(period) ? leap_periods() : 0);
  return slices_before(period - std::min(period, max_age));
}

slice_descriptor next_expiring_slice(const descriptor& chain, std::uint64_t period, planner plan) {
  const std::vector<std::uint64_t> periods = expiry::of(chain).periods;
  descriptor generation = empty_generation(chain);
  std::uint64_t previous_keys = 0;
  for (std::size_t i = 0; i < chain.slices.size(); ++i) {
    if (periods[i] == period) generation.slices.push_back(chain.slices[i]);
    if (periods[i] + 1 == period) previous_keys += chain.slices[i].load;
  }
  // With an eighth of headroom, constant traffic needs only one slice in each generation.
  generation.capacity = std::max(chain.capacity, previous_keys + previous_keys / 8);
  // An expiring filter has no memory cap, but `max_slices` applies to all generations together.
  check_chain_size(chain.slices.size() + 1, 0, generation.growth);
  return next_in_generation(generation, chain, plan);
}

std::uint64_t max_generation_capacity(const descriptor& chain, planner plan) {
  descriptor generation = empty_generation(chain);
  generation.slices = {next_in_generation(generation, chain, plan)};
  std::uint64_t keys = 0;
  try {
    for (;;) {
      keys += generation.slices.back().capacity;
      generation.slices.push_back(next_in_generation(generation, chain, plan));
    }
  } catch (const std::length_error&) {
    return keys;
  }
}

}  // namespace bloomery::detail

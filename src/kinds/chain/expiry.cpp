#include "bloomery/detail/chain/expiry.hpp"

#include <algorithm>
#include <stdexcept>

#include "bloomery/detail/chain/growth.hpp"
#include "bloomery/detail/fields.hpp"

namespace bloomery::detail {
namespace {

using std::chrono::milliseconds;
using std::chrono::nanoseconds;

constexpr unsigned periods_in_lifetime = expiry::generations - 1;
constexpr double generation_share = 1.0 / expiry::generations;

/// A generation seldom needs a second slice, so its first gets more of the rate than a scalable
/// filter's does.
descriptor empty_generation(const descriptor& chain) {
  return {.cell_bits = chain.cell_bits,
          .capacity = chain.capacity,
          .error_rate = chain.error_rate,
          .growth = {.tightening_ratio = 0.75}};
}

}  // namespace

void check_lifetime(milliseconds lifetime) {
  if (lifetime < milliseconds(1) || lifetime > std::chrono::years(100)) {
    fail<std::invalid_argument>("the lifetime must be from 1 ms to 100 years, not ",
                                lifetime.count(), " ms");
  }
}

expiry expiry::of(const descriptor& stored) {
  expiry found;
  if (stored.parameters.empty() && stored.slices.empty()) return found;
  field_reader fields(stored.parameters);
  found.lifetime = milliseconds(fields.take<std::int64_t>());
  check_stored_fields([&] { check_lifetime(found.lifetime); });
  const std::uint64_t last = found.period_at(nanoseconds::max());
  while (found.periods.size() < stored.slices.size()) {
    found.periods.push_back(std::min(fields.take<std::uint64_t>(), last + 1));
  }
  if (fields.rest().size() == 2 * sizeof(std::uint64_t)) {
    found.setback = fields.take<std::uint64_t>();
    found.reached = fields.take<std::uint64_t>();
  }
  if (!fields.rest().empty() || !std::is_sorted(found.periods.begin(), found.periods.end()) ||
      found.newest() > last || found.reached > last || found.setback > found.reached) {
    fail<format_error>("the parameters are not those of an expiring filter");
  }
  return found;
}

std::optional<milliseconds> lifetime_of(const descriptor& stored) {
  if (stored.own_kind != "expiring") return std::nullopt;
  return expiry::of(stored).lifetime;
}

void expiry::describe(descriptor& result) const {
  result.parameters.clear();
  append_field(result.parameters, std::int64_t{lifetime.count()});
  for (const std::uint64_t each : periods) append_field(result.parameters, each);
  if (setback == 0) return;
  append_field(result.parameters, setback);
  append_field(result.parameters, reached);
}

std::uint64_t expiry::period_at(nanoseconds since_epoch) const noexcept {
  const auto passed =
      std::max(since_epoch, nanoseconds(0)) / (nanoseconds(lifetime) / periods_in_lifetime);
  return static_cast<std::uint64_t>(passed) + generations;
}

bool expiry::has_leapt_forward(std::uint64_t now) const noexcept {
  return setback != 0 && now >= newest() + std::max<std::uint64_t>(setback - 1, 2);
}

std::uint64_t expiry::follow_clock(std::uint64_t now) noexcept {
  const std::uint64_t last = newest();
  if (is_set_back(now)) {
    std::uint64_t previous = 0;
    for (std::uint64_t& each : periods) {
      // Those that counted keep their ages, less one for where in a period the clock was set.
      const bool counted = each + periods_in_lifetime >= last;
      if (each > now) each = counted ? std::min(now, now + 1 - (last - each)) : now;
      each = std::max(each, previous);
      previous = each;
    }
    reached = std::max(reached, last);
    setback = std::min(setback + (last - now), reached);
  } else if (const bool leapt = has_leapt_forward(now); leapt || now >= reached) {
    if (leapt) {
      for (std::uint64_t& each : periods) each = std::min(each + leap(), now);
    }
    setback = 0;
    reached = 0;
  }
  return std::max(now, newest());
}

std::size_t expiry::dead_in(std::uint64_t period) const noexcept {
  const std::uint64_t span = periods_in_lifetime + (has_leapt_forward(period) ? leap() : 0);
  return older_than(period - std::min(period, span));
}

std::uint64_t expiry::note_setback(std::uint64_t now) const noexcept {
  const std::uint64_t seen = sighting;
  const std::uint64_t earliest = seen == 0 ? now : std::min(seen, now);
  const std::uint64_t wanted = is_set_back(now) ? earliest : 0;
  if (wanted != seen) sighting.store(wanted);  // Threads that race here store much the same.
  return wanted == 0 ? now : wanted;
}

milliseconds expiry::end_of(std::uint64_t period) const noexcept {
  return milliseconds(divide_up((period + leap()) * static_cast<std::uint64_t>(lifetime.count()),
                                periods_in_lifetime));
}

std::size_t expiry::older_than(std::uint64_t period) const noexcept {
  return static_cast<std::size_t>(std::lower_bound(periods.begin(), periods.end(), period) -
                                  periods.begin());
}

slice_descriptor next_expiring_slice(const descriptor& chain, std::uint64_t period, planner plan) {
  const expiry times = expiry::of(chain);
  descriptor generation = empty_generation(chain);
  std::uint64_t keys_before = 0;
  for (std::size_t at = 0; at < chain.slices.size(); ++at) {
    if (times.periods[at] == period) generation.slices.push_back(chain.slices[at]);
    if (times.periods[at] + 1 == period) keys_before += chain.slices[at].load;
  }
  // An eighth to spare keeps steady traffic in one slice.
  generation.capacity = std::max(chain.capacity, keys_before + keys_before / 8);
  check_chain_size(chain.slices.size() + 1, 0, generation.growth);
  return next_slice(generation, plan, generation_share);
}

std::uint64_t reach_of_generation(const descriptor& chain, planner plan) {
  descriptor generation = empty_generation(chain);
  generation.slices = {next_slice(generation, plan, generation_share)};
  return reach_of_growth(generation, plan);
}

}  // namespace bloomery::detail

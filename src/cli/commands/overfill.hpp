// What the commands do about a filter that has too little room for its keys.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>

#include "../filters/store.hpp"
#include "../terminal/console.hpp"
#include "bloomery/error.hpp"

namespace bloomery::cli {

/// Returns how many keys may be added before another look is due; 2^64 - 1 if none ever is.
inline std::uint64_t warn_if_overfull(const digest_filter& filter, const std::string& name) {
  constexpr std::uint64_t never = std::numeric_limits<std::uint64_t>::max();
  if (!filter.can().fills_up()) return never;
  const detail::filter_summary made = filter.summary();
  if (made.slices.empty()) return never;
  // A survey reads every cell, so the next one waits for at least so many keys.
  const std::uint64_t some_keys = 1 + filter.size_bytes() / 256;
  const detail::filter_occupancy found = filter.occupancy();
  std::string excess;
  if (made.capacity != 0) {
    // The estimate's standard deviation is under the square root, so a filter that is just full
    // does not warn.
    const auto capacity = static_cast<double>(made.capacity);
    const double room = capacity + 3 * std::sqrt(capacity) - found.whole.estimated_size;
    if (room >= 0) return some_keys + static_cast<std::uint64_t>(room / 2);
    excess =
        detail::text("it was made for ", made.capacity, " keys at ", rate_text(made.error_rate));
  } else {
    // With no record of the intent, go by the fill: a filter of the best size is about half full.
    const std::uint64_t occupied = found.slices.front().occupied_cells;
    const std::uint64_t cells = made.slices.front().shape.cells;
    if (occupied * 3 <= cells * 2) return some_keys;
    excess = detail::text(occupied * 100 / cells, "% of its cells are set");
  }
  const auto stuck = detail::value_of<std::uint64_t>("saturated_counters", filter.facts());
  if (stuck * 100 > found.whole.occupied_cells) {
    warn(name, " has ", stuck, " counters stuck at 15, and its error rate is now ",
         rate_text(found.whole.estimated_error_rate),
         ": they stick in an attached file, in Redis and in files of earlier releases; "
         "build it again, or use --kind compact");
    return never;
  }
  warn(name, " is over capacity: ", excess, ", and its error rate is now ",
       rate_text(found.whole.estimated_error_rate));
  return never;
}

/// Keeps a filter of fixed size within an error rate, by telling how many new keys it can take.
class rate_guard {
 public:
  /// Others may be adding to a filter that is `shared`.
  rate_guard(const digest_filter& filter, double limit, bool shared)
      : filter_(filter), limit_(limit), shared_(shared) {}

  /// So many may be inserted before it is asked again; none if the filter is full.
  [[nodiscard]] std::uint64_t room() {
    using clock = std::chrono::steady_clock;
    if (!filter_.can().fills_up()) return std::numeric_limits<std::uint64_t>::max();
    const clock::time_point now = clock::now();
    if (room_ != 0 && (!shared_ || now < next_look_)) return room_;

    const detail::filter_summary made = filter_.summary();
    const detail::occupancy_stats found = filter_.occupancy().whole;
    present_rate_ = found.estimated_error_rate;
    // The rate grows no faster than the keys to the power of the probes.
    double most = 2 * found.estimated_size + 1;  // While the rate is too small for a double.
    if (present_rate_ > 0) {
      most = found.estimated_size *
             std::pow(limit_ / present_rate_, 1.0 / made.slices.front().shape.probes);
    }
    // The estimate's standard deviation is well under the square root, so the capacity always fits.
    const auto capacity = static_cast<double>(made.capacity);
    if (made.error_rate <= limit_) most = std::max(most, capacity + std::sqrt(capacity));
    const double left = std::clamp(most - found.estimated_size, 0.0, 1e18);
    // Of a shared filter, others take their part meanwhile, and looking takes a twentieth of the
    // time.
    room_ = static_cast<std::uint64_t>(shared_ ? std::ceil(std::floor(left) / 8) : left);
    next_look_ =
        now + std::max<clock::duration>(std::chrono::seconds(1), 20 * (clock::now() - now));
    return room_;
  }

  void note(std::uint64_t new_keys) noexcept { room_ -= std::min(room_, new_keys); }

  /// As of the last look at the cells.
  [[nodiscard]] double present_rate() const noexcept { return present_rate_; }

 private:
  const digest_filter& filter_;
  double limit_;
  bool shared_;
  std::uint64_t room_ = 0;
  double present_rate_ = 0;
  std::chrono::steady_clock::time_point next_look_;
};

/// If the filter grows, but not to a billion keys.
inline void warn_if_growth_ends_early(const detail::filter_request& wanted) {
  constexpr std::uint64_t plenty = 1'000'000'000;
  const detail::kind& row = detail::kind_of(wanted);
  const auto most =
      detail::value_of<std::uint64_t>("max_capacity", row.facts(row.plan(wanted).made));
  if (most != 0 && most < plenty) {
    warn("at an error rate of ", rate_text(wanted.error_rate), " the filter cannot grow past ",
         most, " keys");
  }
}

}  // namespace bloomery::cli

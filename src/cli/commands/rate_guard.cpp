// Extrapolates from a filter's present rate to the number of keys at which it reaches the limit.
#include "rate_guard.hpp"

#include <cmath>
#include <limits>

namespace bloomery::cli {

std::uint64_t rate_guard::allowance() {
  using clock = std::chrono::steady_clock;
  if (!filter_.can().fills_up()) return std::numeric_limits<std::uint64_t>::max();
  const clock::time_point start = clock::now();
  if (allowance_ != 0 && (!has_other_writers_ || start < next_measurement_)) return allowance_;

  const descriptor description = filter_.describe();
  const detail::occupancy_stats stats = detail::combined(filter_.occupancy().slices);
  measured_rate_ = stats.estimated_error_rate;
  // While the measured rate underflows to zero, the number of keys may double. After that, the rate
  // grows no faster than n^k, for n keys and k probes.
  double max_keys = 2 * stats.estimated_size + 1;
  if (measured_rate_ > 0) {
    max_keys = stats.estimated_size *
               std::pow(max_rate_ / measured_rate_, 1.0 / description.slices.front().shape.probes);
  }
  // A filter that was made for `max_rate_` or less has to take its whole capacity. The margin of a
  // square root is well above the standard deviation of the estimated size.
  const auto capacity = static_cast<double>(description.capacity);
  if (description.error_rate <= max_rate_)
    max_keys = std::max(max_keys, capacity + std::sqrt(capacity));
  const double keys_left = std::clamp(max_keys - stats.estimated_size, 0.0, 1e18);

  // With other writers, take only an eighth of the keys that are left. The next timed measurement
  // waits at least a second, and long enough that measuring takes at most a twentieth of the time.
  allowance_ = static_cast<std::uint64_t>(has_other_writers_ ? std::ceil(std::floor(keys_left) / 8)
                                                             : keys_left);
  next_measurement_ =
      start + std::max<clock::duration>(std::chrono::seconds(1), 20 * (clock::now() - start));
  return allowance_;
}

}  // namespace bloomery::cli

// Keeps a fixed-size filter's false-positive rate under a limit, by rationing its inserts.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "bloomery/detail/any/digest_filter.hpp"

namespace bloomery::cli {

/// Measuring the rate reads every cell. So each measurement yields an *allowance*: an estimate of
/// how many new keys the filter can take within `max_rate`. The next measurement is made when the
/// allowance is used up. A filter that was made for `max_rate` or less may always reach its
/// capacity, even if its measured rate then passes `max_rate`.
class rate_guard {
 public:
  /// `has_other_writers` is for a filter in Redis, which other workers may be filling too.
  rate_guard(const detail::digest_filter& filter, double max_rate, bool has_other_writers)
      : filter_(filter), max_rate_(max_rate), has_other_writers_(has_other_writers) {}

  /// Returns how many new keys may be inserted before the next call. Zero means that the filter is
  /// full. A filter that grows or forgets is never full.
  [[nodiscard]] std::uint64_t allowance();

  /// Subtracts `new_keys`, the number of inserted keys that were new, from the allowance.
  void spend(std::uint64_t new_keys) noexcept { allowance_ -= std::min(allowance_, new_keys); }

  /// Returns the rate at the latest measurement.
  [[nodiscard]] double measured_rate() const noexcept { return measured_rate_; }

 private:
  const detail::digest_filter& filter_;
  double max_rate_;
  bool has_other_writers_;
  std::uint64_t allowance_ = 0;
  double measured_rate_ = 0;
  /// With other writers, the rate is measured again at this time even if some allowance is left.
  std::chrono::steady_clock::time_point next_measurement_;
};

}  // namespace bloomery::cli

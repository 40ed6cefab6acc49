// `filter_stats`: what a filter is and how full it is, for logs and metrics.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>

namespace bloomery {

/// What every filter's `stats()` returns.
struct filter_stats {
  /// The kind, as `bloomery info` shows it: "standard", "scalable-counting", "compact" and so on.
  std::string kind{};
  /// An estimate of the distinct keys. It is exact in a static filter.
  std::uint64_t keys = 0;
  /// These two are the filter's `capacity()` and `error_rate()`, or zero if it records neither.
  std::uint64_t capacity = 0;
  double error_rate = 0;
  /// The present false-positive rate, as `estimated_error_rate()` gives it.
  double current_error_rate = 0;
  /// All memory of the filter: its object, its cells and its bookkeeping.
  std::uint64_t size_bytes = 0;
  /// True if a fixed-size filter holds more keys than it was sized for, so that its false-positive
  /// rate is too high and rises with each new key. No other filter is ever overfull.
  bool overfull = false;

  friend bool operator==(const filter_stats&, const filter_stats&) = default;
};

/// Returns one line without a line break, which is the same in every locale:
///
///     standard filter: 1520 keys, capacity 1000, error rate 5.9% (target 1%), 1352 bytes, overfull
[[nodiscard]] std::string to_string(const filter_stats& stats);

/// Writes `to_string(stats)`.
std::ostream& operator<<(std::ostream& out, const filter_stats& stats);

namespace detail {

/// Rounds an estimate of distinct keys.
[[nodiscard]] std::uint64_t whole_keys(double estimate) noexcept;

/// Formats a rate to three significant digits: as a percentage, such as "0.1%", or as a fraction,
/// such as "1e-06", if the rate is positive and below 0.01%.
[[nodiscard]] std::string format_rate(double rate);

}  // namespace detail
}  // namespace bloomery

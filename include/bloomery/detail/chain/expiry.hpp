// The time-to-live bookkeeping of an expiring filter: when each slice was written, which slices
// have expired, and how large the next one is. It reads no clock and holds no cells, so local
// filters, logs and Redis all use it.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "bloomery/default_lifetime.hpp"
#include "bloomery/descriptor.hpp"
#include "bloomery/detail/fixed/copyable_sync.hpp"
#include "bloomery/policy/layout.hpp"

namespace bloomery::detail {

/// Throws `std::invalid_argument` unless `lifetime` is from a millisecond to a hundred years.
void check_lifetime(std::chrono::milliseconds lifetime);

/// Time is cut into numbered *periods* of a quarter of the lifetime. The slices that were written
/// in one period are a *generation*, which is live in that period and the four that follow. So a
/// key lasts from 1 to 1.25 lifetimes.
///
/// A *setback* is a jump of the clock to two or more periods before the newest slice. The slices'
/// periods then move back with the clock, since their keys would otherwise stay for far too long.
/// The filter cannot tell whether the clock was wrong before the setback or is wrong now. So a
/// later jump forward by about as much or more, a *leap*, counts as a correction. The periods then
/// move forward again, so that the keys do not expire early.
struct expiry {
  /// The number of periods in which a generation is live, and so the number of live generations.
  static constexpr unsigned live_periods = 5;
  /// The period of a slice that has had no insert yet. Real periods start at `live_periods`, so an
  /// unwritten slice is never live.
  static constexpr std::uint64_t unwritten = 0;

  std::chrono::milliseconds lifetime = default_lifetime;
  /// The period of each slice, in ascending order.
  std::vector<std::uint64_t> periods{};
  /// The total of all setbacks, in periods, and the latest period that a slice had before them.
  /// Both go back to zero when the clock reaches that period again, or leaps.
  std::uint64_t setback_periods = 0;
  std::uint64_t period_before_setback = 0;
  /// The earliest period in which a lookup, on any thread, saw a setback that `periods` does not
  /// reflect yet; or zero. It lets keys expire even if no insert comes to move the periods. It is
  /// not stored.
  mutable atomic_value<std::uint64_t> setback_seen_in{};

  /// Reads the descriptor's parameters. Throws `format_error` if they are not valid.
  [[nodiscard]] static expiry of(const descriptor& stored);
  /// Replaces the parameters of `result`.
  void describe(descriptor& result) const;

  /// Returns the period that a time is in. A time before the epoch is in the first period.
  [[nodiscard]] std::uint64_t period_at(std::chrono::nanoseconds since_epoch) const noexcept;

  /// Returns the period of the newest slice, or zero if there is no slice.
  [[nodiscard]] std::uint64_t newest_period() const noexcept {
    return periods.empty() ? 0 : periods.back();
  }

  /// Returns true if a clock that shows `period` has had a setback. A clock that is only one period
  /// behind the newest slice is left to catch up, since even a step of one second can cross a
  /// period's boundary.
  [[nodiscard]] bool is_set_back(std::uint64_t period) const noexcept {
    return period + 1 < newest_period();
  }

  /// Updates `setback_seen_in` for a clock that shows `period`. Returns the period in which the
  /// setback was first seen, or `period` if there is no setback. Thread-safe.
  std::uint64_t observe_setback(std::uint64_t period) const noexcept;

  /// Moves the slices' periods after a setback or a leap, so that the jump ages no key. Returns the
  /// period to insert in, which is the later of `period` and the newest slice's.
  std::uint64_t follow_clock(std::uint64_t period) noexcept;

  /// Returns the latest time since the epoch at which the generation of `period` can expire, even
  /// if a leap moves it forward.
  [[nodiscard]] std::chrono::milliseconds latest_expiry_of(std::uint64_t period) const noexcept;

  /// Returns the number of slices that were written before `period`.
  [[nodiscard]] std::size_t slices_before(std::uint64_t period) const noexcept;
  /// Returns the number of slices that have expired when the clock shows `period`.
  [[nodiscard]] std::size_t expired_slices_in(std::uint64_t period) const noexcept;

 private:
  [[nodiscard]] bool has_leapt_forward(std::uint64_t period) const noexcept;

  /// Returns how far a leap moves the slices' periods. That is one more than the setback, which was
  /// measured in whole periods and may have been up to one longer.
  [[nodiscard]] std::uint64_t leap_periods() const noexcept {
    return setback_periods == 0 ? 0 : setback_periods + 1;
  }
};

/// Returns the lifetime of an expiring filter, and nothing for any other kind.
[[nodiscard]] std::optional<std::chrono::milliseconds> lifetime_of(const descriptor& stored);

/// Returns the slice that the expiring filter `chain` adds next in `period`. Each generation grows
/// as a scalable filter does, with a fifth of the false-positive rate as its error budget. A
/// generation's first slice is sized for `chain.capacity` keys, or for an eighth more than the
/// previous period's keys if that is larger. Throws as `next_slice` does.
[[nodiscard]] slice_descriptor next_expiring_slice(const descriptor& chain, std::uint64_t period,
                                                   planner plan);

/// Returns the number of keys that one generation of `chain` can grow to hold.
[[nodiscard]] std::uint64_t max_generation_capacity(const descriptor& chain, planner plan);

}  // namespace bloomery::detail

// When the slices of an expiring filter were written, and which of them still count.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "bloomery/descriptor.hpp"
#include "bloomery/detail/fixed/optional_mutex.hpp"
#include "bloomery/policy/layout.hpp"

namespace bloomery {

/// That of an expiring filter that is given none.
inline constexpr std::chrono::milliseconds default_lifetime = std::chrono::hours(24);

namespace detail {

/// Throws `std::invalid_argument` unless `lifetime` is from a millisecond to a hundred years.
void check_lifetime(std::chrono::milliseconds lifetime);

/// Time is cut into periods of a quarter of the lifetime. The slices that were written in one are a
/// *generation*, which counts in that period and the four that follow.
struct expiry {
  static constexpr unsigned generations = 5;

  std::chrono::milliseconds lifetime = default_lifetime;
  /// One for each slice, in order. The first after the clock's epoch is number 5, so that a slice
  /// that was never written can have 0, and never counts.
  std::vector<std::uint64_t> periods{};
  /// The periods by which the clock was set back, and the one that it had reached; or zeros. Nobody
  /// can tell whether it was wrong before or is wrong now, so this is kept until it gets there
  /// again.
  std::uint64_t setback = 0;
  std::uint64_t reached = 0;
  /// Not stored. The earliest period in which a lookup, on any thread, has found the clock set
  /// back; or zero. With it, keys expire even if no insert comes to move their slices.
  mutable atomic_value<std::uint64_t> sighting{};

  /// From a descriptor, or `format_error`; and into one.
  [[nodiscard]] static expiry of(const descriptor& stored);
  void describe(descriptor& result) const;

  [[nodiscard]] std::uint64_t period_at(std::chrono::nanoseconds since_epoch) const noexcept;
  [[nodiscard]] std::uint64_t newest() const noexcept {
    return periods.empty() ? 0 : periods.back();
  }
  /// A clock that is one period behind is only waited for: a step of a second can do that.
  [[nodiscard]] bool is_set_back(std::uint64_t now) const noexcept { return now + 1 < newest(); }
  /// Updates `sighting` and returns it, or `now` if the clock is not set back.
  std::uint64_t note_setback(std::uint64_t now) const noexcept;
  /// Moves the slices with a clock that was set back, or has leapt forward again, so that none gets
  /// older by it. Returns the period to write in.
  std::uint64_t follow_clock(std::uint64_t now) noexcept;
  /// The latest time at which the generation of a period can stop counting, since the epoch.
  [[nodiscard]] std::chrono::milliseconds end_of(std::uint64_t period) const noexcept;

  /// The slices before the generation of a period, and those that no longer count in it.
  [[nodiscard]] std::size_t older_than(std::uint64_t period) const noexcept;
  [[nodiscard]] std::size_t dead_in(std::uint64_t period) const noexcept;

 private:
  [[nodiscard]] bool has_leapt_forward(std::uint64_t now) const noexcept;
  /// How far the slices then move. One more than the setback, for where in a period it began.
  [[nodiscard]] std::uint64_t leap() const noexcept { return setback == 0 ? 0 : setback + 1; }
};

/// None unless the filter is an expiring one.
[[nodiscard]] std::optional<std::chrono::milliseconds> lifetime_of(const descriptor& stored);

/// The slice that the expiring filter `chain` adds in a period. Each generation grows as a scalable
/// filter does, within a fifth of the rate, and begins with room for the keys of the one before.
[[nodiscard]] slice_descriptor next_expiring_slice(const descriptor& chain, std::uint64_t period,
                                                   planner plan);

/// The keys that one generation can grow to hold.
[[nodiscard]] std::uint64_t reach_of_generation(const descriptor& chain, planner plan);

}  // namespace detail
}  // namespace bloomery

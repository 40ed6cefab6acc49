// Lets a log record the time at which an expiring filter changed, and replay the change at it.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <utility>

namespace bloomery::detail {

/// While it lives, this thread's expiring filters take `nanoseconds` for the time since the epoch.
/// If that is zero, the first to need the time puts its clock's there.
class pinned_time {
 public:
  explicit pinned_time(std::uint64_t& nanoseconds) noexcept
      : outer_(std::exchange(pinned, &nanoseconds)) {}
  pinned_time(const pinned_time&) = delete;
  pinned_time& operator=(const pinned_time&) = delete;
  ~pinned_time() { pinned = outer_; }

  /// The time to go by, when the clock shows `now`.
  [[nodiscard]] static std::chrono::nanoseconds or_else(std::chrono::nanoseconds now) noexcept {
    std::uint64_t* const time = pinned;
    if (time == nullptr) return now;
    if (*time == 0) *time = static_cast<std::uint64_t>(std::max<std::int64_t>(now.count(), 1));
    return std::chrono::nanoseconds(static_cast<std::int64_t>(*time));
  }

 private:
  /// It is defined in the library: under hidden visibility, each shared library would have its own
  /// copy of an inline variable.
  static constinit thread_local std::uint64_t* pinned;

  std::uint64_t* outer_;
};

}  // namespace bloomery::detail

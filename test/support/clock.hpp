// A clock that stands still until a test moves it.
#pragma once

#include <chrono>

namespace bloomery::test {

struct manual_clock {
  using time_point = std::chrono::system_clock::time_point;

  /// So far ahead that a filter on the real clock takes it for a jump back, and stays at this time.
  static constexpr time_point start{std::chrono::days(80'000)};
  static inline time_point time = start;

  static time_point now() noexcept { return time; }
};

}  // namespace bloomery::test

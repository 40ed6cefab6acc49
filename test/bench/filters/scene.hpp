// The sizes and rates at which filters are timed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "harness.hpp"

namespace bloomery::bench {

struct scene {
  bool in_cache;
  bool has_targets;  ///< Targets are set at 1% only.
  double error_rate;
  std::uint64_t keys;
  std::size_t timed_keys;
  int repeats;

  [[nodiscard]] std::string place() const { return in_cache ? "in cache" : "from RAM"; }
  [[nodiscard]] std::string name() const { return place() + (has_targets ? ", " : ", 0.01%, "); }
  [[nodiscard]] double target(double ratio) const { return has_targets ? ratio : 0; }
};

/// At 1%. From RAM, filters with cells of `cell_bits` take 100 MB or a little more.
inline std::vector<scene> scenes(unsigned cell_bits = 1) {
  return {{true, true, 0.01, 100'000, 100'000, quick() ? 15 : 41},
          {false, true, 0.01, 90'000'000 / cell_bits, 250'000, quick() ? 3 : 9}};
}

inline std::vector<scene> low_rate_scenes() {
  if (quick()) return {};
  return {{true, false, 0.0001, 100'000, 100'000, 41},
          {false, false, 0.0001, 42'000'000, 250'000, 9}};
}

}  // namespace bloomery::bench

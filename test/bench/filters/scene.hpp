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

  [[nodiscard]] std::string name() const {
    return std::string(in_cache ? "L2, " : "RAM, ") + (has_targets ? "1%, " : "0.01%, ");
  }
  [[nodiscard]] double target(double ratio) const { return has_targets ? ratio : 0; }
};

/// From RAM, filters with cells of `cell_bits` take 100 MB or a little more.
inline std::vector<scene> scenes(unsigned cell_bits = 1) {
  const int in_cache = quick() ? 15 : 41;
  const int from_ram = quick() ? 3 : 9;
  std::vector<scene> all{{true, true, 0.01, 100'000, 100'000, in_cache},
                         {false, true, 0.01, 90'000'000 / cell_bits, 250'000, from_ram}};
  if (quick()) return all;
  all.push_back({true, false, 0.0001, 100'000, 100'000, in_cache});
  all.push_back({false, false, 0.0001, 42'000'000 / cell_bits, 250'000, from_ram});
  return all;
}

}  // namespace bloomery::bench

// The filters whose files and archives are kept in this folder, and how each was built.
#pragma once

#include <cstdint>
#include <filesystem>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "bloomery/filter/aliases.hpp"
#include "support/files.hpp"

namespace bloomery::test {

/// A user's type whose hash owes nothing to Boost, so that its filters open everywhere.
struct ticket {
  std::uint64_t number;
  friend std::size_t hash_value(const ticket& each) { return each.number; }
};

}  // namespace bloomery::test

template <>
struct bloomery::key_traits<bloomery::test::ticket> {
  static constexpr std::string_view tag = "ticket";
  static constexpr bool stable = true;
};

namespace bloomery::test {

/// The lines of keys.txt, or keys of another type made from them and their line numbers.
template <class Key>
std::vector<Key> golden_keys(const std::filesystem::path& folder) {
  std::istringstream lines(contents_of(folder / "keys.txt"));
  std::vector<Key> keys;
  std::int64_t number = -50;
  for (std::string line; std::getline(lines, line); ++number) {
    if constexpr (std::same_as<Key, std::string>) {
      keys.push_back(line);
    } else if constexpr (std::same_as<Key, std::pair<std::string, double>>) {
      keys.emplace_back(line, static_cast<double>(number) / 4);
    } else if constexpr (std::same_as<Key, ticket>) {
      keys.push_back({static_cast<std::uint64_t>(number)});
    } else {
      keys.push_back(static_cast<Key>(number));
    }
  }
  return keys;
}

/// Calls `visit(name, filter)` for each. Every filter holds all of its `golden_keys`; those that
/// can erase have also held, and lost, the digests of the numbers from 0 to 99.
template <class Visit>
void for_each_golden(const std::filesystem::path& folder, Visit visit) {
  const auto add = [&]<class Filter>(const std::string& name, Filter filter) {
    constexpr bool erases = requires { filter.erase(digest{}); };
    std::vector<digest> passing;
    for (std::uint64_t number = 0; erases && number < 100; ++number) {
      passing.push_back(mix(number, {}));
    }
    filter.insert_many(passing);
    filter.insert_many(golden_keys<typename Filter::key_type>(folder));
    if constexpr (erases) filter.erase_many(passing);
    visit(name, filter);
  };
  using std::string;
  add("standard", standard_filter<string>(200, 0.01));
  add("partitioned", partitioned_filter<string>(200, 0.01, seed{42}));
  add("blocked", blocked_filter<string>(200, 0.01));
  add("counting", counting_filter<string>(300, 0.01));
  add("scalable", scalable_filter<string>(40, 0.01));
  add("scalable_counting", scalable_counting_filter<string>(40, 0.5));
  add("window", window_filter<string>(200, 0.01));
  add("standard_regions", standard_filter<int>(geometry{.cells = 2001, .probes = 5, .regions = 3}));
  add("blocked_regions",
      blocked_filter<std::int64_t>(geometry{.cells = 6144, .probes = 24, .regions = 3}, seed{7}));
  add("blocked_from_counters", counting_filter<ticket, layout::blocked>(200, 1e-4).to_bits());
  add("counting_blocked", counting_filter<std::pair<string, double>, layout::blocked>(300, 0.01));
  add("concurrent_scalable", concurrent_scalable_filter<int, layout::classic>(40, 0.01, {3, 0.5}));
}

}  // namespace bloomery::test

// The filters whose files and archives are kept in this folder, and how each was built.
#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "bloomery/bloomery.hpp"
#include "bloomery/file.hpp"
#include "bloomery/policy/ignore_case.hpp"
#include "support/clock.hpp"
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

/// Builds a filter anew with the parameters and geometries of a stored one. Sizing is no part of
/// the format, so it has no say.
template <class Filter>
class rebuilt {
 public:
  explicit rebuilt(descriptor stored) : stored_(std::move(stored)) {
    descriptor empty = stored_;
    empty.pending_erases.clear();
    empty.erases_since_retry = 0;
    if (grows) empty.slices.resize(1);
    for (slice_descriptor& each : empty.slices) each.load = 0;
    filter = with_words(empty, {});
  }

  template <class Key>
  void insert(const std::vector<Key>& keys) {
    if (!grows) return filter.insert_many(keys);
    for (const Key& key : keys) {
      descriptor longer = filter.describe();
      Filter trial = filter;
      trial.insert(key);
      if (const std::size_t count = longer.slices.size(); trial.slice_words().size() > count) {
        longer.slices.push_back(stored_.slices.at(count));
        longer.slices.back().load = 0;
        filter = with_words(longer, filter.slice_words());
      }
      filter.insert_many(std::span(&key, 1));
    }
  }

  Filter filter;

 private:
  static constexpr bool grows = requires(Filter chain) { chain.growth(); };

  /// Slices past those of `words` are empty.
  static Filter with_words(const descriptor& made,
                           const std::vector<std::span<const word>>& words) {
    return Filter::restore(made, [&](std::size_t at) {
      storage::owned<> cells(made.slices[at].shape.cells * made.cell_bits);
      if (at < words.size()) std::ranges::copy(words[at], cells.words().begin());
      return cells;
    });
  }

  descriptor stored_;
};

/// It holds all of its `golden_keys`. If it can erase, it has also held, and lost, the digests of
/// the numbers below `passing`.
template <class Filter>
Filter build_golden(const std::filesystem::path& folder, const descriptor& stored,
                    std::uint64_t passing = 100) {
  constexpr bool erases = counting_cell<typename Filter::cell_type>;
  std::vector<digest> digests;
  while (erases && digests.size() < passing) digests.push_back(mix(digests.size(), {}));
  rebuilt<Filter> again(stored);
  again.insert(digests);
  again.insert(golden_keys<typename Filter::key_type>(folder));
  if constexpr (erases) again.filter.erase_many(digests);
  return again.filter;
}

/// Calls `visit(name, filter)` for each.
template <class Visit>
void for_each_golden(const std::filesystem::path& folder, Visit visit) {
  const auto stored = [&](const std::string& name) {
    return image_reader(file_source(folder / "v1" / (name + ".bloom"))).description();
  };
  const auto add = [&]<class Filter>(const std::string& name, const Filter& /*type*/) {
    visit(name, build_golden<Filter>(folder, stored(name)));
  };
  using std::string;
  add("standard", standard_filter<string>());
  add("partitioned", partitioned_filter<string>());
  add("blocked", blocked_filter<string>());
  add("counting", counting_filter<string>());
  add("scalable", scalable_filter<string>());
  add("scalable_counting", scalable_counting_filter<string>());
  add("window", window_filter<string>());
  add("standard_regions", standard_filter<int>());
  add("blocked_regions", blocked_filter<std::int64_t>());
  add("counting_blocked", counting_filter<std::pair<string, double>, layout::blocked>());
  add("concurrent_scalable", concurrent_scalable_filter<int, layout::classic>());

  descriptor counters = stored("blocked_from_counters");
  counters.cell_bits = cell::counter::bits;
  visit("blocked_from_counters",
        build_golden<counting_filter<ticket, layout::blocked>>(folder, counters, 0).to_bits());
}

/// As above, for what came with format 2. Each holds all of its keys, the first ten of them six
/// times. These are sized anew, so a later release may build other bytes, but has to open the
/// stored ones.
template <class Visit>
void for_each_golden_v2(const std::filesystem::path& folder, Visit visit) {
  using std::string;
  using namespace std::chrono_literals;
  const std::vector<string> keys = golden_keys<string>(folder);
  const auto add = [&](const string& name, auto filter) {
    for (std::size_t at = 0; at < keys.size(); ++at) {
      manual_clock::time = manual_clock::start + at * 1min;
      filter.insert(keys[at]);
    }
    for (int round = 0; round < 5; ++round) filter.insert_many(std::span(keys).first(10));
    visit(name, filter);
    manual_clock::time = manual_clock::start;
  };
  add("compact", compact_filter<string>(2, 0.03, seed{7}));
  add("compact_wide", compact_filter<string>(100, 1e-12, growth_options{.max_bytes = 1 << 20}));
  add("concurrent_compact", concurrent_compact_filter<string>(10, 0.01));
  add("expiring", expiring_filter<string, manual_clock>(10, 0.01, 4h, seed{7}));
  // At this rate several slices often match one key, which makes notes and pending erases.
  scalable_counting_filter<string> crowded(50, 0.9, growth_options{.tightening_ratio = 0.5});
  for (int key = 0; key < 1000; ++key) crowded.insert(std::to_string(key));
  for (int key = 0; key < 100; ++key) crowded.erase(std::to_string(key));
  add("counting_notes", crowded);
  add("ignore_case", compact_filter<string, ignore_case_hasher>(100, 0.01));
}

}  // namespace bloomery::test

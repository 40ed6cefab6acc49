// The stored forms that came with release 1.3, and how each was built. The folder v4 also has the
// files of `for_each_log` with salted logs, archives of shared pointers, and a filter of paths.
// Their bytes differ by chance or by platform, so write_files does not make them.
#pragma once

#include <chrono>

#include "catalogue_v3.hpp"
#include "support/compact_tables.hpp"

namespace bloomery::test {

/// A digest that a compact filter holds, and how often it was inserted.
struct golden_insert {
  digest hashed;
  std::uint64_t count = 1;
};
using golden_inserts = std::vector<golden_insert>;

/// The form for which a compact filter's file is kept.
struct compact_form {
  unsigned parameter;  ///< The last byte of the descriptor's parameters.
  /// Unless the filter has an array, one of its tables has both this format and this feature.
  line_format lines = line_format::packed;
  bool (*feature)(const table_header&) = [](const table_header& table) { return table.used != 0; };
};

/// Returns the first `count` of `golden_keys`.
inline golden_inserts golden_digests(const std::filesystem::path& folder, std::size_t count = 200) {
  golden_inserts inserts;
  for (const std::string& key : golden_keys<std::string>(folder)) {
    if (inserts.size() < count) inserts.push_back({default_hasher{}(key, {})});
  }
  return inserts;
}

/// Gives the first key a count that no slot can hold, and the next three the counts 2 to 4.
inline golden_inserts with_repeats(golden_inserts inserts) {
  inserts[0].count = std::uint64_t{1} << 40;
  for (std::size_t at = 1; at < 4; ++at) inserts[at].count = at + 1;
  return inserts;
}

/// Appends `count` digests, of which each `every`-th begins with `zero_bits` zeros.
inline golden_inserts crowded(golden_inserts inserts, std::uint64_t count, std::uint64_t every,
                              unsigned zero_bits) {
  for (std::uint64_t number = 1; number <= count; ++number) {
    inserts.push_back({{mix(number, {}).value >> (number % every == 0 ? zero_bits : 0)}});
  }
  return inserts;
}

template <class Filter>
Filter holding(Filter filter, const golden_inserts& inserts) {
  for (const auto& [hashed, count] : inserts) filter.insert(hashed, copies{count});
  return filter;
}

/// Calls `visit(name, filter, inserts, form)` for each compact filter. It holds just `inserts`.
template <class Visit>
void for_each_compact_v4(const std::filesystem::path& folder, Visit visit) {
  using plain = compact_filter<std::string>;
  using concurrent = concurrent_compact_filter<std::string>;
  using enum line_format;
  using enum optimize_for;
  const auto add = [&](const std::string& name, auto empty, const golden_inserts& inserts,
                       compact_form form) {
    visit(name, holding(std::move(empty), inserts), inserts, form);
  };
  const auto has_side_list = [](const table_header& table) { return table.side_list_size != 0; };
  const auto has_stash = [](const table_header& table) { return table.stash_size != 0; };
  const auto has_pairs = [](const table_header& table) { return table.second_slots != 0; };
  const auto has_excess = [](const table_header& table) { return table.budget.merge_excess != 0; };
  const golden_inserts keys = golden_digests(folder);
  const golden_inserts counted = with_repeats(keys);

  add("lanes16", plain(400, 0.01, speed), counted, {2, lanes16, has_side_list});
  add("lanes32", plain(100, 1e-4, speed), counted, {2, lanes32, has_side_list});
  add("speed_packed", plain(100, 1e-12, speed), counted, {2, packed, has_side_list});
  add("concurrent_lanes16", concurrent(1025, 0.01, speed), counted, {2, lanes16});
  add("concurrent_lanes32", concurrent(1025, 1e-6, speed), keys, {2, lanes32});
  add("concurrent_speed_packed", concurrent(1025, 1e-12, speed), keys, {2, packed});
  const golden_inserts uneven = crowded(keys, 800, 8, 6);
  add("lanes16_stash", plain(1000, 0.01, speed), uneven, {2, lanes16, has_stash});
  add("lanes32_stash", plain(1000, 1e-4, speed), uneven, {2, lanes32, has_stash});
  // Tables split where the later digests crowd, until the keys' entries there are void. Each of
  // these filters has lanes of both widths.
  add("lanes16_void", plain(1, 0.03, speed), crowded(keys, 6000, 1, 4),
      {2, lanes16, has_side_list});
  add("lanes32_void", plain(1, 0.03, speed), crowded(keys, 2500, 1, 6),
      {2, lanes32, has_side_list});

  plain merged = holding(plain(100, 1e-4, speed), {keys.begin(), keys.begin() + 100});
  merged.merge(holding(plain(100, 0.01, speed), {keys.begin() + 100, keys.end()}));
  visit("speed_merged", merged, keys, compact_form{2, lanes32, has_excess});

  const golden_inserts few = with_repeats(golden_digests(folder, 8));
  add("array", plain(100, 0.01), few, {3});
  add("concurrent_array", concurrent(100, 0.01), counted, {3});
  // This array has the short entries that tables have left it, and new ones.
  plain shrunk = holding(plain(1, 0.01, speed), keys);
  for (const golden_insert& each : std::span(keys).subspan(4)) shrunk.erase(each.hashed);
  visit("speed_array", holding(shrunk, {keys.begin() + 4, keys.begin() + 8}),
        golden_digests(folder, 8), compact_form{4});

  // The entries of these digests have the counts 3, 2 and 1.
  golden_inserts members{{{0}}, {{1}}, {{3}}, {{4}}};
  add("set_array", empty_digest_set<plain>(1), members, {11});
  add("speed_set_array", empty_digest_set<plain>(1, speed), members, {12});
  members.insert(members.end(), keys.begin(), keys.end());
  members = crowded(members, 900, 1, 0);
  add("set", empty_digest_set<plain>(1), members, {9, digest_set, has_pairs});
  add("speed_set", empty_digest_set<plain>(1, speed), members, {10, digest_set, has_pairs});
}

/// Returns a scalable filter that began as a fixed-size one of the first 80 keys, and has all.
template <class Filter>
Filter grown_on(std::span<const std::string> keys) {
  typename Filter::fixed_type fixed(100, 0.01);
  fixed.insert_many(keys.first(80));
  Filter grown(std::move(fixed));
  grown.insert_many(keys.subspan(80));
  return grown;
}

using golden_time = std::pair<std::chrono::sys_seconds, std::chrono::duration<double, std::milli>>;

/// Calls `visit(name, filter, keys)` for each of the other filters. It holds `keys`.
template <class Visit>
void for_each_golden_v4(const std::filesystem::path& folder, Visit visit) {
  using std::string;
  const std::vector<string> keys = golden_keys<string>(folder);
  standard_filter<string> unsized;
  unsized.insert_many(keys);
  visit("unsized", unsized, keys);
  visit("adopted", grown_on<scalable_filter<string>>(keys), keys);
  visit("adopted_counting", grown_on<scalable_counting_filter<string>>(keys), keys);

  std::vector<golden_time> times;
  compact_filter<golden_time> of_times(200, 0.01);
  for (const int number : golden_keys<int>(folder)) {
    of_times.insert(times.emplace_back(std::chrono::seconds(number), number / 4.0));
  }
  visit("times", of_times, times);
}

}  // namespace bloomery::test

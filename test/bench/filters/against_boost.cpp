#include <algorithm>

#include "bloomery/blocked_filter.hpp"
#include "heat.hpp"
#include "scene.hpp"
#include "tables.hpp"

namespace bloomery::bench {
namespace {

struct tables {
  std::vector<row> batch, huge, avx2, limit, latency;
  std::map<std::string, std::vector<row>> single, native;  ///< By family.
};

bool has_avx2() {
  const std::vector<std::string_view> kernels = supported_kernels();
  return std::find(kernels.begin(), kernels.end(), "avx2") != kernels.end();
}

template <class Key>
void enter_all(heat<Key>& filters, const scene& where) {
  const sizing size{where.keys, where.error_rate};
  const std::vector both{form::batch, form::single};
  for (const auto& [name, kind] : {std::pair<std::string, family>("blocked", family::blocked),
                                   {"standard", family::standard}}) {
    filters.enter(name, make_ours<Key>(kind, size), {.forms = both});
    filters.enter(name + " native", make_ours<Key, build::native>(kind, size),
                  {.forms = {form::single}, .twin = name});
    filters.enter(name + " huge peer", make_peer<Key, build::native>(kind, size, true),
                  {.forms = both});
    filters.enter(name + " peer", make_peer<Key, build::native>(kind, size),
                  {.forms = both, .twin = name + " huge peer"});
    // Boost.Bloom's blocked bits depend on the instruction set, so that one is no twin.
    filters.enter(name + " plain peer", make_peer<Key, build::plain>(kind, size),
                  {.forms = {form::single}, .twin = name == "blocked" ? "" : name + " huge peer"});
  }
  if constexpr (std::integral<Key>) {
    if (!where.has_targets) return;
    filters.enter("partitioned", make_ours<Key>(family::partitioned, size));
    if (has_avx2()) {
      filters.enter("avx2", make_ours<Key>(family::blocked, size),
                    {.kernel = "avx2", .twin = "blocked"});
      filters.enter("avx2 peer", make_peer<Key, build::avx2>(family::blocked, size),
                    {.forms = both, .twin = "blocked huge peer"});
    }
    if (where.in_cache) return;
    const geometry shape = blocked_filter<Key>::plan(size.capacity, size.error_rate);
    filters.enter("limit", make_limit(size_bytes(shape, 1)));
  }
}

template <class Key>
void time_scene(const scene& where, tables& out) {
  heat<Key> filters(where.keys, where.timed_keys);
  enter_all(filters, where);
  if (!filters.has("blocked peer")) return;
  filters.run(where.repeats);

  for (const std::string name : {"blocked", "standard"}) {
    out.latency.push_back({detail::text(name, ", ", where.place()), filters.latency(name),
                           filters.latency(name + " plain peer")});
  }
  constexpr bool urls = !std::integral<Key>;
  for (const std::string work : {"insert", "hit", "miss"}) {
    const auto batch = [&](std::vector<row>& rows, const std::string& ours,
                           const std::string& other, double target) {
      if (!filters.has(ours) || !filters.has(other)) return;
      rows.push_back({detail::text(ours == "avx2" ? "blocked" : ours, ", ", where.name(), work),
                      filters.time(ours, work, form::batch), filters.best(other, work),
                      where.target(target)});
    };
    const double from_ram = work == "insert" ? 1.4 : 1.7;
    batch(out.batch, "blocked", "blocked peer", urls || where.in_cache ? 1.3 : from_ram);
    batch(out.batch, "standard", "standard peer", urls ? 1.3 : 1);
    batch(out.batch, "partitioned", "standard peer", 1);
    batch(out.avx2, "avx2", "avx2 peer", 1);
    batch(out.limit, "blocked", "limit", 0.8);
    for (const std::string name : {"blocked", "standard"}) {
      if (!where.in_cache) batch(out.huge, name, name + " huge peer", 0);
      const auto single = [&](const std::string& ours, const std::string& other, double target) {
        return row{detail::text(name, ", ", where.name(), work),
                   filters.time(ours, work, form::single), filters.time(other, work, form::single),
                   urls ? 0 : where.target(target)};
      };
      out.single[name].push_back(single(name, name + " plain peer", 0.7));
      out.native[name].push_back(single(name + " native", name + " peer", 0));
    }
  }
}

std::vector<row> joined(const std::map<std::string, std::vector<row>>& parts) {
  std::vector<row> all;
  for (const auto& part : parts) all.insert(all.end(), part.second.begin(), part.second.end());
  return all;
}

template <class Key>
void compare(const std::vector<scene>& places, const std::string& keys, bool has_targets) {
  if (places.empty()) return;
  tables out;
  for (const scene& where : places) time_scene<Key>(where, out);
  if (out.batch.empty()) return print_skipped(keys, "it needs Boost.Bloom 1.91");
  std::ranges::stable_sort(out.batch, {}, [](const row& each) { return each.work.front(); });

  print_table("One key at a time, -O2, " + keys, "Boost.Bloom", joined(out.single));
  for (const auto& [name, rows] : out.single) print_mean(name, rows, has_targets ? 1 : 0);
  print_table("One key at a time, -march=native, " + keys, "Boost.Bloom", joined(out.native));
  print_mean("all", joined(out.native), has_targets ? 0.9 : 0);
  print_table("Latency, -O2, " + keys, "Boost.Bloom", out.latency);
  print_table("Batches, " + keys, "Boost.Bloom", out.batch);
  print_table("Batches, both on huge pages, " + keys, "Boost.Bloom", out.huge);
  if (!out.avx2.empty()) print_table("Batches, both with AVX2, " + keys, "Boost.Bloom", out.avx2);
  for (row& each : out.limit) each.other.note.clear();
  if (!out.limit.empty()) print_table("The memory's limit", "One cache line a key", out.limit);
}

/// Inserts alone, into filters that stay the same: a bit costs as much to set again.
void time_large_batches() {
  using key = std::uint64_t;
  const sizing size{100'000'000, 0.01};
  const std::vector<key> keys = test::random_keys(4'000'000);
  std::map<std::string, contender_ptr<key>> filters;
  filters["peer"] = make_peer<key, build::native>(family::standard, size);
  if (!filters["peer"]) return;
  filters["standard"] = make_ours<key>(family::standard, size);
  filters["partitioned"] = make_ours<key>(family::partitioned, size);
  race all;
  for (const auto& named : filters) {
    all.add(named.first, keys.size(), [&] { named.second->insert(keys, form::batch); });
  }
  const auto times = all.run(quick() ? 3 : 9);
  std::vector<row> rows;
  for (const std::string name : {"standard", "partitioned"}) {
    rows.push_back({name + ", from RAM, insert", {times.at(name)}, {times.at("peer")}, 2.2});
  }
  print_table("Batches of four million 64-bit keys", "Boost.Bloom", rows);
}

}  // namespace

void integers_against_boost() {
  compare<std::uint64_t>(scenes(), "64-bit keys", true);
  time_large_batches();
}

void low_rate_against_boost() {
  compare<std::uint64_t>(low_rate_scenes(), "64-bit keys at 0.01%", false);
}

void urls_against_boost() { compare<std::string>(scenes(), "URLs", false); }

}  // namespace bloomery::bench

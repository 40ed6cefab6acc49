#include <algorithm>
#include <cmath>
#include <cstdio>

#include "bloomery/filter/aliases.hpp"
#include "heat.hpp"
#include "scene.hpp"
#include "tables.hpp"

namespace bloomery::bench {
namespace {

struct tables {
  std::vector<row> blocked, standard, partitioned, single, huge, avx2, limit;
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
    filters.enter(name, make_ours<Key>(kind, size));
    filters.enter(name + " native", make_ours_native<Key>(kind, size),
                  {.forms = {form::single}, .twin = name});
    filters.enter(name + " huge peer", make_peer<Key>(kind, size, true), {.forms = both});
    filters.enter(name + " peer", make_peer<Key>(kind, size, false),
                  {.forms = both, .twin = name + " huge peer"});
  }
  if constexpr (std::integral<Key>) {
    filters.enter("partitioned", make_ours<Key>(family::partitioned, size));
    if (has_avx2())
      filters.enter("avx2", make_ours<Key>(family::blocked, size),
                    {.kernel = "avx2", .twin = "blocked"});
    if (where.in_cache || !where.has_targets) return;
    const geometry shape = blocked_filter<Key>::plan(size.capacity, size.error_rate);
    filters.enter("limit", make_limit(size_bytes(shape, 1)));
  }
}

template <class Key>
void time_scene(const scene& where, tables& out) {
  heat<Key> filters(where.keys, where.timed_keys);
  enter_all(filters, where);
  filters.run(where.repeats);

  constexpr bool urls = !std::integral<Key>;
  for (const std::string work : {"insert", "hit", "miss"}) {
    const auto compare = [&](std::vector<row>& rows, const std::string& prefix,
                             const std::string& ours, const std::string& other, double target) {
      if (!filters.has(ours) || !filters.has(other)) return;
      rows.push_back({detail::text(prefix, where.name(), work), filters.best(ours, work),
                      filters.best(other, work), where.target(target)});
    };
    const double from_ram = work == "insert" ? 1.4 : 1.7;
    compare(out.blocked, "", "blocked", "blocked peer", urls || where.in_cache ? 1.3 : from_ram);
    compare(out.standard, "", "standard", "standard peer", urls ? 1.3 : 1);
    compare(out.partitioned, "", "partitioned", "standard peer", 1);
    compare(out.avx2, "", "avx2", "blocked peer", 1);
    compare(out.limit, "", "blocked", "limit", 1 / 1.25);
    for (const std::string name : {"blocked", "standard"}) {
      if (!where.in_cache) compare(out.huge, name + ", ", name, name + " huge peer", 0);
      if (!filters.has(name + " peer")) continue;
      out.single.push_back(
          {detail::text(name, ", ", where.name(), work), filters.best(name + " native", work),
           filters.time(name + " peer", work, form::single), urls ? 0 : where.target(0.9)});
    }
  }
}

void print_geometric_mean(const std::vector<row>& rows) {
  std::vector<double> logs;
  for (const row& each : rows) {
    if (each.target != 0) logs.push_back(std::log(each.other.nanoseconds / each.ours.nanoseconds));
  }
  if (logs.empty()) return;
  const double mean =
      std::accumulate(logs.begin(), logs.end(), 0.0) / static_cast<double>(logs.size());
  std::printf("\nGeometric mean at 1%%: %.2f, for a target of 1.5.\n", std::exp(mean));
}

}  // namespace

void against_boost(bool urls) {
  tables out;
  for (const scene& where : scenes()) {
    urls ? time_scene<std::string>(where, out) : time_scene<std::uint64_t>(where, out);
  }
  const std::string keys = urls ? ", URLs" : ", 64-bit keys";
  const auto print = [&](const std::string& title, const std::string& peer,
                         const std::vector<row>& rows) {
    if (rows.empty()) return print_skipped(title + keys, "it needs Boost.Bloom 1.91 and AVX2");
    print_table(title + keys, peer, rows);
  };
  print("Blocked, batch", "Boost.Bloom `fast_multiblock32`", out.blocked);
  print("Standard, batch", "Boost.Bloom classic", out.standard);
  if (!urls) {
    print_geometric_mean(out.standard);
    print("Partitioned, batch", "Boost.Bloom classic", out.partitioned);
    print_geometric_mean(out.partitioned);
    print("Blocked, batch, AVX2 forced", "Boost.Bloom `fast_multiblock32`", out.avx2);
    for (row& each : out.limit) each.other.note.clear();
    print("Blocked, batch, against the memory limit", "One cache line per key", out.limit);
  }
  print("Single keys, -march=native", "Boost.Bloom", out.single);
  print("Batch, with the peer on huge pages too", "Boost.Bloom", out.huge);
}

}  // namespace bloomery::bench

// The static filter: its size, its lookups from RAM, its building, and its bare form.
#include <algorithm>
#include <cstdio>
#include <memory>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>

#include "bloomery/bloomery.hpp"
#include "harness.hpp"
#include "support/heap.hpp"
#include "support/keys.hpp"

namespace bloomery::bench {
namespace {

using key = std::uint64_t;

/// Keys that take no memory, in a range that does not tell its length.
struct generated_keys {
  struct iterator {
    using value_type = key;
    using difference_type = std::ptrdiff_t;

    key operator*() const { return test::random_key(number); }
    iterator& operator++() {
      ++number;
      return *this;
    }
    iterator operator++(int) { return {number++}; }
    friend bool operator==(iterator, iterator) = default;

    std::uint64_t number = 0;
  };

  [[nodiscard]] static iterator begin() { return {0}; }
  [[nodiscard]] iterator end() const { return {count}; }

  std::uint64_t count;
};

double per_key(std::uint64_t total, std::uint64_t keys) {
  return static_cast<double>(total) / static_cast<double>(keys);
}

void print_sizes() {
  std::puts(
      "\n### Static: size at 1%\n\n"
      "| Keys | Bare bytes | Bits a key | False positives | Target |\n|---|---|---|---|---|");
  const std::vector<key> strangers = test::random_keys(2'000'000, test::absent);
  for (const auto& [keys, target] : {std::pair{36U, "64 bytes"},
                                     {1000U, "9 bits"},
                                     {10'000U, ""},
                                     {1'000'000U, "7.6 bits"},
                                     {30'000'000U, "7.6 bits"}}) {
    const static_filter<key> filter(generated_keys{keys}, 0.01);
    const std::size_t bytes = bare_bytes(filter).size();
    std::printf("| %u | %zu | %.2f | %.2f%% | %s |\n", keys, bytes, per_key(8 * bytes, keys),
                per_key(100 * filter.may_contain_many(strangers).count(), strangers.size()),
                target);
  }
}

/// Each repeat has keys of its own, so that none finds its lines in the cache.
void print_lookups() {
  constexpr std::uint64_t held = 110'000'000;
  constexpr std::size_t timed = 250'000;
  const static_filter<key> ribbon(generated_keys{held}, 0.01);
  blocked_filter<key> blocked(held, 0.01);
  blocked.insert_many(generated_keys{held});
  const auto answers = std::make_unique<bool[]>(timed);
  std::vector<key> keys;
  std::uint64_t turn = 0;
  const auto singly = [&](const auto& filter) {
    return [&] {
      bool* out = answers.get();
      for (const key each : keys) *out++ = filter.may_contain(each);
    };
  };
  race all;
  for (const auto& work : {std::pair{std::string("hit"), key{0}}, {"miss", test::absent}}) {
    const auto draw = [&, first = work.second] {
      keys = test::random_keys(timed, first + turn++ * timed % held);
    };
    all.add("static " + work.first, timed, singly(ribbon), draw);
    all.add("blocked " + work.first, timed, singly(blocked), draw);
    all.add(
        "batch " + work.first, timed,
        [&] { ribbon.may_contain_many(keys, std::span(answers.get(), timed)); }, draw);
  }
  const auto times = all.run(quick() ? 15 : 61);
  std::vector<row> rows;
  for (const std::string work : {"hit", "miss"}) {
    const result single{times.at("static " + work)};
    rows.push_back({"one key against blocked_filter, " + work,
                    single,
                    {times.at("blocked " + work)},
                    1 / 1.25});
    rows.push_back({"a batch against its own single calls, " + work,
                    {times.at("batch " + work)},
                    single,
                    2.5});
  }
  print_table("Static: lookups from RAM", "The other", rows);
}

void print_building(std::uint64_t count, int repeats) {
  const std::vector<key> keys = test::random_keys(count);
  std::map<std::string, std::size_t> peaks;
  race all;
  const auto add_build = [&](const std::string& name, const auto& range) {
    all.add(name, count, [&, name] {
      const test::heap_watch watch;
      benchmark::DoNotOptimize(static_filter<key>(range, 0.01).size_bytes());
      peaks[name] = watch.peak_bytes();
    });
  };
  const generated_keys stream{count};
  add_build("A vector", keys);
  add_build("A stream", stream);
  all.add("standard", count, [&] {
    standard_filter<key> filter(count, 0.01);
    for (const key each : keys) filter.insert(each);
    benchmark::DoNotOptimize(filter.may_contain(0));
  });
  const auto times = all.run(repeats);
  for (const auto& [name, peak] : peaks) {
    std::printf("| %.0f million | %s | %.0f | %.0f | %.1f | No slower; 20 bytes |\n",
                static_cast<double>(count) / 1e6, name.c_str(), times.at(name),
                times.at("standard"), per_key(peak, count));
  }
}

template <class Filter>
void print_opening(const char* name, const Filter& filter, const std::vector<std::string>& asked,
                   const char* target) {
  const std::vector<std::byte> bare = bare_bytes(filter);
  const std::vector<std::byte> file = saved_bytes(filter);
  const auto each_key = [&](auto open) {
    return [&asked, open] {
      for (const std::string& each : asked) benchmark::DoNotOptimize(open().may_contain(each));
    };
  };
  race all;
  all.add("bare", asked.size(), each_key([&] { return map_bare<Filter>(bare); }));
  all.add("file", asked.size(), each_key([&] { return map<Filter>(file); }));
  const auto times = all.run(41);
  std::printf("| %s | %zu | %.0f | %zu | %.0f | %s |\n", name, bare.size(), times.at("bare"),
              file.size(), times.at("file"), target);
}

void print_bare_forms() {
  std::puts(
      "\n### Static: opening a filter of 36 keys, with one lookup\n\n"
      "| Filter | Bare, bytes | `map_bare`, ns | File, bytes | `map`, ns | Target |\n"
      "|---|---|---|---|---|---|");
  std::vector<std::string> asked;
  while (asked.size() < 5000)
    asked.push_back("user" + std::to_string(100'000'000'000 + asked.size()));
  const std::span<const std::string> held(asked.data(), 36);
  blocked_filter<std::string> blocked(held.size(), 0.01);
  blocked.insert_many(held);
  print_opening("static", static_filter<std::string>(held, 0.01), asked, "64 bytes; 40 ns");
  print_opening("blocked", blocked, asked, "");
}

}  // namespace
}  // namespace bloomery::bench

int main(int argc, char** argv) {
  namespace bench = bloomery::bench;
  bench::start(argc, argv);
  bench::print_sizes();
  bench::print_bare_forms();
  bench::print_lookups();
  std::puts(
      "\n### Static: building\n\n"
      "| Keys | From | Static, ns a key | Standard, ns a key | Peak, bytes a key | Target |\n"
      "|---|---|---|---|---|---|");
  bench::print_building(30'000'000, bench::quick() ? 1 : 3);
  if (!bench::quick()) bench::print_building(300'000'000, 1);  // It takes 8 GB.
}

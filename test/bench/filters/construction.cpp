#include <cstdio>

#include <benchmark/benchmark.h>

#include "bloomery/bloomery.hpp"
#include "harness.hpp"
#include "tables.hpp"

namespace bloomery::bench {
namespace {

/// No filter has the capacity of the one before it.
struct capacities {
  std::uint64_t first;
  std::uint64_t step;
  std::uint64_t count;
};

template <class Filter>
void print_row(const char* name, capacities sizes) {
  constexpr std::uint64_t filters = 200;
  race all;
  const std::vector<std::pair<std::string, double>> rates{{"a", 0.01}, {"b", 1e-4}, {"c", 1e-6}};
  for (const auto& named : rates) {
    all.add(named.first, filters, [&named, sizes] {
      for (std::uint64_t made = 0; made < filters; ++made) {
        const std::uint64_t capacity = sizes.first + made % sizes.count * sizes.step;
        benchmark::DoNotOptimize(Filter(capacity, named.second).size_bytes());
      }
    });
  }
  std::printf("| %s |", name);
  for (const auto& time : all.run(21)) std::printf(" %.2f |", time.second / 1000);
  std::puts("");
}

void print_kinds(const char* keys, capacities sizes) {
  std::printf(
      "\n### Making a filter for %s keys\n\n"
      "| Microseconds | At 1%% | At 0.01%% | At 1e-6 |\n|---|---|---|---|\n",
      keys);
  print_row<blocked_filter<int>>("blocked", sizes);
  print_row<standard_filter<int>>("standard", sizes);
  print_row<partitioned_filter<int>>("partitioned", sizes);
  print_row<counting_filter<int>>("counting", sizes);
  print_row<scalable_filter<int>>("scalable", sizes);
  print_row<window_filter<int>>("window", sizes);
  print_row<compact_filter<int>>("compact", sizes);
}

}  // namespace

void construction() {
  print_kinds("about 100", {.first = 80, .step = 1, .count = 41});
  print_kinds("1,000 to 20,000", {.first = 1000, .step = 97, .count = 200});
}

}  // namespace bloomery::bench

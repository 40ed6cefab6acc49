// stats_bench [--quick]: each kind's least size and the cost of its `stats()`, and the time and
// memory of very many tiny filters.
#include <cstdio>
#include <sstream>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>
#include <boost/archive/binary_iarchive.hpp>
#include <boost/archive/binary_oarchive.hpp>
#include <boost/serialization/vector.hpp>

#include "bloomery/bloomery.hpp"
#include "harness.hpp"
#include "support/heap.hpp"
#include "support/keys.hpp"

namespace bloomery::bench {
namespace {

using key = std::uint64_t;

constexpr std::size_t tiny_keys = 5;

/// Calls `visit.operator()<Filter>(name)` for each kind.
template <class Visitor>
void for_each_kind(Visitor visit) {
  visit.template operator()<standard_filter<key>>("standard");
  visit.template operator()<partitioned_filter<key>>("partitioned");
  visit.template operator()<blocked_filter<key>>("blocked");
  visit.template operator()<counting_filter<key>>("counting");
  visit.template operator()<scalable_filter<key>>("scalable");
  visit.template operator()<scalable_counting_filter<key>>("scalable counting");
  visit.template operator()<window_filter<key>>("window");
  visit.template operator()<expiring_filter<key>>("expiring");
  visit.template operator()<compact_filter<key>>("compact");
  visit.template operator()<static_filter<key>>("static");
  visit.template operator()<concurrent_filter<key>>("concurrent");
  visit.template operator()<concurrent_counting_filter<key>>("concurrent counting");
  visit.template operator()<concurrent_scalable_filter<key>>("concurrent scalable");
  visit.template operator()<concurrent_compact_filter<key>>("concurrent compact");
}

void print_least_sizes() {
  std::puts(
      "\n### Bytes with five keys\n\n"
      "| Filter | Object and heap | Saved |\n|---|---|---|");
  const std::vector<key> keys = test::random_keys(tiny_keys);
  for_each_kind([&]<class Filter>(const char* name) {
    const test::heap_watch heap;
    const Filter filter(keys, 0.01);
    const std::size_t bytes = sizeof filter + heap.live_bytes();
    std::printf("| %s | %zu | %zu |\n", name, bytes, static_cast<std::size_t>(saved_size(filter)));
  });
}

template <class Filter>
double microseconds_of_stats(const std::vector<key>& keys) {
  const Filter filter(keys, 0.01);
  const std::uint64_t calls = 1 + 1'000'000 / keys.size();
  race one;
  one.add("stats", calls, [&] {
    for (std::uint64_t call = 0; call < calls; ++call) benchmark::DoNotOptimize(filter.stats());
  });
  return one.run(9).at("stats") / 1000;
}

void print_costs() {
  const std::vector<key> few = test::random_keys(1000);
  const std::vector<key> many = test::random_keys(quick() ? 1'000'000 : 10'000'000);
  std::printf(
      "\n### Microseconds of stats()\n\n"
      "| Filter | %zu keys | %zu keys |\n|---|---|---|\n",
      few.size(), many.size());
  for_each_kind([&]<class Filter>(const char* name) {
    std::printf("| %s | %.2f | %.2f |\n", name, microseconds_of_stats<Filter>(few),
                microseconds_of_stats<Filter>(many));
  });
}

void print_tenants_row(std::size_t count) {
  std::vector<compact_filter<key>> tenants;
  std::string archive;
  std::size_t loaded_bytes = 0;
  const auto make = [&] {
    tenants.resize(count);
    for (key k = 0; k < count * tiny_keys; ++k) tenants[k / tiny_keys].insert(k);
  };
  const auto write = [&] {
    std::ostringstream stream;
    boost::archive::binary_oarchive(stream) << tenants;
    archive = std::move(stream).str();
  };
  const auto read = [&] {
    std::istringstream stream(archive);
    const test::heap_watch heap;
    std::vector<compact_filter<key>> loaded;
    boost::archive::binary_iarchive(stream) >> loaded;
    loaded_bytes = heap.peak_bytes();
  };
  make();
  write();
  race steps;
  steps.add("make", count, make, [&] { tenants.clear(); });
  steps.add("archive", count, write);
  steps.add("load", count, read);
  const auto times = steps.run(3);
  std::printf("| %zu | %.0f | %.0f | %.0f | %zu |\n", count, times.at("make"), times.at("archive"),
              times.at("load"), loaded_bytes / count);
}

void print_tenants() {
  std::puts(
      "\n### Many compact filters of five keys\n\n"
      "| Filters | Make, ns each | Archive, ns each | Load, ns each | Peak bytes each |\n"
      "|---|---|---|---|---|");
  print_tenants_row(10'000);
  print_tenants_row(quick() ? 100'000 : 1'000'000);
}

}  // namespace
}  // namespace bloomery::bench

int main(int argc, char** argv) {
  bloomery::bench::start(argc, argv);
  bloomery::bench::print_least_sizes();
  bloomery::bench::print_tenants();
  bloomery::bench::print_costs();
}

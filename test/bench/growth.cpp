// growth_bench [--quick]: a compact filter's memory and pauses on its way up a thousandfold.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "bloomery/compact_filter.hpp"
#include "harness.hpp"
#include "support/keys.hpp"

namespace {

using filter_type = bloomery::compact_filter<std::uint64_t>;
using bloomery::optimize_for;
using milliseconds = std::chrono::duration<double, std::milli>;

double bits_per_key(const filter_type& filter, std::uint64_t keys) {
  return 8 * static_cast<double>(filter.size_bytes()) / static_cast<double>(keys);
}

double peak_bytes() {
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  return 1024 * static_cast<double>(usage.ru_maxrss);
}

/// The peak is the process's, so it tells of the filter only if that is large.
void print_row(optimize_for goal, std::uint64_t keys, double rate, bool with_peak) {
  constexpr std::uint64_t step = 50;  // Inserts that are timed together.
  constexpr std::uint64_t queries = 20'000'000;
  filter_type filter(keys / 1000, rate, goal);
  double least = 64;
  double most = 0;
  milliseconds longest{};
  for (std::uint64_t key = 0; key < keys;) {
    const auto begun = std::chrono::steady_clock::now();
    for (const std::uint64_t end = key + step; key < end; ++key) filter.insert(key);
    longest = std::max<milliseconds>(longest, std::chrono::steady_clock::now() - begun);
    if (key >= keys / 2) least = std::min(least, bits_per_key(filter, key));
    if (key >= std::min<std::uint64_t>(keys / 2, 100'000))
      most = std::max(most, bits_per_key(filter, key));
  }
  const double peak = peak_bytes() / static_cast<double>(filter.size_bytes());
  std::uint64_t wrong = 0;
  for (std::uint64_t done = 0; done < queries; done += 10'000) {
    wrong += filter.may_contain_many(bloomery::test::sequential_keys(10'000, keys + done)).count();
  }
  std::printf("| %s | %g | %.0e | %.1f | %.1f to %.1f | %.2g | %.1f | ",
              goal == optimize_for::speed ? "speed" : "memory", rate, static_cast<double>(keys),
              bits_per_key(filter_type(keys, rate, goal), keys), least, most,
              static_cast<double>(wrong) / queries, longest.count());
  with_peak ? std::printf("%.2f |\n", peak) : std::puts("|");
}

void print_form(optimize_for goal) {
  if (!bloomery::bench::quick()) print_row(goal, 100'000'000, 0.01, true);
  for (const std::uint64_t keys : {10'000'000U, 1'000'000U, 100'000U})
    print_row(goal, keys, 0.01, false);
  for (const double rate : {1e-4, 1e-6}) print_row(goal, 10'000'000, rate, false);
}

}  // namespace

int main(int argc, char** argv) {
  bloomery::bench::start(argc, argv);
  std::puts(
      "\n### Compact, grown 1000x\n\n"
      "| For | Rate | Keys | Bits, sized in advance | Bits, grown | Measured rate | Longest "
      "insert, ms "
      "| Peak / size |\n|---|---|---|---|---|---|---|---|");
  std::fflush(stdout);
  // Each form has a process, and so a peak, of its own.
  for (const optimize_for goal : {optimize_for::memory, optimize_for::speed}) {
    const pid_t child = ::fork();
    if (child == 0) {
      print_form(goal);
      return EXIT_SUCCESS;
    }
    int status = 0;
    if (child < 0 || ::waitpid(child, &status, 0) != child || status != 0) return EXIT_FAILURE;
  }
}

// The false-positive rate on evenly spaced integers, which a weak mixer leaves evenly spaced.
#include <algorithm>
#include <bit>
#include <cstdio>
#include <vector>

#include "bloomery/blocked_filter.hpp"
#include "bloomery/standard_filter.hpp"
#include "contender.hpp"
#include "harness.hpp"
#include "tables.hpp"

namespace bloomery::bench {
namespace {

using key = std::uint64_t;
using maker = contender_ptr<key> (*)(family, sizing);

constexpr std::size_t queries = 300'000;
constexpr int index_bits = 20;  ///< No key is past this many steps.

contender_ptr<key> ours(family kind, sizing size) {
  if (kind == family::blocked)
    return adapt<key, form::batch>(blocked_filter<key>(size.capacity, size.error_rate));
  return adapt<key, form::batch>(standard_filter<key>(size.capacity, size.error_rate));
}

contender_ptr<key> theirs(family kind, sizing size) {
  return make_peer<key, build::plain>(kind, size);
}

std::vector<key> spaced(key first, key step, std::size_t count) {
  std::vector<key> keys(count);
  for (std::size_t at = 0; at < count; ++at) keys[at] = first + at * step;
  return keys;
}

/// The absent keys lie `between` the present ones, or go on where those end.
double percent_wrong(contender<key>& filter, std::size_t count, key step, bool between) {
  const key stride = between ? 2 * step : step;
  filter.insert(spaced(0, stride, count), form::batch);
  const auto answers = std::make_unique<bool[]>(queries);
  filter.lookup(spaced(between ? step : count * step, stride, queries), answers.get(), form::batch);
  return 100.0 * static_cast<double>(std::count(&answers[0], &answers[0] + queries, true)) /
         queries;
}

void print_row(const char* name, maker make, family kind) {
  if (!make(kind, {1, 0.01})) return;
  std::vector<double> rates;
  for (const key factor : {1U, 3U, 1'000U, 1'000'003U}) {
    for (key step = factor; std::countl_zero(step) >= index_bits; step *= 2) {
      for (const std::size_t count : {10'000U, 300'000U}) {
        rates.push_back(percent_wrong(*make(kind, {count, 0.01}), count, step, false));
        rates.push_back(percent_wrong(*make(kind, {count, 0.01}), count, step, true));
      }
    }
  }
  const auto over =
      static_cast<int>(std::ranges::count_if(rates, [](double rate) { return rate > 1.25; }));
  std::printf("| %s | %.2f%% | %d of %d |\n", name, std::ranges::max(rates), over,
              static_cast<int>(rates.size()));
}

}  // namespace

void evenly_spaced_integers() {
  std::printf(
      "\n### Evenly spaced integers\n\n| Filter, asked for 1%% | Worst rate | Sets over 1.25%% "
      "|\n|---|---|---|\n");
  print_row("`blocked_filter`", ours, family::blocked);
  print_row("`standard_filter`", ours, family::standard);
  print_row("Boost.Bloom, blocked", theirs, family::blocked);
  print_row("Boost.Bloom, standard", theirs, family::standard);
}

}  // namespace bloomery::bench

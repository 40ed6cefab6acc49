// Prints predicted and measured error rates, for the plot in the manual. Each filter is sized for
// a million keys at some rate, and measured when it is 80%, 100% and 150% full.
#include <cstdio>
#include <string>

#include "bloomery/blocked_filter.hpp"
#include "bloomery/counting_filter.hpp"
#include "bloomery/partitioned_filter.hpp"
#include "bloomery/standard_filter.hpp"
#include "support/keys.hpp"

namespace {

using namespace bloomery;
using key = std::uint64_t;

/// Asks until it has seen enough false positives for about 7%.
template <class Filter>
double measure(const Filter& filter) {
  constexpr std::size_t step = 1 << 20;
  std::size_t asked = 0;
  std::size_t found = 0;
  for (; found < 200; asked += step) {
    found += filter.may_contain_many(test::sequential_keys(step, test::absent + asked)).count();
  }
  return static_cast<double>(found) / static_cast<double>(asked);
}

template <class Filter>
void print_rates() {
  constexpr std::size_t capacity = 1'000'000;
  std::printf("%s\tmeasured\n", kind_name(Filter().describe()).c_str());
  for (const double rate : {0.03, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6}) {
    for (const std::size_t keys : {capacity * 8 / 10, capacity, capacity * 3 / 2}) {
      Filter filter(capacity, rate);
      const double predicted =
          Filter::layout_type::error_rate(filter.shape(), static_cast<double>(keys));
      if (predicted < 8e-7) continue;  // It would take too many queries.
      filter.insert_many(test::sequential_keys(keys));
      std::printf("%g\t%g\n", predicted, measure(filter));
    }
  }
  std::printf("\n\n");
}

}  // namespace

int main() {
  print_rates<standard_filter<key>>();
  print_rates<partitioned_filter<key>>();
  print_rates<blocked_filter<key>>();
  print_rates<counting_filter<key, layout::blocked>>();
}

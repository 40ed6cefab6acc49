// Prints bits per key against keys, at 1%, for each kind that grows and for an exact set.
#include <cstdint>
#include <iostream>
#include <string_view>

#include "bloomery/compact_filter.hpp"
#include "bloomery/scalable_counting_filter.hpp"
#include "bloomery/scalable_filter.hpp"
#include "exact_set.hpp"

namespace {

template <class Filter, class... Options>
void print_curve(std::string_view name, Options... options) {
  Filter filter(10'000, 0.01, options...);
  std::cout << name << '\n';
  for (std::uint64_t keys = 1, next = 10'000; keys <= 10'000'000; ++keys) {
    filter.insert(keys);
    if (keys != next) continue;
    std::cout << keys << '\t'
              << 8 * static_cast<double>(filter.size_bytes()) / static_cast<double>(keys) << '\n';
    next += next / 50;
  }
  std::cout << "\n\n";
}

}  // namespace

int main() {
  print_curve<bloomery::compact_filter<std::uint64_t>>("compact, for memory");
  print_curve<bloomery::compact_filter<std::uint64_t>>("compact, for speed",
                                                       bloomery::optimize_for::speed);
  print_curve<bloomery::scalable_filter<std::uint64_t>>("scalable (no deletes)");
  print_curve<bloomery::scalable_counting_filter<std::uint64_t>>("scalable counting");
#if BOOST_VERSION >= 108100
  print_curve<bloomery::bench::exact_set>("exact set of 64-bit keys");
#endif
}

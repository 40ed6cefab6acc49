// The search for a geometry: its closed-form bounds, and the sizes that it chooses.
#include "../../src/policy/sizing.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <tuple>

#include <boost/test/unit_test.hpp>

#include "bloomery/policy/blocked_layout.hpp"
#include "bloomery/policy/scattered_layout.hpp"
#include "support/keys.hpp"

namespace bloomery::test {
namespace {

using sized_layouts = std::tuple<layout::classic, layout::partitioned, layout::blocked>;

/// Takes random geometries and uses the expected rate of each as the target. Each geometry then
/// just meets its target, so its size must lie between the bounds.
template <class Layout>
void check_bounds(layout::bounds_function bounds, std::uint32_t probe_step, unsigned cell_bits) {
  int checked = 0;
  for (std::uint64_t number = 0; number < 60'000; ++number) {
    const std::uint64_t random_bits = random_key(number);
    const auto steps =
        static_cast<std::uint32_t>(1 + random_bits % (1 + number % (56 / probe_step)));
    const std::uint32_t probes = steps * probe_step;
    const std::uint64_t cells = 64 + ((random_bits >> 44) >> (random_bits >> 8) % 16);
    const geometry shape = Layout::fit({.cells = cells, .probes = probes}, cell_bits);
    const double probes_per_cell = 0.1 + static_cast<double>((random_bits >> 16) % 1024) / 400;
    const double keys = std::ceil(static_cast<double>(shape.cells) * probes_per_cell / probes);
    const double rate = Layout::error_rate(shape, keys);
    const auto ideal_steps = static_cast<std::uint32_t>(-std::log2(rate)) / probe_step;
    const bool is_searched = steps + 1 >= ideal_steps && steps <= ideal_steps + 1;
    if (!is_searched || rate > 0.5 || rate < 2 * layout::digest_floor(keys)) continue;
    const layout::size_bounds bracket =
        bounds(Layout::fit({.cells = 1, .probes = probes}, cell_bits),
               {.keys = keys, .log_rate = std::log(rate - layout::digest_floor(keys))});
    BOOST_REQUIRE_LT(bracket.lower, static_cast<double>(shape.cells));
    BOOST_REQUIRE_GT(bracket.upper, static_cast<double>(shape.cells));
    ++checked;
  }
  BOOST_CHECK_GT(checked, 5000);
}

bool has_only_small_factors(std::uint64_t number) {
  for (const unsigned prime : {2U, 3U, 5U, 7U, 11U, 13U}) {
    while (number % prime == 0) number /= prime;
  }
  return number == 1;
}

/// Returns a checksum of the planned geometries for capacities up to 2^32 and rates down to 2^-29.
template <class Layout>
std::uint64_t checksum_of_plans(unsigned cell_bits) {
  std::uint64_t sum = 0;
  for (std::uint64_t number = 0; number < 3000; ++number) {
    const std::uint64_t random_bits = random_key(number);
    const std::uint64_t capacity = 1 + ((random_bits >> 32) >> number % 32);
    const double rate =
        std::ldexp(static_cast<double>(1024 + random_bits % 1024), -11 - int(number % 29));
    const geometry shape = Layout::plan(capacity, rate, cell_bits);
    sum = random_key(random_key(sum + shape.cells) + shape.probes) + shape.regions;
  }
  return sum;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(sizing_suite)

BOOST_AUTO_TEST_CASE(the_bounds_enclose_the_size_that_the_model_asks_for) {
  check_bounds<layout::classic>(layout::classic_bounds, 1, 1);
  check_bounds<layout::partitioned>(layout::partitioned_bounds, 1, 1);
  check_bounds<layout::blocked>(layout::blocked_bounds, layout::blocked::lanes, 1);
  check_bounds<layout::blocked>(layout::blocked_bounds, layout::blocked::lanes, 4);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_small_filter_has_the_least_foldable_size_that_meets_its_rate,
                              Layout, sized_layouts) {
  for (std::uint64_t number = 0; number < 2000; ++number) {
    const std::uint64_t random_bits = random_key(number);
    const std::uint64_t capacity = 40 + random_bits % 100;
    const double rate = std::exp2(-2 - static_cast<double>(random_bits >> 54) / 64);
    const unsigned cell_bits = number % 2 == 0 ? 1 : 4;
    const geometry shape = Layout::plan(capacity, rate, cell_bits);
    BOOST_REQUIRE_LE(Layout::error_rate(shape, static_cast<double>(capacity)), rate);

    const std::uint64_t places = Layout::folding(shape).places;
    std::uint64_t fewer = places - 1;
    while (fewer > 16 && (fewer % 2 != 0 || !has_only_small_factors(fewer))) --fewer;
    if (fewer == 0) continue;
    geometry smaller = shape;
    smaller.cells = shape.cells / places * fewer;
    BOOST_REQUIRE_GT(Layout::error_rate(smaller, static_cast<double>(capacity)), rate);
  }
}

// Filters that two releases make from one capacity and rate have to merge.
BOOST_AUTO_TEST_CASE(geometries_are_those_of_release_1_2) {
  BOOST_CHECK_EQUAL(checksum_of_plans<layout::classic>(1), 0x6d4884de465928U);
  BOOST_CHECK_EQUAL(checksum_of_plans<layout::partitioned>(1), 0x11d27836c6eed556U);
  BOOST_CHECK_EQUAL(checksum_of_plans<layout::blocked>(1), 0xd5cf78cd80d2f380U);
  BOOST_CHECK_EQUAL(checksum_of_plans<layout::blocked>(4), 0x63d8f4593588491eU);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

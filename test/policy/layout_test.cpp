// Where layouts probe, how large they make a filter, and whether their error models are right.
#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <set>
#include <tuple>
#include <vector>

#include <boost/test/unit_test.hpp>

#include "bloomery/policy/blocked_layout.hpp"
#include "bloomery/policy/scattered_layout.hpp"
#include "support/keys.hpp"

namespace bloomery::test {
namespace {

using layouts = std::tuple<layout::classic, layout::partitioned, layout::blocked>;

template <class Layout>
std::vector<std::uint64_t> cells_of(const Layout& instance, std::uint64_t hashed) {
  std::vector<std::uint64_t> cells;
  instance.probe(digest{hashed}, [&](std::uint64_t cell) {
    cells.push_back(cell);
    return true;
  });
  return cells;
}

template <class Layout>
void check_size(unsigned cell_bits, double max_ratio_to_textbook) {
  for (const std::uint64_t capacity : {200'000ULL, 7'654'321ULL, 5'000'000'000ULL}) {
    for (int step = 0; step <= 80; ++step) {
      const double rate = 0.03 * std::pow(1e-6 / 0.03, step / 80.0);
      const auto keys = static_cast<double>(capacity);
      const geometry shape = Layout::plan(capacity, rate, cell_bits);
      const double textbook = -keys * std::log2(rate) / std::numbers::ln2;
      BOOST_CHECK_LE(static_cast<double>(shape.cells) / textbook, max_ratio_to_textbook);
      BOOST_CHECK_LE(Layout::error_rate(shape, keys), rate);
    }
  }
}

/// Measures the mean false-positive rate of many filters, which is what an error model predicts.
template <class Layout>
double mean_rate(const geometry& shape, std::uint64_t keys) {
  const Layout instance(shape);
  constexpr int filters = 1500;
  constexpr int queries = 400;
  std::uint64_t next = 0;
  int false_positives = 0;
  for (int round = 0; round < filters; ++round) {
    std::vector<bool> cells(shape.cells);
    for (std::uint64_t key = 0; key < keys; ++key) {
      instance.probe(digest{random_key(next++)},
                     [&](std::uint64_t cell) { return cells[cell] = true; });
    }
    for (int query = 0; query < queries; ++query) {
      if (instance.probe(digest{random_key(next++)},
                         [&](std::uint64_t cell) { return bool(cells[cell]); }))
        ++false_positives;
    }
  }
  return static_cast<double>(false_positives) / filters / queries;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(layouts_suite)

BOOST_AUTO_TEST_CASE(large_filters_are_close_to_the_textbook_size) {
  check_size<layout::classic>(1, 1.01);
  check_size<layout::partitioned>(1, 1.01);
  check_size<layout::blocked>(1, 1.12);
  check_size<layout::blocked>(4, 1.25);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(extreme_digests_get_different_cells, Layout, layouts) {
  const geometry shape = Layout::fit({.cells = 1 << 20, .probes = 7});
  for (const std::uint64_t hashed : {std::uint64_t{0}, ~std::uint64_t{0}}) {
    const std::vector<std::uint64_t> cells = cells_of(Layout(shape), hashed);
    BOOST_CHECK_EQUAL(std::set(cells.begin(), cells.end()).size(), shape.probes);
    BOOST_CHECK_LT(*std::max_element(cells.begin(), cells.end()), shape.cells);
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(positions_are_uniform_over_2_to_the_36_cells, Layout, layouts) {
  const geometry shape = Layout::fit({.cells = std::uint64_t{1} << 36, .probes = 16});
  const std::uint64_t region_cells = shape.cells / shape.regions;
  constexpr int keys = 64'000;
  std::array<int, 36> times_set{};
  std::array<int, 64> by_part{};
  for (std::uint64_t key = 0; key < keys; ++key) {
    const std::vector<std::uint64_t> cells = cells_of(Layout(shape), random_key(key));
    const std::uint64_t cell = cells[key % cells.size()];
    BOOST_REQUIRE_EQUAL(cell / region_cells, cells[0] / region_cells);
    ++by_part.at(cell >> 30);
    for (unsigned bit = 0; bit < times_set.size(); ++bit) times_set[bit] += int((cell >> bit) & 1);
  }
  for (const int count : by_part) BOOST_CHECK_SMALL(count - keys / 64.0, 140.0);
  for (const int count : times_set) BOOST_CHECK_SMALL(count - keys / 2.0, 560.0);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(the_model_is_a_close_upper_bound_on_small_filters, Layout, layouts) {
  struct filled_shape {
    geometry shape;
    std::uint64_t keys;
  };
  for (const filled_shape scenario : {filled_shape{{.cells = 128, .probes = 8}, 14},
                                      {{.cells = 512, .probes = 16}, 48},
                                      {{.cells = 2048, .probes = 24}, 180},
                                      {{.cells = 4096, .probes = 8}, 400}}) {
    const geometry shape = Layout::fit(scenario.shape, 4);
    const double measured = mean_rate<Layout>(shape, scenario.keys);
    const double model = Layout::error_rate(shape, static_cast<double>(scenario.keys));
    BOOST_CHECK_LE(measured, model * 1.06);
    BOOST_CHECK_GE(measured, model * 0.6);
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(the_model_includes_the_floor_of_the_digest, Layout, layouts) {
  const geometry huge = Layout::fit({.cells = std::uint64_t{1} << 38, .probes = 64});
  BOOST_CHECK_CLOSE(Layout::error_rate(huge, 1e6), 1e6 / std::pow(2.0, 64), 1.0);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

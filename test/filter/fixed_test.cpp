// What only filters of a fixed size do: geometries, intersections, counters and folding.
#include <boost/test/unit_test.hpp>

#include "support/checks.hpp"
#include "support/variants.hpp"

namespace bloomery::test {

using layouts = std::tuple<layout::classic, layout::partitioned, layout::blocked>;
template <class Layout>
using bit_filter = basic_filter<key, Layout, cell::bit>;

BOOST_AUTO_TEST_SUITE(fixed)

BOOST_AUTO_TEST_CASE(an_explicit_geometry_is_kept_or_rounded_up) {
  standard_filter<int> exact(geometry{.cells = 1021, .probes = 3});
  exact.insert(5);
  BOOST_CHECK_EQUAL(exact.bits().size(), 1021U);
  BOOST_CHECK_EQUAL(exact.bits().count(), 3U);
  BOOST_CHECK_EQUAL(partitioned_filter<int>(geometry{.cells = 1024, .probes = 3}).shape().cells,
                    1026U);
  const geometry blocks =
      blocked_filter<int>(geometry{.cells = 1000, .probes = 3}, seed{1}).shape();
  BOOST_CHECK(blocks == (geometry{.cells = 1024, .probes = 8, .regions = 1, .lane_cells = 64}));
}

// In Boost.Bloom, one number is a count of bits.
static_assert(!std::constructible_from<standard_filter<int>, std::size_t>);

BOOST_AUTO_TEST_CASE_TEMPLATE(plan_gives_the_geometry_of_the_constructor, Layout, layouts) {
  using filter = bit_filter<Layout>;
  const geometry planned = filter::plan(10'000, 0.01);
  BOOST_CHECK(planned == filter(10'000, 0.01).shape());
  BOOST_CHECK_LE(filter::layout_type::error_rate(planned, 10'000), 0.01);
  BOOST_CHECK_GT(filter::layout_type::error_rate(planned, 11'000), 0.01);
  for (const double rate : {0.0, 1.0}) {
    check_throws<std::invalid_argument>([=] { return filter::plan(10'000, rate); }, {"rate"});
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_bad_geometry_is_named, Layout, layouts) {
  const auto make = [](geometry shape) { return [=] { return bit_filter<Layout>(shape); }; };
  check_throws<std::invalid_argument>(make({.cells = 0, .probes = 3}), {"cells"});
  check_throws<std::invalid_argument>(make({.cells = 64, .probes = 0}), {"probes"});
  check_throws<std::invalid_argument>(make({.cells = 64, .probes = 65}), {"probes", "65"});
  check_throws<std::invalid_argument>(make({.cells = 1U << 30, .probes = 8, .regions = 1}),
                                      {"regions"});
  check_throws<std::length_error>(make({.cells = ~std::uint64_t{0}, .probes = 3}), {"256 GiB"});
}

BOOST_AUTO_TEST_CASE(a_mismatched_merge_names_the_field) {
  const geometry shape{.cells = 4096, .probes = 8};
  standard_filter<key> filter(shape);
  const auto refused = [&](const auto& other, std::string_view field) {
    check_throws<std::invalid_argument>([&] { filter.merge(other); }, {field});
    check_throws<std::invalid_argument>([&] { filter.intersect(other); }, {field});
    check_throws<std::invalid_argument>([&] { return filter.estimated_union_size(other); },
                                        {field});
  };
  refused(standard_filter<key>(geometry{.cells = 2048, .probes = 8}), "cells: 4096 and 2048");
  refused(standard_filter<key>(geometry{.cells = 4096, .probes = 4}), "probes: 8 and 4");
  refused(standard_filter<key>(shape, seed{9}), "seed: 0 and 9");
}

template <class Other>
concept combines_with_standard = requires(standard_filter<key> filter, Other other) {
  filter |= other;
}
|| requires(standard_filter<key> filter, Other other) { filter &= other; }
|| requires(standard_filter<key> filter, Other other) { filter.estimated_union_size(other); };
static_assert(combines_with_standard<concurrent_filter<key, layout::classic>>);
static_assert(!combines_with_standard<partitioned_filter<key>>);
static_assert(!combines_with_standard<counting_filter<key>>);

BOOST_AUTO_TEST_CASE_TEMPLATE(merge_and_intersect_are_those_of_the_sets, Layout, layouts) {
  const auto check = []<class Filter>(Filter a) {
    Filter b = a;
    Filter both = a;
    a.insert_many(random_keys(30'000));
    b.insert_many(random_keys(30'000, 20'000));
    both.insert_many(random_keys(30'000));
    both.insert_many(random_keys(30'000, 20'000));
    Filter merged = a;
    merged.merge(b);
    BOOST_CHECK(merged == both);
    a.intersect(b);
    BOOST_CHECK(holds_all(a, random_keys(10'000, 20'000)));
    BOOST_CHECK_LE(a.may_contain_many(random_keys(20'000)).count(), 100U);
  };
  check(bit_filter<Layout>(50'000, 0.01));
  check(counting_filter<key, Layout>(50'000, 0.01));
}

BOOST_AUTO_TEST_CASE(nothing_is_left_of_an_intersection_with_a_filter_without_cells) {
  auto filter = filled<standard_filter<key>>(100, 0.01, seed{3});
  standard_filter<key> blank;
  blank.intersect(filter);
  filter.intersect(blank);
  BOOST_CHECK_EQUAL(blank.size_bytes(), 0U);
  BOOST_CHECK_NE(filter.size_bytes(), 0U);
  BOOST_CHECK(filter.bits().none());
}

BOOST_AUTO_TEST_CASE_TEMPLATE(counters_turn_into_bits_with_the_same_answers, Layout, layouts) {
  for (const double rate : {0.02, 1e-4}) {
    auto counters = filled<counting_filter<key, Layout>>(20'000, rate, seed{4});
    counters.erase_many(random_keys(5000));
    bit_filter<Layout> bits = counters.to_bits();
    BOOST_CHECK_EQUAL(bits.bits().size() * 4, counters.bits().size());
    const std::vector<key> queries = random_keys(200'000);
    BOOST_CHECK(bits.may_contain_many(queries) == counters.may_contain_many(queries));
    bits.insert(absent);
    counters.insert(absent);
    BOOST_CHECK(load<bit_filter<Layout>>(std::as_bytes(std::span<const char>(saved(bits)))) ==
                counters.to_bits());
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(folding_gives_the_filter_of_the_smaller_size, Layout, layouts) {
  const auto check = []<class Filter>(Filter filter, std::size_t count, double rate) {
    filter.insert_many(random_keys(count));
    const std::uint64_t cells_before = filter.shape().cells;
    const std::uint64_t factor = filter.fold(rate);
    BOOST_CHECK_EQUAL(filter.shape().cells * factor, cells_before);
    Filter direct(filter.shape());
    direct.insert_many(random_keys(count));
    BOOST_CHECK(filter == direct);
    BOOST_CHECK_LE(filter.estimated_error_rate(), rate);
    BOOST_CHECK_LE(false_positives(filter, 200'000), most_false_positives(200'000, rate * 1.2));
    BOOST_CHECK_GE(filter.capacity(), count * 97 / 100);
    BOOST_CHECK_LE(filter.capacity(), count * 2);  // It went about as far as it could.
    BOOST_CHECK_EQUAL(filter.fold(rate / 1000), 1U);
    BOOST_CHECK(filter == direct);
  };
  check(bit_filter<Layout>(100'000, 0.01), 1000, 0.01);
  check(bit_filter<Layout>(1'000'000, 1e-5), 30'000, 0.001);  // Several regions and blocks.
  check(counting_filter<key, Layout>(1'000'000, 0.001), 200'000, 0.01);
  check_throws<std::invalid_argument>([] { return bit_filter<Layout>(10, 0.1).fold(0); }, {"rate"});
}

BOOST_AUTO_TEST_CASE_TEMPLATE(more_than_2_to_the_32_cells_work, Layout, layouts) {
  bit_filter<Layout> filter(geometry{.cells = std::uint64_t{9} << 29, .probes = 8});
  const std::vector<key> keys = random_keys(20'000);
  filter.insert_many(keys);
  BOOST_CHECK(std::all_of(keys.begin(), keys.end(), [&](key k) { return filter.may_contain(k); }));
  BOOST_CHECK(holds_all(filter, keys));
  const std::span<const word> top =
      filter.slice_words()[0].subspan((std::size_t{1} << 32) / word_bits);
  const auto set_words = std::count_if(top.begin(), top.end(), [](word each) { return each != 0; });
  BOOST_CHECK_CLOSE(static_cast<double>(set_words), 20'000 * 8 / 9.0, 10.0);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

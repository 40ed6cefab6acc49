// Tests the scalable filters: the false-positive rate as they grow, the limits of growth, and
// merges.
#include <boost/test/unit_test.hpp>

#include "support/checks.hpp"
#include "support/variants.hpp"

namespace bloomery::test {

using scalable_filters = std::tuple<scalable_filter<key>, scalable_filter<key, layout::classic>,
                                    scalable_counting_filter<key>, concurrent_scalable_filter<key>>;

namespace {

/// An access policy that counts how many words are read.
struct counted_access : word_access::atomic {
  static inline std::uint64_t loads = 0;
  static word load(const word& source) {
    ++loads;
    return source;
  }
};

/// Inserts keys until the filter throws a `std::length_error` that mentions `reason`. Returns the
/// keys that it accepted.
template <class Filter>
std::vector<key> fill_until_refused(Filter& filter, std::string_view reason) {
  std::vector<key> accepted;
  check_throws<std::length_error>(
      [&] {
        while (accepted.size() < 1'000'000) {
          filter.insert(random_key(accepted.size()));
          accepted.push_back(random_key(accepted.size()));
        }
      },
      {reason});
  return accepted;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(scalable)

BOOST_AUTO_TEST_CASE_TEMPLATE(the_whole_chain_stays_under_the_rate, Filter, scalable_filters) {
  Filter filter(100, 0.01);
  std::size_t inserted = 0;
  for (const std::size_t stage : {100U, 700U, 6300U, 51'100U, 409'500U, 1'000'000U}) {
    filter.insert_many(random_keys(stage - inserted, inserted));
    inserted = stage;
    BOOST_CHECK_LE(false_positives(filter, 100'000), 1000U);
  }
  BOOST_CHECK(holds_all(filter, random_keys(inserted)));
  BOOST_CHECK_EQUAL(filter.slice_count(), 14U);
  BOOST_CHECK_EQUAL(filter.error_rate_bound(), 0.01);
}

BOOST_AUTO_TEST_CASE(a_high_rate_and_quick_tightening_hold_too) {
  scalable_filter<key, layout::classic> filter(2000, 0.3, {.tightening_ratio = 0.2});
  filter.insert_many(random_keys(60'000));
  BOOST_CHECK_LE(false_positives(filter, 100'000), 30'000U);
}

BOOST_AUTO_TEST_CASE(thousandfold_growth_takes_at_most_19_bits_a_key) {
  scalable_filter<key> filter(1000, 0.01);
  filter.insert_many(random_keys(1'000'000));
  BOOST_CHECK_EQUAL(filter.capacity(), 1'023'000U);
  BOOST_CHECK_LE(filter.size_bytes() * 8, 19 * filter.capacity());
}

BOOST_AUTO_TEST_CASE_TEMPLATE(repeated_keys_cause_no_growth, Filter, scalable_filters) {
  Filter filter(100, 0.01);
  filter.insert_many(random_keys(650));
  const std::uint64_t capacity = filter.capacity();
  for (int round = 0; round < 30; ++round) filter.insert_many(random_keys(650));
  BOOST_CHECK_EQUAL(filter.capacity(), capacity);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(the_first_capacity_can_be_one_key, Filter, scalable_filters) {
  Filter filter(1, 0.01, {.growth_factor = 1.5});
  filter.insert_many(random_keys(50'000));
  BOOST_CHECK(holds_all(filter, random_keys(50'000)));
  BOOST_CHECK_LE(false_positives(filter, 100'000), 1000U);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_filter_that_cannot_grow_throws_and_keeps_every_key, Filter,
                              scalable_filters) {
  Filter capped(100, 0.01, {.max_bytes = 50'000});
  BOOST_CHECK(holds_all(capped, fill_until_refused(capped, "memory cap of 50000")));
  BOOST_CHECK_LE(capped.size_bytes(), 50'000U);
  BOOST_CHECK_GE(capped.size_bytes(), 47'000U);
  const Filter full = capped;
  check_throws<std::length_error>([&] { capped.merge(filled<Filter>(20'000)); }, {"memory cap"});
  BOOST_CHECK(capped == full);

  Filter flat(10, 0.01, {.growth_factor = 1, .tightening_ratio = 0.5});
  BOOST_CHECK(holds_all(flat, fill_until_refused(flat, "out of reach")));
}

BOOST_AUTO_TEST_CASE(max_capacity_is_exact_and_errors_quote_the_requested_rate) {
  scalable_filter<key> filter(100, 1e-12);
  const std::uint64_t max_capacity = filter.max_capacity();
  BOOST_CHECK_EQUAL(fill_until_refused(filter, "at an error rate of 1e-12").size(), max_capacity);
  BOOST_CHECK_EQUAL(filter.max_capacity(), max_capacity);
  BOOST_CHECK_GT(scalable_filter<key>(100, 0.01).max_capacity(), 10'000'000'000U);
  // 64-bit digests can give these rates to a single slice, but not the lower rates that the slices
  // of a chain need.
  check_throws<std::invalid_argument>([] { return scalable_filter<key>(1000, 3e-16); }, {"3e-16"});
  check_throws<std::invalid_argument>([] { return window_filter<key>(1000, 1.2e-16); },
                                      {"1.2e-16"});
}

BOOST_AUTO_TEST_CASE(merging_part_after_part_reads_each_part_a_fixed_number_of_times) {
  using counted = basic_scalable_filter<key, layout::blocked, cell::bit, default_hasher,
                                        storage::owned<>, counted_access>;
  const auto reads_per_part = [](std::size_t parts) {
    counted total;
    const std::uint64_t before = counted_access::loads;
    for (std::size_t i = 0; i < parts; ++i) {
      scalable_filter<key> part(100'000, 0.01);
      part.insert_many(random_keys(60'000, i * 60'000));
      total.merge(part, max_error_rate{});
    }
    const std::uint64_t reads = counted_access::loads - before;
    BOOST_CHECK(holds_all(scalable_filter<key>(total), random_keys(parts * 60'000)));
    return static_cast<double>(reads) / static_cast<double>(parts - 1);
  };
  BOOST_CHECK_LE(reads_per_part(32), 1.1 * reads_per_part(8));
}

BOOST_AUTO_TEST_CASE(growth_stops_at_max_slices) {
  concurrent_scalable_filter<key, layout::classic> filter(
      1, 0.01, {.growth_factor = 1, .tightening_ratio = 0.999});
  BOOST_CHECK(holds_all(filter, fill_until_refused(filter, "1024 slices")));
}

BOOST_AUTO_TEST_CASE(bad_options_are_named) {
  const auto make = [](growth_options growth) {
    return [=] { return scalable_filter<key>(1000, 0.01, growth); };
  };
  check_throws<std::invalid_argument>(make({.growth_factor = 0.5}), {"growth factor", "0.5"});
  check_throws<std::invalid_argument>(make({.tightening_ratio = 1}), {"tightening ratio", "not 1"});
  check_throws<std::length_error>(make({.max_bytes = 10}), {"memory cap of 10"});
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_merge_keeps_every_key_within_the_sum_of_the_rates, Filter,
                              scalable_filters) {
  Filter a(1000, 0.01);
  Filter b(1000, 0.01);
  a.insert_many(random_keys(100'000));
  b.insert_many(random_keys(100'000, 100'000));
  a.merge(b);
  BOOST_CHECK(holds_all(a, random_keys(200'000)));
  BOOST_CHECK_GT(a.error_rate_bound(), 0.01);
  BOOST_CHECK_LE(a.error_rate_bound(), 0.02);
  a.insert_many(random_keys(200'000, 200'000));
  BOOST_CHECK_LE(static_cast<double>(false_positives(a, 100'000)), a.error_rate_bound() * 100'000);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_merge_that_would_double_the_rate_is_refused, Filter,
                              scalable_filters) {
  constexpr std::size_t parts = 32;
  constexpr std::size_t keys_per_part = 5000;
  const auto part = [](std::size_t index, std::size_t capacity) {
    Filter filter(capacity, 0.01);
    filter.insert_many(random_keys(keys_per_part, index * keys_per_part));
    return filter;
  };
  Filter total;
  Filter before;
  std::size_t next = 0;
  const auto merge_all = [&] {
    for (; next < parts; ++next) {
      before = total;
      total.merge(part(next, keys_per_part));
    }
  };
  check_throws<std::length_error>(merge_all, {"0.02", "total capacity", "max_error_rate"});
  BOOST_CHECK(total == before);
  // The imported slices may use half of the limit. The other half is the filter's error budget.
  BOOST_CHECK_CLOSE(total.estimated_error_rate(), 0.0105, 7.0);
  before.insert_many(random_keys(150'000, parts * keys_per_part));
  BOOST_CHECK_LE(false_positives(before, 50'000), most_false_positives(50'000, 0.02));

  check_throws<std::length_error>([&] { Filter().merge(total, max_error_rate{0.015}); }, {"0.015"});
  check_throws<std::invalid_argument>([&] { total.merge(total, max_error_rate{2}); }, {"not 2"});
  Filter(keys_per_part, 0.02).merge(total);  // The limit follows the higher of the two rates.
  for (; next < parts; ++next) total.merge(part(next, keys_per_part), max_error_rate{0.05});
  BOOST_CHECK(holds_all(total, random_keys(parts * keys_per_part)));

  Filter sized_for_all;
  for (next = 0; next < parts; ++next) sized_for_all.merge(part(next, parts * keys_per_part));
  BOOST_CHECK_LE(sized_for_all.estimated_error_rate(), 0.002);
}

BOOST_AUTO_TEST_CASE(slices_that_a_merge_imported_take_no_new_keys) {
  // The 40 parts are too full to be joined, but their real rates are far below their error budgets.
  constexpr std::size_t merged = 40 * 600;
  scalable_counting_filter<key> total;
  for (std::size_t first = 0; first < merged; first += 600) {
    scalable_counting_filter<key> part(1000, 0.01);
    part.insert_many(random_keys(600, first));
    total.merge(part);
  }
  BOOST_CHECK_GT(total.error_rate_bound(), 0.04);
  const std::vector<key> later = random_keys(30'000, merged);
  total.insert_many(later);
  BOOST_CHECK_LE(total.estimated_error_rate(), 0.02);
  total.erase_many(random_keys(merged));
  BOOST_CHECK(holds_all(total, later));
  BOOST_CHECK_LE(false_positives(total, 50'000), most_false_positives(50'000, 0.01));
  total.erase_many(later);
  total.retry_pending_erases();
  BOOST_CHECK_EQUAL(total.slice_count(), 1U);
  BOOST_CHECK_EQUAL(total.error_rate_bound(), 0.01);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_merge_joins_slices_whose_union_fits_the_error_budget, Filter,
                              scalable_filters) {
  Filter a(1000, 0.01);
  Filter b(1000, 0.01);
  a.insert_many(random_keys(400));
  b.insert_many(random_keys(400, 400));
  a.merge(b);
  BOOST_CHECK_EQUAL(a.slice_count(), 1U);
  BOOST_CHECK_EQUAL(a.error_rate_bound(), 0.01);
  a.insert_many(random_keys(300, 800));
  BOOST_CHECK_EQUAL(a.slice_count(), 2U);  // The joined keys count against the slice.
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

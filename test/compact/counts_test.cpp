// How a compact filter counts repeated keys, and what memory they take.
#include <numeric>

#include "helpers.hpp"

namespace bloomery::test {

BOOST_AUTO_TEST_SUITE(compact_counts)

BLOOMERY_TEST_BOTH_GOALS(a_key_inserted_a_million_times_causes_no_growth) {
  filter_type filter(1000, 0.001, goal);
  filter.insert_many(random_keys(1000));
  const std::uint64_t size = filter.size_bytes();
  filter.insert_many(std::vector<key>(1'000'000, absent));
  BOOST_CHECK_EQUAL(filter.count(absent), 1'000'000U);
  BOOST_CHECK_EQUAL(filter.size_bytes(), size);
  filter.erase_many(std::vector<key>(999'999, absent));
  BOOST_CHECK(filter.erase(absent));
  BOOST_CHECK(!filter.may_contain(absent));
  BOOST_CHECK(!filter.erase(absent));
  BOOST_CHECK(holds_all(filter, random_keys(1000)));
  BOOST_CHECK_EQUAL(filter.size(), 1000U);
}

BLOOMERY_TEST_BOTH_GOALS(churn_of_repeated_keys_keeps_the_memory_and_the_rate) {
  constexpr std::size_t live_keys = 2000;
  for (const std::size_t repeats : {2U, 5U, 40U}) {
    filter_type filter(100, 0.01, goal);
    std::uint64_t early_size = 0;
    for (std::size_t i = 0; i < 30 * live_keys; ++i) {
      filter.insert_many(std::vector<key>(repeats, i));
      if (i >= live_keys) filter.erase_many(std::vector<key>(repeats, i - live_keys));
      if (i == 3 * live_keys) early_size = filter.size_bytes();
    }
    BOOST_CHECK(holds_all(filter, sequential_keys(live_keys, 29 * live_keys)));
    BOOST_CHECK_LE(filter.size_bytes(), early_size * 3 / 2);
    const auto count_bits = static_cast<std::size_t>(std::bit_width(repeats - 1));
    BOOST_CHECK_LE(8 * filter.size_bytes(), live_keys * (for_memory ? 24 + 2 * count_bits : 60));
    check_rate(filter);
  }
}

BLOOMERY_TEST_BOTH_GOALS(a_filter_at_its_capacity_counts_repeats_in_a_few_more_bits) {
  for (const std::size_t count : {5000U, 20'000U}) {
    filter_type filter(count, 1e-6, goal);
    filter.insert_many(random_keys(filter.capacity()));
    const std::vector<key> keys = random_keys(filter.size());
    const std::uint64_t size = filter.size_bytes();
    for (int pass = 1; pass < 8; ++pass) filter.insert_many(keys);
    BOOST_CHECK(filter.count_many(keys) == std::vector<std::uint64_t>(keys.size(), 8));
    BOOST_CHECK_LE(filter.size_bytes(), size * 3 / 2);
  }
}

BOOST_AUTO_TEST_CASE(a_repeat_after_growth_costs_more_than_an_immediate_one) {
  const std::vector<key> keys = random_keys(100'000);
  filter_type later(100, 0.01);
  filter_type at_once(100, 0.01);
  for (const key each : keys) at_once.insert_many({each, each});
  for (int pass = 0; pass < 2; ++pass) later.insert_many(keys);
  BOOST_CHECK_LE(8 * at_once.size_bytes(), 21 * keys.size());
  BOOST_CHECK_LE(8 * later.size_bytes(), 27 * keys.size());
}

BLOOMERY_TEST_BOTH_GOALS(copies_equal_repeated_inserts_and_count_many_counts_each_key) {
  filter_type filter(10, 1e-9, goal);
  const std::vector<key> keys = random_keys(20'000);
  std::vector<std::uint64_t> counts;
  for (const key k : keys) {  // The number of bits in a count is geometric.
    counts.push_back(1 + (k >> 40) % (word{1} << std::countr_zero(k | 1U << 20)));
    BOOST_REQUIRE(filter.insert(k, copies{counts.back()}));
  }
  BOOST_CHECK(!filter.insert(keys[0], copies{word{1} << 40}));
  counts[0] += word{1} << 40;
  BOOST_CHECK(filter.insert(absent, copies{0}));
  BOOST_CHECK(!filter.may_contain(absent));
  BOOST_CHECK(filter.count_many(keys) == counts);
  BOOST_CHECK_EQUAL(filter.size(), std::accumulate(counts.begin(), counts.end(), word{0}));

  filter.erase_many(keys);
  for (std::uint64_t& count : counts) --count;
  BOOST_CHECK(map<filter_type>(bytes_of(saved(filter))).count_many(keys) == counts);
  const filter_type before = filter;
  for (const word many : {word{1} << 62, ~word{0}}) {
    check_throws<std::length_error>([&] { filter.insert(absent, copies{many}); }, {"2^62"});
  }
  BOOST_CHECK(filter == before);
}

BOOST_AUTO_TEST_CASE(single_inserts_count_towards_the_limit_of_copies) {
  constexpr word limit = word{1} << 62;
  filter_type filter(10, 0.01);
  filter.insert(1);
  check_throws<std::length_error>([&] { filter.insert(2, copies{limit}); }, {"2^62"});
  filter.insert(2, copies{limit - 2});
  filter.insert(3);
  check_throws<std::length_error>([&] { filter.insert(2, copies{1}); }, {"2^62"});
  BOOST_CHECK_EQUAL(filter.size(), limit);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

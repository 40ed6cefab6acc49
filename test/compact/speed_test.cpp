// The compact filter with `optimize_for::speed`: when it uses 16-bit (narrow) or 32-bit (wide)
// lanes, and conversions between the two forms.
#include <random>

#include "helpers.hpp"

namespace bloomery::test {
namespace {

// Lanes of 16 bits take 20 to 24 bits a key, and those of 32 bits take 42 to 50.
bool has_narrow_lanes(const filter_type& filter) {
  return bits_per_key(filter) > 19 && bits_per_key(filter) <= 24;
}
bool has_wide_lanes(const filter_type& filter) {
  return bits_per_key(filter) > 40 && bits_per_key(filter) <= 50;
}

/// Checks that the filter holds `keys`, survives saving and loading, and keeps its rate.
void check_valid(const filter_type& filter, const std::vector<key>& keys) {
  BOOST_CHECK(holds_all(filter, keys));
  BOOST_CHECK(load<filter_type>(bytes_of(saved(filter))) == filter);
  check_rate(filter);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(compact_speed)

BOOST_AUTO_TEST_CASE(the_default_form_is_memory_and_a_filter_keeps_its_form) {
  BOOST_CHECK(filter_type().optimized_for() == optimize_for::memory);
  BOOST_CHECK(filter_type(10, 0.01) == filter_type(10, 0.01, optimize_for::memory));
  filter_type filter = filled_for(optimize_for::speed, 5000);
  BOOST_CHECK(concurrent_compact_filter<key>(filter).optimized_for() == optimize_for::speed);
  filter.reserve(50'000);
  filter.shrink_to_fit();
  BOOST_CHECK(has_narrow_lanes(filter));
  filter.clear();
  BOOST_CHECK(filter == filter_type(250, 0.01, optimize_for::speed));
  BOOST_CHECK(filter != filter_type(250, 0.01));
  const auto unknown = static_cast<optimize_for>(7);
  check_throws<std::invalid_argument>([&] { filter.optimize(unknown); }, {"optimize_for", "7"});
  check_throws<std::invalid_argument>([&] { return filter_type(9, 0.1, unknown); },
                                      {"optimize_for"});
}

BOOST_AUTO_TEST_CASE(lower_rates_take_at_most_50_bits_at_any_size) {
  for (const double rate : {0.001, 1e-6}) {
    filter_type filter(700, rate, optimize_for::speed);
    for (std::size_t inserted = 0; inserted < 700'000; inserted += 1000) {
      filter.insert_many(random_keys(1000, inserted));
      if (inserted >= 99'000) BOOST_REQUIRE(has_wide_lanes(filter));
    }
    check_valid(filter, random_keys(700'000));
  }
}

BOOST_AUTO_TEST_CASE(narrow_lanes_last_a_thousandfold_growth_from_any_capacity) {
  for (std::size_t first = 100; first < 210; first += 7) {  // Every phase of a doubling.
    filter_type filter(first, 0.01, optimize_for::speed);
    filter.insert_many(sequential_keys(1000 * first));
    BOOST_CHECK_MESSAGE(has_narrow_lanes(filter), first);
  }
}

BOOST_AUTO_TEST_CASE(further_growth_widens_the_lanes_and_keeps_the_rate) {
  filter_type filter(1, 0.005, optimize_for::speed);
  const std::vector<key> keys = random_keys(900'000);
  for (std::size_t inserted = 0; inserted < keys.size(); inserted += 10'000) {
    filter.insert_many(std::span(keys).subspan(inserted, 10'000));
    BOOST_REQUIRE_LE(filter.estimated_error_rate(), 0.005);
  }
  BOOST_CHECK(has_wide_lanes(filter));
  check_valid(filter, keys);

  // Once the old, short entries are erased, the lanes are narrow again.
  filter.erase_many(std::span(keys).first(800'000));
  filter.shrink_to_fit();
  BOOST_CHECK(has_narrow_lanes(filter));
  check_valid(filter, random_keys(100'000, 800'000));
}

// Erasing a repeat frees a slot but no error budget. New keys in those slots must not spend the
// reserve that pays for further growth.
BOOST_AUTO_TEST_CASE(narrow_lanes_always_leave_enough_of_the_rate_to_grow_on) {
  for (const double rate : {0x1p-9, 0x1p-8}) {
    for (key count = 500; count < 6000; count += count / 50) {
      BOOST_TEST_INFO_SCOPE(count << " keys at " << rate);
      filter_type filter(count % 2 == 0 ? 10 : 1000, rate, optimize_for::speed);
      const std::uint64_t promised = filter.max_capacity();
      for (key k = 0; k < count; ++k) filter.insert(k, copies{k % 6 == 0 ? 2U : 1U});
      for (key k = 0; k < count; k += 6) {
        filter.erase(k);
        filter.insert(absent + k);
      }
      BOOST_REQUIRE_NO_THROW(filter.insert_many(sequential_keys(count, count)));
      BOOST_REQUIRE_GE(filter.max_capacity(), promised / 2);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_converted_filter_takes_its_max_capacity_under_a_cap) {
  for (std::uint64_t cap = 150'000; cap < 300'000; cap += cap / 20) {
    filter_type filter(1000, 0x1p-8, optimize_for::speed, {.max_bytes = cap}, seed{cap});
    filter.insert_many(sequential_keys(cap / 12));
    filter.optimize(optimize_for::memory);
    BOOST_REQUIRE_GT(filter.max_capacity(), 2 * filter.size());
    BOOST_CHECK_NO_THROW(
        filter.insert_many(sequential_keys(filter.max_capacity() - cap / 12, cap / 12)));
  }
}

BOOST_AUTO_TEST_CASE(a_rate_that_no_lane_can_hold_gets_packed_tables) {
  const filter_type fast = filled_for(optimize_for::speed, 200'000, 1e-10);
  BOOST_CHECK(fast.optimized_for() == optimize_for::speed);
  BOOST_CHECK_CLOSE(bits_per_key(fast),
                    bits_per_key(filled_for(optimize_for::memory, 200'000, 1e-10)), 15.0);
  check_valid(fast, random_keys(200'000));
}

BOOST_AUTO_TEST_CASE(a_few_repeats_keep_the_lanes_narrow_and_many_widen_them) {
  filter_type filter(100'000, 0.01, optimize_for::speed);
  const std::vector<key> keys = random_keys(100'000);
  filter.insert_many(keys);
  filter.insert_many(std::span(keys).first(5000));
  filter.insert(keys[0], copies{1'000'000});
  BOOST_CHECK_LE(8 * filter.size_bytes(), 26 * keys.size());
  for (int pass = 0; pass < 20; ++pass) filter.insert_many(keys);
  BOOST_CHECK_GE(8 * filter.size_bytes(), 40 * keys.size());
  BOOST_CHECK_LE(8 * filter.size_bytes(), 55 * keys.size());
  BOOST_CHECK_EQUAL(filter.count(keys[0]), 1'000'022U);
  BOOST_CHECK_EQUAL(filter.count(keys.back()), 21U);
  check_valid(filter, keys);
}

BOOST_AUTO_TEST_CASE(lanes_that_early_repeats_widened_narrow_again_as_distinct_keys_come) {
  filter_type filter(1000, 0.01, optimize_for::speed);
  for (int pass = 0; pass < 3; ++pass) filter.insert_many(random_keys(1000));
  filter.insert_many(random_keys(400'000, 1000));
  BOOST_CHECK_LE(bits_per_key(filter), 25);
  check_valid(filter, random_keys(401'000));
}

// Repeats in one half of the digests widen only the tables there.
BOOST_AUTO_TEST_CASE(tables_of_different_formats_answer_alike_singly_and_in_batches) {
  filter_type batched(400'000, 0.01, optimize_for::speed);
  std::vector<digest> digests(300'000);
  std::ranges::generate(digests,
                        [random = std::mt19937_64(2)]() mutable { return digest{random()}; });
  std::vector<digest> changes = digests;
  for (const digest hashed : digests)
    changes.insert(changes.end(), hashed.value >> 63 == 0 ? 3 : 0, hashed);
  std::shuffle(changes.begin(), changes.end(), std::mt19937_64(3));
  filter_type single = batched;
  const std::uint64_t narrow_size = batched.size_bytes();

  std::vector<bool> in_batches;
  std::vector<bool> singly;
  singly.reserve(2 * changes.size() + digests.size());
  batched.insert_many(changes, std::back_inserter(in_batches));
  for (const digest hashed : changes) singly.push_back(single.insert(hashed));
  BOOST_CHECK_GT(batched.size_bytes(), narrow_size * 5 / 4);
  BOOST_CHECK_LT(batched.size_bytes(), narrow_size * 7 / 4);
  const std::span erased = std::span(changes).first(changes.size() / 2);
  batched.erase_many(erased, std::back_inserter(in_batches));
  for (const digest hashed : erased) singly.push_back(single.erase(hashed));
  batched.may_contain_many(digests, std::back_inserter(in_batches));
  for (const digest hashed : digests) singly.push_back(single.may_contain(hashed));
  BOOST_CHECK(singly == in_batches);
  BOOST_CHECK(single == batched);
  BOOST_CHECK(batched.may_contain_many(std::span(changes).subspan(erased.size())).all());
}

BOOST_AUTO_TEST_CASE(optimize_converts_either_way_with_every_count_and_the_reserved_space) {
  for (const double rate : {0.01, 1e-4}) {
    filter_type filter(300, rate);
    const std::vector<key> keys = random_keys(300'000);
    filter.insert_many(keys);
    filter.insert(keys[7], copies{1000});
    const double small = bits_per_key(filter);
    for (int round = 0; round < 3; ++round) {
      filter.optimize(optimize_for::speed);
      BOOST_CHECK(rate == 0.01 ? has_narrow_lanes(filter) : has_wide_lanes(filter));
      check_valid(filter, keys);
      const filter_type before = filter;
      filter.optimize(optimize_for::speed);
      BOOST_CHECK(filter == before);
      filter.optimize(optimize_for::memory);
      BOOST_CHECK(filter.optimized_for() == optimize_for::memory);
      BOOST_CHECK_LE(bits_per_key(filter), small + 1);
      check_valid(filter, keys);
    }
    BOOST_CHECK_EQUAL(filter.error_rate_bound(), rate);
    BOOST_CHECK_EQUAL(filter.count(keys[7]), 1001U);
    filter.erase_many(keys);
    BOOST_CHECK_EQUAL(filter.size(), 1000U);
  }
  filter_type roomy(200'000, 0.01);
  roomy.optimize(optimize_for::speed);
  BOOST_CHECK(roomy == filter_type(200'000, 0.01, optimize_for::speed));
  filter_type unsized;
  unsized.optimize(optimize_for::speed);
  BOOST_CHECK(unsized.optimized_for() == optimize_for::speed);
}

BOOST_AUTO_TEST_CASE(a_conversion_that_fails_changes_nothing) {
  filter_type capped(1000, 0.001, growth_options{.max_bytes = 40'000});
  capped.insert_many(random_keys(10'000));
  const filter_type before = capped;
  check_throws<std::length_error>([&] { capped.optimize(optimize_for::speed); }, {"memory cap"});
  BOOST_CHECK(capped == before);

  failing_resource memory;
  pooled_filter pooled(100, 0.01, optimize_for::speed, &memory);
  pooled.insert_many(random_keys(1000));
  memory.fails = true;
  check_throws<std::runtime_error>([&] { pooled.optimize(optimize_for::memory); }, {"closed"});
  BOOST_CHECK(pooled.optimized_for() == optimize_for::speed);
  BOOST_CHECK(holds_all(pooled, random_keys(1000)));
}

BOOST_AUTO_TEST_CASE(a_merge_keeps_the_form_of_the_filter_that_is_merged_into) {
  for_both_goals([](optimize_for goal) {
    for (const optimize_for other_goal : both_goals) {
      filter_type filter = filled_for(goal, 100'000);
      filter_type other(100'000, 0.01, other_goal);
      other.insert_many(random_keys(100'000, 100'000));
      filter.merge(other);
      BOOST_CHECK(filter.optimized_for() == goal);
      BOOST_CHECK_EQUAL(filter.size(), 200'000U);
      BOOST_CHECK(goal == optimize_for::speed ? has_narrow_lanes(filter)
                                              : bits_per_key(filter) < 19);
      check_valid(filter, random_keys(200'000));
      filter_type unallocated;
      unallocated.merge(other);
      BOOST_CHECK(unallocated == other);
    }
  });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

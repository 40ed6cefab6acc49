// Merges of compact filters, and the false-positive rate of the result.
#include "helpers.hpp"

namespace bloomery::test {

BOOST_AUTO_TEST_SUITE(compact_merges)

BOOST_AUTO_TEST_CASE(a_merge_past_twice_the_rate_is_refused_unless_accepted) {
  const auto parts = [](std::uint64_t capacity) {
    std::vector<filter_type> all(64, filter_type(capacity, 0.01, seed{3}));
    for (std::size_t i = 0; i < all.size(); ++i) all[i].insert_many(random_keys(1000, 1000 * i));
    return all;
  };
  std::vector<filter_type> small = parts(1000);
  filter_type total = small[0];
  check_throws<std::length_error>([&] { total.merge(std::span(small)); },
                                  {"total capacity", "max_error_rate"});
  check_throws<std::length_error>([&] { total.merge(small, max_error_rate{0.05}); }, {"0.05"});
  BOOST_CHECK(total == small[0]);
  check_throws<std::length_error>(
      [&] {
        for (const filter_type& part : small) total |= part;
      },
      {"total capacity"});
  BOOST_CHECK_LE(total.estimated_error_rate(), 0.02);

  filter_type sized;
  sized.merge(parts(64'000));
  BOOST_CHECK(holds_all(sized, random_keys(64'000)));
  BOOST_CHECK_EQUAL(sized.error_rate_bound(), 0.01);
  check_rate(sized);
  small.emplace_back(10, 0.01).insert(1);
  check_throws<std::invalid_argument>([&] { sized.merge(small, max_error_rate{}); }, {"seed"});
}

BOOST_AUTO_TEST_CASE(erasing_the_merged_keys_restores_the_requested_rate) {
  std::vector<filter_type> parts(100, filter_type(2000, 0.01));
  for (std::size_t i = 0; i < parts.size(); ++i) parts[i].insert_many(random_keys(2000, 2000 * i));
  filter_type filter;
  filter.merge(parts, max_error_rate{0.5});
  BOOST_CHECK_GT(filter.error_rate_bound(), 0.2);
  BOOST_CHECK_EQUAL(filter.size(), 200'000U);
  filter = load<filter_type>(bytes_of(saved(filter)));
  filter.erase_many(random_keys(200'000));
  BOOST_CHECK_EQUAL(filter.size(), 0U);
  filter.insert_many(random_keys(200'000, 200'000));
  BOOST_CHECK_EQUAL(filter.error_rate_bound(), 0.01);
  check_rate(filter);
}

BLOOMERY_TEST_BOTH_GOALS(the_rate_is_restored_even_if_reserved_tables_cannot_shrink) {
  for (const std::uint64_t keys : {1U, 1000U, 150'000U}) {
    for (const std::uint64_t reserved : {keys, 20 * keys}) {
      BOOST_TEST_INFO_SCOPE(keys << " keys in each part, and space for " << reserved);
      filter_type filter(reserved, 0.01, goal);
      for (std::uint64_t part = 0; part < 4; ++part) {
        filter_type other(keys, 0.01, goal);
        other.insert_many(random_keys(keys, part * keys));
        filter.merge(other, max_error_rate{});
      }
      BOOST_CHECK(keys == 1 || !for_memory || filter.error_rate_bound() > 0.01);
      filter.erase_many(random_keys(4 * keys));
      BOOST_CHECK_EQUAL(filter.error_rate_bound(), 0.01);
      filter.insert_many(random_keys(30 * std::min<std::uint64_t>(keys, 10'000)));
      BOOST_CHECK_LE(filter.estimated_error_rate(), 0.01);
    }
  }
}

BLOOMERY_TEST_BOTH_GOALS(a_key_that_two_merged_filters_held_goes_after_two_erases) {
  auto small = filled_for(goal, 2000, 1e-4);
  small.merge(filled_for(goal, 300'000, 1e-4));
  BOOST_CHECK_CLOSE(small.estimated_size(), 300'000, 0.1);
  small.erase_many(random_keys(2000));
  BOOST_CHECK(holds_all(small, random_keys(300'000)));
  small.erase_many(random_keys(2000));
  BOOST_CHECK_LE(small.may_contain_many(random_keys(2000)).count(), 3U);
}

BOOST_AUTO_TEST_CASE(a_bad_limit_is_refused_before_any_table_is_built) {
  failing_resource memory;
  pooled_filter used(100, 0.01, &memory);
  pooled_filter unallocated(&memory);
  const auto other = filled<filter_type>(1000);
  memory.fails = true;
  for (const double limit : {0.0, -1.0, 1.5}) {
    for (pooled_filter* const into : {&used, &unallocated}) {
      check_throws<std::invalid_argument>([&] { into->merge(other, max_error_rate{limit}); },
                                          {"max_error_rate"});
    }
  }
}

BOOST_AUTO_TEST_CASE(a_filter_that_a_merge_allocated_grows_with_its_own_allocator) {
  failing_resource memory;
  pooled_filter filter(&memory);
  filter.merge(filled<filter_type>(1000));
  const pooled_filter bystander(100, 0.01);  // Reuses any memory that the merge has freed.
  memory.fails = true;
  check_throws<std::runtime_error>([&] { filter.insert_many(random_keys(50'000)); }, {"closed"});
  memory.fails = false;
  filter.insert_many(random_keys(50'000));
  BOOST_CHECK(holds_all(filter, random_keys(50'000)));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

// Tests which keys a window filter remembers, and when its rotation forgets them.
#include <boost/test/unit_test.hpp>

#include "support/checks.hpp"
#include "support/variants.hpp"

namespace bloomery::test {

BOOST_AUTO_TEST_SUITE(window)

BOOST_AUTO_TEST_CASE(a_window_keeps_the_last_inserts_and_the_rate_at_every_moment) {
  constexpr std::size_t capacity = 9999;
  for (const std::uint32_t generations : {2U, 5U, 9U}) {
    window_filter<key> filter(capacity, 0.01, {.generations = generations});
    BOOST_CHECK_LE(filter.horizon(), (capacity + generations) * generations / (generations - 1));
    const std::uint64_t size = filter.size_bytes();
    const std::size_t generation_inserts = filter.horizon() / generations;
    filter.insert_many(random_keys(2 * filter.horizon()));
    // The filter is fullest just before a rotation, and emptiest just after.
    for (std::size_t inserted = 2 * filter.horizon(); inserted < 4 * filter.horizon();
         inserted += generation_inserts) {
      BOOST_CHECK_LE(false_positives(filter, 50'000), most_false_positives(50'000, 0.0105));
      filter.insert(random_key(inserted));
      BOOST_CHECK(holds_all(filter, random_keys(capacity, inserted + 1 - capacity)));
      const std::vector<key> old = random_keys(2000, inserted + 1 - filter.horizon() - 2000);
      BOOST_CHECK_LE(filter.may_contain_many(old).count(), most_false_positives(2000, 0.01));
      filter.insert_many(random_keys(generation_inserts - 1, inserted + 1));
    }
    BOOST_CHECK_EQUAL(filter.size_bytes(), size);
  }
}

BOOST_AUTO_TEST_CASE(inserting_again_renews_a_key) {
  window_filter<key, layout::classic> filter(100, 1e-6);
  filter.insert_many({1, 2});
  for (std::uint64_t round = 0; round < 20; ++round) {
    filter.insert_many(random_keys(99, round * 99));
    BOOST_CHECK(!filter.insert(1));
  }
  BOOST_CHECK(filter.insert(2));
}

BOOST_AUTO_TEST_CASE(a_key_in_several_generations_counts_once) {
  window_filter<key> filter(8000, 0.01);
  for (int round = 0; round < 20; ++round) filter.insert_many(random_keys(1000));
  BOOST_CHECK_CLOSE(filter.estimated_size(), 1000, 4.0);
}

BOOST_AUTO_TEST_CASE(a_key_survives_one_advance_less_than_there_are_generations) {
  window_filter<key> filter(1000, 0.01, {.generations = 4});
  filter.insert(1);
  for (int advances = 0; advances < 3; ++advances) filter.advance();
  BOOST_CHECK(filter.may_contain(1));
  filter.advance();
  BOOST_CHECK(!filter.may_contain(1));
}

BOOST_AUTO_TEST_CASE(bad_generations_are_named) {
  for (const std::uint32_t generations : {0U, 1U, 65U}) {
    check_throws<std::invalid_argument>(
        [=] { return window_filter<key>(10, 0.1, window_options{generations}); }, {"generations"});
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

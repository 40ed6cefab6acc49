// Tests the time to live of keys in an expiring filter, its memory, and clocks that jump.
#include <boost/test/unit_test.hpp>

#include "bloomery/any_filter.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/variants.hpp"

namespace bloomery::test {
namespace {

using namespace std::chrono_literals;
using timed_filter = expiring_filter<key, manual_clock>;

/// Lets a test set the time through `now`, and resets the clock afterwards.
struct with_clock {
  ~with_clock() { now = manual_clock::start; }
  manual_clock::time_point& now = manual_clock::time;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(expiring, with_clock)

BOOST_AUTO_TEST_CASE(a_key_lasts_its_lifetime_and_at_most_a_quarter_more_whatever_the_traffic) {
  constexpr std::size_t lifetime = 40;  // In steps, of which a period has ten.
  timed_filter filter(10, 1e-7, lifetime * 1min);
  const auto keys_of = [](std::size_t step) {
    return random_keys(step % 67 == 9 ? 20'000 : step % 5, step * 20'000);
  };
  for (std::size_t step = 0; step < 200; ++step) {
    filter.insert_many(keys_of(step));
    if (step >= lifetime) BOOST_CHECK(holds_all(filter, keys_of(step - lifetime)));
    if (step >= lifetime * 5 / 4) {
      BOOST_CHECK(filter.may_contain_many(keys_of(step - lifetime * 5 / 4)).none());
    }
    now += 1min;
  }
}

BOOST_AUTO_TEST_CASE(inserting_again_renews_a_key_singly_and_in_a_batch) {
  timed_filter filter(100, 1e-6, 1h);
  filter.insert_many({1, 2, 3});
  std::array<bool, 3> was_new{};
  for (key round = 0; round < 10; ++round) {
    now += 59min;
    BOOST_CHECK(!filter.insert(1));
    filter.insert_many({key{2}, 10 + round, 10 + round}, was_new);
    BOOST_CHECK(was_new == (std::array{false, true, false}));
  }
  BOOST_CHECK(filter.insert(3));
  BOOST_CHECK_CLOSE(filter.estimated_size(), 5, 10.0);
}

BOOST_AUTO_TEST_CASE(memory_follows_the_traffic_and_the_rate_holds) {
  timed_filter filter(100, 0.01, 4h);
  const std::uint64_t initial_bytes = filter.size_bytes();
  key next = 0;
  const auto run = [&](std::size_t keys_per_hour) {
    for (int hour = 0; hour < 8; ++hour) {
      now += 1h;
      filter.insert_many(random_keys(keys_per_hour, next));
      next += keys_per_hour;
      BOOST_CHECK_LE(false_positives(filter, 50'000), most_false_positives(50'000, 0.01));
    }
  };
  run(30'000);
  BOOST_CHECK_EQUAL(filter.slice_count(), 5U);
  BOOST_CHECK_LE(filter.size_bytes() * 8, 26U * 4 * 30'000);
  run(50);
  BOOST_CHECK_EQUAL(filter.size_bytes(), 5 * initial_bytes);
  now += 5h;
  BOOST_CHECK_EQUAL(filter.estimated_size() + filter.estimated_error_rate(), 0);
  filter.shrink_to_fit();
  BOOST_CHECK(filter.size_bytes() == 0);
  BOOST_CHECK(filter.insert(1));
  BOOST_CHECK(filter.may_contain(1));
}

BOOST_AUTO_TEST_CASE(keys_age_while_the_filter_is_saved) {
  timed_filter filter(100, 1e-6, 1h, seed{5});
  filter.insert(1);
  now += 30min;
  filter.insert(2);
  const std::string stored = saved(filter);
  const auto view = map<timed_filter>(bytes_of(stored));
  now += 45min;
  const auto loaded = load<timed_filter>(bytes_of(stored));
  BOOST_CHECK(loaded.lifetime() == 1h);
  BOOST_CHECK(!loaded.may_contain(1));
  BOOST_CHECK(loaded.may_contain(2));
  BOOST_CHECK(!view.may_contain(1));
  BOOST_CHECK(view.may_contain(2));
}

BOOST_AUTO_TEST_CASE(a_clock_that_jumps_back_loses_no_key) {
  timed_filter filter(100, 1e-6, 1h);
  filter.insert(1);
  for (const auto jump : {5h, 24h * 90'000}) {  // The second jump goes before the epoch.
    now = manual_clock::start - jump;
    filter.insert(static_cast<key>(jump.count()));
    BOOST_CHECK(filter.may_contain(1));
  }
  now = manual_clock::start + 1h;
  BOOST_CHECK(filter.may_contain_many({1, 5, 24 * 90'000}).all());
}

BOOST_AUTO_TEST_CASE(after_a_clock_that_was_ahead_every_key_expires_in_time_and_none_early) {
  for (const auto minute : {0min, 7min, 14min}) {
    for (const bool reloaded : {false, true}) {
      const auto true_time = manual_clock::start + minute;
      timed_filter filter(100, 1e-6, 1h);
      now = true_time - 59min;
      filter.insert(0);
      now = true_time;
      filter.insert(1);
      now = true_time + 24h * 365;
      filter.insert(2);
      now = true_time;
      filter.insert_many({3});
      if (reloaded) filter = load<timed_filter>(saved_bytes(filter));
      BOOST_CHECK(filter.may_contain_many({0, 1, 2, 3}).all());
      now = true_time + 1h;
      BOOST_CHECK(filter.may_contain_many({1, 2, 3}).all());
      now = true_time + 75min;
      BOOST_CHECK(filter.may_contain_many({0, 1, 2, 3}).none());
      BOOST_CHECK(filter.insert(2));
    }
  }
}

BOOST_AUTO_TEST_CASE(keys_expire_without_inserts_after_a_clock_that_was_ahead) {
  timed_filter filter(100, 1e-6, 1h);
  now += 24h * 365;
  filter.insert(1);
  for (const auto elapsed : {0min, 60min, 75min}) {
    now = manual_clock::start + elapsed;
    BOOST_CHECK_EQUAL(filter.may_contain(1), elapsed <= 1h);
  }
  BOOST_CHECK(filter.insert(1));
}

BOOST_AUTO_TEST_CASE(constant_traffic_loses_no_key_while_the_clock_is_wrong_for_a_time) {
  constexpr key lifetime = 40;  // In minutes. One key is inserted each minute.
  for (const auto error : {-525'600min, -333min, -47min, -25min, -3min}) {
    for (const key wrong_for : {1U, 17U, 100U}) {
      BOOST_TEST_INFO_SCOPE(error.count() << " minutes off for " << wrong_for);
      timed_filter filter(100, 1e-7, lifetime * 1min);
      std::size_t early = 0;
      std::size_t late = 0;
      for (key step = 0; step < 300; ++step) {
        const bool wrong = step >= 63 && step < 63 + wrong_for;
        now = manual_clock::start + step * 1min + (wrong ? error : 0min);
        filter.insert(step);
        if (step % 50 == 20) filter = load<timed_filter>(saved_bytes(filter));
        // A short leap forward cannot be told from time that passes.
        const key guaranteed_age = error > -1h && wrong_for > 1 ? 0 : lifetime;
        if (step >= guaranteed_age && !filter.may_contain(step - guaranteed_age)) ++early;
        if (step >= 3 * lifetime && filter.may_contain(step - 3 * lifetime)) ++late;
      }
      BOOST_CHECK_EQUAL(early, 0U);
      BOOST_CHECK_EQUAL(late, 0U);
      BOOST_CHECK_LE(filter.slice_count(), 5U);
    }
  }
}

BOOST_AUTO_TEST_CASE(an_expired_key_is_new_again_after_a_time_without_inserts) {
  timed_filter filter(100, 1e-6, 1h);
  for (int round = 0; round < 20; ++round) {
    BOOST_CHECK(filter.insert(1));
    BOOST_CHECK_LE(filter.slice_count(), 2U);
    now += 3h;
  }
}

BOOST_AUTO_TEST_CASE(at_a_low_rate_a_period_takes_nearly_what_digests_allow_within_its_budget) {
  // A fifth of the rate allows 2^63 times as many keys, which are 1.8 million here.
  constexpr double rate = 1e-12;
  timed_filter filter(1000, rate, 1h);
  const std::vector<key> keys = random_keys(2'000'000);
  const std::span first = std::span(keys).first(1'400'000);
  filter.insert_many(first);
  check_throws<std::length_error>([&] { filter.insert_many(keys); }, {"cannot grow past"});
  double budgets = 0;
  for (const slice_descriptor& slice : filter.describe().slices) budgets += slice.error_rate;
  BOOST_CHECK_LE(budgets, rate / 5 * (1 + 1e-9));

  now += 15min;  // The next period's first slice is sized by the keys of this one.
  BOOST_CHECK(filter.insert(absent));
  BOOST_CHECK(load<timed_filter>(bytes_of(saved(filter))).may_contain_many(first).all());
}

BOOST_AUTO_TEST_CASE(bad_lifetimes_and_times_are_refused) {
  for (const auto lifetime : {0h, -1h, 24h * 40'000}) {
    check_throws<std::invalid_argument>([=] { return timed_filter(10, 0.1, lifetime); },
                                        {"lifetime"});
  }
  check_throws<std::invalid_argument>([] { return any_filter<key>("window", 9, 0.1, 1h); },
                                      {"lifetime"});
  BOOST_CHECK(
      load<timed_filter>(bytes_of(saved(any_filter<key>("expiring", 9, 0.1, 2s)))).lifetime() ==
      2s);
  descriptor forged = filled<timed_filter>(10).describe();
  forged.parameters.back() = std::byte{0x70};
  check_throws<format_error>(
      [&] { return timed_filter::restore(forged, [](std::size_t) { return storage::owned<>(); }); },
      {"expiring"});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

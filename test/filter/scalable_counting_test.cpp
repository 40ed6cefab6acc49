// Tests erases in the scalable counting filter, mostly against a model: the multiset of keys that
// the filter should hold.
#include <random>

#include <boost/test/unit_test.hpp>

#include "support/checks.hpp"
#include "support/variants.hpp"

namespace bloomery::test {

using erasing_chains =
    std::tuple<scalable_counting_filter<key>, scalable_counting_filter<key, layout::classic>>;

namespace {

/// A filter and its model, which every call changes together.
template <class Filter>
struct modelled_filter {
  Filter filter{200, 0.01};
  std::vector<key> live{};  // One element for each insert that no erase has undone.
  std::mt19937_64 random{2026};
  std::uint64_t next = 0;

  void insert(key k) {
    filter.insert(k);
    live.push_back(k);
  }
  void insert_new() { insert(random_key(next++)); }
  void insert_again() { insert(live[random() % live.size()]); }
  void erase_any() {
    std::swap(live[random() % live.size()], live.back());
    BOOST_REQUIRE(filter.erase(live.back()));
    live.pop_back();
  }
  void check(std::size_t max_pending) const {
    BOOST_REQUIRE(holds_all(filter, live));
    BOOST_CHECK_LE(false_positives(filter, 50'000), 500U);
    BOOST_CHECK_LE(filter.pending_erases(), max_pending);
  }
  void reload() {
    std::istringstream stored(saved(filter));
    Filter loaded = load<Filter>(stored);
    BOOST_REQUIRE(loaded == filter);
    filter = std::move(loaded);
  }
};

}  // namespace

BOOST_AUTO_TEST_SUITE(scalable_counting)

BOOST_AUTO_TEST_CASE_TEMPLATE(growth_repeats_churn_and_reloads_lose_no_key, Filter,
                              erasing_chains) {
  modelled_filter<Filter> model;
  model.insert_new();
  for (int phase = 0; phase < 24; ++phase) {
    // The set grows for eight phases, churns for twelve, and shrinks.
    const unsigned erase_percent = phase < 8 ? 25 : phase < 20 ? 50 : 65;
    for (int step = 0; step < 8000; ++step) {
      if (model.random() % 100 < erase_percent && model.live.size() > 1) {
        model.erase_any();
      } else {
        model.random() % 5 == 0 ? model.insert_again() : model.insert_new();
      }
    }
    model.check(20 + model.live.size() / 150);
    model.reload();
  }
  BOOST_CHECK_GE(model.filter.slice_count(), 7U);
}

// A high rate makes many keys match several slices. The second chain has more slices than a
// `slice_mask` has bits.
BOOST_AUTO_TEST_CASE_TEMPLATE(batches_equal_single_calls_while_slices_are_added_and_freed, Filter,
                              erasing_chains) {
  for (const double factor : {2.0, 1.01}) {
    Filter batched(40, 0.3, growth_options{.growth_factor = factor, .tightening_ratio = 0.97});
    Filter looped = batched;
    std::vector<key> keys = random_keys(9000);
    for (std::size_t i = 7; i < keys.size(); i += 7) keys[i] = keys[random_key(i) % i];
    const auto answers = std::make_unique<bool[]>(keys.size());
    std::size_t mismatches = 0;
    for (int round = 0; round < 2; ++round) {
      batched.insert_many(keys, {answers.get(), keys.size()});
      for (std::size_t i = 0; i < keys.size(); ++i)
        mismatches += looped.insert(keys[i]) != answers[i];
      BOOST_CHECK(batched == looped);
      const std::size_t slices = batched.slice_count();
      BOOST_CHECK_GT(slices, factor == 2 ? 5U : 64U);
      if (round == 1) std::ranges::reverse(keys);
      batched.erase_many(keys, {answers.get(), keys.size()});
      for (std::size_t i = 0; i < keys.size(); ++i)
        mismatches += looped.erase(keys[i]) != answers[i];
      BOOST_CHECK(batched == looped);
      BOOST_CHECK_LT(batched.slice_count(), slices);
    }
    BOOST_CHECK_EQUAL(mismatches, 0U);
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(memory_is_flat_under_constant_churn, Filter, erasing_chains) {
  constexpr std::size_t live_keys = 10'000;
  modelled_filter<Filter> model;
  while (model.live.size() < live_keys) model.insert_new();
  const std::uint64_t size = model.filter.size_bytes();
  for (std::size_t step = 0; step < 30 * live_keys; ++step) {
    model.erase_any();
    model.insert_new();
  }
  model.check(40);
  BOOST_CHECK_EQUAL(model.filter.size_bytes(), size);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(every_key_can_be_erased_and_reinserted_again_and_again, Filter,
                              erasing_chains) {
  modelled_filter<Filter> model;
  const std::vector<key> keys = random_keys(5000);
  for (const key k : keys) model.insert(k);
  const std::uint64_t size = model.filter.size_bytes();
  BOOST_CHECK_EQUAL(model.filter.slice_count(), 5U);
  for (int round = 0; round < 10; ++round) {
    for (const key k : keys) {
      model.filter.erase(k);
      model.filter.insert(k);
    }
    model.check(0);
  }
  for (int round = 0; round < 10; ++round) {
    while (!model.live.empty()) model.erase_any();
    BOOST_CHECK_LE(model.filter.pending_erases(), 3U);
    for (const key k : keys) model.insert(k);
    model.check(0);
  }
  BOOST_CHECK_EQUAL(model.filter.size_bytes(), size);
}

BOOST_AUTO_TEST_CASE(an_ambiguous_erase_is_pending_and_an_insert_cancels_it) {
  auto filter = filled<scalable_counting_filter<key>>(4000, 0.2);
  std::uint64_t number = 0;
  auto before = filter;
  for (; filter.pending_erases() == 0; ++number) {
    before = filter;
    filter.erase(random_key(number));
  }
  const key pending_key = random_key(number - 1);
  BOOST_CHECK(filter.may_contain(pending_key));
  auto cancelled = filter;
  BOOST_CHECK(!cancelled.insert(pending_key));
  BOOST_CHECK(cancelled == before);

  scalable_counting_filter<key> merged(10, 0.2);
  merged.merge(filter);
  BOOST_CHECK_EQUAL(merged.pending_erases(), 1U);

  filter.erase_many(random_keys(4000 - number, number));
  filter.retry_pending_erases();
  BOOST_CHECK(!filter.may_contain(pending_key));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(keys_added_twice_and_removed_twice_leave_nothing, Filter,
                              erasing_chains) {
  Filter filter(1000, 0.01);
  const std::vector<key> keys = random_keys(100'000);
  filter.insert_many(keys);
  filter.insert_many(keys);
  std::istringstream stored(saved(filter));
  Filter merged(10, 0.01);  // The notes have to follow their slices.
  merged.merge(load<Filter>(stored));
  for (Filter* const subject : {&filter, &merged}) {
    subject->erase_many(keys);
    BOOST_CHECK(holds_all(*subject, keys));
    subject->erase_many(keys);
    BOOST_CHECK_EQUAL(subject->pending_erases(), 0U);
    BOOST_CHECK(subject->may_contain_many(keys).none());
    BOOST_CHECK_EQUAL(subject->estimated_size(), 0);
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(memory_is_flat_and_few_erases_are_pending_when_keys_come_twice,
                              Filter, erasing_chains) {
  constexpr std::size_t live_keys = 10'000;
  Filter filter(200, 0.01);
  std::uint64_t size = 0;
  std::size_t max_pending = 0;
  for (std::size_t i = 0; i < 40 * live_keys; ++i) {
    filter.insert(i);
    if (i >= live_keys / 2) filter.insert(i - live_keys / 2);
    if (i >= live_keys) {
      filter.erase(i - live_keys);
      filter.erase(i - live_keys);
    }
    if (i == live_keys) size = size_bytes(filter.describe());
    if (i % 100 == 0) max_pending = std::max(max_pending, filter.pending_erases());
  }
  BOOST_CHECK(holds_all(filter, sequential_keys(live_keys, 39 * live_keys)));
  BOOST_CHECK_EQUAL(size_bytes(filter.describe()), size);
  BOOST_CHECK_LE(max_pending, 2 * live_keys / 100);
}

BOOST_AUTO_TEST_CASE(a_million_erases_of_one_key_take_one_entry) {
  auto filter = filled<scalable_counting_filter<key>>(4000);
  const std::uint64_t size = saved_size(filter);
  auto other = filled<scalable_counting_filter<key>>(90);
  other.insert_many(std::vector<key>(1'000'000, random_key(0)));
  filter.merge(other);  // Now two slices hold the key, so its erases stay ambiguous.
  filter.insert_many(std::vector<key>(1'000'000, random_key(0)));
  filter.erase_many(std::vector<key>(2'000'000, random_key(0)));
  BOOST_CHECK_EQUAL(filter.pending_erases(), 1'000'000U);
  BOOST_CHECK_LE(saved_size(filter), size + saved_size(other) + 1000);
  std::istringstream stored(saved(filter));
  BOOST_CHECK_EQUAL(load<decltype(filter)>(stored).pending_erases(), 1'000'000U);
}

BOOST_AUTO_TEST_CASE(inserting_only_absent_keys_loses_keys_once_others_are_erased) {
  scalable_counting_filter<key> filter(1000, 0.01);
  for (const key k : random_keys(100'000)) {
    if (!filter.may_contain(k)) filter.insert(k);
  }
  filter.erase_many(random_keys(50'000));
  BOOST_CHECK_GT((~filter.may_contain_many(random_keys(50'000, 50'000))).count(), 100U);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

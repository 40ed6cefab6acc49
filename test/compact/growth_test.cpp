// Growth and shrinking of the compact filter: its keys against a reference multiset, its memory,
// its limits, and the determinism of its bytes.
#include <random>
#include <unordered_map>

#include "../../src/kinds/compact/sizing.hpp"
#include "bloomery/detail/kernel/dispatch.hpp"
#include "bloomery/kernel.hpp"
#include "helpers.hpp"

namespace bloomery::test {
namespace {

/// A filter, with a reference model of the keys that it must hold.
struct filter_with_model {
  filter_type filter;
  std::vector<key> live{};  // One element for each insert that no erase has undone.
  std::mt19937_64 random{2026};
  std::uint64_t next = 0;

  void insert(key k) {
    const bool present = filter.may_contain(k);
    BOOST_REQUIRE_NE(filter.insert(k), present);
    live.push_back(k);
  }

  void erase_any() {
    std::swap(live[random() % live.size()], live.back());
    if (!filter.erase(live.back())) BOOST_FAIL("a key was lost");
    live.pop_back();
  }

  /// Makes random changes. A fifth of the inserts are repeats, which favour keys that are repeated
  /// already.
  void run(std::size_t steps, unsigned erase_percent) {
    for (std::size_t step = 0; step < steps; ++step) {
      if (random() % 100 < erase_percent && !live.empty()) {
        erase_any();
      } else {
        insert(random() % 5 == 0 && !live.empty() ? live[random() % live.size()] : next++);
      }
    }
  }

  void merge_another(std::size_t count) {
    filter_type other(1 + random() % count, filter.error_rate(), both_goals[count / 10 % 2]);
    for (std::size_t i = 0; i < count; ++i) {
      live.push_back(i % 2 == 0 && !live.empty() ? live[random() % live.size()] : next++);
      other.insert(live.back());
    }
    const double both = filter.error_rate_bound() + other.error_rate_bound();
    filter.merge(other, max_error_rate{});
    BOOST_CHECK_LE(filter.error_rate_bound(), both);
  }

  /// Compares the filter with the model, and then saves and loads it, which validates every word.
  void check_and_reload() {
    BOOST_REQUIRE_EQUAL(filter.size(), live.size());
    BOOST_REQUIRE(holds_all(filter, live));
    std::unordered_map<key, std::uint64_t> counts;
    for (const key k : live) ++counts[k];
    const std::string stored = saved(filter);
    const auto view = map<filter_type>(bytes_of(stored));
    std::size_t too_high = 0;
    for (const auto& [k, count] : counts) {
      if (view.count(k) < count) BOOST_FAIL("a count is too low");
      too_high += view.count(k) > count ? 1U : 0U;
    }
    BOOST_CHECK_LE(too_high, most_false_positives(counts.size(), 2 * filter.error_rate_bound()));
    check_rate(filter, 50'000);
    // `estimated_size` counts within the lines, and `estimated_union_size` in a list of entries.
    BOOST_CHECK_EQUAL(view.estimated_size(), filter.estimated_union_size(filter));
    filter_type loaded = load<filter_type>(bytes_of(stored));
    BOOST_REQUIRE(loaded == filter);
    filter = std::move(loaded);
  }
};

using either_access = std::tuple<filter_type, concurrent_compact_filter<key>>;

}  // namespace

BOOST_AUTO_TEST_SUITE(compact_growth)

BLOOMERY_TEST_BOTH_GOALS(growth_churn_shrinking_merges_and_reloads_lose_no_key) {
  for (const double rate : {0.5, 0.01, 1e-6, 1e-12}) {
    BOOST_TEST_INFO_SCOPE("rate " << rate);
    filter_with_model model{filter_type(10, rate, goal)};
    for (int phase = 0; phase < 14; ++phase) {
      // It grows, churns, shrinks to nothing, and grows again.
      model.run(60'000, phase < 4 ? 15 : phase < 7 ? 50 : phase < 12 ? 85 : 30);
      model.check_and_reload();
      BOOST_CHECK_EQUAL(model.filter.error_rate_bound(), rate);
    }
    for (const std::size_t count : {10U, 3000U, 90'000U}) {
      model.merge_another(count);
      model.run(10'000, 50);
      model.check_and_reload();
    }
    while (!model.live.empty()) model.erase_any();
    BOOST_CHECK_EQUAL(model.filter.estimated_error_rate(), 0);
    BOOST_CHECK_LT(model.filter.size_bytes(), 2000U);
  }
}

BLOOMERY_TEST_BOTH_GOALS(tables_split_and_join_and_the_oldest_entries_can_still_be_erased) {
  constexpr std::size_t count = 1'500'000;
  filter_type filter(10, 0.03, goal);
  const std::uint64_t first_size = filter.size_bytes();
  filter.insert_many(sequential_keys(count));
  BOOST_CHECK_GE(filter.slice_words().size(), 4U);
  check_rate(filter);
  BOOST_CHECK(load<filter_type>(bytes_of(saved(filter))) == filter);

  std::size_t erased = 0;
  for (const std::size_t left : {1'400'000U, 500'000U, 50'000U, 5000U}) {
    filter.erase_many(sequential_keys(count - left - erased, erased));
    erased = count - left;
    BOOST_CHECK(holds_all(filter, sequential_keys(left, erased)));
    BOOST_CHECK(load<filter_type>(bytes_of(saved(filter))) == filter);
    BOOST_CHECK_LE(bits_per_key(filter), for_memory ? 27 : 32);
    check_rate(filter);
  }
  filter.erase_many(sequential_keys(count - erased, erased));
  BOOST_CHECK_EQUAL(filter.slice_words().size(), 1U);
  BOOST_CHECK_LE(filter.size_bytes(), first_size);
}

BLOOMERY_TEST_BOTH_GOALS(a_filter_sized_in_advance_takes_at_most_14_or_23_bits_and_does_not_grow) {
  for (std::size_t count = 20'000; count < 700'000; count += count / 5) {
    filter_type filter(count, 0.01, goal);
    const std::uint64_t size = filter.size_bytes();
    filter.insert_many(random_keys(count));
    BOOST_CHECK_EQUAL(filter.size_bytes(), size);
    BOOST_CHECK_GE(filter.capacity(), count);
    BOOST_CHECK_LE(bits_per_key(filter), for_memory ? 14 : 23);
  }
}

BLOOMERY_TEST_BOTH_GOALS(thousandfold_growth_takes_at_most_21_or_24_bits) {
  for (const std::size_t first : {100U, 777U, 1300U}) {
    filter_type filter(first, 0.01, goal);
    double max_bits = 0;
    for (std::size_t inserted = 0; inserted < 1000 * first; inserted += 1000) {
      filter.insert_many(random_keys(1000, inserted));
      if (inserted >= 99'000) max_bits = std::max(max_bits, bits_per_key(filter));
    }
    BOOST_CHECK_LE(max_bits, for_memory ? 21 : 24);
    check_rate(filter);
  }
}

BLOOMERY_TEST_BOTH_GOALS(every_kernel_gives_the_same_bytes) {
  const std::string_view default_kernel = kernel_name();
  std::vector<std::string> results;
  std::vector<std::string_view> names = supported_kernels();
#ifdef __x86_64__
  if (names.size() > 1) names.emplace_back("avx2 without pdep");
#endif
  for (const std::string_view name : names) {
#ifdef __x86_64__
    if (name == "avx2 without pdep") kernel::active_cpu = kernel::cpu::avx2_slow_deposit;
#endif
    if (name != "avx2 without pdep") use_kernel(name);
    filter_type filter(50, 0.02, goal);
    filter.insert_many(random_keys(300'000));
    filter.insert_many(random_keys(50'000));
    filter.erase_many(random_keys(200'000));
    for (const key k : random_keys(3000, 199'000)) {
      filter.insert(k, copies{1 + k % 7});
      filter.erase(k + 1);
    }
    to_string(filter.may_contain_many(random_keys(500'000)), results.emplace_back());
    results.back() += saved(load<filter_type>(bytes_of(saved(filter))));
    results.back() += std::to_string(filter.estimated_size());
    for (const double rate : {0.01, 1e-5}) {  // With no repeats, and so in lanes of both widths.
      filter_type distinct(100, rate, goal);
      for (const key k : random_keys(250'000)) distinct.insert(k);
      for (const key k : random_keys(100'000)) distinct.erase(k);
      for (const key k : random_keys(20'000, 90'000))
        results.back() += distinct.may_contain(k) ? '1' : '0';
      results.back() += saved(distinct) + std::to_string(distinct.estimated_size());
    }
    BOOST_CHECK_MESSAGE(results.back() == results.front(), name);
  }
  use_kernel(default_kernel);
}

BLOOMERY_TEST_BOTH_GOALS(memory_does_not_thrash_at_a_boundary) {
  filter_type filter(10, 0.01, goal);
  std::size_t inserted = 0;
  for (const bool growing : {true, true, true, false, false, false}) {
    while (inserted < 5000) filter.insert(inserted++);
    for (const std::uint64_t size = filter.size_bytes(); filter.size_bytes() == size;) {
      growing ? filter.insert(inserted++) : filter.erase(--inserted);
    }
    const std::uint64_t size = filter.size_bytes();
    filter_type swinging = filter;
    swinging.erase_many(sequential_keys(300));
    BOOST_CHECK_EQUAL(swinging.size_bytes(), size);
    swinging.insert_many(sequential_keys(600, absent));
    BOOST_CHECK_EQUAL(swinging.size_bytes(), size);
  }
}

BLOOMERY_TEST_BOTH_GOALS(reserved_space_is_kept_until_shrink_to_fit) {
  auto filter = filled_for(goal, 1000);
  filter.reserve(400'000);
  const std::uint64_t size = filter.size_bytes();
  filter.insert_many(random_keys(399'000, 1000));
  filter.erase_many(random_keys(380'000));
  BOOST_CHECK_EQUAL(filter.size_bytes(), size);
  BOOST_CHECK_GE(filter.capacity(), 400'000U);
  filter.shrink_to_fit();
  BOOST_CHECK_LE(bits_per_key(filter), for_memory ? 18 : 23);
  BOOST_CHECK(holds_all(filter, random_keys(20'000, 380'000)));
  check_rate(filter);
  filter.erase_many(random_keys(20'000, 380'000));
  BOOST_CHECK_LE(filter.size_bytes(), 1000U);

  filter_type empty(10, 0.01, goal);
  empty.reserve(50'000);
  BOOST_CHECK_EQUAL(empty.size_bytes(), filter_type(50'000, 0.01, goal).size_bytes());
}

BOOST_AUTO_TEST_CASE(a_refused_insert_changes_nothing) {
  const auto fill = [](filter_type filter, std::string_view reason) {
    std::size_t accepted = 0;
    check_throws<std::length_error>(
        [&] {
          for (;; ++accepted) filter.insert(accepted);
        },
        {reason});
    const filter_type before = filter;
    check_throws<std::length_error>([&] { return filter.insert(accepted); }, {reason});
    BOOST_CHECK(filter == before);
    BOOST_CHECK_EQUAL(filter.size(), accepted);
    BOOST_CHECK(holds_all(filter, sequential_keys(accepted)));
    BOOST_CHECK_GE(accepted, filter.max_capacity());
    BOOST_CHECK_LE(accepted, 3 * filter.max_capacity());
    BOOST_CHECK_LE(filter.estimated_error_rate(), filter.error_rate());
    filter.erase_many(sequential_keys(100));
    BOOST_CHECK(filter.insert(accepted));
    return filter;
  };
  filter_type capped =
      fill({100, 0.01, growth_options{.max_bytes = 50'000}}, "memory cap of 50000");
  BOOST_CHECK_LE(capped.size_bytes(), 50'000U);
  BOOST_CHECK_GT(capped.size_bytes(), 40'000U);
  fill({1000, 0.001, growth_options{.max_bytes = 2'000'000}}, "memory cap");
  fill({1000, 1e-12}, "error rate of 1e-12");
  fill({100, 0.01, optimize_for::speed, growth_options{.max_bytes = 500'000}}, "memory cap");
  fill({100, 0.001, optimize_for::speed, growth_options{.max_bytes = 500'000}}, "memory cap");
  fill({1000, 1e-12, optimize_for::speed}, "error rate of 1e-12");
  check_throws<std::length_error>([&] { capped.reserve(100'000); }, {"memory cap"});
  check_throws<std::length_error>([&] { capped.merge(filled<filter_type>(20'000)); },
                                  {"memory cap"});
  BOOST_CHECK_GT(fill({100, 1e-14}, "error rate of 1e-14").size(), 25'000U);  // At most 92,233 fit.
  check_throws<std::length_error>([] { return filter_type(1'000'000, 0.01, {.max_bytes = 1000}); },
                                  {"memory cap"});
  check_throws<std::invalid_argument>([] { return filter_type(9, 0.1, {.growth_factor = 4}); },
                                      {"only max_bytes"});
}

BLOOMERY_TEST_BOTH_GOALS(a_filter_takes_its_max_capacity_however_small_it_began) {
  std::size_t checked = 0;
  const auto check = [&](auto filter) {
    const std::uint64_t promised = std::min<std::uint64_t>(filter.max_capacity(), 20'000);
    BOOST_CHECK_NO_THROW(filter.insert_many(sequential_keys(promised)));
    checked += promised;
  };
  using concurrent = concurrent_compact_filter<key>;
  // A budget that is a power of two can be spent to the last unit.
  for (const double rate : {0.03, 0x1p-20, 0x1p-44, 1e-13, 1e-15, 0x1p-50, 1e-16}) {
    for (const std::uint64_t capacity : {1U, 2U, 9U, 54U, 320U}) {
      BOOST_TEST_INFO_SCOPE("from " << capacity << " keys at " << rate);
      check(filter_type(capacity, rate, goal));
      check(concurrent(capacity, rate, goal));
      check(concurrent(filter_type(capacity, rate, goal)));
      for (const std::uint64_t cap : {330U, 600U, 30'000U}) {
        const detail::compact_settings settings{capacity, rate, cap, goal};
        if (detail::compact::first_size_bytes(settings) > cap) continue;
        check(filter_type(capacity, rate, goal, {.max_bytes = cap}));
      }
    }
  }
  BOOST_CHECK_GT(checked, 1'000'000U);
  BOOST_CHECK_GT(filter_type(1, 1e-15, goal).max_capacity(), 1500U);
}

BLOOMERY_TEST_BOTH_GOALS(the_oldest_keys_test_absent_after_their_erase_as_often_as_any_other) {
  filter_type filter(1000, 0.01, goal);
  filter.insert_many(random_keys(500'000));
  filter.erase_many(random_keys(4000));
  BOOST_CHECK_LE(filter.may_contain_many(random_keys(4000)).count(),
                 most_false_positives(4000, 0.01));
}

// Replaying a write-ahead log over a snapshot depends on this determinism.
BOOST_AUTO_TEST_CASE_TEMPLATE(single_calls_on_a_loaded_filter_match_batches_on_the_original, Filter,
                              either_access) {
  for_both_goals([](optimize_for goal) {
    Filter original(10, 0.03, goal);
    std::vector<key> live;
    std::mt19937_64 random(7);
    for (std::size_t round = 0; round < 24; ++round) {
      auto reloaded = load<Filter>(bytes_of(saved(original)));
      std::vector<key> added = random_keys(round < 14 ? 15'000 : 500, 12'000 * round);
      added.insert(added.end(), round, added.front());
      live.insert(live.end(), added.begin(), added.end());
      std::shuffle(live.begin(), live.end(), random);
      const std::span erased = std::span(live).last(live.size() / (round < 14 ? 20 : 2));

      std::vector<bool> in_batches;
      original.insert_many(added, std::back_inserter(in_batches));
      original.erase_many(erased, std::back_inserter(in_batches));
      std::vector<bool> singly;
      singly.reserve(in_batches.size());
      for (const key k : added) singly.push_back(reloaded.insert(k));
      for (const key k : erased) singly.push_back(reloaded.erase(k));
      BOOST_REQUIRE(singly == in_batches);
      BOOST_REQUIRE(reloaded == original);
      live.resize(live.size() - erased.size());
    }
  });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

// What every filter promises, whatever its kind.
#include <cmath>
#include <forward_list>
#include <iterator>
#include <limits>
#include <memory>
#include <sstream>
#include <type_traits>

#include <boost/test/unit_test.hpp>

#include "support/checks.hpp"
#include "support/variants.hpp"

namespace bloomery::test {

BOOST_AUTO_TEST_SUITE(contract)

BOOST_AUTO_TEST_CASE_TEMPLATE(a_key_is_absent_until_it_is_inserted, Filter, variants) {
  in_each_form<Filter>([&](const maker<Filter>& make) {
    Filter filter = make(100, 0.001);
    BOOST_CHECK(!filter.may_contain(7));
    BOOST_CHECK(filter.insert(7));
    BOOST_CHECK(filter.may_contain(7));
    BOOST_CHECK(!filter.insert(filter.digest_of(7)));
    BOOST_CHECK(!filter.may_contain(8));
    filter.clear();
    BOOST_CHECK(!filter.may_contain(7));
    BOOST_CHECK(filter == make(100, 0.001));
  });
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_capacity_of_zero_is_taken_as_one, Filter, variants) {
  in_each_form<Filter>([&](const maker<Filter>& make) {
    BOOST_CHECK(make(0, 0.01).describe() == make(1, 0.01).describe());
  });
  const std::string kind = Filter().stats().kind;
  BOOST_CHECK(any_filter<key>(kind, 0, 0.01) == any_filter<key>(kind, 1, 0.01));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_filter_from_keys_is_sized_for_them_and_holds_them, Filter,
                              variants) {
  const std::vector<key> keys = random_keys(300);
  Filter expected(keys.size(), 0.01, seed{5});
  expected.insert_many(keys);
  // This range does not know its size.
  BOOST_CHECK(Filter(std::forward_list<key>(keys.begin(), keys.end()), 0.01, seed{5}) == expected);
  BOOST_CHECK(Filter(std::vector<key>(), 0.01) == Filter(1, 0.01));
  BOOST_CHECK(Filter({4, 9}, 0.01).may_contain(9));
  // Counting the keys of a stream would use them up.
  static_assert(
      !std::constructible_from<
          Filter, detail::iterator_pair<std::istream_iterator<key>, std::istream_iterator<key>>,
          double>);
}

BOOST_AUTO_TEST_CASE(the_options_of_a_kind_may_follow_the_keys_and_the_rate) {
  using std::chrono::hours;
  const std::vector<std::string_view> keys{"a", "b"};
  BOOST_CHECK(expiring_filter<std::string>(keys, 0.01, hours(3)).lifetime() == hours(3));
  BOOST_CHECK(any_filter<std::string>("expiring", keys, 0.01, hours(3)).lifetime() == hours(3));
  BOOST_CHECK(compact_filter<std::string>(keys, 0.01, optimize_for::speed).optimized_for() ==
              optimize_for::speed);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_batch_means_what_the_loop_means, Filter, variants) {
  in_each_form<Filter>([&](const maker<Filter>& make) {
    std::vector<key> keys = random_keys(5000);
    for (std::size_t at = 3; at < keys.size(); at += 3) keys[at] = keys[at - 1 - at % 700 / 3];
    Filter batched = make.for_keys(2000, 0.05);
    Filter unanswered = batched;
    Filter looped = batched;
    const auto answers = std::make_unique<bool[]>(keys.size());
    const std::span out(answers.get(), keys.size());
    const auto agree = [&](auto single) {
      return std::equal(keys.begin(), keys.end(), out.begin(),
                        [&](key k, bool b) { return single(k) == b; });
    };

    batched.insert_many(keys, out);
    unanswered.insert_many(keys);
    BOOST_CHECK(agree([&](key k) { return looped.insert(k); }));
    BOOST_CHECK(batched == looped);
    BOOST_CHECK(unanswered == looped);

    for (std::size_t at = 0; at < keys.size(); at += 2) keys[at] += 1;
    batched.may_contain_many(keys, out);
    BOOST_CHECK(agree([&](key k) { return looped.may_contain(k); }));
    const boost::dynamic_bitset<> bits = batched.may_contain_many(keys);
    BOOST_REQUIRE_EQUAL(bits.size(), keys.size());
    BOOST_CHECK(agree([&, at = std::size_t{0}](key) mutable { return bits[at++]; }));

    if constexpr (erases<Filter>) {
      batched.erase_many(keys, out);
      BOOST_CHECK(agree([&](key k) { return looped.erase(k); }));
      BOOST_CHECK(batched == looped);
    }
  });
}

BOOST_AUTO_TEST_CASE_TEMPLATE(only_a_fixed_size_filter_forgets_the_order_of_its_keys, Filter,
                              variants) {
  in_each_form<Filter>([&](const maker<Filter>& make) {
    std::vector<key> keys = random_keys(20'000);
    const auto bytes_after_inserts = [&] {
      Filter filter = make(2000, 0.01);
      filter.insert_many(keys);
      return saved(filter);
    };
    const std::string forward = bytes_after_inserts();
    BOOST_CHECK(bytes_after_inserts() == forward);
    std::ranges::reverse(keys);
    BOOST_CHECK_EQUAL(bytes_after_inserts() == forward, fixed_size<Filter>);
  });
}

BOOST_AUTO_TEST_CASE_TEMPLATE(bad_parameters_are_named, Filter, variants) {
  in_each_form<Filter>([&](const maker<Filter>& make) {
    const auto refused = [&](double rate, std::string_view shown) {
      check_throws<std::invalid_argument>([&] { return make(100, rate); }, {"error rate", shown});
    };
    refused(0, "not 0");
    refused(1, "not 1");
    refused(2, "not 2");
    refused(-1, "not -1");
    refused(std::numeric_limits<double>::quiet_NaN(), "nan");
    refused(1e-30, "1e-30 is out of reach");
    check_throws<std::length_error>([&] { return make(1'000'000'000'000'000'000, 0.01); },
                                    {"capacity of 1000000000000000000"});
    check_throws<std::length_error>([&] { return make(~std::uint64_t{0}, 0.01); },
                                    {"negative number -1"});
    check_throws<std::invalid_argument>([&] { return make(0, 1000); }, {"capacity comes first"});
    refused(5, "for 5%, give 0.05");
  });
}

BOOST_AUTO_TEST_CASE_TEMPLATE(overfilling_shows_in_the_estimates, Filter, variants) {
  in_each_form<Filter>([&](const maker<Filter>& make) {
    Filter filter = make(5000, 0.01);
    BOOST_CHECK_EQUAL(filter.estimated_size(), 0);
    BOOST_CHECK_EQUAL(filter.estimated_error_rate(), 0);
    filter.insert_many(random_keys(200'000));
    BOOST_CHECK(std::isfinite(filter.estimated_size()));
    if constexpr (fixed_size<Filter>) {
      BOOST_CHECK_GT(filter.estimated_error_rate(), 0.99);
      BOOST_CHECK_LE(filter.estimated_error_rate(), 1);
    } else {
      BOOST_CHECK_LE(filter.estimated_error_rate(), 0.01);
    }
  });
}

BOOST_AUTO_TEST_CASE_TEMPLATE(unions_count_shared_keys_once, Filter, variants) {
  in_each_form<Filter>([&](const maker<Filter>& make) {
    Filter a = make(2000, 0.01);
    Filter b = make(2000, 0.01);
    a.insert_many(random_keys(1000));
    b.insert_many(random_keys(1000, 500));
    BOOST_CHECK_CLOSE(a.estimated_union_size(b), 1500, 4.0);
    BOOST_CHECK_CLOSE(a.estimated_intersection_size(b), 500, 12.0);
    if constexpr (merges<Filter>) {
      a.merge(b);
      BOOST_CHECK(holds_all(a, random_keys(1500)));
      BOOST_CHECK_CLOSE(a.estimated_size(), 1500, 4.0);
      a.merge(a);
      BOOST_CHECK(holds_all(a, random_keys(1500)));
      BOOST_CHECK_CLOSE(a.estimated_size(), 1500, 4.0);
    }
  });
}

BOOST_AUTO_TEST_CASE_TEMPLATE(seeds_keep_filters_apart, Filter, variants) {
  in_each_form<Filter>([&](const maker<Filter>& make) {
    auto filter = make.filled(500, 0.01, seed{1});
    const auto other = make.filled(500, 0.01, seed{2});
    BOOST_CHECK(make(10, 0.01, seed{1}) != make(10, 0.01, seed{2}));
    BOOST_CHECK(filter.digest_of(1) != other.digest_of(1));
    if constexpr (merges<Filter>) {
      check_throws<std::invalid_argument>([&] { filter.merge(other); }, {"seed", "1 and 2"});
      BOOST_CHECK(filter == make.filled(500, 0.01, seed{1}));
    }
  });
}

BOOST_AUTO_TEST_CASE_TEMPLATE(iterators_swap_and_operators_work_as_on_containers, Filter,
                              variants) {
  in_each_form<Filter>([&](const maker<Filter>& make) {
    const std::vector<key> keys = random_keys(1500);
    Filter a = make(9, 0.5, seed{1});
    Filter b = make.for_keys(keys.size());
    b.insert(keys.begin(), keys.end());
    a.swap(b);
    BOOST_CHECK(a == make.filled(keys.size()));
    BOOST_CHECK_EQUAL(b.error_rate(), 0.5);
    BOOST_CHECK(b.hash_seed() == seed{1});
    std::vector<bool> answers(3, true);
    a.insert_many({absent, absent}, answers);
    BOOST_CHECK(answers == (std::vector{true, false}));
    std::vector<int> found(keys.size());
    BOOST_CHECK(a.may_contain_many(keys, found.begin()) == found.end());
    BOOST_CHECK(found == std::vector(keys.size(), 1));
    if constexpr (erases<Filter>) {
      a.erase_many({absent}, answers);
      BOOST_CHECK(answers == std::vector{true});
    }
    if constexpr (merges<Filter>) BOOST_CHECK(holds_all((b = Filter()) |= a, keys));
    if constexpr (fixed_size<Filter>)
      BOOST_CHECK((a &= make.for_keys(keys.size())).estimated_size() == 0);
  });
}

BOOST_AUTO_TEST_CASE_TEMPLATE(copies_are_independent, Filter, variants) {
  in_each_form<Filter>([&](const maker<Filter>& make) {
    const auto original = make.filled(500);
    Filter copy = make(10, 0.5);
    copy = original;
    BOOST_CHECK(copy == original);
    copy.insert_many(random_keys(500, 500));
    BOOST_CHECK(copy != original);
    BOOST_CHECK(original == make.filled(500));
  });
}

// NOLINTBEGIN(bugprone-use-after-move): that is what is tested.
BOOST_AUTO_TEST_CASE_TEMPLATE(default_and_moved_from_filters_are_empty_and_usable, Filter,
                              variants) {
  in_each_form<Filter>([&](const maker<Filter>& make) {
    static_assert(std::is_nothrow_move_constructible_v<Filter> &&
                  std::is_nothrow_move_assignable_v<Filter>);
    Filter blank;
    auto constructed_from = make.filled(300);
    Filter assigned_from = std::move(constructed_from);
    Filter target = make(1, 0.5);
    target = std::move(assigned_from);
    BOOST_CHECK(holds_all(target, random_keys(300)));

    for (Filter* const filter : {&blank, &constructed_from, &assigned_from}) {
      BOOST_CHECK(!filter->may_contain(random_key(0)));
      BOOST_CHECK(filter->may_contain_many(random_keys(300)).none());
      BOOST_CHECK_EQUAL(filter->size_bytes(), 0U);
      BOOST_CHECK_EQUAL(filter->estimated_size() + filter->estimated_error_rate(), 0);
      if constexpr (erases<Filter>) BOOST_CHECK(!filter->erase(1));
      std::istringstream stored(saved(*filter));
      BOOST_CHECK(load<Filter>(stored) == *filter);
      filter->insert_many(random_keys(300));
      BOOST_CHECK(holds_all(*filter, random_keys(300)));
      BOOST_CHECK_LE(false_positives(*filter, 10'000), 250U);
    }
  });
}
// NOLINTEND(bugprone-use-after-move)

BOOST_AUTO_TEST_CASE_TEMPLATE(a_filter_without_cells_merges_with_any, Filter, merging_variants) {
  in_each_form<Filter>([&](const maker<Filter>& make) {
    const auto other = make.filled(3000, 0.001, seed{9});
    Filter sum;
    BOOST_CHECK_CLOSE(sum.estimated_union_size(other), other.estimated_size(), 1e-6);
    sum.merge(other);
    sum.merge(Filter());
    BOOST_CHECK(sum == other);
    BOOST_CHECK(sum.describe() == other.describe());
    BOOST_CHECK(holds_all(sum, random_keys(3000)));
  });
}

BOOST_AUTO_TEST_CASE_TEMPLATE(an_insert_answers_as_a_lookup_just_before, Filter, variants) {
  in_each_form<Filter>([&](const maker<Filter>& make) {
    Filter filter = make(20, 1e-4);
    for (std::uint64_t step = 0; step < 3000; ++step) {
      const key next = random_key(step) % 40;  // Repeats, at every distance that a window turns at.
      const bool present = filter.may_contain(next);
      bool was_new = false;
      if (step % 2 == 0) was_new = filter.insert(next);
      if (step % 2 != 0) filter.insert_many({next}, {&was_new, 1});
      BOOST_REQUIRE_NE(was_new, present);
    }
  });
}

BOOST_AUTO_TEST_CASE_TEMPLATE(erasing_undoes_inserting, Filter, erasing_variants) {
  in_each_form<Filter>([&](const maker<Filter>& make) {
    auto filter = make.filled(4000);
    const Filter before = filter;
    std::vector<key> strangers = random_keys(300, absent);
    std::erase_if(strangers, [&](key each) { return filter.may_contain(each); });
    BOOST_REQUIRE_GT(strangers.size(), 280U);
    for (const key stranger : strangers) BOOST_CHECK(!filter.erase(stranger));
    BOOST_CHECK(filter == before);

    BOOST_CHECK(!filter.insert(random_key(0)));
    BOOST_CHECK(filter.erase(random_key(0)));
    BOOST_CHECK(filter.may_contain(random_key(0)));

    filter.erase_many(random_keys(2000));
    BOOST_CHECK(holds_all(filter, random_keys(2000, 2000)));
    BOOST_CHECK_LE(filter.may_contain_many(random_keys(2000)).count(), 30U);
  });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

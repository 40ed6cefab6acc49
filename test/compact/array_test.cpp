// A compact filter with few keys: its sorted array, and the changes between that and tables.
#include <map>
#include <random>

#include "../../src/kinds/compact/sizing.hpp"
#include "helpers.hpp"
#include "support/compact_tables.hpp"

namespace bloomery::test {
namespace {

using shared_type = concurrent_compact_filter<key>;
using plain_and_shared = std::tuple<filter_type, shared_type>;

/// A number of keys that is past the array of such a filter at 1%.
template <class Filter>
constexpr std::size_t past_array = Filter::access_type::concurrent ? 2600 : 150;

template <class Filter>
Filter with_keys(Filter filter, std::size_t count, std::uint64_t first = 0) {
  filter.insert_many(random_keys(count, first));
  return filter;
}

/// Returns an image with valid checksums, whatever it is made of.
std::string image_of(const descriptor& description,
                     const std::vector<std::vector<word>>& sections) {
  const std::vector<std::span<const word>> spans(sections.begin(), sections.end());
  std::stringstream stream;
  write_stream(stream, [&](const byte_sink& sink) { write_image(description, spans, sink); });
  return stream.str();
}

}  // namespace

BOOST_AUTO_TEST_SUITE(compact_array)

BOOST_AUTO_TEST_CASE_TEMPLATE(a_capacity_of_zero_is_taken_as_one, Filter, plain_and_shared) {
  BOOST_CHECK(Filter(0, 0.01) == Filter(1, 0.01));
  descriptor described = Filter::describe_new(0, 0.01, optimize_for::speed, {});
  BOOST_CHECK(described == Filter::describe_new(1, 0.01, optimize_for::speed, {}));
  check_throws<std::invalid_argument>([] { return Filter(0, 1000); }, {"comes first"});
  described.capacity = 0;
  const auto no_section = [](std::size_t) { return storage::owned<>(); };
  check_throws<format_error>([&] { return Filter::restore(described, no_section); }, {"capacity"});
}

// Each round fills the filter past its array or short of that, and then erases nearly all keys.
BOOST_AUTO_TEST_CASE_TEMPLATE(single_calls_on_a_loaded_filter_match_batches_across_conversions,
                              Filter, plain_and_shared) {
  for_both_goals([](optimize_for goal) {
    std::mt19937_64 random(5);
    std::size_t conversions = 0;
    for (const std::uint64_t capacity : {1U, 16U, 1000U}) {
      Filter batched(capacity, 0.01, goal);
      std::vector<key> live;
      for (std::size_t round = 0; round < 16; ++round) {
        auto single = load<Filter>(bytes_of(saved(batched)));
        const bool had_array = has_array(batched);
        std::vector<bool> in_batches;
        std::vector<bool> singly;
        if (round % 2 == 0) {
          std::vector<key> added = random_keys(1 + random() % (2 * past_array<Filter>), random());
          added.insert(added.end(), round, added.front());
          live.insert(live.end(), added.begin(), added.end());
          batched.insert_many(added, std::back_inserter(in_batches));
          for (const key k : added) singly.push_back(single.insert(k));
        } else {
          std::shuffle(live.begin(), live.end(), random);
          const std::size_t left = std::min<std::size_t>(live.size(), random() % 12);
          batched.erase_many(std::span(live).subspan(left), std::back_inserter(in_batches));
          for (const key k : std::span(live).subspan(left)) singly.push_back(single.erase(k));
          live.resize(left);
          if (Filter::access_type::concurrent) {
            batched.shrink_to_fit();
            single.shrink_to_fit();
          }
        }
        BOOST_REQUIRE(singly == in_batches);
        BOOST_REQUIRE(single == batched);
        BOOST_REQUIRE_EQUAL(batched.size(), live.size());
        const std::string stored = saved(batched);
        const auto view = map<Filter>(bytes_of(stored));
        BOOST_REQUIRE(view == batched);
        std::map<key, std::uint64_t> counts;
        for (const key k : live) ++counts[k];
        for (const auto& [k, count] : counts) BOOST_REQUIRE_GE(view.count(k), count);
        BOOST_REQUIRE_LE(batched.estimated_error_rate(), 0.01);
        BOOST_REQUIRE_EQUAL(batched.error_rate_bound(), 0.01);
        conversions += has_array(batched) != had_array ? 1U : 0U;
      }
    }
    BOOST_CHECK_GE(conversions, 15U);
  });
}

BLOOMERY_TEST_BOTH_GOALS(the_rate_and_every_count_hold_at_each_small_size) {
  for (const double rate : {0.5, 0.01, 1e-9}) {
    filter_type filter(1, rate, goal);
    std::uint64_t inserts = 0;
    const auto count_of = [](key k) { return word{1} << k % 50; };
    for (key k = 0; k < 120; ++k) {
      const bool was_present = filter.may_contain(k);
      BOOST_REQUIRE_NE(filter.insert(k, copies{count_of(k)}), was_present);
      BOOST_REQUIRE_EQUAL(filter.size(), inserts += count_of(k));
      BOOST_REQUIRE_GT(filter.capacity(), k);
      for (key old = 0; old <= k; ++old) BOOST_REQUIRE_GE(filter.count(old), count_of(old));
      if (has_array(filter)) BOOST_REQUIRE_EQUAL(filter.estimated_size(), k + 1);
      if (k % 10 == 0) check_rate(filter, 20'000);
    }
    BOOST_CHECK(!has_array(filter));
  }
}

BOOST_AUTO_TEST_CASE(an_array_keeps_the_short_entries_of_its_table_and_erases_the_longest_match) {
  filter_type filter = with_keys(filter_type(1, 0.01), 100);
  const digest old{filter.digest_of(random_key(99))};
  filter.erase_many(random_keys(99));
  BOOST_REQUIRE(has_array(filter));
  const digest neighbour{old.value ^ 0xff00};
  BOOST_CHECK(!filter.insert(neighbour));
  BOOST_CHECK_EQUAL(filter.count(neighbour), 2U);
  BOOST_CHECK_EQUAL(filter.estimated_size(), 1);
  BOOST_CHECK(filter.erase(neighbour));
  BOOST_CHECK_EQUAL(filter.count(old), 1U);
  BOOST_CHECK(filter.erase(old));
  BOOST_CHECK(!filter.erase(neighbour));
  BOOST_CHECK_EQUAL(filter.estimated_error_rate(), 0);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(an_array_takes_clustered_and_extreme_digests, Filter,
                              plain_and_shared) {
  Filter filter(1, 0.01);
  std::vector<digest> digests;
  for (word offset = 0; offset < past_array<Filter>; ++offset) {
    digests.insert(digests.end(), {digest{2 * offset}, digest{~(2 * offset)}});
  }
  for (const digest each : digests) {
    const bool was_exact = has_array(filter);
    BOOST_REQUIRE(filter.insert(each) || !was_exact);
  }
  BOOST_CHECK(holds_all(filter, digests));
  for (const digest each : digests) BOOST_REQUIRE(filter.erase(each));
  BOOST_CHECK_EQUAL(filter.size(), 0U);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(filters_of_any_sizes_and_forms_merge, Filter, plain_and_shared) {
  for_both_goals([](optimize_for goal) {
    for (const std::size_t ours : {0U, 5U, 30U, 2000U, 3000U}) {
      for (const std::size_t theirs : {0U, 5U, 30U, 2000U, 3000U}) {
        BOOST_TEST_INFO_SCOPE(ours << " and " << theirs << " keys");
        Filter filter = with_keys(Filter(10, 0.01, goal), ours);
        const auto other = with_keys(shared_type(10, 1e-4, both_goals[theirs % 2]), theirs, 3);
        const double both = filter.estimated_union_size(other);
        const std::size_t distinct =
            theirs + std::min<std::size_t>(ours, 3) + (ours - std::min(ours, theirs + 3));
        BOOST_CHECK_CLOSE(both, static_cast<double>(distinct), 1.0);
        filter.merge(other);
        BOOST_CHECK(holds_all(filter, random_keys(ours)));
        BOOST_CHECK(holds_all(filter, random_keys(theirs, 3)));
        BOOST_CHECK_EQUAL(filter.size(), ours + theirs);
        BOOST_CHECK_LE(filter.error_rate_bound(), 0.0101);
        BOOST_CHECK_LE(filter.estimated_error_rate(), filter.error_rate_bound());
        BOOST_CHECK(filter.optimized_for() == goal);
        BOOST_CHECK(ours + theirs > 10 || has_array(filter));
        BOOST_CHECK(load<Filter>(bytes_of(saved(filter))) == filter);
      }
    }
  });
}

BOOST_AUTO_TEST_CASE(many_tiny_filters_merge_within_the_rate_of_one) {
  std::vector<filter_type> parts(2000, filter_type(5, 0.01));
  for (std::size_t i = 0; i < parts.size(); ++i) parts[i].insert_many(random_keys(5, 5 * i));
  filter_type all;
  all.merge(parts);
  BOOST_CHECK(holds_all(all, random_keys(10'000)));
  BOOST_CHECK_EQUAL(all.error_rate_bound(), 0.01);
  check_rate(all);

  parts[0].merge(parts[0]);
  BOOST_CHECK_EQUAL(parts[0].count(random_key(0)), 2U);
  parts[1].insert(absent, copies{word{1} << 61});
  const filter_type before = parts[1];
  check_throws<std::length_error>([&] { parts[1].merge(before); }, {"2^62"});
  BOOST_CHECK(parts[1] == before);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(reserve_takes_its_space_at_once_and_clear_gives_it_back, Filter,
                              plain_and_shared) {
  for (const std::size_t keys : {8U, 20U, 500U, 5000U}) {
    for (const std::uint64_t capacity : {1U, 1000U}) {
      Filter filter(capacity, 0.01);
      filter.reserve(keys);
      const std::uint64_t size = filter.size_bytes();
      filter.insert_many(random_keys(keys));
      BOOST_CHECK_EQUAL(filter.size_bytes(), size);
      BOOST_CHECK_GE(filter.capacity(), keys);
      filter.erase_many(random_keys(keys - 1));
      if (keys > capacity) BOOST_CHECK_EQUAL(filter.size_bytes(), size);
      filter.clear();
      BOOST_CHECK(filter == Filter(capacity, 0.01));
    }
  }
  BOOST_CHECK(has_array(Filter(default_capacity, 0.01)));
  BOOST_CHECK(!has_array(Filter(default_capacity + 1, 0.01)));
}

BLOOMERY_TEST_BOTH_GOALS(an_array_becomes_the_table_that_was_sized_for_its_first_capacity) {
  for (const std::uint64_t capacity : {100U, 500U, 1000U}) {
    for (const double rate : {0.01, 0.001, 1e-6}) {
      filter_type eager(capacity, rate, goal);
      detail::core_access::of(eager).keep_tables();
      BOOST_CHECK(with_keys(filter_type(capacity, rate, goal), capacity) ==
                  with_keys(eager, capacity));
    }
  }
}

BOOST_AUTO_TEST_CASE(an_array_does_not_thrash_at_a_boundary) {
  for (key count = 1; count < 200; ++count) {
    filter_type filter = with_keys(filter_type(1, 0.01), count);
    filter.insert(absent);
    const std::uint64_t size = filter.size_bytes();
    filter.erase(absent);
    BOOST_REQUIRE_EQUAL(filter.size_bytes(), size);
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_capped_filter_takes_its_capacity_and_stays_under_the_cap, Filter,
                              plain_and_shared) {
  for_both_goals([](optimize_for goal) {
    for (const std::uint64_t capacity : {1U, 20U, 24U, 100U, 1000U}) {
      const detail::compact_settings settings{.first_capacity = capacity, .goal = goal};
      const std::uint64_t least =
          detail::compact::first_size_bytes(settings, Filter::access_type::concurrent ? 6 : 0);
      check_throws<std::length_error>(
          [&] { return Filter(capacity, 0.01, goal, {.max_bytes = least - 1}); }, {"memory cap"});
      for (const std::uint64_t cap : {least, least + 64, 2 * least}) {
        Filter filter(capacity, 0.01, goal, {.max_bytes = cap});
        const std::uint64_t promised = filter.max_capacity();
        check_throws<std::length_error>([&] { filter.insert_many(random_keys(100'000)); },
                                        {"memory cap"});
        BOOST_CHECK_GE(filter.size(), std::max(promised, capacity));
        BOOST_CHECK_LE(filter.size_bytes(), cap);
      }
    }
  });
}

BOOST_AUTO_TEST_CASE(plain_and_concurrent_filters_open_each_others_arrays) {
  const auto plain = with_keys(filter_type(), 5);
  BOOST_CHECK(saved(plain) == saved(with_keys(shared_type(), 5)));
  BOOST_CHECK(load<shared_type>(bytes_of(saved(plain))) == plain);

  const auto shared = with_keys(shared_type(), 2000);
  auto loaded = load<filter_type>(bytes_of(saved(shared)));
  BOOST_CHECK(has_array(loaded) && loaded == shared);
  loaded.insert_many(random_keys(2000, 2000));
  BOOST_CHECK(!has_array(loaded) && holds_all(loaded, random_keys(4000)));

  // The cap has space for a plain filter's table, and not for one in each stripe.
  shared_type capped(filter_type(500, 0.01, growth_options{.max_bytes = 2000}));
  BOOST_CHECK_NO_THROW(capped.insert_many(random_keys(500)));
}

BOOST_AUTO_TEST_CASE(a_small_table_of_an_earlier_release_becomes_an_array) {
  filter_type old(5, 0.01);
  detail::core_access::of(old).keep_tables();
  old.insert_many(random_keys(6));
  old.erase(random_key(5));
  BOOST_REQUIRE(!has_array(old));
  const auto shared = load<shared_type>(bytes_of(saved(old)));
  auto plain = load<filter_type>(bytes_of(saved(old)));
  BOOST_CHECK(plain == old);
  plain.shrink_to_fit();
  BOOST_CHECK(has_array(plain) && holds_all(plain, random_keys(5)));
  BOOST_CHECK(has_array(shared) && holds_all(shared, random_keys(5)));
}

BOOST_AUTO_TEST_CASE(an_array_comes_from_the_allocator_and_survives_its_failures) {
  failing_resource memory;
  pooled_filter filter(1, 0.01, &memory);
  std::size_t refusals = 0;
  for (key k = 0; has_array(filter); ++k) {
    const filter_type before(filter);
    memory.fails = true;
    try {
      filter.insert(k);
    } catch (const std::runtime_error&) {
      ++refusals;
      BOOST_REQUIRE(filter == before);
      memory.fails = false;
      filter.insert(k);
    }
  }
  BOOST_CHECK_GE(refusals, 4U);
  memory.fails = true;
  filter.erase_many(sequential_keys(filter.size() - 1, 1));
  BOOST_CHECK(!has_array(filter) && filter.size() == 1 && filter.may_contain(0));
}

BOOST_AUTO_TEST_CASE(a_damaged_array_is_refused) {
  const auto filter = with_keys(filter_type(5, 1e-6), 4);
  const std::vector<word> valid(filter.slice_words()[0].begin(), filter.slice_words()[0].end());
  const auto check_refused = [](const descriptor& description,
                                const std::vector<std::vector<word>>& sections) {
    const std::string stored = image_of(description, sections);
    check_throws<format_error>([&] { return load<filter_type>(bytes_of(stored)); }, {"damaged"});
    check_throws<format_error>([&] { return map<filter_type>(bytes_of(stored)); }, {"damaged"});
  };
  descriptor description = filter.describe();
  BOOST_REQUIRE(image_of(description, {valid}) == saved(filter));
  const word too_short = word{1} << 48;
  const word past_the_rate = word{1} << 47;
  for (const auto& [index, value] :
       std::initializer_list<std::pair<std::size_t, word>>{{0, 0},
                                                           {0, valid[2]},
                                                           {0, ~word{0}},
                                                           {0, too_short},
                                                           {0, past_the_rate},
                                                           {1, 0},
                                                           {1, ~word{0}},
                                                           {8, ~word{0}},
                                                           {9, 1},
                                                           {11, 1}}) {
    std::vector<word> damaged = valid;
    damaged[index] = value;
    check_refused(description, {damaged});
  }
  for (const std::size_t length : {0U, 9U, 2 * 4097U}) {
    std::vector<word> resized = valid;
    resized.resize(length);
    check_refused(description, {resized});
  }
  for (const std::uint32_t sections : {0U, 2U}) {
    description.sections = sections;
    check_refused(description, std::vector(sections, valid));
  }
  description.sections = 1;
  description.parameters[12] = std::byte{1};  // The reserved keys.
  check_refused(description, {valid});
}

BOOST_AUTO_TEST_CASE_TEMPLATE(the_sampled_size_is_exact_for_few_keys_and_close_for_many, Filter,
                              plain_and_shared) {
  for_both_goals([](optimize_for goal) {
    Filter filter(10, 0.03, goal);
    const auto& core = detail::core_access::of(filter);
    std::size_t inserted = 0;
    for (const std::size_t keys : {0U, 5U, 3000U, 20'000U, 90'000U, 400'000U}) {
      filter.insert_many(random_keys(keys - inserted, inserted));
      inserted = keys;
      for (int pass = 0; pass < 2; ++pass) {
        BOOST_CHECK_CLOSE(core.sampled_size(), filter.estimated_size(), keys <= 20'000 ? 0.0 : 1.0);
        if (pass == 0) filter.insert_many(random_keys(keys));
      }
    }
  });
  Filter roomy(30'000'000, 0.03);  // It has more tables than are sampled.
  for (const std::size_t keys : {3U, 200'000U, 50'000U}) {
    roomy.insert_many(random_keys(keys));
    BOOST_CHECK_CLOSE(detail::core_access::of(roomy).sampled_size(), roomy.estimated_size(), 1.0);
  }
  const Filter unallocated;
  BOOST_CHECK_EQUAL(detail::core_access::of(unallocated).sampled_size(), 0);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

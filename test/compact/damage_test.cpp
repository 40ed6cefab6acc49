// A compact filter under bad conditions: damaged files, clustered digests and a failing allocator.
#include "helpers.hpp"
#include "support/compact_tables.hpp"

namespace bloomery::test {

BOOST_AUTO_TEST_SUITE(compact_damage)

// Corrupts each word of a table in turn, in several ways, and saves it with valid checksums. A view
// of the result must be safe to query, and a copy must either be refused or work.
void damage_each_word(filter_type filter, std::size_t repeats) {
  filter.insert_many(random_keys(3000));
  filter.insert_many(random_keys(repeats));
  filter.insert(random_key(0), copies{50});
  const std::vector<key> queries = random_keys(400);
  std::vector<std::span<const word>> sections = filter.slice_words();
  std::vector<word> words(sections[0].begin(), sections[0].end());
  sections[0] = words;
  std::size_t refused = 0;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const word original = words[i];
    for (const word damaged :
         {word{0}, ~word{0}, original ^ word{1} << i % 64, original | word{0xff} << 56}) {
      words[i] = damaged;
      std::stringstream stream;
      write_stream(stream,
                   [&](const byte_sink& sink) { write_image(filter.describe(), sections, sink); });
      const std::string stored = stream.str();
      try {
        const auto view = map<filter_type>(bytes_of(stored), verify::no);
        const boost::dynamic_bitset<> answers = view.may_contain_many(queries);
        BOOST_REQUIRE_EQUAL(answers[i % 400], view.may_contain(queries[i % 400]));
        if (!answers[0]) BOOST_REQUIRE_EQUAL(view.count(queries[0]), 0U);
        BOOST_REQUIRE_LT(view.estimated_size(), 1e5);
        filter_type loaded(view);  // A change within one slot can leave a valid table.
        BOOST_REQUIRE_EQUAL(loaded.estimated_size(), loaded.estimated_union_size(loaded));
        loaded.insert_many(queries);
        BOOST_REQUIRE(holds_all(loaded, queries));
      } catch (const format_error&) {
        ++refused;
      }
    }
    words[i] = original;
  }
  BOOST_CHECK_GT(refused, 2 * words.size());
}

BOOST_AUTO_TEST_CASE(a_damaged_table_is_refused_by_load_and_safe_in_a_view) {
  damage_each_word({1, 0.03}, 100);
  damage_each_word({1, 0.03, optimize_for::speed}, 100);
  damage_each_word({1, 0.03, optimize_for::speed}, 3000);  // These repeats force 32-bit lanes.
  damage_each_word(empty_digest_set<filter_type>(1), 100);
}

BLOOMERY_TEST_BOTH_GOALS(clustered_digests_cost_memory_but_are_never_lost) {
  for (const unsigned common_bits : {1U, 3U, 8U, 14U, 20U, 40U}) {
    for (const word side : {word{0}, ~word{0}}) {
      BOOST_TEST_INFO_SCOPE(common_bits << " bits of " << side);
      filter_type filter(1000, 1e-6, goal);
      filter.insert_many(random_keys(500));
      std::vector<digest> clustered;
      for (const key k : random_keys(10'000)) clustered.push_back({k >> common_bits ^ side});
      filter.insert_many(clustered);
      BOOST_CHECK(holds_all(filter, clustered));
      BOOST_CHECK_LE(filter.size_bytes(), 40 * filter.size());
      BOOST_CHECK(load<filter_type>(bytes_of(saved(filter))) == filter);
      filter.erase_many(clustered);
      BOOST_CHECK(holds_all(filter, random_keys(500)));
      BOOST_CHECK_EQUAL(filter.size(), 500U);
    }
  }
}

BLOOMERY_TEST_BOTH_GOALS(keys_in_the_order_of_their_digests_keep_the_rate) {
  std::vector<digest> sorted;
  for (const key k : random_keys(300'000)) sorted.push_back(filter_type().digest_of(k));
  std::ranges::sort(sorted);
  for (int direction = 0; direction < 2; ++direction) {
    filter_type filter(1000, 0.01, goal);
    filter.insert_many(sorted);
    BOOST_CHECK(holds_all(filter, sorted));
    BOOST_CHECK_LE(bits_per_key(filter), 50);
    check_rate(filter);
    filter.shrink_to_fit();
    BOOST_CHECK_LE(bits_per_key(filter), for_memory ? 16 : 23);
    check_rate(filter);
    std::ranges::reverse(sorted);
  }
}

BOOST_AUTO_TEST_CASE(the_estimate_knows_digests_with_the_same_top_bits_and_a_refusal_gives_advice) {
  const auto clustered = [](unsigned bits, std::size_t count, std::uint64_t first) {
    std::vector<digest> digests;
    for (const key k : random_keys(count, first)) digests.push_back({k >> bits});
    return digests;
  };
  for (const unsigned bits : {1U, 4U, 8U}) {
    filter_type filter(20'000, 0.01);
    filter.insert_many(clustered(bits, 20'000, 0));
    const auto hits = filter.may_contain_many(clustered(bits, 100'000, absent)).count();
    BOOST_CHECK_CLOSE(filter.estimated_error_rate(), static_cast<double>(hits) / 100'000, 30.0);
  }
  std::vector<digest> dense = clustered(24, 200'000, 0);
  std::ranges::sort(dense);
  for (const auto& [rate, cause] :
       {std::pair(1e-8, "same bits"), std::pair(1e-11, "out of reach")}) {
    filter_type filter(1000, rate);
    check_throws<std::length_error>([&] { filter.insert_many(dense); },
                                    {cause, "reserve", "shard_of"});
    BOOST_CHECK(filter.may_contain_many(std::span(dense).first(filter.size())).all());
  }
}

BOOST_AUTO_TEST_CASE(the_estimate_finds_a_cluster_of_many_tables_between_empty_ones) {
  const auto in_the_middle = [](std::size_t count, std::uint64_t first) {
    std::vector<digest> digests;
    for (const key k : random_keys(count, first)) digests.push_back({k / 5 + ~word{0} / 3});
    return digests;
  };
  concurrent_compact_filter<key> filter(100'000, 0.01);
  filter.insert_many(in_the_middle(20'000, 0));
  const auto hits = filter.may_contain_many(in_the_middle(400'000, absent)).count();
  BOOST_CHECK_CLOSE(filter.estimated_error_rate(), static_cast<double>(hits) / 400'000, 15.0);
  BOOST_CHECK_EQUAL(filter_type(filter).estimated_error_rate(), filter.estimated_error_rate());
}

BLOOMERY_TEST_BOTH_GOALS(an_erase_succeeds_whatever_the_allocator_throws) {
  failing_resource memory;
  pooled_filter filter(100, 0.01, goal, &memory);
  filter.insert_many(random_keys(20'000));
  const std::uint64_t size = filter.size_bytes();
  memory.fails = true;
  filter.erase_many(random_keys(19'000));
  BOOST_CHECK_EQUAL(filter.size_bytes(), size);
  BOOST_CHECK_EQUAL(filter.size(), 1000U);
  BOOST_CHECK(holds_all(filter, random_keys(1000, 19'000)));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

// Damaged words, crowded digests and an allocator that fails.
#include "measures.hpp"

namespace bloomery::test {

BOOST_AUTO_TEST_SUITE(compact_damage)

// Each word in turn is damaged in several ways, and the file is given valid checksums.
void damage_each_word(filter_type filter, std::size_t repeats) {
  filter.insert_many(random_keys(3000));
  filter.insert_many(random_keys(repeats));
  filter.insert(random_key(0), copies{50});
  const std::vector<key> queries = random_keys(400);
  std::vector<word> words(filter.slice_words()[0].begin(), filter.slice_words()[0].end());
  std::size_t refused = 0;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const word sound = words[at];
    for (const word damaged :
         {word{0}, ~word{0}, sound ^ word{1} << at % 64, sound | word{0xff} << 56}) {
      words[at] = damaged;
      std::stringstream stream;
      write_stream(stream, [&](const byte_sink& sink) {
        write_image(filter.describe(), std::array{std::span<const word>(words)}, sink);
      });
      const std::string stored = stream.str();
      try {
        const auto view = map<filter_type>(bytes_of(stored), verify::no);
        const boost::dynamic_bitset<> found = view.may_contain_many(queries);
        BOOST_REQUIRE_EQUAL(found[at % 400], view.may_contain(queries[at % 400]));
        if (!found[0]) BOOST_REQUIRE_EQUAL(view.count(queries[0]), 0U);
        BOOST_REQUIRE_LT(view.estimated_size(), 1e5);
        filter_type loaded(view);  // A change within one slot can leave a sound table.
        BOOST_REQUIRE_EQUAL(loaded.estimated_size(), loaded.estimated_union_size(loaded));
        loaded.insert_many(queries);
        BOOST_REQUIRE(holds_all(loaded, queries));
      } catch (const format_error&) {
        ++refused;
      }
    }
    words[at] = sound;
  }
  BOOST_CHECK_GT(refused, 2 * words.size());
}

BOOST_AUTO_TEST_CASE(a_damaged_table_is_refused_by_load_and_safe_in_a_view) {
  damage_each_word({1, 0.03}, 100);
  damage_each_word({1, 0.03, optimize_for::speed}, 100);
  damage_each_word({1, 0.03, optimize_for::speed}, 3000);  // These widen the lanes.
}

BLOOMERY_TEST_BOTH_GOALS(crowded_digests_cost_memory_but_are_never_lost) {
  for (const unsigned shared_bits : {1U, 3U, 8U, 14U, 20U, 40U}) {
    for (const word side : {word{0}, ~word{0}}) {
      BOOST_TEST_INFO_SCOPE(shared_bits << " bits of " << side);
      filter_type filter(1000, 1e-6, goal);
      filter.insert_many(random_keys(500));
      std::vector<digest> crowded;
      for (const key k : random_keys(10'000)) crowded.push_back({k >> shared_bits ^ side});
      filter.insert_many(crowded);
      BOOST_CHECK(holds_all(filter, crowded));
      BOOST_CHECK_LE(filter.size_bytes(), 40 * filter.size());
      BOOST_CHECK(load<filter_type>(bytes_of(saved(filter))) == filter);
      filter.erase_many(crowded);
      BOOST_CHECK(holds_all(filter, random_keys(500)));
      BOOST_CHECK_EQUAL(filter.size(), 500U);
    }
  }
}

BLOOMERY_TEST_BOTH_GOALS(keys_in_the_order_of_their_digests_are_taken_at_the_rate) {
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
    BOOST_CHECK_LE(bits_per_key(filter), is_small ? 16 : 23);
    check_rate(filter);
    std::ranges::reverse(sorted);
  }
}

BOOST_AUTO_TEST_CASE(
    the_estimate_knows_digests_with_the_same_top_bits_and_a_refusal_names_the_cure) {
  const auto crowded = [](unsigned bits, std::size_t count, std::uint64_t first) {
    std::vector<digest> digests;
    for (const key k : random_keys(count, first)) digests.push_back({k >> bits});
    return digests;
  };
  for (const unsigned bits : {1U, 4U, 8U}) {
    filter_type filter(20'000, 0.01);
    filter.insert_many(crowded(bits, 20'000, 0));
    const auto wrong = filter.may_contain_many(crowded(bits, 100'000, absent)).count();
    BOOST_CHECK_CLOSE(filter.estimated_error_rate(), static_cast<double>(wrong) / 100'000, 30.0);
  }
  std::vector<digest> piled = crowded(24, 200'000, 0);
  std::ranges::sort(piled);
  for (const auto& [rate, cause] :
       {std::pair(1e-8, "same bits"), std::pair(1e-11, "out of reach")}) {
    filter_type filter(1000, rate);
    check_throws<std::length_error>([&] { filter.insert_many(piled); },
                                    {cause, "reserve", "shard_of"});
    BOOST_CHECK(filter.may_contain_many(std::span(piled).first(filter.size())).all());
  }
}

BOOST_AUTO_TEST_CASE(the_estimate_finds_a_crowd_of_many_tables_between_empty_ones) {
  const auto in_the_middle = [](std::size_t count, std::uint64_t first) {
    std::vector<digest> digests;
    for (const key k : random_keys(count, first)) digests.push_back({k / 5 + ~word{0} / 3});
    return digests;
  };
  concurrent_compact_filter<key> filter(100'000, 0.01);
  filter.insert_many(in_the_middle(20'000, 0));
  const auto wrong = filter.may_contain_many(in_the_middle(400'000, absent)).count();
  BOOST_CHECK_CLOSE(filter.estimated_error_rate(), static_cast<double>(wrong) / 400'000, 15.0);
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

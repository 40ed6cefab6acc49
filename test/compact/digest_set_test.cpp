// A compact filter that is a digest set: it holds exactly the digests that a `std::set` would.
#include <set>
#include <thread>

#include "bloomery/kernel.hpp"
#include "helpers.hpp"
#include "support/compact_tables.hpp"

namespace bloomery::test {
namespace {

/// Returns `count` random digests, and after a quarter of them the one that differs in its last
/// bit.
std::vector<digest> with_close_pairs(std::size_t count, std::uint64_t first = 0) {
  std::vector<digest> digests;
  for (const key k : random_keys(count, first)) {
    digests.push_back({k});
    if (k / 2 % 4 == 0) digests.push_back({k ^ 1});
  }
  return digests;
}

filter_type set_of(const std::vector<digest>& digests) {
  auto set = empty_digest_set<filter_type>(1);
  set.insert_many(digests);
  return set;
}

/// Checks that the set has just the `members`, among them and digests that differ in one bit.
template <stored_filter Set>
void check_has_exactly(const Set& set, const std::set<digest>& members) {
  std::vector<digest> queries{{0}, {1}, {~word{0}}};
  for (const digest member : members) {
    const word other_bit = word{1} << queries.size() / 3 % word_bits;
    queries.insert(queries.end(), {member, {member.value ^ 1}, {member.value ^ other_bit}});
  }
  const boost::dynamic_bitset<> found = set.may_contain_many(queries);
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < queries.size(); ++i) {
    const bool is_member = members.contains(queries[i]);
    const bool is_right = found[i] == is_member && set.may_contain(queries[i]) == is_member &&
                          set.count(queries[i]) == (is_member ? 1U : 0U);
    wrong += is_right ? 0 : 1;
  }
  BOOST_CHECK_EQUAL(wrong, 0U);
  BOOST_CHECK_EQUAL(set.size(), members.size());
  BOOST_CHECK_EQUAL(set.stats().keys, members.size());
  BOOST_CHECK_EQUAL(set.estimated_error_rate(), 0x1p-64 * static_cast<double>(members.size()));
}

/// Returns the file of `stored` with these `sections`, and with valid checksums.
std::string forged_file(const descriptor& stored,
                        const std::vector<std::span<const word>>& sections) {
  std::stringstream stream;
  write_stream(stream, [&](const byte_sink& sink) { write_image(stored, sections, sink); });
  return stream.str();
}

}  // namespace

BOOST_AUTO_TEST_SUITE(compact_digest_set)

BLOOMERY_TEST_BOTH_GOALS(inserts_and_erases_answer_as_a_set_of_whole_digests_does) {
  for (const std::size_t count : {20U, 3000U, 60'000U}) {
    BOOST_TEST_INFO_SCOPE(count << " digests");
    std::vector<digest> digests = with_close_pairs(count);
    digests.insert(digests.end(), {{0}, {~word{0}}, {word{1} << 63}, digests[5], digests[5]});
    auto single = empty_digest_set<filter_type>(1, goal);
    filter_type batched = single;
    std::set<digest> members;
    boost::dynamic_bitset<> expected;
    boost::dynamic_bitset<> answers;
    for (const digest each : digests) {
      expected.push_back(members.insert(each).second);
      answers.push_back(single.insert(each));
    }
    BOOST_CHECK(answers == expected);
    batched.insert_many(digests);
    BOOST_CHECK(batched == single);
    BOOST_CHECK_EQUAL(has_array(single), count == 20);
    check_has_exactly(single, members);
    check_has_exactly(load<filter_type>(bytes_of(saved(single))), members);

    for (std::size_t i = 0; i < digests.size(); ++i) {
      const digest erased = i % 8 == 0 ? digest{digests[i].value ^ 1} : digests[i];
      expected[i] = members.erase(erased) != 0;
      answers[i] = single.erase(erased);
    }
    BOOST_CHECK(answers == expected);
    BOOST_CHECK_LE(single.size_bytes(), batched.size_bytes());
    const std::string file = saved(single);
    check_has_exactly(load<filter_type>(bytes_of(file)), members);
    check_has_exactly(map<filter_type>(bytes_of(file)), members);
  }
}

BOOST_AUTO_TEST_CASE(every_kernel_gives_the_same_words_and_answers) {
  const std::vector<digest> digests = with_close_pairs(20'000);
  const filter_type expected = set_of(digests);
  const std::string first_kernel(kernel_name());
  for (const auto& name : supported_kernels()) {
    BOOST_TEST_INFO_SCOPE(name);
    use_kernel(name);
    BOOST_CHECK(set_of(digests) == expected);
    check_has_exactly(expected, {digests.begin(), digests.end()});
  }
  use_kernel(first_kernel);
}

BOOST_AUTO_TEST_CASE(repeats_change_nothing) {
  for (const std::size_t count : {20U, 5000U}) {
    const std::vector<digest> digests = with_close_pairs(count);
    const filter_type once = set_of(digests);
    filter_type often = once;
    often.insert_many(digests);
    BOOST_CHECK(!often.insert(digests[0], copies{1000}));
    BOOST_CHECK(often == once);
    often.merge(often);
    BOOST_CHECK_EQUAL(often.size(), once.size());
    BOOST_CHECK(often.insert(digest{7}, copies{1000}));
    BOOST_CHECK_EQUAL(often.count(digest{7}), 1U);
  }
}

BOOST_AUTO_TEST_CASE(no_rebuild_shortens_a_digest) {
  const std::vector<digest> digests = with_close_pairs(8000);
  std::set<digest> members(digests.begin(), digests.end());
  filter_type set = set_of(digests);
  set.reserve(300'000);
  check_has_exactly(set, members);
  set.optimize(optimize_for::speed);
  set.shrink_to_fit();
  check_has_exactly(load<filter_type>(bytes_of(saved(set))), members);
  check_has_exactly(concurrent_compact_filter<key>(set), members);

  set.erase_many(std::span(digests).subspan(10));
  set.shrink_to_fit();
  BOOST_CHECK(has_array(set));
  check_has_exactly(set, {digests.begin(), digests.begin() + 10});
  set.clear();
  set.insert_many(digests);
  check_has_exactly(set, members);
}

BOOST_AUTO_TEST_CASE(a_merge_is_the_union_and_takes_only_sets) {
  for (const std::size_t first_count : {20U, 5000U}) {
    for (const std::size_t second_count : {20U, 5000U}) {
      const std::vector<digest> first = with_close_pairs(first_count);
      std::vector<digest> second = with_close_pairs(second_count, first_count / 2);
      for (std::size_t i = 0; i < second.size(); i += 2) second[i].value ^= 1;
      std::set<digest> members(first.begin(), first.end());
      members.insert(second.begin(), second.end());
      filter_type merged = set_of(first);
      merged.merge(set_of(second));
      check_has_exactly(load<filter_type>(bytes_of(saved(merged))), members);
      BOOST_CHECK_EQUAL(merged.error_rate_bound(), 1e-9);
    }
  }
  filter_type set = set_of({{1}});
  filter_type counting(10, 1e-9);
  check_throws<std::invalid_argument>([&] { set.merge(counting); }, {"digest set"});
  check_throws<std::invalid_argument>([&] { counting.merge(set); }, {"digest set"});
}

BOOST_AUTO_TEST_CASE(of_threads_that_insert_a_digest_exactly_one_finds_it_new) {
  const std::vector<digest> digests = with_close_pairs(20'000);
  auto set = empty_digest_set<concurrent_compact_filter<key>>(1);
  const auto count_new = [&] {
    return std::ranges::count_if(digests, [&](digest each) { return set.insert(each); });
  };
  std::ptrdiff_t in_other_thread = 0;
  std::thread other([&] { in_other_thread = count_new(); });
  const std::ptrdiff_t in_this_thread = count_new();
  other.join();
  BOOST_CHECK_EQUAL(in_this_thread + in_other_thread, std::ssize(digests));
  check_has_exactly(set, {digests.begin(), digests.end()});
}

BOOST_AUTO_TEST_CASE(a_growing_set_takes_under_ten_bytes_a_key_and_has_room_for_billions) {
  auto set = empty_digest_set<filter_type>(default_capacity);
  constexpr std::size_t step = 50'000;
  for (std::size_t first = 0; first < 2'000'000; first += step) {
    set.insert_many(random_keys(step, first));
    if (first >= 1'000'000) BOOST_CHECK_LE(bits_per_key(set), 80);
  }
  BOOST_CHECK_EQUAL(set.size(), 2'000'000U);
  BOOST_CHECK_GT(set.max_capacity(), 8'000'000'000U);
}

// Digests that share their first ten bits are as dense as 1,024 times as many would be in the whole
// set, and get the same tables and the same part of the error budget.
BOOST_AUTO_TEST_CASE(the_tables_of_two_billion_keys_lose_none) {
  auto set = empty_digest_set<filter_type>(default_capacity);
  std::vector<digest> dense;
  for (const key k : random_keys(2'000'000)) dense.push_back({k >> 10});
  set.insert_many(dense);
  BOOST_CHECK_EQUAL(set.size(), dense.size());
  BOOST_CHECK_LE(bits_per_key(set), 80);
  BOOST_CHECK(holds_all(load<filter_type>(bytes_of(saved(set))), dense));
}

BOOST_AUTO_TEST_CASE(a_stored_set_with_prefixes_or_counts_is_refused) {
  const auto check_refused = [](const std::string& file, std::string_view cause) {
    check_throws<format_error>([&] { return load<filter_type>(bytes_of(file)); }, {cause});
  };
  const filter_type few = set_of({{4}});
  for (const auto& [bits, count] : {std::pair<word, word>(4, 1), std::pair<word, word>(5, 4)}) {
    const std::array words{bits, count};
    check_refused(forged_file(few.describe(), {words}), "not a whole digest");
  }

  const filter_type set = set_of(with_close_pairs(3000));
  descriptor as_counting = set.describe();
  as_counting.parameters.back() = std::byte{1};
  check_refused(forged_file(as_counting, set.slice_words()), "whether it is a digest set");
  const filter_type counting = filled_for(optimize_for::memory, 3000);
  descriptor as_set = counting.describe();
  as_set.parameters.back() = set.describe().parameters.back();
  check_refused(forged_file(as_set, counting.slice_words()), "whether it is a digest set");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

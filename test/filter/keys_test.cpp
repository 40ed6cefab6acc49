// The keys and ranges that a filter takes.
#include <array>
#include <functional>
#include <iterator>
#include <list>
#include <set>
#include <sstream>

#include <boost/test/unit_test.hpp>

#include "support/checks.hpp"
#include "support/variants.hpp"

namespace bloomery::test {

BOOST_AUTO_TEST_SUITE(keys)

BOOST_AUTO_TEST_CASE(a_string_is_found_through_any_string_type) {
  standard_filter<std::string> filter(100, 1e-6);
  const std::vector<std::string> unusual{"", std::string("a\0b", 3), "\xc3\xa9\xff",
                                         std::string(1 << 20, 'x')};
  filter.insert_many(unusual);
  filter.insert(std::string("key"));
  BOOST_CHECK(filter.may_contain("key"));
  BOOST_CHECK(filter.may_contain(std::string_view("key")));
  BOOST_CHECK(filter.may_contain(std::vector<unsigned char>{'k', 'e', 'y'}));
  BOOST_CHECK(filter.may_contain_many(std::array{"key", ""}).all());
  BOOST_CHECK(holds_all(filter, std::vector<std::string_view>(unusual.begin(), unusual.end())));
  BOOST_CHECK(!filter.may_contain("a"));
  BOOST_CHECK(!filter.may_contain(std::string((1 << 20) + 1, 'x')));
}

BOOST_AUTO_TEST_CASE(a_number_is_found_at_any_width) {
  blocked_filter<std::int8_t> small(100, 1e-6);
  small.insert_many(std::vector<std::int8_t>{-5, 44});
  BOOST_CHECK(holds_all(small, std::vector<std::int64_t>{-5, 44}));
  BOOST_CHECK(small.may_contain(std::int64_t{-5}));

  standard_filter<float> floats(100, 1e-6);
  floats.insert_many(std::vector<float>{-0.0F, 3});
  floats.insert(0.1);
  BOOST_CHECK(holds_all(floats, std::vector<float>{0, 0.1F}));
  BOOST_CHECK(floats.may_contain(3));
}

BOOST_AUTO_TEST_CASE(a_number_that_the_key_cannot_hold_is_refused_by_every_call) {
  const auto check_refused = []<class Key, class Arg>(Key in_range, Arg arg,
                                                      const char* message_part) {
    compact_filter<Key> filter(100, 1e-6);
    filter.insert(in_range);
    const std::vector<Arg> batch(20, arg);
    const std::array<std::function<void()>, 9> calls{
        [&] { filter.insert(arg); },
        [&] { filter.erase(arg); },
        [&] { static_cast<void>(filter.may_contain(arg)); },
        [&] { static_cast<void>(filter.count(arg)); },
        [&] { static_cast<void>(filter.digest_of(arg)); },
        [&] { filter.insert_many(batch); },
        [&] { filter.erase_many(batch); },
        [&] { static_cast<void>(filter.may_contain_many(batch)); },
        [&] { static_cast<void>(filter.count_many(batch)); }};
    for (const std::function<void()>& call : calls) {
      check_throws<std::invalid_argument>(call, {message_part, "out of range", "wider Key"});
    }
    BOOST_CHECK_EQUAL(filter.size(), 1U);
    BOOST_CHECK(filter.may_contain(static_cast<Arg>(in_range)));
  };
  check_refused(std::uint32_t{0x7fffffff}, std::int32_t{-1}, "key -1 ");
  check_refused(std::int8_t{-128}, -129, "key -129 ");
  check_refused(std::int8_t{127}, 300L, "a signed integer of 8 bits");
  check_refused(std::int64_t{0}, std::uint64_t{1} << 63, "9223372036854775808");
  check_refused(~std::uint64_t{0}, __int128_t{1} << 64, "an unsigned integer of 64 bits");
  check_refused(std::uint32_t{0xffffffff}, 0x1p32, "32 bits");

  // Arrays of 64-bit integers take a separate code path into a blocked or static filter.
  const std::vector<std::int64_t> negative(100, -1);
  blocked_filter<std::uint64_t> blocked(100, 0.01);
  check_throws<std::invalid_argument>([&] { blocked.insert_many(negative); });
  check_throws<std::invalid_argument>([&] { return static_filter<std::uint64_t>(negative, 0.01); });
}

BOOST_AUTO_TEST_CASE(an_out_of_range_field_and_a_negative_character_are_refused) {
  counting_filter<std::pair<std::uint32_t, int>> pairs(100, 1e-6);
  pairs.insert(std::pair(1L, 1L));
  check_throws<std::invalid_argument>([&] { return pairs.erase(std::pair((1L << 32) + 1, 1)); });
  BOOST_CHECK(pairs.may_contain({1, 1}));

  standard_filter<int> numbers(100, 1e-6);
  for (const char letter : {'e', '\xe9'}) {
    const int number = letter;  // NOLINT(bugprone-signed-char-misuse): as a user would.
    if (number < 0) {
      check_throws<std::invalid_argument>([&] { return numbers.insert(letter); }, {"negative"});
    } else {
      numbers.insert(letter);
      BOOST_CHECK(numbers.may_contain(number));
    }
  }
}

BOOST_AUTO_TEST_CASE(a_file_opens_with_a_wider_key) {
  standard_filter<std::int32_t> narrow(100, 1e-6);
  narrow.insert(-7);
  BOOST_CHECK(load<standard_filter<std::int64_t>>(saved_bytes(narrow)).may_contain(-7));
}

BOOST_AUTO_TEST_CASE(a_batch_takes_any_input_range) {
  counting_filter<int> filter(5000, 1e-6);
  std::string numbers;
  for (int number = 0; number < 3000; ++number) numbers += std::to_string(number) + ' ';
  std::istringstream in(numbers);
  struct single_pass {
    std::istream& source;
    [[nodiscard]] std::istream_iterator<int> begin() const { return source; }
    static std::istream_iterator<int> end() { return {}; }
  };
  filter.insert_many(single_pass{in});
  BOOST_CHECK(holds_all(filter, sequential_keys(3000)));
  filter.erase_many(std::list<int>{0, 1});
  filter.erase_many({2});
  filter.insert_many(std::vector<digest>{filter.digest_of(-1)});
  BOOST_CHECK_EQUAL(filter.may_contain_many(std::set<long>{-1, 0, 1, 2, 3}),
                    boost::dynamic_bitset<>(5, 0b10001));
  BOOST_CHECK(filter.may_contain_many(std::vector<int>{}).empty());
}

BOOST_AUTO_TEST_CASE(a_span_that_is_too_short_for_the_answers_changes_nothing) {
  blocked_filter<key> filter(100, 0.01);
  std::array<bool, 2> answers{};
  check_throws<std::invalid_argument>([&] { filter.insert_many(random_keys(3), answers); },
                                      {"2 answers", "3 keys"});
  check_throws<std::invalid_argument>([&] { filter.may_contain_many(random_keys(3), answers); },
                                      {"2 answers"});
  BOOST_CHECK(filter.bits().none());
}

BOOST_AUTO_TEST_CASE(patterned_keys_meet_the_rate) {
  constexpr std::size_t count = 100'000;
  const auto check = [](auto filter, auto make_key) {
    std::vector<decltype(make_key(0))> patterned;
    for (std::uint64_t number = 0; number < 4 * count; ++number)
      patterned.push_back(make_key(number));
    filter.insert_many(std::span(patterned).first(count));
    const std::size_t false_positives =
        filter.may_contain_many(std::span(patterned).subspan(count)).count();
    BOOST_CHECK_LE(false_positives, most_false_positives(3 * count, 0.0103));
  };
  for (const unsigned shift : {8U, 16U, 24U, 29U, 31U, 32U, 33U, 40U, 45U}) {
    const auto strided = [shift](std::uint64_t number) { return number << shift; };
    check(blocked_filter<key>(count, 0.01), strided);
    check(standard_filter<key>(count, 0.01), strided);
  }
  check(blocked_filter<double>(count, 0.01),
        [](std::uint64_t number) { return static_cast<double>(number); });
  check(blocked_filter<std::string>(count, 0.01), url_key);
  check(blocked_filter<std::pair<key, key>>(count, 0.01),
        [](std::uint64_t number) { return std::pair(number / 600, number % 600); });
}

BOOST_AUTO_TEST_CASE(mixed_seeds_give_independent_false_positives) {
  constexpr std::size_t count = 20'000;
  constexpr std::size_t queries = 4'000'000;
  const auto errors = [](std::uint64_t number) {
    blocked_filter<key> filter(count, 0.01, seed{mix(number, {}).value});
    filter.insert_many(sequential_keys(count));
    return filter.may_contain_many(sequential_keys(queries, count));
  };
  const boost::dynamic_bitset<> first = errors(42);
  const boost::dynamic_bitset<> second = errors(43);
  BOOST_CHECK_LE(
      (first & second).count(),
      most_false_positives(first.count(), static_cast<double>(second.count()) / queries));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

// Lines and numbers, fed from memory.
#include <algorithm>
#include <limits>
#include <stdexcept>

#include "cli/lines.hpp"
#include "cli/numbers.hpp"
#include "process.hpp"
#include "support/checks.hpp"

namespace bloomery::test {
namespace {

using namespace std::string_literals;

/// Each key as "line:key", and then "line!" if one was refused. A read gives `piece` bytes at most.
words keys_of(std::string_view text, std::size_t piece) {
  cli::line_reader reader([&](std::span<char> room) {
    const std::size_t count = text.copy(room.data(), std::min(piece, room.size()));
    text.remove_prefix(count);
    return count;
  });
  words found;
  try {
    for (cli::key_batch keys = reader.next(); !keys.empty(); keys = reader.next()) {
      for (const std::string_view key : keys) {
        found.push_back(std::to_string(reader.line_of(key)).append(":").append(key));
      }
    }
  } catch (const cli::line_error& error) {
    found.push_back(std::to_string(error.line) + '!');
  }
  return found;
}

void check_keys(const std::string& text, const words& expected) {
  for (std::size_t piece = 1; piece <= text.size() + 1; ++piece) {
    BOOST_TEST(keys_of(text, piece) == expected, boost::test_tools::per_element());
  }
}

BOOST_AUTO_TEST_SUITE(input)

BOOST_AUTO_TEST_CASE(keys_do_not_depend_on_line_endings_or_on_how_reads_fall) {
  const std::string mark = "\xef\xbb\xbf";
  for (const std::string& text :
       {"a\nbc\n"s, "a\r\nbc\r\n"s, "a\nbc"s, "a\r\nbc\r"s, mark + "a\r\nbc\n\n\r\n"}) {
    check_keys(text, {"1:a", "2:bc"});
  }
  check_keys("", {});
  check_keys(mark, {});
  check_keys(mark + "\r\n\nx", {"3:x"});
  check_keys(" a\t\n \na\rb\r\r\n\xff\n" + mark + "z",
             {"1: a\t", "2: ", "3:a\rb\r", "4:\xff", "5:" + mark + "z"});
  check_keys("\xef\xbb", {"1:\xef\xbb"});
}

BOOST_AUTO_TEST_CASE(a_nul_is_refused_after_the_keys_before_it) {
  check_keys("a\n\nb\0c\nd\n"s, {"1:a", "3!"});
  check_keys("\xff\xfeh\0i\0\n\0"s, {"1!"});
}

BOOST_AUTO_TEST_CASE(the_longest_key_is_16_mebibytes) {
  const std::string longest(cli::max_key_bytes, 'x');
  constexpr std::size_t piece = 65'536;
  BOOST_CHECK(keys_of("\xef\xbb\xbf" + longest + "\r\ny", piece) == words({"1:" + longest, "2:y"}));
  BOOST_CHECK(keys_of("a\n" + longest + "x\ny", piece) == words({"1:a", "2!"}));
  cli::line_reader endless([](std::span<char> room) {
    std::ranges::fill(room, 'x');
    return room.size();
  });
  check_throws<cli::line_error>([&] { return endless.next(); }, {"16 MiB"});
}

BOOST_AUTO_TEST_CASE(counts_are_exact) {
  for (const char* text :
       {"1100000", "1.1e6", "1.1E+6", "1.1M", "1100k", ".0011G", "11000000e-1"}) {
    BOOST_TEST(cli::parse_count(text) == 1'100'000U);
  }
  BOOST_TEST(cli::parse_count("2T") == 2'000'000'000'000U);
  BOOST_TEST(cli::parse_count("18446744073709551615") == ~std::uint64_t{0});
  for (const char* text : {"", "0", "-1", "1.5", "1e-1", "M", "1e", "1e20", "18446744073709551616",
                           "1,000", "10MB", "1 ", "nan", "1.2.3", "1e99999", "5%"}) {
    check_throws<std::invalid_argument>([&] { return cli::parse_count(text); }, {text, "10M"});
  }
}

BOOST_AUTO_TEST_CASE(a_percentage_is_the_same_rate_as_its_fraction) {
  for (const char* text : {"0.007", ".007", "7e-3", "0.7%", "7e-1%"}) {
    BOOST_TEST(cli::parse_rate(text) == 0.007);
  }
  for (const char* text : {"", "%", "0", "1", "100%", "-0.1", "nan", "inf", "0,1%", "1e-999"}) {
    check_throws<std::invalid_argument>([&] { return cli::parse_rate(text); }, {text, "0.1%"});
  }
}

BOOST_AUTO_TEST_CASE(seeds_and_integer_keys) {
  BOOST_TEST(cli::parse_seed("0").value == 0U);
  BOOST_TEST(cli::parse_seed("0xfF").value == 255U);
  BOOST_TEST(cli::parse_seed("random").value != cli::parse_seed("random").value);
  check_throws<std::invalid_argument>([] { return cli::parse_seed("-1"); }, {"-1"});
  BOOST_TEST(cli::parse_integer("+2147483647", 32) == 2'147'483'647);
  BOOST_TEST(cli::parse_integer("-9223372036854775808", 64) ==
             std::numeric_limits<std::int64_t>::min());
  for (const char* text : {"2147483648", "-2147483649", "1e3", " 1", "+-1", "0x1", ""}) {
    check_throws<std::invalid_argument>([&] { return cli::parse_integer(text, 32); },
                                        {text, "-2147483648 to 2147483647"});
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace bloomery::test

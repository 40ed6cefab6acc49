// Records and numbers, fed from memory.
#include <algorithm>
#include <limits>
#include <stdexcept>

#include "cli/input/numbers.hpp"
#include "cli/input/records.hpp"
#include "process.hpp"
#include "support/checks.hpp"

namespace bloomery::test {
namespace {

using namespace std::string_literals;

/// The keys, with "#header" for a header, and at the end "line!" for each record that was skipped
/// and "line!!" for one that ended the input. A read gives `piece` bytes at most.
words keys_of(std::string_view text, std::size_t piece, const cli::record_format& format = {}) {
  words found;
  words refused;
  cli::record_reader reader(
      [&](std::span<char> room) {
        const std::size_t count = text.copy(room.data(), std::min(piece, room.size()));
        text.remove_prefix(count);
        return count;
      },
      format,
      [&](const cli::record_error& bad) { refused.push_back(std::to_string(bad.line) + '!'); });
  try {
    while (const std::optional<cli::record_batch> batch = reader.next()) {
      if (!batch->header.empty()) found.push_back('#' + std::string(batch->header));
      found.insert(found.end(), batch->keys.begin(), batch->keys.end());
    }
  } catch (const cli::record_error& error) {
    refused.push_back(std::to_string(error.line) + "!!");
  }
  found.insert(found.end(), refused.begin(), refused.end());
  return found;
}

void check_keys(const std::string& text, const words& expected,
                const cli::record_format& format = {}) {
  for (std::size_t piece = 1; piece <= text.size() + 1; ++piece) {
    BOOST_TEST_REQUIRE(keys_of(text, piece, format) == expected, boost::test_tools::per_element());
  }
}

const std::string mark = "\xef\xbb\xbf";

BOOST_AUTO_TEST_SUITE(input)

BOOST_AUTO_TEST_CASE(keys_do_not_depend_on_line_endings_or_on_how_reads_fall) {
  for (const std::string& text :
       {"a\nbc\n"s, "a\r\nbc\r\n"s, "a\nbc"s, "a\r\nbc\r"s, mark + "a\r\nbc\n\n\r\n"}) {
    check_keys(text, {"a", "bc"});
  }
  check_keys("", {});
  check_keys(mark, {});
  check_keys(mark + "\r\n\nx", {"x"});
  check_keys(" a\t\n \na\rb\r\r\n\xff\n" + mark + "z", {" a\t", " ", "a\rb\r", "\xff", mark + "z"});
  check_keys("\xef\xbb", {"\xef\xbb"});
  check_keys("a\r\n\0\0b c\0d"s, {"a\r\n", "b c", "d"}, {.nul_separated = true});
}

BOOST_AUTO_TEST_CASE(a_nul_costs_its_line_and_a_file_of_another_form_all) {
  check_keys("a\n\nb\0c\0\nd\n\0"s, {"a", "d", "3!", "5!"});
  check_keys("\xff\xfeh\0i\0\n\0"s, {"1!!"});
  check_keys("PAR1\n", {"PAR1"});
}

BOOST_AUTO_TEST_CASE(the_longest_record_is_16_mebibytes) {
  const std::string longest(cli::max_record_bytes, 'x');
  constexpr std::size_t piece = 65'536;
  BOOST_CHECK(keys_of(mark + longest + "\r\ny", piece) == words({longest, "y"}));
  BOOST_CHECK(keys_of("a\n" + longest + "x\ny", piece) == words({"a", "y", "2!"}));
  BOOST_CHECK(keys_of("k\n\"" + longest.substr(9) + "\n123456789\nz", piece, {.column = "k"}) ==
              words({"#k", "123456789", "z", "2!"}));
  const auto endless = [](std::span<char> room) {
    return std::ranges::fill(room, 'x'), room.size();
  };
  check_throws<cli::record_error>([&] { return cli::record_reader(endless, {}).next(); },
                                  {"16 MiB"});
}

BOOST_AUTO_TEST_CASE(fields_lie_between_runs_of_blanks_or_single_delimiters) {
  check_keys("0.0.0.0 a\n \t1\t \tb\tc\r\n  \n#\n2 d  \n", {"a", "b", "d", "4!"}, {.field = 2});
  check_keys("1: a :x\n:b\n2::c\n3", {" a ", "b", "3!", "4!"}, {.field = 2, .delimiter = ':'});
  check_keys("x 7\nx y\nx -8", {"7", "-8", "2!"}, {.field = 2, .integer_bits = 32});
}

BOOST_AUTO_TEST_CASE(csv_follows_its_rfc) {
  const cli::record_format named{.column = "key"};
  check_keys(mark +
                 "\"id\",key\r\n1,a\r\n2,\"a\"\r\n\r\n,\r\n\"3\r\n\",\"b,\"\"\r\n\r\n\"\r\n4, c "
                 "\r\n5,\"d\"",
             {"#\"id\",key", "a", "a", "b,\"\r\n\r\n", " c ", "d"}, named);
  check_keys("a;2;b\n1;x;y\n", {"#a;2;b", "y"}, {.column = "3", .delimiter = ';'});
  check_keys("2\tb\n\"x\"\ty z\n", {"#2\tb", "x"}, {.column = "2", .delimiter = '\t'});
  for (const char* header : {"a,b", "key,key", "id;key", "key\r1\r2", "ke\"y"}) {
    check_keys(header + "\n1,2\n"s, {"1!!"}, named);
  }
}

BOOST_AUTO_TEST_CASE(a_bad_csv_record_takes_no_good_one_with_it) {
  check_keys("i,key\n1\n2,\n3,a,b\n\"4\n\"\n5,5\" disk\n6,\"open\n7,ok\n8,\"q\"\n9,\"open\n10,end",
             {"#i,key", "ok", "q", "end", "2!", "3!", "4!", "5!", "7!", "8!", "11!"},
             {.column = "key"});
}

BOOST_AUTO_TEST_CASE(a_json_key_is_a_strings_bytes_or_a_number_as_written) {
  const auto check_value = [](const std::string& value, const std::string& key) {
    check_keys(mark + R"({"a/b": [0, )" + value + " ]}\r\n \n", {key}, {.pointer = "/a~1b/1"});
    check_keys(R"({"n": 1e999, "k":)" + value + '}', {key}, {.pointer = "/k"});
    check_keys(value, {key}, {.pointer = ""});
  };
  check_value(R"("caf\u00e9\n\ud83d\ude00\u0000")", "café\n😀\0"s);
  check_value(R"("")", "");
  for (const char* text : {"-7", "9007199254740993", "18446744073709551615",
                           "123456789012345678901234567890", "1.50", "true"}) {
    check_value(text, text);
  }
  check_keys("{}\n{\"k\":null}\n{\"k\":[1]}\n{\"k\":1\n{\"k\":1,}\n{\"k\":1}{}\nk\n{\"k\":2}",
             {"2", "1!", "2!", "3!", "4!", "5!", "6!", "7!"}, {.pointer = "/k"});
}

BOOST_AUTO_TEST_CASE(durations_have_a_unit) {
  for (const char* text : {"5400000ms", "5400s", "90m", "1.5h"}) {
    BOOST_TEST(cli::duration_text(cli::parse_duration(text)) == "90m");
  }
  BOOST_CHECK(cli::parse_duration("7d") == std::chrono::days(7));
  for (const char* text : {"", "10", "s", "0s", "-1s", "0.5ms", "1 h", "5kms", "1w", "40000d"}) {
    check_throws<std::invalid_argument>([&] { return cli::parse_duration(text); }, {text, "10s"});
  }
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

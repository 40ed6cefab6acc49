// Tests the parsing of lines, fields, JSON Lines and option values, fed from memory. reading.hpp
// explains the notation of the expected results, such as "3!" and "1?".
#include <algorithm>
#include <limits>
#include <stdexcept>
#include <vector>

#include "cli/input/decimal_digits.hpp"
#include "cli/input/integer_keys.hpp"
#include "cli/input/number_parsing.hpp"
#include "cli/input/option_values.hpp"
#include "cli/input/records.hpp"
#include "reading.hpp"
#include "support/checks.hpp"

// NOLINTBEGIN(performance-inefficient-string-concatenation): short test inputs are clearest with +.
namespace bloomery::test {
namespace {

using namespace std::string_literals;

BOOST_AUTO_TEST_SUITE(input)

BOOST_AUTO_TEST_CASE(keys_do_not_depend_on_line_endings_or_on_read_sizes) {
  for (const std::string& text :
       {"a\nbc\n"s, "a\r\nbc\r\n"s, "a\nbc"s, "a\r\nbc\r"s, bom + "a\r\nbc\n\n\r\n"}) {
    check_keys(text, {"a", "bc"});
  }
  check_keys("", {});
  check_keys(bom, {});
  check_keys(bom + "\r\n\nx", {"x"});
  check_keys(" a\t\n \nab\r\r\n\xff\n", {" a\t", " ", "ab\r", "\xff", "1?"});
  for (const char* padded : {" b", "b ", "\tb", "b\t"}) {
    check_keys("a\n"s + padded + "\r\n" + padded, {"a", padded, padded, "2?"});
  }
  check_keys("\xef\xbb", {"\xef\xbb"});
  check_keys("a\r\n\0\0b c\0d"s, {"a\r\n", "b c", "d"}, {.nul_separated = true});
}

BOOST_AUTO_TEST_CASE(lines_that_end_in_cr_alone_are_refused_in_every_format) {
  for (const cli::record_format& format :
       std::vector<cli::record_format>{{},
                                       {.field = 1},
                                       {.field = 1, .delimiter = ','},
                                       {.comment_prefix = "1"},
                                       {.columns = {"1"}},
                                       {.columns = {"1"}, .no_header = true},
                                       {.columns = {"1"}, .tsv = true, .no_header = true},
                                       {.json_pointer = ""},
                                       {.json_pointer = "", .comment_prefix = "1"},
                                       {.integers = cli::integer_range{0, 9}}}) {
    for (const std::string& text :
         {"1\r2\r3\r"s, "1\r2"s, "1\r2\r\n"s, "\r1\r"s, "1\r\r2\n"s, "\"1\"\r\"2\"\r"s}) {
      check_keys(text, {"1!!"}, format);
      check_read_fails(text, format, "a CR alone");
    }
    check_read_fails(std::string(cli::max_record_bytes, '1') + "\r2\r", format, "a CR alone");
  }
}

BOOST_AUTO_TEST_CASE(a_later_line_with_a_lone_cr_is_bad_and_ends_the_input_if_it_has_no_lf) {
  check_keys("a\nb\rc\nd\r\n\re\nf\r", {"a", "d", "f", "2!", "4!"});
  check_keys("a\nb\rc\r", {"a", "2!!"});
  check_keys("a\n# b\rc\nd 1\re 2\n", {"a", "2!", "3!"}, {.field = 1, .comment_prefix = "#"});
  check_keys("1\n2\r3\n4\r5", {"1", "2!", "3!!"}, {.json_pointer = ""});
  check_keys("a\rb\nc\nd\re", {"a\rb", "c", "3!!", "1?"}, {.allows_lone_cr = true});
  check_keys("a\rb\0"s, {"a\rb"}, {.nul_separated = true});
}

BOOST_AUTO_TEST_CASE(concatenated_files_give_the_same_keys_as_separate_ones) {
  for (const std::string& first :
       {"a\nb\n"s, bom + "a\r\nb\r\n", bom + "a\nb", bom + "a\nb\n" + bom}) {
    check_keys(first + bom + "c\nd\n\0"s, {"a", "b", "c", "d", first.ends_with('b') ? "4!" : "5!"});
    check_keys(first + bom + "c\nd", {"a", "b", "c", "d"}, {.field = 1});
  }
  check_keys(bom + "1\n" + bom + "2", {"1", "2"}, {.json_pointer = ""});
  check_keys("a" + bom + "b\n\xef\xbc\xa1", {"a" + bom + "b", "\xef\xbc\xa1"});
}

BOOST_AUTO_TEST_CASE(a_comment_begins_a_line_or_follows_a_blank) {
  check_keys("# hosts\n#\n  # indented\n0.0.0.0 a # why\n0.0.0.0\tb#c\n::1 # none\n",
             {"a", "b#c", "6!"}, {.field = 2, .comment_prefix = "#"});
  check_keys(bom + "# list\na b\t # why\n\t#\nhttp://c/#top\n", {"a b", "http://c/#top"},
             {.comment_prefix = "#"});
  check_keys("#x:y\nflat #3:z\n", {"flat #3"},
             {.field = 1, .delimiter = ':', .comment_prefix = "#"});
  check_keys("// {\n\"a // b\"\n", {"a // b"}, {.json_pointer = "", .comment_prefix = "//"});
}

BOOST_AUTO_TEST_CASE(a_nul_makes_its_line_bad_and_a_binary_format_ends_the_input) {
  check_keys("a\n\nb\0c\0\nd\n\0"s, {"a", "d", "3!", "5!"});
  check_keys("\0ab"s + bom + "c\nd" + bom + "e", {"d" + bom + "e", "1!"});
  check_keys("\xff\xfeh\0i\0\n\0"s, {"1!!"});
  check_keys("PAR1\n", {"PAR1"});
}

BOOST_AUTO_TEST_CASE(the_longest_record_is_16_mebibytes) {
  const std::string longest(cli::max_record_bytes, 'x');
  constexpr std::size_t bytes_per_read = 65'536;
  BOOST_CHECK(read_transcript(bom + longest + "\r\ny", bytes_per_read) == words({longest, "y"}));
  BOOST_CHECK(read_transcript("a\n" + longest + "x\ny", bytes_per_read) == words({"a", "y", "2!"}));
  BOOST_CHECK(read_transcript("k\n\"" + longest.substr(9) + "\n123456789\nz", bytes_per_read,
                              {.columns = {"k"}}) == words({"#k", "123456789", "z", "2!"}));
  const auto endless = [](std::span<char> buffer) {
    std::ranges::fill(buffer, 'x');
    return buffer.size();
  };
  check_read_fails(endless, {}, "16 MiB");
}

BOOST_AUTO_TEST_CASE(fields_lie_between_runs_of_blanks_or_single_delimiters) {
  check_keys("0.0.0.0 a\n \t1\t \tb\tc\r\n  \n#\n2 d  \n", {"a", "b", "d", "4!"}, {.field = 2});
  check_keys("1: a :x\n:b\n2::c\n3", {" a ", "b", "-2::c", "4!", "1?"},
             {.field = 2, .delimiter = ':'});
}

BOOST_AUTO_TEST_CASE(a_json_key_is_a_strings_bytes_or_a_number_as_written) {
  const auto check_value = [](const std::string& value, const std::string& key) {
    check_keys(bom + R"({"a/b": [0, )" + value + " ]}\r\n \n", {key}, {.json_pointer = "/a~1b/1"});
    check_keys(R"({"n": 1e999, "k":)" + value + '}', {key}, {.json_pointer = "/k"});
    check_keys(value, {key}, {.json_pointer = ""});
  };
  check_value(R"("caf\u00e9\n\ud83d\ude00\u0000")", "café\n😀\0"s);
  check_value(R"("a\\")", "a\\");
  check_value(R"("a b")", "a b");
  for (const char* text : {"-7", "0", "-0", "9007199254740993", "18446744073709551615",
                           "123456789012345678901234567890", "1.50", "-1E+999", "true"}) {
    check_value(text, text);
  }
  check_keys("{\"k\":\"\"}\n{\"k\":1}\n{\"k\":null}", {"-{\"k\":\"\"}", "1", "-{\"k\":null}"},
             {.json_pointer = "/k"});
  check_keys("{}\n{\"k\":[1]}\n{\"k\":NaN}\n{\"k\":\"\\ud800\"}\n[1]\n{\"k\":2}",
             {"2", "1!", "2!", "3!", "4!", "5!"}, {.json_pointer = "/k"});
}

BOOST_AUTO_TEST_CASE(a_pointer_finds_the_member_of_its_name_with_or_without_escapes) {
  check_keys(R"({"\u00e9":2.5})", {"2.5"}, {.json_pointer = "/é"});
  check_keys(R"({"\ud800":0,"a\"":{"\/~":"x"}})", {"x"}, {.json_pointer = "/a\"/~1~0"});
  check_keys(R"({"x":{"k":0},"kk":1,"k":2,"kk":3})", {"2"}, {.json_pointer = "/k"});
  check_keys(R"({"":[[7],{"0":8}]})", {"8"}, {.json_pointer = "//1/0"});
  check_keys(R"({"a":"b"})", {"1!"}, {.json_pointer = R"(/a":"b)"});
}

BOOST_AUTO_TEST_CASE(a_name_that_repeats_on_the_keys_path_makes_a_bad_record) {
  const cli::record_format nested{.json_pointer = "/u/0/id"};
  for (const char* text :
       {R"({"u":[{"id":"a","id":"b"}]})", R"({"u":[{"id":"a","x":1,"id":"a"}]})",
        R"({"u":[{"id":"a","\u0069d":"b"}]})", R"({"u":[{"i\u0064":null,"id":"b"}]})",
        R"({"u":[{"id":"a"}],"u":[{"id":"b"}]})", R"({"u":[{"id":"a"}],"\u0075":0})",
        R"({"u":0,"u":[{"id":"b"}]})", R"({"u":{"0":{"id":"a"},"0":{}}})"}) {
    check_keys(text + "\n"s + R"({"u":[{"id":"c"}]})", {"c", "1!"}, nested);
    check_read_fails(text, nested, "is repeated, so /u/0/id is ambiguous");
  }
  check_keys(R"({"":1,"":2})", {"1!"}, {.json_pointer = "/"});
  check_keys(R"({"/":1,"\/":2})", {"1!"}, {.json_pointer = "/~1"});
  check_keys(R"({"~1":1,"/":2})", {"1"}, {.json_pointer = "/~01"});
  check_keys(R"({"id":1,"id":2,"u":[{"id":"a","ID":0,"x":{"id":1,"id":2}},{"id":1,"id":2}]})",
             {"a"}, nested);
}

BOOST_AUTO_TEST_CASE(the_output_of_pythons_json_module_is_accepted) {
  const std::string deep = std::string(1023, '[') + std::string(1023, ']');
  for (const std::string& other :
       {"NaN"s, "[Infinity, -Infinity]"s, "1e+308"s, "5e-324"s, std::string(400, '9'),
        R"("\udc80 \ud800")"s, R"({"\u0000": [{}, [], null, false]})"s, deep}) {
    const std::string both =
        R"({"n": )" + other + R"(, "id": "a"})" + '\n' + R"({"id": "b", "n": )" + other + '}';
    BOOST_TEST(read_transcript(both, both.size(), {.json_pointer = "/id"}) == words({"a", "b"}),
               boost::test_tools::per_element());
  }
  check_read_fails(R"({"id":1,"n":[)" + deep + "]}", {.json_pointer = "/id"}, "deeper than 1024");
}

BOOST_AUTO_TEST_CASE(a_json_record_is_exactly_one_value) {
  for (const char* value : {R"(3.{"id":"b","n":2)",
                            "1-2-3",
                            "01",
                            "1.",
                            ".5",
                            "+1",
                            "1e",
                            "-",
                            "1 2",
                            "nan",
                            "tru",
                            "nulll",
                            "",
                            "1,",
                            R"("a":1)",
                            R"("a""b")",
                            R"(1"a")",
                            R"("\x")",
                            R"("\u12")",
                            "\"\t\"",
                            "\"\xe9\"",
                            "[1,]",
                            "[,1]",
                            "[1}",
                            "{1:2}",
                            R"({"a"})",
                            R"([{"a":"x":1},2])",
                            "[",
                            "1}{",
                            R"(1}{"id":2)",
                            "1}}"}) {
    BOOST_TEST_CONTEXT(value) {
      check_keys(R"({"big":1e999,"id":"a","n":)"s + value + "}\n{\"id\":2}", {"2", "1!"},
                 {.json_pointer = "/id"});
      check_keys(R"({"id":)"s + value + '}', {"1!"}, {.json_pointer = "/id"});
    }
  }
  check_keys("1 2\n\"a\" 1\n1,\n]\n[1] [2]\n3 ", {"3", "1!", "2!", "3!", "4!", "5!"},
             {.json_pointer = ""});
  check_read_fails(R"({"id":1-2-3})", {.json_pointer = "/id"}, "'1-2-3' is not a value");
  check_read_fails("1\r2\r", {.json_pointer = ""}, "a CR alone");
  check_read_fails(R"({"id":1}{"id":2})", {.json_pointer = "/id"}, "more follows");
  check_read_fails("{\n \"id\": 1\n}", {.json_pointer = "/id"}, "on one line: it does not end in");
  check_read_fails("{\"id\":1,\"n\":\"\xe9\"}", {.json_pointer = "/id"}, "UTF-8");
  check_read_fails(R"({"id":"\ud800"})", {.json_pointer = "/id"}, "surrogate");
}

BOOST_AUTO_TEST_CASE(durations_have_a_unit) {
  for (const char* text : {"5400000ms", "5400s", "90m", "1.5h"}) {
    BOOST_TEST(cli::format_duration(cli::parse_duration(text)) == "90m");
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

BOOST_AUTO_TEST_CASE(seeds_are_decimal_hexadecimal_or_random) {
  BOOST_TEST(cli::parse_seed("0").value == 0U);
  BOOST_TEST(cli::parse_seed("0xfF").value == 255U);
  BOOST_TEST(cli::parse_seed("random").value != cli::parse_seed("random").value);
  check_throws<std::invalid_argument>([] { return cli::parse_seed("-1"); }, {"-1"});
}

BOOST_AUTO_TEST_CASE(integer_keys_are_exact_up_to_the_ends_of_their_range) {
  constexpr cli::integer_range widest{std::numeric_limits<std::int64_t>::min(), ~std::uint64_t{0}};
  const auto parse = [&](std::string_view text) { return cli::try_parse_integer(text, widest); };
  BOOST_CHECK(parse("-9223372036854775808") == std::uint64_t{1} << 63);
  BOOST_CHECK(parse("18446744073709551615") == widest.max);
  BOOST_CHECK(parse("9007199254740991.0") == (std::uint64_t{1} << 53) - 1);
  BOOST_CHECK(parse("-0") == 0U);
  for (const char* text : {"7", "+7", "007", "7.0", "7.00", "00000000000000000000000000007"}) {
    BOOST_CHECK_MESSAGE(parse(text) == 7U, text);
  }
  for (const char* text : {"-9223372036854775809", "18446744073709551616", "184467440737095516150",
                           "", "-", "+", "+-1", "--1", "0x1", "1e3", "1.5", "1.", ".0", "1.0.0",
                           "1.000", "1,000", "1 000", "9007199254740992.0"}) {
    BOOST_CHECK_MESSAGE(!parse(text), text);
  }
}

BOOST_AUTO_TEST_CASE(digits_are_read_as_from_chars_reads_them) {
  const std::string digits = "1844674407370955161598765";
  std::size_t differences = 0;
  for (std::size_t size = 1; size <= digits.size(); ++size) {
    for (std::size_t position = 0; position < size; ++position) {
      std::string text = digits.substr(0, size);
      for (int byte = 0; byte < 256; ++byte) {
        text[position] = static_cast<char>(byte);
        std::uint64_t value = 0;
        const bool is_valid = cli::parse_decimal_digits(text, value);
        const auto expected = cli::try_parse_digits<std::uint64_t>(text);
        if (is_valid ? expected != value : expected.has_value()) ++differences;
      }
    }
  }
  BOOST_TEST(differences == 0U);
}

BOOST_AUTO_TEST_CASE(each_record_gets_the_value_of_its_own_integer_key) {
  constexpr cli::integer_range range{-128, 127};
  check_keys("1\n02\r\nx\n-128\n\n128\n127\n-129\n+5",
             {"1", "2", "-128", "127", "5", "3!", "6!", "8!"}, {.integers = range});
  check_keys("x 7\nx y\nx -8", {"7", "-8", "2!"}, {.field = 2, .integers = range});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace bloomery::test
// NOLINTEND(performance-inefficient-string-concatenation)

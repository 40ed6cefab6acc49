// The command on filters whose keys are integers.
#include <algorithm>
#include <concepts>
#include <limits>
#include <string>
#include <vector>

#include "bloomery/attach.hpp"
#include "bloomery/bloomery.hpp"
#include "bloomery/file.hpp"
#include "shell.hpp"
#include "support/keys.hpp"

namespace bloomery::test {
namespace {

template <std::integral Key>
std::string decimal_lines(const std::vector<Key>& keys) {
  std::string text;
  for (const Key key : keys) text.append(std::to_string(key)).push_back('\n');
  return text;
}

/// Returns both limits of `Key`, and then `count` keys of every length and of both signs.
template <std::integral Key>
std::vector<Key> keys_of_all_lengths(std::size_t count) {
  std::vector<Key> keys{std::numeric_limits<Key>::min(), std::numeric_limits<Key>::max()};
  for (std::size_t i = 0; i < count; ++i) {
    keys.push_back(static_cast<Key>(random_key(i)) >> (i % (8 * sizeof(Key))));
  }
  return keys;
}

/// Checks that `query` on the file "f" selects the very keys that `filter` may contain, false
/// positives included.
template <stored_filter Filter>
void check_same_answers(const shell& sh, const Filter& filter) {
  using key = typename Filter::key_type;
  std::vector<key> keys = keys_of_all_lengths<key>(3000);
  const std::string asked = decimal_lines(keys);
  std::erase_if(keys, [&](key value) { return !filter.may_contain(value); });
  BOOST_CHECK(sh.ok({"query", "f"}, asked) == decimal_lines(keys));
}

/// Checks that `create` and `add` make the library's filter, and that `query` reads the library's.
template <stored_filter Filter>
void check_integer_kind(const shell& sh, const std::string& kind) {
  BOOST_TEST_CONTEXT(kind) {
    const auto keys = keys_of_all_lengths<typename Filter::key_type>(900);
    Filter expected(1000, 0.01, seed{42});
    expected.insert_many(keys);
    sh.ok({"create", kind, "--kind", kind, "--capacity=1k", "--seed=42", "--key-type=integer"});
    sh.ok({"add", kind}, decimal_lines(keys));
    BOOST_CHECK(load<Filter>(sh.here / kind) == expected);
    save(expected, sh.here / "f");
    check_same_answers(sh, expected);
  }
}

/// A hasher that the command cannot know.
struct private_hasher {
  static constexpr std::string_view name = "private-1";
  digest operator()(int key, seed salt) const { return default_hasher{}(~key, salt); }
};

BOOST_FIXTURE_TEST_SUITE(integer_keys, shell)

BOOST_AUTO_TEST_CASE(every_kind_has_the_cells_and_answers_of_the_library) {
  check_integer_kind<standard_filter<int>>(*this, "standard");
  check_integer_kind<partitioned_filter<std::int64_t>>(*this, "partitioned");
  check_integer_kind<blocked_filter<std::uint64_t>>(*this, "blocked");
  check_integer_kind<counting_filter<unsigned>>(*this, "counting");
  check_integer_kind<scalable_filter<std::int64_t>>(*this, "scalable");
  check_integer_kind<scalable_counting_filter<int>>(*this, "scalable-counting");
  check_integer_kind<window_filter<std::uint64_t>>(*this, "window");
  check_integer_kind<compact_filter<std::int64_t>>(*this, "compact");

  ok({"create", "f", "--force", "--ttl=1h", "--key-type=integer"});
  ok({"add", "f"}, "-7\n");
  const auto expiring = load<expiring_filter<int>>(here / "f");
  BOOST_CHECK(expiring.may_contain(-7));
  check_same_answers(*this, expiring);
}

BOOST_AUTO_TEST_CASE(build_makes_the_static_filter_of_the_library) {
  const auto keys = keys_of_all_lengths<std::int64_t>(1000);
  ok({"build", "f", "--key-type=integer", "--seed=5"}, decimal_lines(keys));
  const static_filter<std::int64_t> expected(keys, 0.01, seed{5});
  BOOST_CHECK(std::ranges::equal(bytes_of(contents_of(here / "f")), saved_bytes(expected)));
  check_same_answers(*this, expected);
}

BOOST_AUTO_TEST_CASE(an_attached_file_is_queried) {
  auto attached = attach<compact_filter<std::int64_t>>(here / "f", 100, 1e-6, seed{9});
  attached.insert(-7);
  BOOST_TEST(ok({"query", "f"}, "7\n-7\n") == "-7\n");
}

BOOST_AUTO_TEST_CASE(remove_erases_a_programs_keys) {
  compact_filter<std::uint64_t> ids(100, 1e-6, seed{3});
  ids.insert_many(std::vector<std::uint64_t>{1, 2, ~std::uint64_t{0}});
  save(ids, here / "f");
  ok({"remove", "f"}, "02\n18446744073709551615\n");
  ids = load<compact_filter<std::uint64_t>>(here / "f");
  BOOST_CHECK(ids.may_contain(1U) && !ids.may_contain(2U) && !ids.may_contain(~std::uint64_t{0}));
}

BOOST_AUTO_TEST_CASE(dedup_compares_values_and_prints_records_as_they_are) {
  const std::string input = "007\r\n7\n+7\n\n  \n 7\t\n7.0\n-0\n0\n-1\n18446744073709551615\n 8";
  const std::string distinct = "007\n-0\n-1\n 8\n";
  BOOST_TEST(ok({"dedup", "--key-type=integer"}, input) == distinct);
  BOOST_TEST(ok({"dedup", "--key-type=integer", "--state=s"}, input) == distinct);
  BOOST_TEST(ok({"dedup", "--state=s"}, "08\n9\n") == "9\n");
  const auto state = load<any_filter<int>>(here / "s");
  BOOST_CHECK(state.may_contain(-1) && state.may_contain(9) && !state.may_contain(10));
}

// A fixed-size state takes a batch in parts as it fills, and each part needs its own values.
BOOST_AUTO_TEST_CASE(a_state_that_fills_up_has_exactly_the_printed_keys) {
  save(standard_filter<std::uint64_t>(1000, 1e-6), here / "s");
  const outcome result = run({"dedup", "--state=s"}, decimal_lines(sequential_keys(3000)));
  check_has(result.error, {"s is full"});
  const auto printed = static_cast<std::size_t>(std::ranges::count(result.out, '\n'));
  BOOST_TEST(printed >= 1000U);
  BOOST_CHECK(result.out == decimal_lines(sequential_keys(printed)));
  standard_filter<std::uint64_t> expected(1000, 1e-6);
  expected.insert_many(sequential_keys(printed));
  BOOST_CHECK(load<standard_filter<std::uint64_t>>(here / "s") == expected);
}

BOOST_AUTO_TEST_CASE(columns_fields_and_json_values_are_read_as_numbers) {
  const static_filter<int> expected(std::vector{-7, 12}, 0.01);
  const auto same = [&](words options, std::string_view input) {
    options.insert(options.begin(), {"build", "f", "--force", "--key-type=integer"});
    ok(options, input);
    BOOST_CHECK(load<static_filter<int>>(here / "f") == expected);
  };
  same({"--csv=id"}, "Report\r\nname;ID\r\na; -7\r\nb;\"12.00\"\r\n");
  same({"--tsv=2", "--no-header"}, "a\t-7\nb\t012\n");
  same({"--field=2", "--comment=#"}, "# ids\na -7\nb 12 # twelve\n");
  same({"--json-key=/id"}, "{\"id\":-7}\n{\"id\":\"12\"}\n{\"id\":12.0}\n");
  same({"-z"}, std::string("-7") + '\0' + "12");

  const outcome unkeyed = run({"query", "--absent", "--csv=id", "f"}, "id,n\n12,a\n,b\n ,c\n");
  BOOST_TEST(unkeyed.out == "id,n\n,b\n ,c\n");
  check_has(unkeyed.error, {"2 records have an empty key"});
}

BOOST_AUTO_TEST_CASE(a_key_that_is_no_integer_is_a_bad_record) {
  ok({"create", "f", "--kind=compact", "--error-rate=1e-6", "--key-type=integer"});
  ok({"add", "f"}, "1\n");
  const std::string before = contents_of(here / "f");
  for (const char* const command : {"add", "remove", "query"}) {
    refused({command, "f"}, {"line 3: 'id' is not an integer", "--skip-bad"}, "1\n\nid\n4\n");
  }
  refused({"dedup", "--state=f"}, {"line 2: '1.23457E+11'"}, "2\n1.23457E+11\n");
  refused({"add", "f"}, {"-9223372036854775808 to 18446744073709551615"}, "18446744073709551616");
  refused({"add", "f"}, {"a CR alone"}, "2\r3\r");
  refused({"add", "f", "--json-key=/id"}, {"'true' is not an integer"}, R"({"id":true})");
  BOOST_CHECK(contents_of(here / "f") == before);

  const outcome skipping = run({"add", "f", "--skip-bad"}, "id\n2\n2.5\n4\n");
  BOOST_TEST(skipping.status == 0);
  check_has(skipping.error, {"line 1: 'id'", "line 3: '2.5'", "skipped 2 bad records"});
  BOOST_TEST(ok({"query", "f"}, "0\n1\n2\n3\n4\n") == "1\n2\n4\n");
}

BOOST_AUTO_TEST_CASE(int_and_long_limit_the_keys_of_one_run) {
  ok({"create", "f", "--key-type=int"});
  refused({"add", "f", "--key-type=int"}, {"-2147483648 to 2147483647"}, "2147483648\n");
  refused({"add", "f", "--key-type=long"}, {"to 9223372036854775807"}, "9223372036854775808\n");
  ok({"add", "f"}, "2147483648\n");
  BOOST_CHECK(load<any_filter<std::int64_t>>(here / "f").may_contain(2'147'483'648));
}

BOOST_AUTO_TEST_CASE(options_that_conflict_with_the_keys_are_refused) {
  for (const words& making : {words{"create", "f"}, {"build", "f"}, {"dedup", "--state=f"}}) {
    refused({making[0], making[1], "--key-type=integer", "--ignore-case"}, {"--ignore-case"});
  }
  refused({"dedup", "--state=f", "--key-type=integer", "--csv=a", "--csv=b"}, {"one column"});
  BOOST_TEST(std::filesystem::is_empty(here.path()));

  ok({"create", "ids", "--key-type=integer", "--error-rate=1e-6"});
  ok({"create", "text", "--error-rate=1e-6"});
  for (const char* const command : {"add", "remove", "query", "info", "fold"}) {
    refused({command, "ids", "--key-type=string"}, {"ids has integer keys, not string keys"});
    refused({command, "text", "--key-type=long"}, {"text has string keys, not integer keys"});
  }
  refused({"dedup", "--state=text", "--key-type=integer"}, {"text has string keys", "--key-type"});
  refused({"dedup", "--state=ids", "--ignore-case"}, {"without --ignore-case"});
  refused({"add", "ids", "--csv=a", "--csv=b"}, {"one column"}, "a,b\n1,2\n");
  refused({"query", "ids", "--also=text"}, {"ids and text", "separately"}, "1\n");
  refused({"merge", "both", "ids", "text"}, {"string keys", "integer keys"});
}

BOOST_AUTO_TEST_CASE(whole_filter_commands_keep_the_key_type) {
  for (const char* const name : {"1", "2"}) {
    ok({"create", name, "--kind=standard", "--capacity=10k", "--key-type=integer"});
    ok({"add", name}, std::string("-5\n") + name);
  }
  const std::string asked = "1\n2\n3\n-5\n";
  BOOST_TEST(ok({"query", "1", "--also=2"}, asked) == "1\n2\n-5\n");
  ok({"intersect", "common", "1", "2"});
  BOOST_TEST(ok({"query", "common"}, asked) == "-5\n");
  ok({"merge", "all", "1", "2"});
  check_has(ok({"fold", "all", "--error-rate=1e-4"}), {"folded"});
  BOOST_TEST(ok({"query", "all"}, asked) == "1\n2\n-5\n");
  check_has(ok({"info", "--json", "all"}), {R"("key_type": "integer")"});
}

BOOST_AUTO_TEST_CASE(other_key_types_are_refused_with_those_that_work) {
  save(standard_filter<double>(10, 0.01), here / "floats");
  save(standard_filter<int, private_hasher>(10, 0.01), here / "own");
  refused({"query", "floats"}, {"floats has float[64] keys", "string or integer keys"}, "1\n");
  refused({"add", "own"}, {"hasher private-1", "default hasher", "ignore_case_hasher"}, "1\n");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace bloomery::test

// The command on Guava's and Parquet's filters.
#include "bloomery/interop/guava.hpp"
#include "bloomery/interop/parquet.hpp"
#include "shell.hpp"

namespace bloomery::test {
namespace {

/// The command writes what the library does for the same keys, and reads it back.
template <detail::interop::interop_filter Filter>
void check_format(const shell& sh, const std::string& format, const std::string& key_type,
                  std::initializer_list<typename Filter::key_type> keys) {
  const auto on_file = [&](words command) {
    command.insert(command.end(), {"f", "--format", format, "--key-type", key_type});
    return command;
  };
  BOOST_TEST_CONTEXT(format << ' ' << key_type) {
    Filter expected(1000, 0.001);
    expected.insert_many(keys);
    std::string text;
    for (const auto& key : keys) text += detail::text(key, '\n');
    sh.ok(on_file({"create", "--capacity=1k", "--error-rate=0.1%", "--force"}));
    sh.ok(on_file({"add"}), text);
    BOOST_CHECK(load<Filter>(sh.here / "f") == expected);
    BOOST_TEST(sh.ok(on_file({"query"}), "12345\n" + text) == text);
    check_has(sh.ok(on_file({"info", "--json"})),
              {R"("kind": ")" + format, R"("estimated_keys": 2,)"});
  }
}

BOOST_FIXTURE_TEST_SUITE(formats, shell)

BOOST_AUTO_TEST_CASE(each_key_type_is_that_of_the_library) {
  check_format<guava_filter<std::string>>(*this, "guava", "string", {"café", "7"});
  check_format<guava_filter<std::int32_t>>(*this, "guava", "int", {-1, 7});
  check_format<guava_filter<std::int64_t>>(*this, "guava", "long", {-5'000'000'000, 7});
  check_format<parquet_filter<std::string>>(*this, "parquet", "string", {"café", "7"});
  check_format<parquet_filter<std::int32_t>>(*this, "parquet", "int", {-1, 7});
  check_format<parquet_filter<std::int64_t>>(*this, "parquet", "long", {-5'000'000'000, 7});
}

BOOST_AUTO_TEST_CASE(the_key_type_has_no_default_where_keys_are_read) {
  for (const char* const format : {"--format=guava", "--format=parquet"}) {
    ok({"create", "f", format, "--capacity=1k", "--force"});
    ok({"add", "f", format, "--key-type=long"}, "7\n");
    const std::string before = contents_of(here / "f");
    for (const char* const command : {"add", "query"}) {
      refused({command, "f", format}, {"--key-type string, int or long"}, "7\n");
    }
    BOOST_CHECK(contents_of(here / "f") == before);
    ok({"info", "f", format});
  }
}

BOOST_AUTO_TEST_CASE(what_a_format_cannot_hold_is_refused) {
  refused({"create", "f", "--format=guava"}, {"--capacity"});
  refused({"create", "f", "--format=guava", "--capacity=9", "--kind=counting"}, {"--kind"});
  refused({"create", "f", "--format=parquet", "--capacity=9", "--seed=1"}, {"--seed"});
  refused({"create", "f", "--format=guava", "--capacity=9", "--key-type=integer"}, {"int or long"});
  refused({"create", "f", "--format=orc"}, {"orc", "parquet"});
  refused({"info", "redis://127.0.0.1:1/f", "--format=guava"}, {"--format is for files"});

  ok({"create", "f", "--format=guava", "--capacity=9"});
  const std::string before = contents_of(here / "f");
  refused({"add", "f", "--format=guava", "--key-type=int"},
          {"standard input: line 3: '3000000000' is not an integer"}, "1\n\n3000000000\n4\n");
  refused({"add", "f"}, {"f: ", "not a Bloomery filter"}, "a\n");
  refused({"add", "f", "--format=parquet", "--key-type=string"}, {"f: "}, "a\n");
  BOOST_CHECK(contents_of(here / "f") == before);
  set_contents(here / "huge", "\x01\x07\x7f\xff\xff\xff");
  refused({"info", "huge", "--format=guava"}, {"huge: "});
}

BOOST_AUTO_TEST_CASE(a_parquet_filter_folds_and_is_found_within_a_file) {
  ok({"create", "f", "--format=parquet", "--capacity=1M"});
  ok({"add", "f", "--format=parquet", "--key-type=string"}, lines(100));
  refused({"fold", "f", "--format=parquet"}, {"--error-rate"});
  check_has(ok({"fold", "f", "--format=parquet", "--error-rate=1%"}), {"from 2.0 MiB to 256 B"});
  set_contents(here / "whole", "PAR1..." + contents_of(here / "f") + "footer");
  BOOST_CHECK(ok({"query", "whole", "--format=parquet", "--key-type=string", "--offset=7"},
                 lines(100)) == lines(100));
  check_has(ok({"info", "whole", "--format=parquet", "--offset=7"}), {"256 B"});
  refused({"query", "whole", "--format=parquet"}, {"whole Parquet file", "offset"});
  refused({"query", "whole", "--format=parquet", "--offset=1k"}, {"no filter at offset 1000"});
  refused({"add", "whole", "--format=parquet", "--offset=7"}, {"--offset"});
  ok({"create", "g", "--format=guava", "--capacity=9"});
  refused({"fold", "g", "--format=guava", "--error-rate=1%"}, {"do not fold"});
}

BOOST_AUTO_TEST_CASE(overfilling_is_judged_by_the_fill) {
  ok({"create", "f", "--format=guava", "--capacity=1k"});
  ok({"add", "f", "--format=guava", "--key-type=string"}, lines(1000));
  check_has(run({"add", "f", "--format=guava", "--key-type=string"}, lines(3000)).error,
            {"over capacity", "% of its cells are set", "error rate is now"});
  BOOST_TEST(errors().find("bloomery grow") == std::string::npos);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace bloomery::test

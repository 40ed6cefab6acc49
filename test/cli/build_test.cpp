// The subcommand build, and what the others do with its static filter.
#include <nlohmann/json.hpp>

#include "bloomery/file.hpp"
#include "bloomery/policy/ignore_case.hpp"
#include "bloomery/static_filter.hpp"
#include "shell.hpp"
#include "support/keys.hpp"

namespace bloomery::test {

BOOST_FIXTURE_TEST_SUITE(building, shell)

BOOST_AUTO_TEST_CASE(it_writes_the_file_that_the_library_does) {
  set_contents(here / "first", lines(2000));
  ok({"build", "f", "first", "-", "--error-rate", "0.1%", "--seed", "42"}, lines(2000, 1000));
  const static_filter<std::string> expected(url_keys(3000), 0.001, seed{42});
  BOOST_CHECK(std::ranges::equal(bytes_of(contents_of(here / "f")), saved_bytes(expected)));
  BOOST_CHECK(ok({"query", "f"}, lines(3000)) == lines(3000));
  BOOST_TEST(found("f", lines(5000, absent)) <= 15U);
  check_has(ok({"verify", "f"}), {"OK, a static filter"});
  const auto facts = nlohmann::json::parse(ok({"info", "--json", "f"}));
  BOOST_TEST(facts["kind"] == "static");
  BOOST_TEST(facts["estimated_keys"] == 3000);
  BOOST_TEST(facts["slot_bits"] == 10);
  BOOST_TEST(facts["current_error_rate"] == expected.estimated_error_rate());
  const std::string plan = ok({"plan", "--capacity", "1M", "--error-rate", "1%"});
  check_has(plan.substr(plan.find("\nstatic ")), {" 7.6 ", "is built once"});
}

BOOST_AUTO_TEST_CASE(it_reads_its_keys_as_add_does) {
  ok({"build", "lines"}, "a\nb\n");
  const auto same = [&](words options, std::string_view input) {
    options.insert(options.begin(), {"build", "f", "--force"});
    ok(options, input);
    BOOST_CHECK(contents_of(here / "f") == contents_of(here / "lines"));
  };
  same({},
       "\xef\xbb\xbf"
       "b\r\na\r\nb");
  same({"--csv", "id"}, "n,id\n1,a\n2,\"b\"\n");
  same({"--tsv", "2", "--no-header"}, "1\ta\n2\tb\n");
  same({"--json-key", "/id"}, "{\"id\":\"a\"}\n{\"id\":\"b\"}\n");
  same({"--field", "2", "--delimiter", ":", "--comment", "#"}, "# hosts\n1:a\n2:b\n");
  same({"-z"}, std::string_view("a\0b\0", 4));

  ok({"build", "folded", "--ignore-case"}, "Ab\naB\n");
  BOOST_TEST(found("folded", "AB\nab\n") == 2U);
  BOOST_TEST((load<static_filter<std::string, ignore_case_hasher>>(here / "folded").size()) == 1U);
  ok({"build", "empty"});
  BOOST_TEST(found("empty", lines(100)) == 0U);
  check_has(ok({"info", "empty"}), {"static"});
}

BOOST_AUTO_TEST_CASE(after_an_error_the_file_is_as_it_was) {
  ok({"build", "f"}, "a\n");
  const std::string before = contents_of(here / "f");
  refused({"build", "f"}, {"--force"}, "b\n");
  refused({"build", "f", "--force", "missing"}, {"missing"});
  refused({"build", "f", "--force", "--json-key", "/id"}, {"line 2"}, "{\"id\":1}\n{\n");
  refused({"build", "f", "--force", "--error-rate", "1e-18"}, {"out of reach"}, lines(100));
  refused({"build", "redis://127.0.0.1:1/f"}, {"file"});
  refused({"add", "f"}, {"a static filter", "bloomery build"}, "b\n");
  refused({"remove", "f"}, {"a static filter", "bloomery build"}, "a\n");
  refused({"dedup", "--state", "f"}, {"a static filter", "bloomery build"}, "b\n");
  refused({"merge", "f", "f", "f"}, {"a static filter does not merge"});
  refused({"intersect", "f", "f", "f"}, {"a static filter does not intersect"});
  refused({"fold", "f"}, {"a static filter does not fold"});
#ifdef BLOOMERY_TEST_REDIS
  refused({"push", "f", "redis://127.0.0.1:1/f"}, {"a static filter cannot be kept in Redis"});
#endif
  BOOST_CHECK(contents_of(here / "f") == before);
}

BOOST_AUTO_TEST_CASE(input_without_keys_replaces_no_filter_that_has_some) {
  ok({"build", "f"}, "a\n");
  const std::string before = contents_of(here / "f");
  const auto check_refused = [&](words options, std::string_view input) {
    options.insert(options.begin(), {"build", "f", "--force"});
    const outcome result = run(options, input);
    BOOST_TEST(result.status == 2);
    check_has(result.error, {"no keys", "f is unchanged", "--allow-empty"});
    BOOST_CHECK(contents_of(here / "f") == before);
  };
  check_refused({}, "");
  check_refused({}, "\r\n\n");
  check_refused({}, run_program({"gzip"}, "").out);
  check_refused({"--comment=#"}, "# no entries\n");
  check_refused({"--csv=id"}, "n,id\n1,\n");
  check_refused({"--json-key=/id", "--skip-bad"}, "<h1>Not Found</h1>\n");

  ok({"build", "f", "--force", "--allow-empty"});
  BOOST_TEST(found("f", "a\n") == 0U);
  set_contents(here / "placeholder", "");
  for (const char* const keyless : {"f", "placeholder", "missing"})
    ok({"build", keyless, "--force"});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

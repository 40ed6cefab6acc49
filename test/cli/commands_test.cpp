// What each subcommand does with files of Bloomery's own format.
#include <bit>
#include <cmath>

#include <nlohmann/json.hpp>

#include "bloomery/attach.hpp"
#include "bloomery/bloomery.hpp"
#include "bloomery/file.hpp"
#include "shell.hpp"
#include "support/checks.hpp"
#include "support/keys.hpp"

namespace bloomery::test {
namespace {

using namespace std::string_literals;
using nlohmann::json;

void check_planned(const std::string& plan, const std::string& kind, std::uint64_t size_bytes) {
  std::istringstream row(plan.substr(plan.find('\n' + kind + ' ') + kind.size() + 1));
  double kibibytes = 0;
  row >> kibibytes;
  BOOST_CHECK_SMALL(kibibytes - static_cast<double>(size_bytes) / 1024, 0.051);
}

/// The command builds the very filter that the library does, and `plan` foretells its size.
template <stored_filter Filter>
void check_kind(const shell& sh, const std::string& kind) {
  BOOST_TEST_CONTEXT(kind) {
    Filter expected(2000, 0.001, seed{42});
    sh.ok(
        {"create", kind, "--kind", kind, "--capacity", "2k", "--error-rate", "0.1%", "--seed=42"});
    check_planned(sh.ok({"plan", "--capacity", "2e3", "--error-rate", "1e-3"}), kind,
                  expected.size_bytes());

    sh.ok({"add", kind}, lines(1000));
    expected.insert_many(url_keys(1000));
    BOOST_CHECK(load<Filter>(sh.here / kind) == expected);
    BOOST_CHECK(sh.ok({"query", kind}, lines(1000)) == lines(1000));
    BOOST_TEST(sh.found(kind, lines(5000, absent)) <= most_false_positives(5000, 0.001));
    check_has(sh.ok({"verify", kind}), {"OK, a " + kind + " filter"});
    const json facts = json::parse(sh.ok({"info", "--json", kind}));
    BOOST_TEST(facts["kind"] == kind);
    BOOST_TEST(facts["estimated_keys"] == std::llround(expected.estimated_size()));
    BOOST_TEST(facts["current_error_rate"] == expected.estimated_error_rate());
  }
}

BOOST_FIXTURE_TEST_SUITE(commands, shell)

BOOST_AUTO_TEST_CASE(every_kind_is_the_filter_of_that_name_in_the_library) {
  check_kind<standard_filter<std::string>>(*this, "standard");
  check_kind<partitioned_filter<std::string>>(*this, "partitioned");
  check_kind<blocked_filter<std::string>>(*this, "blocked");
  check_kind<counting_filter<std::string>>(*this, "counting");
  check_kind<scalable_filter<std::string>>(*this, "scalable");
  check_kind<scalable_counting_filter<std::string>>(*this, "scalable-counting");
  check_kind<window_filter<std::string>>(*this, "window");
  check_kind<compact_filter<std::string>>(*this, "compact");
}

BOOST_AUTO_TEST_CASE(a_compact_filter_is_made_planned_and_shown_in_the_form_asked_for) {
  for (const optimize_for goal : {optimize_for::memory, optimize_for::speed}) {
    const std::string name(detail::name_of(goal));
    compact_filter<std::string> expected(2000, 0.001, goal);
    ok({"create", name, "--optimize-for", name, "--capacity=2k", "--error-rate=0.1%"});
    check_planned(ok({"plan", "--optimize-for", name, "--capacity=2k", "--error-rate=0.1%"}),
                  "compact", expected.size_bytes());
    ok({"add", name}, lines(5000));
    ok({"remove", name}, lines(1000));
    expected.insert_many(url_keys(5000));
    expected.erase_many(url_keys(1000));
    BOOST_CHECK(load<compact_filter<std::string>>(here / name) == expected);
    BOOST_TEST(found(name, lines(4000, 1000)) == 4000U);
    BOOST_TEST(json::parse(ok({"info", "--json", name}))["optimized_for"] == name);
    check_has(ok({"info", name}), {"\noptimized for  ", "  " + name + "\nhasher"});
  }
  ok({"create", "other"});
  BOOST_TEST(!json::parse(ok({"info", "--json", "other"})).contains("optimized_for"));
}

BOOST_AUTO_TEST_CASE(only_a_compact_filter_takes_a_form) {
  refused({"create", "f", "--kind=blocked", "--optimize-for=memory"}, {"compact", "not blocked"});
  refused({"create", "f", "--ttl=1h", "--optimize-for=speed"}, {"compact", "not expiring"});
  refused({"create", "f", "--format=guava", "--optimize-for=speed"}, {"no", "--optimize-for"});
  refused({"create", "f", "--optimize-for=size"}, {"size", "memory", "speed"});
  refused({"dedup", "--optimize-for=speed", "--window=9"}, {"--window", "--optimize-for"});
  refused({"dedup", "--optimize-for=speed", "--ttl=1h"}, {"--ttl", "--optimize-for"});
  BOOST_TEST(std::filesystem::is_empty(here.path()));
  ok({"create", "f", "--error-rate=1e-6"});
  refused({"dedup", "--state=f", "--optimize-for=speed"}, {"scalable", "no --optimize-for"});
  refused({"merge", "out", "f", "--optimize-for=speed"}, {"compact", "not scalable"});
  BOOST_TEST(!std::filesystem::exists(here / "out"));
}

BOOST_AUTO_TEST_CASE(dedup_makes_a_state_of_the_form_asked_for_and_holds_later_runs_to_it) {
  BOOST_TEST(ok({"dedup", "--optimize-for=speed"}, "b\na\nb\n") == "b\na\n");
  BOOST_TEST(ok({"dedup", "--state=s", "--optimize-for=speed"}, "a\nb\na\n") == "a\nb\n");
  BOOST_TEST(ok({"dedup", "--state=s", "--optimize-for=speed"}, "a\nc\n") == "c\n");
  BOOST_TEST(ok({"dedup", "--state=s"}, "c\nd\n") == "d\n");
  BOOST_CHECK(load<compact_filter<std::string>>(here / "s").optimized_for() == optimize_for::speed);
  refused({"dedup", "--state=s", "--optimize-for=memory"}, {"--optimize-for speed, not memory"});
}

BOOST_AUTO_TEST_CASE(a_merge_has_the_form_of_its_first_input_unless_another_is_asked_for) {
  for (const std::string name : {"memory", "speed"}) {
    ok({"create", name, "--optimize-for", name, "--capacity=10k"});
    ok({"add", name}, lines(1000, name == "speed" ? 1000 : 0));
  }
  const auto form_after = [&](const words& command) {
    ok(command);
    BOOST_TEST(found(command[1], lines(2000)) == 2000U);
    const json facts = json::parse(ok({"info", "--json", command[1]}));
    BOOST_TEST(facts["inserts"] == 2000);
    return facts["optimized_for"].get<std::string>();
  };
  BOOST_TEST(form_after({"merge", "a", "memory", "speed"}) == "memory");
  BOOST_TEST(form_after({"merge", "b", "speed", "memory"}) == "speed");
  BOOST_TEST(form_after({"merge", "c", "memory", "speed", "--optimize-for=speed"}) == "speed");
  BOOST_TEST(form_after({"merge", "c", "c", "--optimize-for=memory"}) == "memory");
}

BOOST_AUTO_TEST_CASE(files_from_the_library_open_whatever_their_layout) {
  counting_filter<std::string, layout::blocked> counters(100, 1e-6);
  counters.insert_many({"a", "b"});
  save(counters, here / "f");
  ok({"remove", "f"}, "a\n");
  BOOST_TEST(ok({"query", "f"}, "a\nb\n") == "b\n");

  save(standard_filter<std::string>(), here / "no-cells");
  check_has(ok({"info", "no-cells"}), {"0 B"});
  ok({"add", "no-cells"}, "a\n");
  BOOST_TEST(found("no-cells", "a\n") == 1U);
}

BOOST_AUTO_TEST_CASE(commands_that_read_no_keys_take_any_key_type) {
  standard_filter<double> numbers(10'000, 0.01);
  numbers.insert(7.5);
  save(numbers, here / "f");
  BOOST_TEST(json::parse(ok({"info", "--json", "f"}))["key_type"] == "float[64]");
  ok({"verify", "f"});
  ok({"merge", "g", "f", "f"});
  ok({"fold", "g"});
  BOOST_CHECK(load<standard_filter<double>>(here / "g").may_contain(7.5));
}

BOOST_AUTO_TEST_CASE(a_capacity_of_zero_is_taken_as_one) {
  for (const char* const kind : {"standard", "scalable", "compact", "window"}) {
    ok({"create", "zero", "--force", "--kind", kind, "--capacity=0"});
    ok({"create", "one", "--force", "--kind", kind, "--capacity=1"});
    BOOST_CHECK(contents_of(here / "zero") == contents_of(here / "one"));
  }
  BOOST_TEST(ok({"plan", "--capacity=0", "--error-rate=1%"}) ==
             ok({"plan", "--capacity=1", "--error-rate=1%"}));
  refused({"dedup", "--window=0"}, {"--window", "from 1"});
}

BOOST_AUTO_TEST_CASE(create_checks_its_arguments_and_overwrites_only_by_force) {
  refused({"create", "f", "--kind", "blocked"}, {"blocked", "--capacity"});
  refused({"create", "f", "--kind", "cuckoo"}, {"cuckoo", "scalable-counting"});
  refused({"create", "f", "--error-rate", "5"}, {"--error-rate", "'5'"});
  refused({"create", "f", "--capacity", "-1"}, {"--capacity", "'-1'"});
  refused({"create", "f", "--capacity", "1e18"}, {"capacity", "256 GiB"});
  refused({"create", "missing/f"}, {"missing/f", "No such file"});
  BOOST_TEST(std::filesystem::is_empty(here.path()));
  ok({"create", "f"});
  ok({"add", "f"}, "a\n");
  refused({"create", "f"}, {"f exists", "--force"});
  BOOST_TEST(found("f", "a\n") == 1U);
  ok({"create", "f", "--force"});
  BOOST_TEST(found("f", "a\n") == 0U);
}

BOOST_AUTO_TEST_CASE(the_end_of_growth_is_told_up_front) {
  const outcome created = run({"create", "f", "--error-rate", "1e-12"});
  BOOST_TEST(created.status == 0);
  check_has(created.error, {"warning", "1e-12", "past 700000 keys"});
  check_has(run({"dedup", "--error-rate", "1e-11"}).error,
            {"warning", "1e-11", "cannot grow past"});
  BOOST_TEST(json::parse(ok({"info", "--json", "f"}))["max_capacity"] == 700'000);
  check_has(ok({"plan", "--capacity=100k", "--error-rate=1e-12"}), {"grow to 700000 keys"});
  refused({"add", "f"}, {"past 700000 keys at an error rate of 1e-12"}, lines(700'100));
}

BOOST_AUTO_TEST_CASE(query_exits_as_grep_does) {
  ok({"create", "f"});
  set_contents(here / "info", "\xef\xbb\xbfone\r\n\r\ntwo");
  ok({"add", "f", "info", "-", "info"}, "three");
  BOOST_TEST(ok({"query", "f", "-", "info"}, "three\nfour") == "three\none\ntwo\n");
  BOOST_TEST(ok({"query", "--absent", "f"}, "one\nfour\n") == "four\n");
  BOOST_TEST(ok({"query", "--absent", "--count", "f"}, "one\nfour\nfive\n") == "2\n");
  BOOST_TEST(run({"query", "f"}, "four\n").status == 1);
  BOOST_TEST(run({"query", "--absent", "f"}, "one\n").status == 1);
  const outcome none = run({"query", "--count", "f"});
  BOOST_TEST(none.status == 1);
  BOOST_TEST(none.out == "0\n");
  refused({"query", "missing"}, {"missing", "No such file"});
  refused({"query", "info", "f"}, {"info: ", "not a Bloomery filter"});
  refused({"query"}, {"FILE", "bloomery query --help"});
}

BOOST_AUTO_TEST_CASE(bad_keys_leave_the_file_as_it_was) {
  ok({"create", "f", "--kind", "scalable-counting"});
  ok({"add", "f"}, lines(10));
  const std::string before = contents_of(here / "f");
  set_contents(here / "nul", lines(5000) + "a\0b\n"s);
  set_contents(here / "long", "a\n" + std::string((16 << 20) + 1, 'x'));
  refused({"add", "f", "nul"}, {"nul: line 5001: ", "NUL", "UTF-16"});
  refused({"remove", "f", "nul", "--allow-absent"}, {"nul: line 5001: "});
  refused({"dedup", "--state", "f", "--error-rate=1%", "nul"}, {"nul: line 5001: "});
  refused({"add", "f", "long"}, {"long: line 2: ", "16 MiB"});
  refused({"add", "f"}, {"standard input: line 1: "}, "\0"s);
  refused({"add", "f", "-", "missing"}, {"missing", "No such file"}, "a\n");
  refused({"add", "f", "."}, {"directory"});
  BOOST_CHECK(contents_of(here / "f") == before);
}

BOOST_AUTO_TEST_CASE(overfilling_warns_with_the_new_rate) {
  ok({"create", "f", "--kind", "standard", "--capacity", "5000"});
  ok({"add", "f"}, lines(5000));
  const outcome result = run({"add", "f"}, lines(5000, 5000));
  BOOST_TEST(result.status == 0);
  check_has(result.error, {"warning: f is over capacity", "5000 keys at 1%", "bloomery grow"});
  BOOST_CHECK_CLOSE(std::stod(result.error.substr(result.error.find("is now ") + 7)),
                    100 * load<standard_filter<std::string>>(here / "f").estimated_error_rate(), 1);
  BOOST_TEST(found("f", lines(10'000)) == 10'000U);
}

BOOST_AUTO_TEST_CASE(remove_needs_counters) {
  ok({"create", "bits"});
  refused({"remove", "bits"}, {"scalable filter", "--kind counting", "--kind scalable-counting"});
  for (const std::string kind : {"counting", "scalable-counting", "compact"}) {
    ok({"create", kind, "--kind", kind, "--capacity", "100"});
    ok({"add", kind}, "a\nb\nb\n");
    ok({"remove", kind}, "a\nb\n");
    BOOST_TEST(ok({"query", kind}, "a\nb\n") == "b\n");
    check_has(run({"remove", kind, "--allow-absent"}, "a\nz\n").error,
              {"did not hold 2 of the keys"});
  }
}

BOOST_AUTO_TEST_CASE(remove_stops_at_a_key_that_tests_absent) {
  for (const std::string kind : {"counting", "scalable-counting", "compact"}) {
    ok({"create", kind, "--kind", kind, "--capacity=10k"});
    ok({"add", kind}, lines(10'000) + "a\nb\nb\n");
    const std::string before = contents_of(here / kind);
    refused({"remove", kind}, {"is not in " + kind, "nothing was removed", "--allow-absent"},
            lines(100'000, absent));
    refused({"remove", kind, "--skip-bad"}, {"'z' is not in"}, lines(10'000) + "z\n");
    refused({"remove", kind}, {"'a' is not in", "more often"}, "a\nb\nb\na\n");
    BOOST_CHECK(contents_of(here / kind) == before);
    ok({"remove", kind}, "b\na\nb\n");
    BOOST_TEST(found(kind, lines(10'000) + "a\nb\n") == 10'000U);
  }
}

BOOST_AUTO_TEST_CASE(an_empty_filter_replaces_no_filter_that_has_keys) {
  for (const char* const name : {"a", "b", "empty"})
    ok({"create", name, "--kind=standard", "--capacity=1M"});
  ok({"add", "a"}, "a\n");
  ok({"add", "b"}, "b\n");
  refused({"merge", "a", "empty", "empty", "--force"}, {"empty has no keys", "--allow-empty"});
  refused({"intersect", "a", "a", "empty"}, {"empty has no keys", "a is unchanged"});
  refused({"intersect", "a", "empty", "b", "--force"}, {"empty has no keys"});
  ok({"merge", "a", "a", "empty"});
  BOOST_TEST(found("a", "a\n") == 1U);
  ok({"merge", "empty", "empty", "empty"});
  ok({"intersect", "new", "a", "empty"});
  ok({"intersect", "a", "a", "b"});
  ok({"merge", "b", "empty", "--force", "--allow-empty"});
  BOOST_TEST(found("a", "a\n") + found("b", "b\n") == 0U);
}

BOOST_AUTO_TEST_CASE(worn_counters_are_named) {
  ok({"create", "f", "--kind=counting", "--capacity=100"});
  std::string repeated;
  for (int round = 0; round < 15; ++round) repeated += lines(90);
  ok({"add", "f"}, repeated);
  ok({"remove", "f"}, repeated);
  BOOST_TEST(load<counting_filter<std::string>>(here / "f").estimated_size() == 0);
  {
    auto shared = attach<concurrent_counting_filter<std::string>>(here / "f");  // There they stick.
    for (int round = 0; round < 15; ++round) shared.insert_many(url_keys(90));
  }
  ok({"remove", "f"}, repeated);
  check_has(run({"add", "f"}, lines(90, 90)).error, {"counters stuck at 15", "--kind compact"});
  BOOST_TEST(json::parse(ok({"info", "--json", "f"}))["saturated_counters"] > 400);
}

BOOST_AUTO_TEST_CASE(a_key_in_two_merged_filters_is_removed_or_warned_of) {
  for (const std::string kind : {"scalable-counting", "compact"}) {
    for (const std::string name : {"a", "b"})
      ok({"create", name, "--force", "--kind", kind, "--capacity=100"});
    ok({"add", "a"}, "x\n" + lines(2000));
    ok({"add", "b"}, lines(2000, 2000) + "x\n");
    const outcome merged = run({"merge", "a", "a", "b"});
    const outcome removed = run({"remove", "a"}, "x\nx\n");
    if (kind == "compact") {
      BOOST_CHECK(removed.error.empty());
      BOOST_CHECK(found("a", "x\n") == 0);
      BOOST_CHECK(found("a", lines(4000)) == 4000);
      BOOST_TEST(json::parse(ok({"info", "--json", "a"}))["inserts"] == 4000);
    } else {
      check_has(merged.error, {"never be removable", "--kind compact"});
      check_has(removed.error, {"2 removals wait", "--kind compact"});
    }
  }
}

BOOST_AUTO_TEST_CASE(dedup_prints_first_sightings_and_carries_on) {
  BOOST_TEST(ok({"dedup"}, "b\na\r\nb\n\nc\na") == "b\na\nc\n");
  BOOST_CHECK(ok({"dedup", "--state", "s"}, lines(9000) + lines(9000)) == lines(9000));
  BOOST_CHECK(ok({"dedup", "--state", "s"}, lines(9000, 4000)) == lines(4000, 9000));
  BOOST_TEST(load<compact_filter<std::string>>(here / "s").error_rate() == 1e-9);
  BOOST_TEST(ok({"dedup", "--state", "s", "--error-rate", "0.0001%"}, lines(1)) == "");
  refused({"dedup", "--state", "s", "--window", "9"}, {"compact", "--window"});
  const outcome unwritable = run({"dedup", "--state", "missing/s"}, "a\n");
  BOOST_TEST(unwritable.status == 2);
  BOOST_TEST(unwritable.out == "");
}

BOOST_AUTO_TEST_CASE(dedup_with_a_window_forgets) {
  const words command{"dedup", "--window", "100", "--state", "s"};
  BOOST_CHECK(ok(command, lines(300)) == lines(300));
  BOOST_CHECK(ok(command, lines(50, 250) + lines(50)) == lines(50));
  refused({"dedup", "--window", "1k", "--state", "s"}, {"--window 100, not 1000"});
}

BOOST_AUTO_TEST_CASE(merge_loses_nothing) {
  for (const std::string name : {"a", "b"}) ok({"create", name, "--kind=blocked", "--capacity=1k"});
  ok({"add", "a"}, lines(400));
  ok({"add", "b"}, lines(400, 400));
  ok({"merge", "out", "a", "b"});
  BOOST_TEST(found("out", lines(800)) == 800U);
  refused({"merge", "a", "b"}, {"a exists", "--force"});
  ok({"merge", "a", "b", "./a"});
  ok({"merge", "--force", "b", "out"});
  BOOST_CHECK(contents_of(here / "a") == contents_of(here / "b"));

  ok({"create", "seeded", "--kind=blocked", "--capacity=1k", "--seed=1"});
  ok({"create", "larger", "--kind=blocked", "--capacity=9k"});
  ok({"create", "window", "--kind=window", "--capacity=1k"});
  refused({"merge", "a", "a", "seeded"}, {"seeded", "in seed"});
  refused({"merge", "a", "a", "larger"}, {"larger", "cells"});
  refused({"merge", "a", "a", "window"}, {"window blocked"});
  refused({"merge", "w", "window", "window"}, {"does not merge"});
  BOOST_CHECK(contents_of(here / "a") == contents_of(here / "out"));
}

BOOST_AUTO_TEST_CASE(merged_scalable_filters_report_their_rate) {
  for (const std::string name : {"a", "b"}) ok({"create", name, "--capacity=100"});
  ok({"add", "a"}, lines(3000));
  ok({"add", "b"}, lines(3000, 3000));
  check_has(run({"merge", "out", "a", "b"}).error, {"warning", "stays under 1.", "not 1%"});
  BOOST_TEST(found("out", lines(6000)) == 6000U);
}

BOOST_AUTO_TEST_CASE(a_merge_past_twice_the_rate_has_to_be_accepted) {
  words command{"merge", "out"};
  for (std::size_t part = 0; part < 32; ++part) {
    scalable_filter<std::string> filter(100, 0.01);
    filter.insert_many(url_keys(3000, part * 3000));
    save(filter, here / command.emplace_back(std::to_string(part)));
  }
  refused(command, {"cannot merge", "limit of 0.02", "total capacity", "with --error-rate"});
  BOOST_TEST(!std::filesystem::exists(here / "out"));
  command.emplace_back("--error-rate=50%");
  ok(command);
  BOOST_TEST(found("out", lines(32 * 3000)) == 32 * 3000U);
  ok({"create", "seeded", "--capacity=100", "--seed=1"});
  refused({"merge", "--force", "out", "0", "1", "2", "seeded", "3"}, {"merge seeded", "in seed"});
}

BOOST_AUTO_TEST_CASE(fold_shrinks_within_the_rate) {
  ok({"create", "f", "--kind=blocked", "--capacity=1M", "--error-rate=0.1%"});
  ok({"add", "f"}, lines(2000));
  check_has(ok({"fold", "f", "--error-rate=1%"}), {"folded from", "MiB to", "KiB", "1%"});
  BOOST_TEST(std::filesystem::file_size(here / "f") < 8000U);
  BOOST_TEST(found("f", lines(2000)) == 2000U);
  BOOST_TEST(found("f", lines(9000, absent)) <= most_false_positives(9000, 0.01));
  check_has(ok({"fold", "f"}), {"cannot be smaller"});
  ok({"create", "grows"});
  refused({"fold", "grows"}, {"scalable filter does not fold", "blocked"});
  refused({"fold", "missing"}, {"missing", "No such file"});
}

BOOST_AUTO_TEST_CASE(info_shows_each_slice) {
  ok({"create", "f", "--capacity=1000", "--seed=18446744073709551615"});
  ok({"add", "f"}, lines(5000));
  const json facts = json::parse(ok({"info", "--json", "f"}));
  BOOST_TEST(facts["seed"] == ~std::uint64_t{0});
  BOOST_REQUIRE_EQUAL(facts["slices"].size(), 3U);
  BOOST_TEST(facts["slices"][1]["capacity"] == 2000);
  BOOST_CHECK_CLOSE(facts["slices"][1]["estimated_keys"].get<double>(), 2000, 5);
  const auto filter = load<scalable_filter<std::string>>(here / "f");
  double ones = 0;
  for (const std::span<const word> slice : filter.slice_words()) {
    for (const word cells : slice) ones += std::popcount(cells);
  }
  BOOST_TEST(facts["size_bytes"] == filter.size_bytes());
  BOOST_TEST(facts["fill"] == ones / 8 / static_cast<double>(filter.size_bytes()));
  check_has(ok({"info", "f"}), {"scalable", "estimated keys", "current error rate", "\n2   "});
}

BOOST_AUTO_TEST_CASE(verify_finds_damage) {
  ok({"create", "f"});
  std::string bytes = contents_of(here / "f");
  set_contents(here / "short", bytes.substr(0, bytes.size() - 1));
  bytes[bytes.size() / 2] ^= 1;
  set_contents(here / "f", bytes);
  refused({"verify", "short"}, {"short: ", "cut short"});
  for (const std::string command : {"verify", "info", "query", "add"}) {
    refused({command, "f"}, {"f: ", "damaged"});
  }
}

BOOST_AUTO_TEST_CASE(names_stay_text) {
  const std::string name = "a\"\x1b[2J\n\xc2\x9b\xff";
  refused({"info", name}, {"a\"\\x1b[2J\\x0a\\xc2\\x9b"});
  ok({"create", name});
  check_has(ok({"info", name}), {"\\x1b[2J\\x0a"});
  check_has(ok({"verify", name}), {"\\x1b[2J\\x0a"});
  BOOST_TEST(json::parse(ok({"info", "--json", name}))["name"] == "a\"\x1b[2J\n\xc2\x9b\ufffd");
}

BOOST_AUTO_TEST_CASE(a_url_in_the_wrong_place_does_not_show_its_password) {
  const std::string url = "redis://user:se@cret@127.0.0.1:1/f";
  for (const words& command : {words{"verify", url}, words{"dedup", url}, words{url},
                               words{"fold", url}, words{"grow", url}, words{"fold", "f", url}}) {
    refused(command, {"redis://127.0.0.1:1/f"});
    BOOST_TEST(errors().find("cret") == std::string::npos);
  }
}

BOOST_AUTO_TEST_CASE(plan_shows_the_kinds_that_can_hold_the_keys) {
  const outcome result = run({"plan", "--capacity", "100G", "--error-rate", "1%"});
  BOOST_TEST(result.status == 0);
  check_has(result.out, {"standard", "GiB", "probes"});
  check_has(result.error, {"bloomery: counting: "});
  refused({"plan", "--capacity", "1e18", "--error-rate", "1%"}, {"1000000000000000000"});
  refused({"plan", "--capacity", "1M"}, {"--error-rate"});
}

BOOST_AUTO_TEST_CASE(every_help_has_an_example) {
  for (const std::string name : {"create", "build", "add", "remove", "query", "dedup", "merge",
                                 "fold", "grow", "info", "verify", "plan", "push", "pull"}) {
    const std::string help = ok({name, "--help"});
    check_has(help.substr(help.find("Example:")), {"bloomery " + name + ' '});
    check_has(ok({"--help"}), {"  " + name + ' '});
  }
  check_has(ok({"dedup", "--help"}), {"share of new lines", "whole 64-bit digest", "1e-9"});
  check_has(ok({"--version"}), {"bloomery "});
  refused({}, {"subcommand", "--help"});
  refused({"frobnicate"}, {"frobnicate"});
}

BOOST_AUTO_TEST_CASE(a_build_without_the_optional_libraries_says_what_adds_them) {
  const auto error_of = [&](words command) {
    command.insert(command.begin(), BLOOMERY_BARE_COMMAND);
    const outcome result = run_program(command, "");
    BOOST_TEST(result.status == 2);
    return result.error;
  };
  check_has(error_of({"create", "f", "--format=guava", "--capacity=9"}), {"-DBLOOMERY_INTEROP=ON"});
  check_has(error_of({"info", "redis://127.0.0.1:1/f"}), {"-DBLOOMERY_REDIS=ON"});
  check_has(error_of({"pull", "redis://127.0.0.1:1/f", "f"}), {"-DBLOOMERY_REDIS=ON"});
  BOOST_TEST(std::filesystem::is_empty(here.path()));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace bloomery::test

// The command drops a line, or calls a key absent, only at a rate that its user has chosen.
#include <algorithm>

#include "bloomery/bloomery.hpp"
#include "shell.hpp"
#include "support/checks.hpp"
#include "waiting.hpp"

namespace bloomery::test {
namespace {

namespace fs = std::filesystem;

std::size_t count_lines(const std::string& text) {
  return static_cast<std::size_t>(std::ranges::count(text, '\n'));
}

/// A `query` of "f", which is so large that it is mapped, and which has answered once.
struct mapped_query : shell {
  mapped_query() {
    for (const std::string name : {"f", "other"}) {
      ok({"create", name, "--kind=blocked", "--capacity=14M"});
    }
    ok({"add", "f"}, "a\n");
  }

  void ask(std::string_view line) const { in.inlet.write(line); }

  channel in = channel::pipe();
  channel out = channel::pipe();
};

BOOST_AUTO_TEST_SUITE(dropped_lines)

BOOST_FIXTURE_TEST_CASE(a_state_with_a_higher_rate_is_refused_until_that_is_accepted, shell) {
  for (const std::string kind : {"scalable", "compact", "blocked", "window"}) {
    ok({"create", "s", "--force", "--kind", kind, "--capacity=1k", "--error-rate=0.012345"});
    refused({"dedup", "--state=s"}, {"s may drop 1.23%", "--error-rate 1.23%"}, "a\n");
    refused({"dedup", "--state=s", "--error-rate=1%"}, {"more than 1%"}, "a\n");
    BOOST_TEST(ok({"dedup", "--state=s", "--error-rate=1.23%"}, "a\n") == "a\n");
    BOOST_TEST(ok({"dedup", "--state=s", "--error-rate=2%"}, "a\nb\n") == "b\n");
  }
}

BOOST_FIXTURE_TEST_CASE(the_rate_of_merged_states_is_their_sum, shell) {
  ok({"dedup", "--state=a", "--error-rate=1e-6"}, lines(10));
  ok({"create", "b", "--error-rate=1e-6", "--capacity=100"});
  ok({"add", "b"}, lines(3000, 10));
  ok({"merge", "a", "a", "b", "--error-rate=2e-6"});
  refused({"dedup", "--state=a"}, {"more than 1e-06"}, "x\n");
  BOOST_TEST(ok({"dedup", "--state=a", "--error-rate=2e-6"}, lines(3010) + "x\n") == "x\n");
}

BOOST_FIXTURE_TEST_CASE(a_full_state_stops_the_run_and_has_just_the_printed_lines, shell) {
  for (const std::string kind : {"standard", "partitioned", "blocked", "counting"}) {
    BOOST_TEST_CONTEXT(kind) {
      ok({"create", "s", "--force", "--kind", kind, "--capacity=1k", "--error-rate=1e-6"});
      const outcome first = run({"dedup", "--state=s"}, lines(500) + lines(5000));
      BOOST_TEST(first.status == 2);
      check_has(first.error, {"s is full", "--error-rate", "new state", "bloomery grow"});
      const std::size_t printed = count_lines(first.out);
      BOOST_TEST(printed >= 1000U);
      BOOST_CHECK(first.out == lines(printed));
      BOOST_TEST(found("s", lines(5000)) == printed);
      BOOST_TEST(load<any_filter<std::string>>(here / "s").estimated_error_rate() < 2e-6);

      refused({"dedup", "--state=s"}, {"s is full"}, lines(100, printed));
      BOOST_CHECK(ok({"dedup", "--state=s", "--error-rate=1e-4"}, lines(printed + 100)) ==
                  lines(100, printed));
    }
  }
}

BOOST_FIXTURE_TEST_CASE(a_state_that_records_no_rate_is_held_to_the_one_in_force, shell) {
  save(standard_filter<std::string>(geometry{.cells = 100'000, .probes = 7}), here / "s");
  set_contents(here / "keys", lines(5000));
  channel out = channel::pipe();
  process running = start({"dedup", "--state=s", "--error-rate=1e-9", "keys"}, nothing, out.inlet);
  out.inlet.close();
  const std::string printed = read_to_end(out);
  BOOST_CHECK(printed == lines(count_lines(printed)));
  BOOST_TEST(running.wait() == 2);
  BOOST_TEST(load<standard_filter<std::string>>(here / "s").estimated_error_rate() < 1.1e-9);
  BOOST_TEST(load<standard_filter<std::string>>(here / "s").estimated_error_rate() > 0.9e-9);
}

BOOST_FIXTURE_TEST_CASE(a_file_that_is_written_over_ends_its_query, mapped_query) {
  const std::string before = contents_of(here / "f");
  for (const std::string& after : {contents_of(here / "other"), std::string("short")}) {
    set_contents(here / "f", before);
    process running = start({"query", "--absent", "f"}, in.outlet, out.inlet);
    ask("a\nb\n");
    BOOST_TEST(out.outlet.read() == "b\n");
    set_contents(here / "f", after);
    ask("a\n");
    BOOST_TEST(running.wait() == 2);
    BOOST_TEST(out.outlet.read(0) == "");
    check_has(errors(), {"while it was read", "rename"});
  }
}

BOOST_FIXTURE_TEST_CASE(a_file_that_is_attached_or_replaced_does_not, mapped_query) {
  process running = start({"query", "f"}, in.outlet, out.inlet);
  const auto check_finds = [&](const std::string& line) {
    ask(line);
    BOOST_TEST(out.outlet.read() == line);
  };
  check_finds("a\n");
  {
    auto attached = attach<concurrent_filter<std::string>>(here / "f");
    attached.insert("b");
    check_finds("b\n");
  }
  fs::rename(here / "other", here / "f");
  check_finds("a\n");
  in.inlet.close();
  BOOST_TEST(running.wait() == 0);
}

BOOST_FIXTURE_TEST_CASE(a_second_writer_says_what_it_waits_for, shell) {
  channel in = channel::pipe();
  const channel out = channel::pipe();
  process first = start({"dedup", "--state=f"}, in.outlet, out.inlet);
  in.inlet.write("a\n");
  BOOST_TEST(out.outlet.read() == "a\n");
  const channel error = channel::pipe();
  process second(bloomery({"add", "f"}), nothing, nothing, error.inlet, here.path());
  check_has(error.outlet.read(), {"waiting for another command", "changing f"});
  in.inlet.close();
  BOOST_TEST(first.wait() == 0);
  BOOST_TEST(second.wait() == 0);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace bloomery::test

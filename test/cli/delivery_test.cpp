// A state of `dedup` in a file has only lines that were delivered: read from a pipe, or on the
// disk.
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "faults.hpp"
#include "shell.hpp"
#include "waiting.hpp"

namespace bloomery::test {
namespace {

std::string whole_lines_of(std::string text) { return text.erase(text.rfind('\n') + 1); }

BOOST_FIXTURE_TEST_SUITE(delivery, shell)

BOOST_AUTO_TEST_CASE(a_reader_that_goes_without_reading_costs_no_line) {
  const std::string input = lines(100);
  set_contents(here / "keys", input);
  for (const auto open : {channel::pipe, channel::socket}) {
    for (const char* const option : {"--checkpoint=1ms", "-"}) {
      std::filesystem::remove(here / "s");
      channel out = open();
      process running = start({"dedup", "--state=s", "keys", option}, nothing, out.inlet);
      BOOST_TEST(eventually([&] { return out.unread() == input.size(); }));
      out.outlet.close();
      BOOST_TEST(running.wait() == -SIGPIPE);
      BOOST_TEST(errors() == "");
      BOOST_CHECK(ok({"dedup", "--state=s", "keys"}) == input);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_socket_that_is_closed_during_a_write_costs_no_line) {
  // The kernel reports the write as a short one, and keeps no error.
  const std::string input = "a\n" + std::string(4'000'000, 'x') + '\n';
  set_contents(here / "keys", input);
  channel out = channel::socket();
  process running = start({"dedup", "--state=s", "keys", "--checkpoint=1ms"}, nothing, out.inlet);
  BOOST_TEST(eventually([&] { return out.unread() > 2; }));
  out.outlet.close();
  BOOST_TEST(running.wait() == -SIGPIPE);
  BOOST_TEST(found("s", input) == 0U);
}

BOOST_AUTO_TEST_CASE(a_reader_that_comes_late_gets_each_line_once_and_the_state_has_them) {
  for (const auto open : {channel::pipe, channel::socket}) {
    std::filesystem::remove(here / "s");
    channel in = channel::pipe();
    channel out = open();
    process running = start({"dedup", "--state=s"}, in.outlet, out.inlet);
    out.inlet.close();
    in.inlet.write("a\nb\n");
    BOOST_TEST(eventually([&] { return out.unread() == 4; }));
    in.inlet.write("b\nc\na\n");
    in.inlet.close();
    BOOST_TEST(eventually([&] { return out.unread() >= 6; }));
    BOOST_TEST(read_to_end(out) == "a\nb\nc\n");
    BOOST_TEST(running.wait() == 0);
    BOOST_TEST(found("s", "a\nb\nc\n") == 3U);
  }
}

BOOST_AUTO_TEST_CASE(a_terminal_needs_no_reader) {
  set_contents(here / "keys", "a\n");
  const channel screen = channel::terminal();
  BOOST_TEST(start({"dedup", "--state=s", "keys"}, nothing, screen.inlet).wait() == 0);
  BOOST_TEST(found("s", "a\n") == 1U);
}

BOOST_AUTO_TEST_CASE(another_writer_that_keeps_the_pipe_from_emptying_holds_nothing_up) {
  set_contents(here / "keys", "a\n");
  const channel out = channel::pipe();
  process running = start({"dedup", "--state=s", "keys"}, nothing, out.inlet);
  BOOST_TEST(eventually([&] { return out.unread() == 2; }));
  out.inlet.write(std::string(10'000, 'x'));
  char byte = 0;
  BOOST_TEST(
      eventually([&] { return !running.running() || ::read(out.outlet.number(), &byte, 1) != 1; }));
  BOOST_TEST(running.wait() == 0);
  BOOST_TEST(found("s", "a\n") == 1U);
}

BOOST_AUTO_TEST_CASE(a_reader_that_never_reads_is_given_up_on) {
  set_contents(here / "keys", "a\n");
  const channel out = channel::pipe();
  // The command adds up the times that it asks to sleep, and these sleeps end at once.
  const words command = with_fault("/nanosleep:retval=0", bloomery({"dedup", "--state=s", "keys"}));
  BOOST_TEST(process(command, nothing, out.inlet, handle(streams / "error", overwrite), here.path())
                 .wait() == 2);
  check_has(errors(), {"has taken nothing for 5m", "prints them again"});
  BOOST_TEST(found("s", "a\n") == 0U);
}

BOOST_AUTO_TEST_CASE(a_signal_or_a_checkpoint_saves_just_the_lines_that_were_read) {
  set_contents(here / "keys", lines(5000));
  for (const int signal : {SIGINT, SIGHUP, SIGKILL}) {
    const std::string state = std::to_string(signal);
    channel out = channel::pipe();
    process running =
        start({"dedup", "--state", state, "keys", signal == SIGKILL ? "--checkpoint=50ms" : "-"},
              nothing, out.inlet);
    const std::string read = whole_lines_of(out.outlet.read());
    if (signal == SIGKILL) BOOST_TEST(eventually([&] { return found(state, read) != 0; }));
    running.signal(signal);
    if (signal == SIGINT) out.outlet.close();  // As Ctrl-C does to a pipeline.
    BOOST_TEST(running.wait() == -signal);
    BOOST_CHECK(ok({"query", state, "keys"}) == read);
  }
}

BOOST_AUTO_TEST_CASE(a_stopped_state_has_just_the_read_lines_among_empty_keys) {
  std::string text;
  for (int at = 0; at < 9000; ++at) text += std::to_string(at) + ",a\n,an empty key\n";
  set_contents(here / "keys", text);
  const channel out = channel::pipe();
  process running =
      start({"dedup", "--state=s", "--field=1", "--delimiter=,", "keys"}, nothing, out.inlet);
  const std::string read = whole_lines_of(out.outlet.read());
  running.signal(SIGTERM);
  BOOST_TEST(running.wait() == -SIGTERM);
  const words asking{"query", "s", "--count", "--field=1", "--delimiter=,"};
  const auto keys = (std::ranges::count(read, '\n') + 1) / 2;
  BOOST_TEST(run(asking, read).out == std::to_string(keys) + '\n');
  BOOST_TEST(run(asking, text).out == std::to_string(keys) + '\n');
}

BOOST_AUTO_TEST_CASE(a_pipe_gets_the_lines_and_the_state_that_a_file_does) {
  std::string text;
  for (std::uint64_t at = 0; at < 3000; ++at) text += std::to_string(at * at % 997 % 211) + '\n';
  set_contents(here / "keys", text);
  for (const std::string kind : {"scalable", "counting", "window", "expiring"}) {
    for (const char* const state : {"a", "b"}) {
      ok({"create", state, "--force", "--kind", kind,
          kind == "window" ? "--capacity=50" : "--capacity=300", "--error-rate=1e-6",
          kind == "expiring" ? "--ttl=30000d" : "--seed=1"});
    }
    channel out = channel::pipe();
    process running = start({"dedup", "--state", "a", "keys"}, nothing, out.inlet);
    out.inlet.close();
    const std::string piped = read_to_end(out);
    BOOST_TEST(running.wait() == 0);
    BOOST_CHECK(piped == run({"dedup", "--state", "b", "keys"}, "").out);
    BOOST_CHECK_MESSAGE(contents_of(here / "a") == contents_of(here / "b"), kind);
  }
}

BOOST_AUTO_TEST_CASE(a_file_that_cannot_be_synced_fails_the_run_and_records_nothing) {
  ok({"dedup", "--state=s"}, "old\n");
  const std::string before = contents_of(here / "s");
  const outcome failed =
      run_program(with_fault("fsync:error=EIO:when=1", bloomery({"dedup", "--state=s"})), "new\n");
  BOOST_TEST(failed.status == 2);
  check_has(failed.error, {"cannot write to standard output"});
  BOOST_CHECK(contents_of(here / "s") == before);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace bloomery::test

// The command among other processes: signals, locks, pipes, terminals and writes that fail.
#include <csignal>
#include <deque>
#include <iterator>

#include "bloomery/bloomery.hpp"
#include "shell.hpp"

namespace bloomery::test {
namespace {

namespace fs = std::filesystem;

/// More than a pipe holds, so writing them returns only once the command is reading.
constexpr std::size_t many = 5000;

std::ptrdiff_t files_in(const scratch_directory& directory) {
  return std::distance(fs::directory_iterator(directory.path()), fs::directory_iterator());
}

BOOST_FIXTURE_TEST_SUITE(processes, shell)

BOOST_AUTO_TEST_CASE(killed_while_saving_it_leaves_a_whole_file) {
  ok({"create", "f", "--kind", "blocked", "--capacity", "20M"});
  ok({"add", "f"}, lines(100));
  set_contents(streams / "keys", lines(100, 100));
  // The save's draft shows when to kill, and is still there afterwards if the kill came in time.
  for (int attempt = 0; attempt < 100 && files_in(here) == 1; ++attempt) {
    process adding = start({"add", "f"}, handle(streams / "keys"), nothing);
    while (adding.running() && files_in(here) == 1) continue;
    adding.signal(SIGKILL);
    adding.wait();
    BOOST_TEST(found("f", lines(100)) == 100U);
    const std::size_t added = found("f", lines(100, 100));
    BOOST_CHECK(added == 0 || added == 100);
  }
  BOOST_TEST(files_in(here) == 2);
  ok({"add", "f"}, lines(100, 100));
  BOOST_TEST(found("f", lines(200)) == 200U);
}

BOOST_AUTO_TEST_CASE(concurrent_adds_all_take_effect_also_through_a_link) {
  ok({"create", "f", "--capacity", "1k"});
  fs::create_symlink("f", here / "link");
  fs::permissions(here / "f", fs::perms(0640));
  channel slow = channel::pipe();
  process first = start({"add", "f"}, slow.outlet, nothing);
  slow.inlet.write(lines(many));

  constexpr std::size_t writers = 6;
  std::deque<process> others;
  for (std::size_t each = 1; each <= writers; ++each) {
    const fs::path keys = streams / std::to_string(each);
    set_contents(keys, lines(many, each * many));
    others.emplace_back(bloomery({"add", each % 2 == 0 ? "f" : "link", keys}), nothing, nothing,
                        nothing, here.path());
  }
  BOOST_TEST(found("f", lines(many)) == 0U);  // A reader does not wait, and sees the old file.
  slow.inlet.close();
  BOOST_TEST(first.wait() == 0);
  for (process& each : others) BOOST_TEST(each.wait() == 0);
  BOOST_TEST(found("f", lines((writers + 1) * many)) == (writers + 1) * many);
  BOOST_TEST(fs::is_symlink(here / "link"));
  BOOST_CHECK(fs::status(here / "f").permissions() == fs::perms(0640));
  BOOST_TEST(files_in(here) == 2);
}

BOOST_AUTO_TEST_CASE(dedups_that_race_to_make_one_state_print_each_line_once) {
  set_contents(here / "keys", lines(many));
  const handle out(here / "out", overwrite | O_APPEND);
  std::deque<process> runs;
  while (runs.size() < 4) {
    runs.emplace_back(bloomery({"dedup", "--state", "s", "keys"}), nothing, out, nothing,
                      here.path());
  }
  for (process& each : runs) BOOST_TEST(each.wait() == 0);
  BOOST_CHECK(contents_of(here / "out") == lines(many));
}

BOOST_AUTO_TEST_CASE(answers_come_out_as_lines_come_in) {
  ok({"create", "f"});
  ok({"add", "f"}, "a\nbc\n");
  for (const words& command : {words{"query", "f"}, words{"dedup"}}) {
    channel in = channel::pipe();
    const channel out = channel::pipe();
    process running = start(command, in.outlet, out.inlet);
    in.inlet.write("a\nb");
    BOOST_TEST(out.outlet.read() == "a\n");
    in.inlet.write("c\n");
    BOOST_TEST(out.outlet.read() == "bc\n");
    in.inlet.close();
    BOOST_TEST(running.wait() == 0);
  }
}

BOOST_AUTO_TEST_CASE(a_stopped_dedup_saves_the_lines_that_it_printed) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    const std::string state = std::to_string(signal);
    const channel in = channel::pipe();
    const channel out = channel::pipe();
    process running = start({"dedup", "--state", state}, in.outlet, out.inlet);
    in.inlet.write("whole\nhalf");
    BOOST_TEST(out.outlet.read() == "whole\n");
    running.signal(signal);
    BOOST_TEST(running.wait() == -signal);
    BOOST_TEST(ok({"dedup", "--state", state}, "whole\nhalf\n") == "half\n");
  }
}

BOOST_AUTO_TEST_CASE(a_closed_pipe_ends_quietly_and_records_nothing) {
  set_contents(here / "keys", lines(many));
  channel out = channel::pipe();
  process running = start({"dedup", "--state", "s", "keys"}, nothing, out.inlet);
  BOOST_TEST(!out.outlet.read().empty());
  out.outlet.close();
  BOOST_TEST(running.wait() == -SIGPIPE);
  BOOST_TEST(errors() == "");
  BOOST_TEST(found("s", lines(many)) == 0U);
}

BOOST_AUTO_TEST_CASE(a_failed_write_is_an_error_and_records_nothing) {
  ok({"dedup", "--state", "s"}, "old\n");
  const std::string before = contents_of(here / "s");
  set_contents(here / "keys", "old\nnew\n");
  const auto check_each_fails = [&](const handle& out) {
    for (const words& command :
         {words{"dedup", "--state", "s", "keys"}, words{"query", "s", "keys"},
          words{"query", "--count", "s", "keys"}, words{"info", "s"}, words{"--help"}}) {
      BOOST_TEST(start(command, nothing, out).wait() == 2);
      check_has(errors(), {"cannot write to standard output"});
    }
  };
  check_each_fails(handle("/dev/full", O_WRONLY));
  check_each_fails(handle());  // The state file must not take the closed stream's place.
  BOOST_CHECK(contents_of(here / "s") == before);
}

BOOST_AUTO_TEST_CASE(a_failed_save_is_an_error_and_keeps_the_old_file) {
  ok({"create", "f"});
  const std::string before = contents_of(here / "f");
  const outcome result =
      run_program({"sh", "-c", "ulimit -f 8 && exec \"$0\" add f", bloomery({}).front()}, "a\n");
  BOOST_TEST(result.status == 2);
  check_has(result.error, {"cannot write f"});
  BOOST_CHECK(contents_of(here / "f") == before);
  BOOST_TEST(files_in(here) == 1);
}

BOOST_AUTO_TEST_CASE(an_attached_file_is_read_but_not_changed) {
  ok({"create", "f", "--kind=blocked", "--capacity=100"});
  std::optional shared = attach<concurrent_filter<std::string>>(here / "f");
  shared->insert("a");
  BOOST_TEST(found("f", "a\nb\n") == 1U);
  for (const char* const report : {"info", "verify"})
    check_has(ok({report, "f"}), {"no checksum", "attached"});
  for (const words& command :
       {words{"add", "f"}, words{"create", "--force", "f"}, words{"dedup", "--state", "f"}}) {
    refused(command, {"attached file f"}, "b\n");
  }
  shared.reset();
  check_has(ok({"verify", "f"}), {"OK"});
}

BOOST_AUTO_TEST_CASE(so_is_one_that_is_logged_to) {
  auto logged = attach<compact_filter<std::string>>(here / "f", 10'000'000, 0.01);  // One to map.
  logged.insert("a");
  BOOST_TEST(found("f", "a\nb\n") == 1U);
  refused({"add", "f"}, {"attached file f"}, "b\n");
}

BOOST_AUTO_TEST_CASE(the_output_may_not_be_an_input) {
  set_contents(here / "keys", "a\n");
  const handle appended(here / "keys", O_WRONLY | O_APPEND);
  BOOST_TEST(start({"dedup", "keys"}, nothing, appended).wait() == 2);
  check_has(errors(), {"keys is both an input and the output"});
}

BOOST_AUTO_TEST_CASE(progress_shows_on_a_terminal_and_never_in_a_pipe) {
  channel piped_in = channel::pipe();
  channel piped_errors = channel::pipe();
  process piped(bloomery({"dedup"}), piped_in.outlet, nothing, piped_errors.inlet);
  piped_in.inlet.write(lines(many));  // It has begun first, so its progress is due first.

  channel watched_in = channel::pipe();
  const channel screen = channel::terminal();
  process watched(bloomery({"dedup"}), watched_in.outlet, nothing, screen.inlet);
  std::string shown;
  for (int round = 0; round < 1000 && shown.empty(); ++round) {
    watched_in.inlet.write("a\n");
    shown = screen.outlet.read(50);
  }
  piped_in.inlet.close();
  watched_in.inlet.close();
  BOOST_TEST(piped.wait() == 0);
  BOOST_TEST(watched.wait() == 0);
  piped_errors.inlet.close();
  BOOST_TEST(piped_errors.outlet.read() == "");
  check_has(shown, {"\rreading keys: "});
  if (!shown.ends_with("\r\x1b[K")) shown += screen.outlet.read();
  BOOST_CHECK_MESSAGE(shown.ends_with("\r\x1b[K"), "the line was left on the screen");
}

BOOST_AUTO_TEST_CASE(memory_does_not_grow_with_the_input) {
  const std::string block = lines(20'000);
  const channel in = channel::pipe();
  const process running = start({"dedup", "--window", "1k"}, in.outlet, nothing);
  in.inlet.write(block);
  const std::uint64_t early = running.peak_memory_bytes();
  for (int round = 0; round < 40; ++round) in.inlet.write(block);
  BOOST_TEST(running.peak_memory_bytes() < early + 4 * block.size());
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace bloomery::test

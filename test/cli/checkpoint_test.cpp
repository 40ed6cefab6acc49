// What a checkpoint has saved stays saved, whatever then happens to the machine or to the file.
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "bloomery/any_filter.hpp"
#include "bloomery/compact_filter.hpp"
#include "bloomery/file.hpp"
#include "shell.hpp"
#include "support/checks.hpp"
#include "support/disk_recorder.hpp"
#include "support/keys.hpp"

namespace bloomery::test {
namespace {

bool waits_without_a_deadline(const system_call& call) {
#ifdef SYS_poll
  if (call.number == SYS_poll) return static_cast<int>(call.arguments[2]) < 0;
#endif
  return call.number == SYS_ppoll && call.arguments[2] == 0;
}

/// Replaces this process by the command, for `disk_recording`.
[[noreturn]] void become_command(words command, const handle& in, const handle& out) {
  std::vector<char*> arguments;
  for (std::string& each : command) arguments.push_back(each.data());
  arguments.push_back(nullptr);
  ::dup2(in.number(), STDIN_FILENO);
  ::dup2(out.number(), STDOUT_FILENO);
  ::setenv("ASAN_OPTIONS", "detect_leaks=0", 1);  // LeakSanitizer does not run under a tracer.
  ::execv(arguments.front(), arguments.data());
  ::_exit(127);
}

struct checkpointing : shell {
  /// Returns once the running command has saved the key.
  void add_and_wait(const channel& in, const std::string& key) const {
    in.inlet.write(key + '\n');
    for (int round = 0; !load<any_filter<std::string>>(here / "s").may_contain(key); ++round) {
      BOOST_REQUIRE_LT(round, 6000);
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }
};

BOOST_FIXTURE_TEST_SUITE(checkpoints, checkpointing)

BOOST_AUTO_TEST_CASE(a_power_cut_or_a_slow_copy_keeps_every_checkpoint) {
  constexpr std::size_t batch = 500;  // Lines that a pipe holds.
  constexpr std::uint64_t batches = 45;
  ok({"create", "s", "--kind=compact", "--capacity=100"});
  channel in = channel::pipe();
  const auto add = [&] {
    become_command(bloomery({"add", here / "s", "--checkpoint=1ms"}), in.outlet, nothing);
  };
  // The command waits for input without a deadline only when no checkpoint is due.
  run_progress progress;
  const auto feed_when_idle = [&](const system_call& call) {
    if (in.unread() == 0 && waits_without_a_deadline(call)) {
      progress.synced = progress.begun;
      if (progress.begun == batches) in.inlet.close();
      if (progress.begun < batches) in.inlet.write(lines(batch, batch * progress.begun++));
    }
    return progress;
  };
  const disk_recording run(here / "s", add, feed_when_idle);
  BOOST_CHECK_EQUAL(progress.synced, batches);
  BOOST_CHECK_GE(run.files_named(), 3U);

  const auto last = load<compact_filter<std::string>>(here / "s");
  std::vector<digest> digests;
  for (const std::string& line : url_keys(batch * batches)) digests.push_back(last.digest_of(line));
  const auto holds_the_synced = [&](const std::string* file, run_progress reached) {
    BOOST_REQUIRE(file != nullptr);
    const auto found = load<compact_filter<std::string>>(bytes_of(*file));
    BOOST_REQUIRE_GE(found.size(), batch * reached.synced);
    BOOST_REQUIRE_LE(found.size(), batch * reached.begun);
    BOOST_REQUIRE(found.may_contain_many(std::span(digests).first(found.size())).all());
  };
  run.for_each_power_cut(1, holds_the_synced);
  run.for_each_slow_copy(
      2, [](run_progress) { return true; }, holds_the_synced);
}

BOOST_AUTO_TEST_CASE(a_power_cut_leaves_no_line_in_a_state_that_is_not_in_the_output) {
  constexpr std::size_t batch = 500;
  constexpr std::uint64_t batches = 8;
  for (const char* const option : {"--checkpoint=1ms", "-"}) {
    ok({"create", "s", "--force", "--kind=compact", "--capacity=100", "--error-rate=1e-7"});
    const handle out(streams / "out", overwrite);
    channel in = channel::pipe();
    const auto dedup = [&] {
      become_command(bloomery({"dedup", "--state", here / "s", option}), in.outlet, out);
    };
    // Here the steps that are synced are the lines of the output that are on the disk.
    run_progress progress;
    std::uint64_t lines_in_sync = 0;
    const auto feed_when_idle = [&](const system_call& call) {
      progress.synced = lines_in_sync;  // The previous call has returned.
      if (call.number == SYS_fsync && call.arguments[0] == STDOUT_FILENO) {
        lines_in_sync =
            static_cast<std::uint64_t>(std::ranges::count(contents_of(streams / "out"), '\n'));
      }
      if (in.unread() == 0 && waits_without_a_deadline(call)) {
        if (progress.begun == batches) in.inlet.close();
        if (progress.begun < batches) in.inlet.write(lines(batch, batch * progress.begun++));
      }
      return progress;
    };
    const disk_recording run(here / "s", dedup, feed_when_idle);
    BOOST_TEST(found("s", lines(batch * batches)) == batch * batches);
    run.for_each_power_cut(1, [](const std::string* file, run_progress reached) {
      BOOST_REQUIRE(file != nullptr);
      BOOST_REQUIRE_LE(load<compact_filter<std::string>>(bytes_of(*file)).size(), reached.synced);
    });
  }
}

BOOST_AUTO_TEST_CASE(a_file_that_was_replaced_fails_the_checkpoint_or_the_save_and_stays) {
  for (const bool checkpoints : {true, false}) {
    ok({"create", "s", "--force"});
    ok({"create", "other", "--kind=compact"});
    const std::string other = contents_of(here / "other");
    channel in = channel::pipe();
    process running =
        start({"add", "s", checkpoints ? "--checkpoint=1ms" : "-"}, in.outlet, nothing);
    if (checkpoints) add_and_wait(in, "a");
    if (!checkpoints) in.inlet.write(lines(9000));  // More than a pipe holds, so it has the file.
    std::filesystem::rename(here / "other", here / "s");
    in.inlet.write("b\n");
    if (!checkpoints) in.inlet.close();
    BOOST_TEST(running.wait() == 2);
    check_has(errors(), {"moved, deleted or replaced"});
    BOOST_CHECK(contents_of(here / "s") == other);
  }
}

BOOST_AUTO_TEST_CASE(a_program_cannot_save_over_a_file_that_a_command_is_changing) {
  ok({"create", "s"});
  channel in = channel::pipe();
  process running = start({"add", "s"}, in.outlet, nothing);
  in.inlet.write(lines(9000));
  check_throws<std::system_error>([&] { save(any_filter<std::string>(), here / "s"); },
                                  {"another process is changing"});
  in.inlet.close();
  BOOST_TEST(running.wait() == 0);
  BOOST_TEST(found("s", lines(9000)) == 9000U);
}

BOOST_AUTO_TEST_CASE(another_name_of_the_file_keeps_what_it_had) {
  ok({"create", "s"});
  const std::string before = contents_of(here / "s");
  std::filesystem::create_hard_link(here / "s", here / "backup");
  const channel in = channel::pipe();
  const process running = start({"add", "s", "--checkpoint=1ms"}, in.outlet, nothing);
  add_and_wait(in, "a");
  add_and_wait(in, "b");
  BOOST_CHECK(contents_of(here / "backup") == before);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace bloomery::test

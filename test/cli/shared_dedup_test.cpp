// Workers of `dedup` that share a state in Redis: exactly one prints each line, and none is lost.
#include <algorithm>
#include <csignal>
#include <deque>
#include <sstream>

#include "faults.hpp"
#include "shell_with_server.hpp"
#include "waiting.hpp"

namespace bloomery::test {
namespace {

words sorted_lines(const std::string& text) {
  words all;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) all.push_back(line);
  std::ranges::sort(all);
  return all;
}

/// Workers of `dedup` that all have the same input and state.
struct fleet : shell_with_server {
  fleet() { set_contents(here / "keys", input); }

  process& hire(const handle& out) {
    return workers.emplace_back(bloomery({"dedup", "--state", url, "--error-rate=1e-6", "keys"}),
                                nothing, out, nothing, here.path());
  }
  /// One that prints to a file of its own.
  process& hire() { return hire(handle(here / std::to_string(workers.size()), overwrite)); }

  [[nodiscard]] std::string printed() const {
    std::string all;
    for (std::size_t at = 0; at < workers.size(); ++at) {
      const std::filesystem::path file = here / std::to_string(at);
      if (std::filesystem::exists(file)) all += contents_of(file);
    }
    return all;
  }

  /// Starts anew with a state of this `kind`.
  void create_state(const std::string& kind) {
    ok({"create", url, "--force", "--kind", kind, "--error-rate=1e-7",
        kind == "expiring" ? "--ttl=1h" : "--seed=1"});
    workers.clear();
  }

  /// After one more run, every line has been printed, and at most `max_repeats` of them twice.
  void check_nothing_lost(std::size_t max_repeats) {
    BOOST_TEST(hire().wait() == 0);
    words all = sorted_lines(printed());
    BOOST_TEST(all.size() <= count + max_repeats);
    all.erase(std::unique(all.begin(), all.end()), all.end());
    BOOST_CHECK(all == sorted_lines(input));
  }

  static constexpr const char* lease_queue = "bloomery:f:0000000000000000:printing";
  static constexpr std::size_t count = 6000;
  std::string input = lines(count);
  std::deque<process> workers;
};

BOOST_FIXTURE_TEST_SUITE(shared_dedup, fleet, *boost::unit_test::precondition(has_server))

BOOST_AUTO_TEST_CASE(a_worker_that_is_killed_at_any_step_loses_no_line) {
  // Each has a state and lines of its own, so that their leases lapse at the same time.
  std::deque<process> reruns;
  const words steps{"write:when=1", "write:when=2", "fsync:when=1", "sendto:when=30"};
  for (std::size_t at = 0; at < steps.size(); ++at) {
    const words dedup = bloomery({"dedup", "--state", server.url(std::to_string(at)), "keys"});
    const words command = with_fault(steps[at] + ":signal=KILL", dedup);
    const handle out(here / std::to_string(at), overwrite);
    BOOST_TEST(process(command, nothing, out, nothing, here.path()).wait() == -SIGKILL);
    reruns.emplace_back(dedup, nothing, out, nothing, here.path());
  }
  for (std::size_t at = 0; at < steps.size(); ++at) {
    BOOST_TEST(reruns[at].wait() == 0);
    BOOST_CHECK(ok({"dedup", std::to_string(at)}) == input);
  }
}

BOOST_AUTO_TEST_CASE(a_closed_pipe_or_a_full_disk_loses_no_line) {
  BOOST_TEST(hire(handle("/dev/full", O_WRONLY)).wait() == 2);
  channel pipe = channel::pipe();
  pipe.outlet.close();
  BOOST_TEST(hire(pipe.inlet).wait() == -SIGPIPE);
  BOOST_TEST(found(url, input) == 0U);
  BOOST_TEST(server.ask({"EXISTS", lease_queue}) == "0");
  check_nothing_lost(0);
}

BOOST_AUTO_TEST_CASE(a_server_that_fills_up_loses_no_line) {
  ok({"create", url, "--capacity=1500", "--error-rate=1e-6"});
  // It refuses the second slice, after lines that need it have been printed.
  server.call({"ACL", "SETUSER", "default", "-setrange"});
  BOOST_TEST(hire().wait() == 2);
  BOOST_TEST(sorted_lines(printed()).size() > found(url, input));
  server.call({"ACL", "SETUSER", "default", "+setrange"});

  channel pipe = channel::pipe();
  process& worker = hire(pipe.inlet);
  pipe.inlet.close();
  const std::string first = pipe.outlet.read();
  server.call({"CONFIG", "SET", "maxmemory", "1"});
  set_contents(here / "1", first + read_to_end(pipe));
  BOOST_TEST(worker.wait() == 2);
  refused({"dedup", "--state", url, "keys"}, {"OOM"});
  server.call({"CONFIG", "SET", "maxmemory", "0"});
  check_nothing_lost(2 * count);
}

BOOST_AUTO_TEST_CASE(a_server_that_dies_and_goes_back_loses_no_line) {
  ok({"dedup", "--state", url}, "");
  server.call({"SAVE"});
  const channel pipe = channel::pipe();
  process& worker = hire(pipe.inlet);
  BOOST_TEST(!pipe.outlet.read().empty());
  wait_until("the first insert", [&] { return found(url, lines(1)) == 1; });
  server.restart();
  while (worker.running()) static_cast<void>(pipe.outlet.read(10));
  BOOST_TEST(worker.wait() == 2);
  BOOST_TEST(found(url, input) == 0U);
  check_nothing_lost(0);
}

BOOST_AUTO_TEST_CASE(a_worker_whose_reader_stalls_holds_up_no_other) {
  // In the second input, the write that fills the pipe blocks in the middle of a line.
  for (const std::string& text : {input, std::string(100'000, 'x') + '\n' + input}) {
    set_contents(here / "keys", text);
    for (const char* const kind : {"compact", "scalable"}) {
      create_state(kind);
      channel pipe = channel::pipe();
      process& stalled = hire(pipe.inlet);
      pipe.inlet.close();
      std::string piped = pipe.outlet.read();
      BOOST_TEST(hire().wait() == 0);
      piped += read_to_end(pipe);
      BOOST_TEST(stalled.wait() == 0);
      BOOST_CHECK(sorted_lines(piped + printed()) == sorted_lines(text));
      BOOST_TEST(ok({"dedup", "--state", url, "keys"}).empty());
    }
  }
}

BOOST_AUTO_TEST_CASE(lines_in_a_pipe_are_recorded_by_nobody_and_come_again_if_its_reader_dies) {
  const std::string unread = lines(100);
  for (const char* const kind : {"compact", "scalable", "expiring"}) {
    create_state(kind);
    set_contents(here / "keys", unread);
    channel pipe = channel::pipe();
    process& worker = hire(pipe.inlet);
    BOOST_TEST(eventually([&] { return pipe.unread() == unread.size(); }));
    BOOST_CHECK(ok({"dedup", "--state", url}, lines(200) + lines(200)) == lines(100, 100));
    pipe.outlet.close();
    BOOST_TEST(worker.wait() == -SIGPIPE);
    BOOST_CHECK(ok({"dedup", "--state", url}, lines(200)) == unread);
  }
}

BOOST_AUTO_TEST_CASE(a_worker_that_is_stopped_records_just_the_lines_that_were_read) {
  channel pipe = channel::pipe();
  process& stalled = hire(pipe.inlet);
  std::string piped = pipe.outlet.read();
  stalled.signal(SIGTERM);
  BOOST_TEST(stalled.wait() == -SIGTERM);
  BOOST_TEST(server.ask({"EXISTS", lease_queue}) == "0");
  piped.erase(piped.rfind('\n') + 1);
  BOOST_CHECK(piped + ok({"dedup", "--state", url, "keys"}) == input);
}

BOOST_AUTO_TEST_CASE(lines_are_recorded_while_the_input_is_idle_and_before_a_bad_record_ends_it) {
  create_state("compact");
  const channel in = channel::pipe();
  process worker = start({"dedup", "--state", url, "--field=2"}, in.outlet, nothing);
  in.inlet.write("1 a\n");
  BOOST_TEST(eventually([&] { return found(url, "a\n") == 1; }));
  in.inlet.write("2 b\n3\n");
  BOOST_TEST(worker.wait() == 2);
  BOOST_TEST(found(url, "a\nb\n") == 2U);
}

BOOST_AUTO_TEST_CASE(no_line_is_recorded_before_its_file_is_synced) {
  const outcome failed =
      run_program(with_fault("fsync:error=EIO", bloomery({"dedup", "--state", url})), input);
  BOOST_TEST(failed.status == 2);
  check_has(failed.error, {"cannot write to standard output"});
  BOOST_TEST(!failed.out.empty());
  BOOST_TEST(found(url, input) == 0U);
}

BOOST_AUTO_TEST_CASE(a_failure_leaves_at_most_32768_printed_lines_unrecorded) {
  std::string numbers;
  for (int each = 0; each < 100'000; ++each) numbers += std::to_string(each) + '\n';
  create_state("compact");
  const words dedup = bloomery({"dedup", "--state", url});
  const outcome failed = run_program(with_fault("fsync:error=EIO:when=2", dedup), numbers);
  BOOST_TEST(failed.status == 2);
  BOOST_TEST(sorted_lines(failed.out).size() - found(url, numbers) <= 32'768U);
}

BOOST_AUTO_TEST_CASE(workers_with_large_inputs_that_overlap_print_each_line_once) {
  constexpr std::size_t each = 12'000;
  for (const char* const kind : {"compact", "scalable", "expiring"}) {
    create_state(kind);
    for (std::size_t at = 0; at < 3; ++at) {
      const std::filesystem::path keys = streams / std::to_string(at);
      set_contents(keys, lines(each, at * each / 2));
      workers.emplace_back(bloomery({"dedup", "--state", url, keys}), nothing,
                           handle(here / std::to_string(at), overwrite), nothing);
    }
    for (process& worker : workers) BOOST_TEST(worker.wait() == 0);
    BOOST_CHECK(sorted_lines(printed()) == sorted_lines(lines(2 * each)));
    BOOST_TEST(found(url, lines(2 * each)) == 2 * each);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace bloomery::test

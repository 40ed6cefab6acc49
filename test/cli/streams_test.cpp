// Runs that never end: checkpoints, stop signals and expiry.
#include <csignal>
#include <thread>

#include "../../src/format/frame.hpp"
#include "../../src/format/log_frame.hpp"
#include "bloomery/bloomery.hpp"
#include "shell.hpp"
#include "support/clock.hpp"
#include "waiting.hpp"

namespace bloomery::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

BOOST_FIXTURE_TEST_SUITE(endless, shell)

BOOST_AUTO_TEST_CASE(a_checkpoint_comes_while_the_input_is_idle_and_keeps_the_lock) {
  for (words command : {words{"add", "s"}, words{"dedup", "--state", "s"}}) {
    ok({"create", "s", "--force", "--error-rate=1e-6"});
    // The log's two marks, and so the file's time, still change after a key can be read.
    const std::size_t first_record = fs::file_size(here / "s") + frame::log_header_bytes;
    const auto records = [&] { return contents_of(here / "s").substr(first_record); };
    command.emplace_back("--checkpoint=20ms");
    const channel in = channel::pipe();
    process running = start(command, in.outlet, nothing);
    for (const char* const key : {"a\n", "b\n"}) {
      in.inlet.write(key);
      BOOST_TEST(eventually([&] {
        return load<any_filter<std::string>>(here / "s").may_contain(key[0] == 'a' ? "a" : "b");
      }));
    }
    const std::string saved = records();
    set_contents(here / "keys", "c\n");
    process other(bloomery({"add", "s", "keys"}), nothing, nothing, nothing, here.path());
    in.inlet.write("a\n");
    std::this_thread::sleep_for(200ms);
    BOOST_CHECK(other.running());
    BOOST_CHECK(records() == saved);
    running.signal(SIGKILL);
    BOOST_TEST(other.wait() == 0);
    BOOST_TEST(found("s", "a\nb\nc\nd\n") == 3U);
  }
}

BOOST_AUTO_TEST_CASE(a_checkpoint_appends_to_the_file_and_the_end_leaves_an_ordinary_one) {
  ok({"create", "s", "--kind=compact", "--capacity=100k"});
  const std::string image = contents_of(here / "s");
  const handle same(here / "s");
  const channel in = channel::pipe();
  process running = start({"add", "s", "--checkpoint=10ms"}, in.outlet, nothing);
  for (std::uint64_t count = 1; count <= 3; ++count) {
    in.inlet.write("a\n");
    BOOST_TEST(
        eventually([&] { return load<any_filter<std::string>>(here / "s").count("a") == count; }));
  }
  running.signal(SIGKILL);
  running.wait();
  BOOST_CHECK(fs::equivalent(here / "s", "/dev/fd/" + std::to_string(same.number())));
  BOOST_CHECK(contents_of(here / "s").substr(40, image.size() - 40) == image.substr(40));
  check_has(ok({"verify", "s"}), {"OK"});
  check_has(ok({"info", "s", "--json"}), {"\"inserts\": 3"});
  ok({"add", "s", "--checkpoint=1ms"}, lines(30'000));  // More than its log may hold.
  BOOST_CHECK(!image_reader(file_source(here / "s")).logged());
  BOOST_TEST(load<compact_filter<std::string>>(here / "s").size() == 30'003U);
}

BOOST_AUTO_TEST_CASE(a_stopped_add_says_what_became_of_its_keys) {
  ok({"create", "f"});
  for (const bool saves : {false, true}) {
    const channel in = channel::pipe();
    process running =
        start(saves ? words{"add", "f", "--checkpoint=1h"} : words{"add", "f"}, in.outlet, nothing);
    in.inlet.write(lines(9000));  // More than a pipe and a read hold.
    running.signal(SIGTERM);
    BOOST_TEST(running.wait() == -SIGTERM);
    check_has(errors(), {"stopped by a signal", saves ? "has the keys" : "f is unchanged"});
    BOOST_TEST(found("f", lines(100)) == (saves ? 100U : 0U));
  }
}

BOOST_AUTO_TEST_CASE(a_line_that_keeps_coming_is_printed_again_after_its_ttl) {
  for (const words& command :
       {words{"dedup", "--ttl=200ms"}, words{"dedup", "--ttl=200ms", "--state=s"}}) {
    const channel in = channel::pipe();
    const channel out = channel::pipe();
    const process running = start(command, in.outlet, out.inlet);
    const auto begun = std::chrono::system_clock::now();
    std::string printed;
    BOOST_TEST(eventually([&] {
      in.inlet.write("a\n");
      printed += read_to_end(out, 0);
      return printed.size() >= 6;
    }));
    BOOST_CHECK(std::chrono::system_clock::now() - begun >= 400ms);
  }
}

BOOST_AUTO_TEST_CASE(an_expiring_state_has_its_ttl) {
  ok({"create", "s", "--kind=expiring", "--ttl=24h", "--error-rate=1e-6"});
  BOOST_TEST(ok({"dedup", "--state=s", "--ttl=1d"}, "a\na\n") == "a\n");
  BOOST_TEST(ok({"dedup", "--state=s"}, "a\nb\n") == "b\n");
  check_has(ok({"info", "--json", "s"}), {R"("lifetime_seconds": 86400)"});
  BOOST_CHECK(load<expiring_filter<std::string>>(here / "s").may_contain("a"));
  BOOST_CHECK((!load<expiring_filter<std::string, manual_clock>>(here / "s").may_contain("a")));
  refused({"dedup", "--state=s", "--ttl=1h"}, {"--ttl 1d, not 1h"});
  refused({"dedup", "--state=s", "--window=9"}, {"an expiring filter"});
  refused({"create", "f", "--kind=expiring"}, {"needs --ttl"});
  refused({"create", "f", "--kind=compact", "--ttl=1h"}, {"--kind expiring"});
  refused({"dedup", "--checkpoint=1s"}, {"--state"});
  refused({"dedup", "--window=5h"}, {"--ttl 5h"});
  const outcome millions = run({"dedup", "--window=5m"}, "a\na\n");
  BOOST_CHECK(millions.status == 0);
  BOOST_CHECK(millions.out == "a\n");
  check_has(millions.error, {"5000000", "--ttl 5m"});
}

BOOST_AUTO_TEST_CASE(a_folder_that_cannot_be_written_fails_before_any_line) {
  ok({"dedup", "--state", "s"});
  fs::permissions(here.path(), fs::perms(0555));
  words command = bloomery({"dedup", "--state", "s"});
  if (::geteuid() == 0)
    command.insert(command.begin(), {"setpriv", "--bounding-set=-dac_override"});
  const outcome result = run_program(command, "a\n");
  fs::permissions(here.path(), fs::perms(0755));
  BOOST_CHECK(result.status == 2);
  BOOST_CHECK(result.out.empty());
  check_has(result.error, {"cannot write to the folder of s"});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace bloomery::test

// What a command reports against what is on the disk, while strace makes its system calls fail.
#include <sys/stat.h>

#include <map>
#include <sstream>

#include "shell.hpp"

namespace bloomery::test {
namespace {

struct traced_shell : shell {
  /// `faults` are values of strace's inject option.
  [[nodiscard]] outcome run_traced(const words& arguments, const words& faults) const {
    // LeakSanitizer does not run under a tracer.
    words command{"strace", "-qq", "-o", streams / "trace", "-E", "ASAN_OPTIONS=detect_leaks=0"};
    for (const std::string& fault : faults) command.push_back("--inject=" + fault);
    for (const std::string& each : bloomery(arguments)) command.push_back(each);
    return run_program(command, "key\n");
  }

  /// A fault for each call that the latest run made on files, from the start of its save.
  [[nodiscard]] words faults_of_the_save() const {
    std::istringstream trace(contents_of(streams / "trace"));
    std::map<std::string, int> calls;
    words faults;
    std::string previous;
    for (std::string line; std::getline(trace, line);) {
      const std::string call = line.substr(0, line.find('('));
      const std::string fault = call + ":error=EIO:when=" + std::to_string(++calls[call]);
      const bool begun = !faults.empty() || call == "getcwd";
      const bool on_memory =
          call == "brk" || call.ends_with("map") || call == "madvise" || call == "futex";
      // The sanitizers learn whether memory is readable by writing it to a pipe, and they ask for
      // the signal stack before a throw.
      const bool by_sanitizer = call == "pipe2" || previous == "pipe2" || call == "sigaltstack";
      if (begun && !on_memory && !by_sanitizer && call != "exit_group") faults.push_back(fault);
      previous = call;
    }
    return faults;
  }

  /// The bytes of the one file in the folder, if there is one.
  [[nodiscard]] std::string state() const {
    return std::filesystem::exists(here / "f") ? contents_of(here / "f") : "";
  }

  void reset(const std::string& before) const {
    for (const auto& entry : std::filesystem::directory_iterator(here.path())) {
      std::filesystem::remove(entry);
    }
    if (!before.empty()) set_contents(here / "f", before);
  }

  void check_each_failure(const words& arguments, const std::string& before) const {
    reset(before);
    const outcome unharmed = run_traced(arguments, {});
    BOOST_REQUIRE_MESSAGE(unharmed.status == 0, "strace did not run: " << unharmed.error);
    const std::string after = state();
    BOOST_REQUIRE(after != before);
    std::size_t refusals = 0;
    std::size_t warnings = 0;
    for (const std::string& fault : faults_of_the_save()) {
      BOOST_TEST_INFO_SCOPE(arguments.front() << " with " << fault);
      reset(before);
      const outcome result = run_traced(arguments, {fault});
      const bool says_saved = result.error.find("f was saved") != std::string::npos;
      BOOST_CHECK_MESSAGE(state() == (result.status == 0 || says_saved ? after : before),
                          "status " << result.status << ": " << result.error);
      if (result.status != 0) {
        BOOST_CHECK_EQUAL(result.status, 2);
        BOOST_CHECK(result.error.starts_with("bloomery: "));
        const auto files = std::distance(std::filesystem::directory_iterator(here.path()), {});
        BOOST_CHECK_EQUAL(files, state().empty() ? 0 : 1);
      }
      refusals += result.status == 2 ? 1 : 0;
      warnings += result.status == 0 && says_saved ? 1 : 0;
    }
    BOOST_CHECK_GE(refusals, 6U);
    BOOST_CHECK_EQUAL(warnings, 1U);  // For the directory's flush.
  }
};

BOOST_FIXTURE_TEST_SUITE(saving, traced_shell)

BOOST_AUTO_TEST_CASE(whichever_call_fails_the_report_is_true) {
  const words create{"create", "f", "--kind=counting", "--capacity=1000"};
  check_each_failure(create, "");
  reset("");
  ok(create);
  ok({"add", "f"}, "key\nkey\n");
  const std::string before = state();
  check_each_failure({"remove", "f"}, before);
  check_each_failure({"fold", "f"}, before);
  check_each_failure({"grow", "f"}, before);
}

BOOST_AUTO_TEST_CASE(plainer_file_systems_work) {
  const words no_links{"link,linkat:error=EPERM"};
  const words no_careful_rename{"link,linkat:error=EPERM", "renameat2:error=EINVAL:when=1"};
  const words no_flush_of_directories{"fsync:error=EINVAL:when=2"};
  for (const words& faults : {no_links, no_careful_rename, no_flush_of_directories}) {
    reset("");
    const outcome result = run_traced({"create", "f"}, faults);
    BOOST_CHECK_EQUAL(result.status, 0);
    BOOST_CHECK_EQUAL(result.error, "");
    check_has(contents_of(streams / "trace"), {"INJECTED"});
    check_has(ok({"verify", "f"}), {"OK"});
  }
}

BOOST_AUTO_TEST_CASE(a_large_file_goes_to_the_disk_early_but_only_the_flush_decides) {
  ok({"create", "f", "--kind=standard", "--capacity=8M"});
  const std::string before = state();
  ok({"add", "f"}, "key\n");
  const std::string after = state();
  BOOST_TEST(found("f", "key\n") == 1U);
  for (const bool flush_fails : {false, true}) {
    reset(before);
    words faults{"/sync_file_range:error=ENOSYS"};
    if (flush_fails) faults.emplace_back("fsync:error=EIO");
    BOOST_TEST(run_traced({"add", "f"}, faults).status == (flush_fails ? 2 : 0));
    check_has(contents_of(streams / "trace"), {"SYNC_FILE_RANGE_WRITE"});
    BOOST_CHECK(state() == (flush_fails ? before : after));
  }
}

// On SMB, a lock shuts out every other descriptor.
BOOST_AUTO_TEST_CASE(a_locked_file_is_read_through_the_descriptor_that_holds_the_lock) {
  ok({"create", "f"});
  BOOST_REQUIRE_EQUAL(run_traced({"add", "f"}, {}).status, 0);
  const std::string trace = contents_of(streams / "trace");
  const std::size_t number = trace.find("\nflock(") + std::string_view("\nflock(").size();
  const std::string locked = trace.substr(number, trace.find(',', number) - number);
  check_has(trace, {"\nread(" + locked + R"(, "\211BLOOM)"});
}

BOOST_AUTO_TEST_CASE(what_cannot_be_a_file_is_refused_promptly_and_plainly) {
  BOOST_REQUIRE_EQUAL(::mkfifo((here / "pipe").c_str(), 0600), 0);
  std::filesystem::create_symlink("loop", here / "loop");
  for (const auto& [name, reason] :
       {std::pair("pipe", "pipe"), {"", "empty name"}, {"loop", "symbolic links"}}) {
    for (const words& command : {words{"create", "--force", name}, words{"add", name},
                                 words{"query", name}, words{"dedup", "--state", name}}) {
      if (command.front() == "dedup" && command.back().empty()) continue;  // That is no state.
      refused(command, {"bloomery: cannot ", reason});
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace bloomery::test

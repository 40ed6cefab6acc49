// Crash recovery and fault injection for attached filters that log: the process is killed, or its
// system calls fail, and the file is compared with an exact multiset of the keys.
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <future>
#include <map>
#include <thread>

#include <boost/test/unit_test.hpp>

#include "bloomery/attach.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/system_calls.hpp"
#include "support/variants.hpp"

namespace bloomery::test {
namespace {

using plain_compact = compact_filter<key>;
using concurrent_compact = concurrent_compact_filter<key>;
constexpr double exact_rate = 1e-12;  // No two keys collide, so counts are exact.

/// Step `index` of an endless, deterministic script of changes. Steps insert a batch or a single
/// key, with repeats, and every third step erases the keys of the step before last.
struct step {
  explicit step(std::uint64_t index, std::uint64_t script = 0) : erases(index % 3 == 2) {
    const std::uint64_t number = erases ? index - 2 : index;
    keys = random_keys(number % 2 == 0 ? 1 : 400, (script << 32) + random_key(number) % 5000);
  }

  template <class Filter>
  void apply_to(Filter& filter) const {
    if (keys.size() == 1) {
      erases ? filter.erase(keys[0]) : filter.insert(keys[0]);
    } else {
      erases ? filter.erase_many(keys) : filter.insert_many(keys);
    }
  }

  bool erases;
  std::vector<key> keys;
};

/// The reference model: the exact count of each key.
struct multiset {
  void apply(const step& change) {
    for (const key changed : change.keys) counts[changed] += change.erases ? ~0ULL : 1;
  }

  template <class Filter>
  [[nodiscard]] bool counts_match(const Filter& filter) const {
    return std::ranges::all_of(
        counts, [&](const auto& entry) { return filter.count(entry.first) == entry.second; });
  }

  [[nodiscard]] std::uint64_t size() const {
    std::uint64_t total = 0;
    for (const auto& entry : counts) total += entry.second;
    return total;
  }

  [[nodiscard]] bool equals(const plain_compact& filter) const {
    return filter.size() == size() && counts_match(filter);
  }

  std::map<key, std::uint64_t> counts;
};

bool is_file_call(const seccomp_data& call) {
  const std::array<long, 16> calls{SYS_fdatasync,  SYS_openat,   SYS_pread64, SYS_pwrite64,
                                   SYS_fsync,      SYS_msync,    SYS_flock,   SYS_fstat,
                                   SYS_newfstatat, SYS_fchown,   SYS_fchmod,  SYS_statx,
                                   SYS_renameat2,  SYS_getxattr, SYS_linkat,  SYS_unlinkat};
#ifdef SYS_rename
  if (call.nr == SYS_rename || call.nr == SYS_link || call.nr == SYS_unlink) return true;
#else
  if (call.nr == SYS_renameat) return true;
#endif
  return std::ranges::count(calls, call.nr) != 0 ||
         (call.nr == SYS_mmap && (call.args[3] & MAP_SHARED) != 0);
}

/// Runs `work` on a thread whose file system calls fail with ENOSPC whenever `should_fail` says so.
void with_failing_calls(const std::function<void()>& work,
                        const std::function<bool()>& should_fail) {
  with_mocked_calls(work, [&](const seccomp_data& call) {
    return is_file_call(call) && should_fail() ? call_result(-ENOSPC) : std::nullopt;
  });
}

struct crash_fixture {
  crash_fixture(const crash_fixture&) = delete;
  crash_fixture& operator=(const crash_fixture&) = delete;
  crash_fixture() = default;
  ~crash_fixture() { ::munmap(steps_done.data(), steps_done.size_bytes()); }

  /// Runs `work` in a child, and kills that up to 10 ms after its first step. `round` seeds the
  /// delay.
  void kill_during(const std::function<void()>& work, std::uint64_t round) const {
    const std::uint64_t before = steps_done[0];
    const pid_t child = ::fork();
    if (child == 0) {
      try {
        work();
      } catch (...) {
      }
      ::_exit(1);
    }
    int status = 0;
    while (steps_done[0] == before && ::waitpid(child, &status, WNOHANG) == 0)
      std::this_thread::yield();
    BOOST_REQUIRE_EQUAL(status, 0);
    std::this_thread::sleep_for(std::chrono::microseconds(random_key(round) % 10'000));
    ::kill(child, SIGKILL);
    ::waitpid(child, &status, 0);
    BOOST_REQUIRE(WIFSIGNALED(status));
  }

  scratch_directory scratch;
  std::filesystem::path path = scratch / "filter";
  /// The number of finished steps in each of two scripts, in memory that children share.
  std::span<std::atomic<std::uint64_t>> steps_done{
      static_cast<std::atomic<std::uint64_t>*>(
          ::mmap(nullptr, 16, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)),
      2};
};

/// Kills a process 30 times while each of its `threads` runs a script, and checks the file each
/// time.
template <class Filter>
void check_kills(const crash_fixture& fixture, std::size_t threads) {
  std::vector<multiset> expected(threads);
  std::vector<std::uint64_t> steps_modelled(threads);
  for (std::uint64_t round = 0; round < 30; ++round) {
    const auto work = [&] {
      auto attached = attach<Filter>(fixture.path, 10, exact_rate);
      const auto run = [&](std::size_t script) {
        for (;; ++fixture.steps_done[script])
          step(fixture.steps_done[script], script).apply_to(attached);
      };
      if (threads == 2) std::thread(run, 1).detach();
      run(0);
    };
    fixture.kill_during(work, round);
    const auto recovered = load<Filter>(fixture.path);
    std::uint64_t size = 0;
    for (std::size_t script = 0; script < threads; ++script) {
      multiset& model = expected[script];
      while (steps_modelled[script] < fixture.steps_done[script])
        model.apply(step(steps_modelled[script]++, script));
      multiset with_next = model;  // The interrupted step is applied fully or not at all.
      with_next.apply(step(steps_modelled[script], script));
      if (with_next.counts_match(recovered)) {
        model = with_next;
        fixture.steps_done[script] = ++steps_modelled[script];
      }
      BOOST_REQUIRE(model.counts_match(recovered));
      size += model.size();
    }
    BOOST_REQUIRE_EQUAL(recovered.size(), size);
  }
}

constexpr std::uint64_t steps_past_a_checkpoint = 50;

}  // namespace

BOOST_FIXTURE_TEST_SUITE(crashes, crash_fixture)

BOOST_AUTO_TEST_CASE(a_kill_at_any_moment_loses_no_change_and_doubles_none) {
  check_kills<plain_compact>(*this, 1);
}

BOOST_AUTO_TEST_CASE(a_kill_of_several_threads_loses_no_change_and_doubles_none) {
  check_kills<concurrent_compact>(*this, 2);
}

BOOST_AUTO_TEST_CASE(the_file_is_consistent_before_every_system_call) {
  save(plain_compact(10, exact_rate), path);
  multiset expected;
  std::size_t calls = 0;
  const auto work = [&] {
    auto attached = attach<plain_compact>(path);
    for (std::uint64_t index = 0; index < steps_past_a_checkpoint; ++index) {
      step(index).apply_to(attached);
      expected.apply(step(index));
      if (index % 20 == 0) attached.sync();
    }
  };
  with_failing_calls(work, [&] {
    BOOST_CHECK(expected.equals(load<plain_compact>(path)));
    ++calls;
    return false;
  });
  BOOST_CHECK_GT(calls, 60U);
}

BOOST_AUTO_TEST_CASE(whichever_call_fails_the_filter_and_its_file_agree) {
  for (const bool persistent : {false, true}) {
    for (std::size_t failing = 1, calls = 1; failing <= calls; ++failing) {
      BOOST_TEST_INFO_SCOPE("call " << failing << (persistent ? " and all after" : ""));
      set_contents(path, saved(plain_compact(10, exact_rate)));
      multiset expected;
      std::optional<plain_compact> in_memory;
      std::size_t refused = 0;
      const auto try_twice = [&](const auto& change) {
        for (int tries = 0; tries < 2; ++tries) {
          try {
            change();
            return true;
          } catch (const std::system_error&) {
            ++refused;
          }
        }
        return false;
      };
      const auto work = [&] {
        std::optional<attached_filter<plain_compact>> attached;
        if (!try_twice([&] { attached = attach<plain_compact>(path); })) return;
        for (std::uint64_t index = 0; index < steps_past_a_checkpoint; ++index) {
          if (!try_twice([&] { step(index).apply_to(*attached); })) break;
          expected.apply(step(index));
          if (index % 20 == 0) try_twice([&] { attached->sync(); });
        }
        in_memory = attached->filter();
      };
      calls = 0;
      with_failing_calls(work,
                         [&] { return ++calls == failing || (persistent && calls > failing); });
      BOOST_REQUIRE(expected.equals(load<plain_compact>(path)));
      if (in_memory) BOOST_REQUIRE(*in_memory == load<plain_compact>(path));
      if (!persistent) BOOST_REQUIRE_LE(refused, 1U);
    }
  }
}

BOOST_AUTO_TEST_CASE(readers_see_every_change_that_has_returned_while_the_file_is_replaced) {
  auto attached = attach<plain_compact>(path, 10, 0.01);
  constexpr std::uint64_t total = 30'000;
  std::thread writer([&] {
    for (; steps_done[0] < total; ++steps_done[0]) attached.insert(random_key(steps_done[0]));
  });
  for (std::uint64_t before = 0; before < total;) {
    before = steps_done[0];
    BOOST_CHECK_GE(
        before % 2 == 0 ? load<plain_compact>(path).size() : map<plain_compact>(path).size(),
        before);
  }
  writer.join();
}

BOOST_AUTO_TEST_CASE(a_forked_child_cannot_change_or_seal_the_file_of_its_parent) {
  std::optional attached = attach<plain_compact>(path, 10, exact_rate);
  attached->insert(1);
  const pid_t child = ::fork();
  if (child == 0) {
    try {
      attached->insert(2);
    } catch (const std::system_error&) {
      attached.reset();
      ::_exit(0);
    }
    ::_exit(1);
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  BOOST_CHECK_EQUAL(status, 0);
  attached->insert(3);
  attached->sync();
  BOOST_CHECK_EQUAL(load<plain_compact>(path).size(), 2U);
}

BOOST_AUTO_TEST_CASE(a_surviving_child_does_not_keep_a_detached_file_locked) {
  std::optional attached = attach<plain_compact>(path, 10, exact_rate);
  const pid_t child = ::fork();
  if (child == 0) ::_exit(::pause());
  attached.reset();
  BOOST_CHECK(attach<plain_compact>(path).insert(1));
  ::kill(child, SIGKILL);
  ::waitpid(child, nullptr, 0);
}

BOOST_AUTO_TEST_CASE(processes_that_find_a_log_together_all_share_the_file) {
  for (key round = 0; round < 5; ++round) {
    std::optional logging = attach<blocked_filter<key>>(path, 1000, 0.01);
    logging->insert(round);
    const std::string crashed = contents_of(path);
    logging.reset();
    set_contents(path, crashed);
    const auto attach_and_look_up = [&] {
      return attach<concurrent_filter<key>>(path).may_contain(round);
    };
    std::array<std::future<bool>, 4> answers;
    for (std::future<bool>& answer : answers)
      answer = std::async(std::launch::async, attach_and_look_up);
    for (std::future<bool>& answer : answers) BOOST_CHECK(answer.get());
  }
}

BOOST_AUTO_TEST_CASE(after_a_crash_a_full_disk_still_lets_a_filter_answer) {
  std::optional attached = attach<plain_compact>(path, 10, exact_rate);
  attached->insert(1);
  const std::string crashed = contents_of(path);
  attached.reset();
  set_contents(path, crashed);
  rlimit original{};
  ::getrlimit(RLIMIT_FSIZE, &original);
  const rlimit zero_bytes{0, original.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  ::setrlimit(RLIMIT_FSIZE, &zero_bytes);
  attached = attach<plain_compact>(path);
  ::setrlimit(RLIMIT_FSIZE, &original);
  BOOST_CHECK(contents_of(path) == crashed);
  BOOST_CHECK(attached->may_contain(1));
  attached->insert(2);
  BOOST_CHECK_EQUAL(load<plain_compact>(path).size(), 2U);
}

BOOST_AUTO_TEST_CASE(on_a_full_disk_a_file_with_a_log_is_not_shared) {
  std::optional attached = attach<blocked_filter<key>>(path, 10, 0.01);
  attached->insert(1);
  const std::string crashed = contents_of(path);
  attached.reset();
  set_contents(path, crashed);
  const auto attach_mapped = [&] { static_cast<void>(attach<concurrent_filter<key>>(path)); };
  const auto disk_full = [](const seccomp_data& call) {
    return call.nr == SYS_pwrite64 ? call_result(-ENOSPC) : std::nullopt;
  };
  check_throws<std::system_error>([&] { with_mocked_calls(attach_mapped, disk_full); },
                                  {"No space"});
  BOOST_CHECK(contents_of(path) == crashed);
}

BOOST_AUTO_TEST_CASE(a_replaced_file_fails_to_sync_and_does_not_overwrite_its_replacement) {
  save(filled<plain_compact>(9), scratch / "other");
  std::optional attached = attach<plain_compact>(path, 10, exact_rate);
  attached->insert(1);
  std::filesystem::rename(scratch / "other", path);
  check_throws<std::system_error>([&] { attached->sync(); }, {"replaced"});
  attached.reset();
  BOOST_CHECK_EQUAL(load<plain_compact>(path).size(), 9U);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

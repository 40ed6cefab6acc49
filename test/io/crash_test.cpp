// Attached filters whose process is killed, or whose calls to the system fail, against a multiset.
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

using guard = compact_filter<key>;
using shared_guard = concurrent_compact_filter<key>;
constexpr double exact = 1e-12;  // No two keys here match, so every count is exact.

/// Change number `at` of an endless script: batches and single keys that repeat, of which every
/// third is erased again.
struct step {
  explicit step(std::uint64_t at, std::uint64_t script = 0) : erases(at % 3 == 2) {
    const std::uint64_t number = erases ? at - 2 : at;
    keys = random_keys(number % 2 == 0 ? 1 : 400, (script << 32) + random_key(number) % 5000);
  }

  template <class Filter>
  void make(Filter& filter) const {
    if (keys.size() == 1) {
      erases ? filter.erase(keys[0]) : filter.insert(keys[0]);
    } else {
      erases ? filter.erase_many(keys) : filter.insert_many(keys);
    }
  }

  bool erases;
  std::vector<key> keys;
};

struct multiset {
  void take(const step& change) {
    for (const key each : change.keys) counts[each] += change.erases ? ~0ULL : 1;
  }

  template <class Filter>
  [[nodiscard]] bool is_in(const Filter& filter) const {
    return std::ranges::all_of(
        counts, [&](const auto& each) { return filter.count(each.first) == each.second; });
  }

  [[nodiscard]] std::uint64_t size() const {
    std::uint64_t total = 0;
    for (const auto& each : counts) total += each.second;
    return total;
  }

  [[nodiscard]] bool is(const guard& filter) const {
    return filter.size() == size() && is_in(filter);
  }

  std::map<key, std::uint64_t> counts;
};

bool is_about_files(const seccomp_data& call) {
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

/// Runs `work` on a thread that asks `fails` before each of its calls about files.
void with_failing_calls(const std::function<void()>& work, const std::function<bool()>& fails) {
  with_mocked_calls(work, [&](const seccomp_data& call) {
    return is_about_files(call) && fails() ? call_result(-ENOSPC) : std::nullopt;
  });
}

struct crash_site {
  crash_site(const crash_site&) = delete;
  crash_site& operator=(const crash_site&) = delete;
  crash_site() = default;
  ~crash_site() { ::munmap(done.data(), done.size_bytes()); }

  /// Kills a process that does `work`, some time after its first step.
  void kill_during(const std::function<void()>& work, std::uint64_t round) const {
    const std::uint64_t before = done[0];
    const pid_t child = ::fork();
    if (child == 0) {
      try {
        work();
      } catch (...) {
      }
      ::_exit(1);
    }
    int status = 0;
    while (done[0] == before && ::waitpid(child, &status, WNOHANG) == 0) std::this_thread::yield();
    BOOST_REQUIRE_EQUAL(status, 0);
    std::this_thread::sleep_for(std::chrono::microseconds(random_key(round) % 10'000));
    ::kill(child, SIGKILL);
    ::waitpid(child, &status, 0);
    BOOST_REQUIRE(WIFSIGNALED(status));
  }

  scratch_directory scratch;
  std::filesystem::path path = scratch / "filter";
  /// For two scripts, the steps that have returned. Children share them.
  std::span<std::atomic<std::uint64_t>> done{
      static_cast<std::atomic<std::uint64_t>*>(
          ::mmap(nullptr, 16, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)),
      2};
};

template <class Filter>
void check_kills(const crash_site& site, std::size_t threads) {
  std::vector<multiset> expected(threads);
  std::vector<std::uint64_t> taken(threads);
  for (std::uint64_t round = 0; round < 30; ++round) {
    const auto work = [&] {
      auto attached = attach<Filter>(site.path, 10, exact);
      const auto run = [&](std::size_t script) {
        for (;; ++site.done[script]) step(site.done[script], script).make(attached);
      };
      if (threads == 2) std::thread(run, 1).detach();
      run(0);
    };
    site.kill_during(work, round);
    const auto found = load<Filter>(site.path);
    std::uint64_t size = 0;
    for (std::size_t script = 0; script < threads; ++script) {
      multiset& own = expected[script];
      while (taken[script] < site.done[script]) own.take(step(taken[script]++, script));
      multiset further = own;  // The step at hand may be in, too, and then whole.
      further.take(step(taken[script], script));
      if (further.is_in(found)) {
        own = further;
        site.done[script] = ++taken[script];
      }
      BOOST_REQUIRE(own.is_in(found));
      size += own.size();
    }
    BOOST_REQUIRE_EQUAL(found.size(), size);
  }
}

constexpr std::uint64_t steps_past_a_rewrite = 50;

}  // namespace

BOOST_FIXTURE_TEST_SUITE(crashes, crash_site)

BOOST_AUTO_TEST_CASE(a_kill_at_any_moment_loses_no_change_and_doubles_none) {
  check_kills<guard>(*this, 1);
}

BOOST_AUTO_TEST_CASE(nor_does_one_among_threads) { check_kills<shared_guard>(*this, 2); }

BOOST_AUTO_TEST_CASE(the_file_is_right_before_every_call_to_the_system) {
  save(guard(10, exact), path);
  multiset expected;
  std::size_t calls = 0;
  const auto work = [&] {
    auto attached = attach<guard>(path);
    for (std::uint64_t at = 0; at < steps_past_a_rewrite; ++at) {
      step(at).make(attached);
      expected.take(step(at));
      if (at % 20 == 0) attached.sync();
    }
  };
  with_failing_calls(work, [&] {
    BOOST_CHECK(expected.is(load<guard>(path)));
    ++calls;
    return false;
  });
  BOOST_CHECK_GT(calls, 60U);
}

BOOST_AUTO_TEST_CASE(whichever_call_fails_the_filter_and_its_file_agree) {
  for (const bool for_good : {false, true}) {
    for (std::size_t failing = 1, calls = 1; failing <= calls; ++failing) {
      BOOST_TEST_INFO_SCOPE("call " << failing << (for_good ? " and all after" : ""));
      set_contents(path, saved(guard(10, exact)));
      multiset expected;
      std::optional<guard> in_memory;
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
        std::optional<attached_filter<guard>> attached;
        if (!try_twice([&] { attached = attach<guard>(path); })) return;
        for (std::uint64_t at = 0; at < steps_past_a_rewrite; ++at) {
          if (!try_twice([&] { step(at).make(*attached); })) break;
          expected.take(step(at));
          if (at % 20 == 0) try_twice([&] { attached->sync(); });
        }
        in_memory = attached->filter();
      };
      calls = 0;
      with_failing_calls(work, [&] { return ++calls == failing || (for_good && calls > failing); });
      BOOST_REQUIRE(expected.is(load<guard>(path)));
      if (in_memory) BOOST_REQUIRE(*in_memory == load<guard>(path));
      if (!for_good) BOOST_REQUIRE_LE(refused, 1U);
    }
  }
}

BOOST_AUTO_TEST_CASE(readers_see_every_change_that_has_returned_while_the_file_is_replaced) {
  auto attached = attach<guard>(path, 10, 0.01);
  constexpr std::uint64_t total = 30'000;
  std::thread writer([&] {
    for (; done[0] < total; ++done[0]) attached.insert(random_key(done[0]));
  });
  for (std::uint64_t before = 0; before < total;) {
    before = done[0];
    BOOST_CHECK_GE(before % 2 == 0 ? load<guard>(path).size() : map<guard>(path).size(), before);
  }
  writer.join();
}

BOOST_AUTO_TEST_CASE(a_forked_child_leaves_the_file_to_its_parent) {
  std::optional attached = attach<guard>(path, 10, exact);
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
  BOOST_CHECK_EQUAL(load<guard>(path).size(), 2U);
}

BOOST_AUTO_TEST_CASE(a_child_that_lives_on_does_not_keep_a_detached_file) {
  std::optional attached = attach<guard>(path, 10, exact);
  const pid_t child = ::fork();
  if (child == 0) ::_exit(::pause());
  attached.reset();
  BOOST_CHECK(attach<guard>(path).insert(1));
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
    const auto share = [&] { return attach<concurrent_filter<key>>(path).may_contain(round); };
    std::array<std::future<bool>, 4> found;
    for (std::future<bool>& each : found) each = std::async(std::launch::async, share);
    for (std::future<bool>& each : found) BOOST_CHECK(each.get());
  }
}

BOOST_AUTO_TEST_CASE(after_a_crash_a_full_disk_still_lets_a_filter_answer) {
  std::optional attached = attach<guard>(path, 10, exact);
  attached->insert(1);
  const std::string crashed = contents_of(path);
  attached.reset();
  set_contents(path, crashed);
  rlimit before{};
  ::getrlimit(RLIMIT_FSIZE, &before);
  const rlimit none{0, before.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  ::setrlimit(RLIMIT_FSIZE, &none);
  attached = attach<guard>(path);
  ::setrlimit(RLIMIT_FSIZE, &before);
  BOOST_CHECK(contents_of(path) == crashed);
  BOOST_CHECK(attached->may_contain(1));
  attached->insert(2);
  BOOST_CHECK_EQUAL(load<guard>(path).size(), 2U);
}

BOOST_AUTO_TEST_CASE(on_a_full_disk_a_file_with_a_log_is_not_shared) {
  std::optional attached = attach<blocked_filter<key>>(path, 10, 0.01);
  attached->insert(1);
  const std::string crashed = contents_of(path);
  attached.reset();
  set_contents(path, crashed);
  const auto share = [&] { static_cast<void>(attach<concurrent_filter<key>>(path)); };
  const auto no_room = [](const seccomp_data& call) {
    return call.nr == SYS_pwrite64 ? call_result(-ENOSPC) : std::nullopt;
  };
  check_throws<std::system_error>([&] { with_mocked_calls(share, no_room); }, {"No space"});
  BOOST_CHECK(contents_of(path) == crashed);
}

BOOST_AUTO_TEST_CASE(a_file_that_has_lost_its_name_is_an_error_and_takes_no_other_s_place) {
  save(filled<guard>(9), scratch / "other");
  std::optional attached = attach<guard>(path, 10, exact);
  attached->insert(1);
  std::filesystem::rename(scratch / "other", path);
  check_throws<std::system_error>([&] { attached->sync(); }, {"replaced"});
  attached.reset();
  BOOST_CHECK_EQUAL(load<guard>(path).size(), 9U);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

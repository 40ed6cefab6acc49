// Files on POSIX systems: pipes, links and permissions, and what a failed save leaves behind.
#include <fcntl.h>
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>

#include <boost/test/unit_test.hpp>

#include "bloomery/attach.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/variants.hpp"

namespace {
bool locks_as_on_nfs = false;
}  // namespace

/// Overrides the C library's `flock`, to mock NFS: as flock(2) describes, that refuses an exclusive
/// lock on a read-only descriptor.
extern "C" int flock(int fd, int operation) noexcept {
  const bool read_only = (::fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY;
  if (locks_as_on_nfs && read_only && (operation & LOCK_EX) != 0) {
    errno = EBADF;
    return -1;
  }
  return static_cast<int>(::syscall(SYS_flock, fd, operation));
}

namespace bloomery::test {
namespace {

namespace fs = std::filesystem;
using filter_type = standard_filter<key>;

/// Runs `work` in a child and returns its wait status. It exits with the `errno` of any system
/// error.
int status_of_child(const std::function<void()>& work) {
  const pid_t child = ::fork();
  if (child == 0) {
    try {
      work();
    } catch (const std::system_error& error) {
      ::_exit(error.code().value());
    }
    ::_exit(0);
  }
  int status = 0;
  ::waitpid(child, &status, 0);
  return status;
}

/// Switches from root to the user nobody, since root bypasses permission checks.
void drop_root() {
  constexpr uid_t nobody = 65534;
  if (::geteuid() != 0) return;
  if ((::setgroups(0, nullptr) | ::setgid(nobody) | ::setuid(nobody)) != 0) ::_exit(1);
}

/// Makes every later `fallocate` of this process fail with ENOSPC.
void fill_the_disk() {
  std::array<sock_filter, 4> instructions{
      {{BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)},
       {BPF_JMP | BPF_JEQ | BPF_K, 0, 1, SYS_fallocate},
       {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | ENOSPC},
       {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW}}};
  const sock_fprog program{instructions.size(), instructions.data()};
  if (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) ::_exit(1);
  if (::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0) ::_exit(1);
}

struct posix_fixture {
  scratch_directory scratch;
  fs::path path = scratch / "filter";
  filter_type filter = filled<filter_type>(1000);
  filter_type larger = filled<filter_type>(100'000);

  posix_fixture() { save(filter, path); }

  [[nodiscard]] std::ptrdiff_t file_count() const {
    return std::distance(fs::directory_iterator(scratch.path()), {});
  }

  /// Saves `larger` in a child whose files are limited to `bytes`, and returns its wait status.
  [[nodiscard]] int save_with_size_limit(rlim_t bytes, void (*on_overflow)(int)) const {
    return save_in_child([=] {
      const rlimit limit{bytes, bytes};
      ::setrlimit(RLIMIT_FSIZE, &limit);
      std::signal(SIGXFSZ, on_overflow);
    });
  }

  [[nodiscard]] int save_in_child(const std::function<void()>& prepare) const {
    return status_of_child([&] {
      prepare();
      save(larger, path);
    });
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(posix_files, posix_fixture)

BOOST_AUTO_TEST_CASE(a_path_that_is_no_regular_file_is_refused_promptly_with_the_reason) {
  BOOST_REQUIRE_EQUAL(::mkfifo((scratch / "pipe").c_str(), 0600), 0);
  fs::create_symlink("loop", scratch / "loop");
  const auto check_refused = [&](const fs::path& name, std::string_view reason) {
    const auto states_reason = [&](const std::system_error& error) {
      const std::string_view message = error.what();
      return message.starts_with("cannot ") && message.find(reason) != message.npos;
    };
    BOOST_CHECK_EXCEPTION(save(filter, name), std::system_error, states_reason);
    BOOST_CHECK_EXCEPTION(static_cast<void>(load<filter_type>(name)), std::system_error,
                          states_reason);
    BOOST_CHECK_EXCEPTION(static_cast<void>(map<filter_type>(name)), std::system_error,
                          states_reason);
  };
  check_refused("", "empty name");
  check_refused(scratch / "loop", "symbolic links");
  check_refused(scratch / "loop/filter", "symbolic links");
  check_refused(scratch / "pipe", "pipe");
  check_throws<std::system_error>([&] { save(filter, scratch / "pipe"); }, {"special file"});
}

BOOST_AUTO_TEST_CASE(a_pipe_is_read_however_slow_its_writer) {
  BOOST_REQUIRE_EQUAL(::mkfifo((scratch / "pipe").c_str(), 0600), 0);
  std::fstream pipe(scratch / "pipe");
  std::thread writer([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(1300));
    save(filter, pipe);
  });
  BOOST_CHECK(load<filter_type>(scratch / "pipe") == filter);
  writer.join();
}

BOOST_AUTO_TEST_CASE(a_save_works_in_a_directory_that_cannot_be_listed) {
  for (const fs::perms mode : {fs::perms{0733}, fs::perms{0333}}) {
    fs::remove(path);
    save(filter, path);
    fs::permissions(path, fs::perms{0664});
    fs::permissions(scratch.path(), mode);
    const int status = save_in_child(drop_root);
    fs::permissions(scratch.path(), fs::perms::owner_all);
    BOOST_CHECK_EQUAL(status, 0);
    BOOST_CHECK(load<filter_type>(path) == larger);
    // A different group gets only the permissions that "others" had.
    BOOST_CHECK(fs::status(path).permissions() == fs::perms(::geteuid() == 0 ? 0644 : 0664));
  }
}

BOOST_AUTO_TEST_CASE(a_filter_that_could_never_replace_its_file_is_not_attached) {
  fs::permissions(path, fs::perms{0666});
  const auto attach_in = [&](fs::perms folder) {
    fs::permissions(scratch.path(), folder);
    const int status = status_of_child([&] {
      drop_root();
      static_cast<void>(attach<filter_type>(path));
    });
    fs::permissions(scratch.path(), fs::perms::owner_all);
    return WEXITSTATUS(status);
  };
  BOOST_CHECK_EQUAL(attach_in(fs::perms{0555}), EACCES);
  BOOST_CHECK_EQUAL(attach_in(fs::perms{01777}), ::geteuid() == 0 ? EPERM : 0);
  BOOST_CHECK_EQUAL(attach_in(fs::perms{0777}), 0);
}

BOOST_AUTO_TEST_CASE(output_to_a_closed_standard_stream_reaches_no_file) {
  const auto write_to_all = [] {
    for (const int stream : {0, 1, 2}) static_cast<void>(::write(stream, "a line\n", 7) == 7);
  };
  const std::array<std::function<void()>, 3> uses{
      [&] {
        auto logging = attach<filter_type>(path);
        logging.insert_many(random_keys(20'000, absent));  // Forces a checkpoint.
        write_to_all();
        ::_exit(0);
      },
      [&] {
        const auto attachment = attach<concurrent_filter<key, layout::classic>>(path);
        write_to_all();
      },
      [&] {
        write_file(path, [&](const byte_sink& sink) {
          sink(saved_bytes(filter));
          write_to_all();
        });
      }};
  for (const std::function<void()>& use : uses) {
    const int status = status_of_child([&] {
      for (const int stream : {0, 1, 2}) ::close(stream);
      use();
    });
    BOOST_CHECK_EQUAL(status, 0);
    BOOST_CHECK(holds_all(load<filter_type>(path), random_keys(1000)));
  }
}

BOOST_AUTO_TEST_CASE(a_save_keeps_an_acl_and_adds_none) {
  // user::rw-, user:1:rw-, group::---, mask::rw-, other::---, as in linux/posix_acl_xattr.h.
  const std::vector<std::uint32_t> acl{2,   0x60001, ~0U, 0x60002, 1,  0x00004,
                                       ~0U, 0x60010, ~0U, 0x00020, ~0U};
  const auto acl_of = [](const fs::path& file) {
    std::vector<std::uint32_t> buffer(64);
    const ssize_t size = ::getxattr(file.c_str(), "system.posix_acl_access", buffer.data(), 256);
    buffer.resize(size < 0 ? 0 : static_cast<std::size_t>(size) / 4);
    return buffer;
  };
  const auto set_acl = [&](const fs::path& file, const char* attribute) {
    return ::setxattr(file.c_str(), attribute, acl.data(), 4 * acl.size(), 0) == 0;
  };
  save(filter, scratch / "plain");
  BOOST_REQUIRE_MESSAGE(set_acl(path, "system.posix_acl_access"),
                        "the temporary directory has to support access lists");
  BOOST_REQUIRE(set_acl(scratch.path(), "system.posix_acl_default"));
  save(larger, path);
  save(larger, scratch / "plain");
  BOOST_CHECK(acl_of(path) == acl);
  BOOST_CHECK(acl_of(scratch / "plain").empty());
}

BOOST_AUTO_TEST_CASE(a_full_disk_leaves_the_old_file_and_no_temporary_file) {
  const int status = save_with_size_limit(50'000, SIG_IGN);
  BOOST_CHECK_EQUAL(WEXITSTATUS(status), EFBIG);
  BOOST_CHECK(load<filter_type>(path) == filter);
  BOOST_CHECK_EQUAL(file_count(), 1);
}

BOOST_AUTO_TEST_CASE(a_kill_at_any_byte_leaves_the_old_file) {
  const auto die = [](int) { std::raise(SIGKILL); };
  for (const rlim_t written :
       {rlim_t{0}, rlim_t{40}, rlim_t{60'000}, rlim_t{saved_size(larger) - 1}}) {
    const int status = save_with_size_limit(written, die);
    BOOST_CHECK(WIFSIGNALED(status));
    BOOST_CHECK(load<filter_type>(path) == filter);
    BOOST_CHECK_EQUAL(file_count(), 2);  // Each save removes the previous temporary file.
  }
  BOOST_CHECK_EQUAL(save_with_size_limit(saved_size(larger), die), 0);
  BOOST_CHECK(load<filter_type>(path) == larger);  // Written by another process.
  BOOST_CHECK_EQUAL(file_count(), 1);
}

BOOST_AUTO_TEST_CASE(overlapping_saves_do_not_remove_the_temporary_file_of_another) {
  write_file(path, [&](const byte_sink& sink) {
    sink(bytes_of("first "));
    save(larger, path);
    BOOST_CHECK_EQUAL(file_count(), 2);
    sink(bytes_of("and last"));
  });
  BOOST_CHECK_EQUAL(contents_of(path), "first and last");

  std::atomic<int> failures = 0;
  const auto save_often = [&] {
    for (int round = 0; round < 20; ++round) {
      try {
        save(filter, path);
        static_cast<void>(load<filter_type>(path));
      } catch (const std::exception&) {
        ++failures;
      }
    }
  };
  std::array threads{std::thread(save_often), std::thread(save_often), std::thread(save_often)};
  for (std::thread& thread : threads) thread.join();
  BOOST_CHECK_EQUAL(failures, 0);
  BOOST_CHECK_EQUAL(file_count(), 1);
}

BOOST_AUTO_TEST_CASE(a_filter_that_a_thread_is_filling_is_saved_to_memory_whole) {
  using concurrent_type = concurrent_compact_filter<key>;
  concurrent_type growing(10, 0.01);
  std::atomic<std::size_t> done = 0;
  constexpr std::size_t total = 20'000;
  std::thread writer([&] {
    for (; done < total; ++done) growing.insert(random_key(done));
  });
  for (std::size_t before = 0; before < total;) {
    before = done;
    BOOST_CHECK(holds_all(load<concurrent_type>(saved_bytes(growing)), random_keys(before)));
  }
  writer.join();
  BOOST_CHECK(std::ranges::equal(saved_bytes(filter), bytes_of(contents_of(path))));
}

BOOST_AUTO_TEST_CASE(an_attached_file_is_not_replaced_on_nfs) {
  locks_as_on_nfs = true;
  {
    auto attachment = attach<concurrent_filter<key, layout::classic>>(path);
    check_throws<std::system_error>([&] { save(larger, path); }, {"attached"});
    fs::permissions(path, fs::perms{0444});
    fs::permissions(scratch.path(), fs::perms::all);
    BOOST_CHECK_EQUAL(WEXITSTATUS(save_in_child(drop_root)), EBUSY);
    fs::permissions(path, fs::perms{0644});
    attachment.insert(absent);
  }
  BOOST_CHECK(load<filter_type>(path).may_contain(absent));
  save(larger, path);
  BOOST_CHECK(load<filter_type>(path) == larger);
  locks_as_on_nfs = false;
}

BOOST_AUTO_TEST_CASE(a_sparse_file_is_preallocated_when_it_is_attached_or_is_refused) {
  const std::string empty = saved(blocked_filter<key>(1'000'000, 0.01));
  set_contents(path, empty.substr(0, empty.find_last_not_of('\0') + 1));
  fs::resize_file(path, empty.size());
  const auto bytes_on_disk = [&] {
    struct stat status {};
    ::stat(path.c_str(), &status);
    return static_cast<std::size_t>(status.st_blocks) * 512;
  };
  BOOST_REQUIRE_LT(bytes_on_disk(), empty.size());

  const int status = status_of_child([&] {
    fill_the_disk();
    static_cast<void>(attach<concurrent_filter<key>>(path));
  });
  BOOST_CHECK_EQUAL(WEXITSTATUS(status), ENOSPC);
  BOOST_CHECK(contents_of(path) == empty);
  const auto attachment = attach<concurrent_filter<key>>(path, verify::no);
  BOOST_CHECK_GE(bytes_on_disk(), empty.size());
}

BOOST_AUTO_TEST_CASE(a_save_keeps_permissions_and_links) {
  fs::permissions(path, fs::perms{0640});
  fs::create_symlink("filter", scratch / "link");
  save(larger, scratch / "link");
  BOOST_CHECK(fs::is_symlink(scratch / "link"));
  BOOST_CHECK(fs::status(path).permissions() == fs::perms{0640});
  BOOST_CHECK(load<filter_type>(path) == larger);

  fs::create_symlink("future", scratch / "dangling");
  save(filter, scratch / "dangling", if_exists::refuse);
  BOOST_CHECK(load<filter_type>(scratch / "future") == filter);
  BOOST_CHECK_EQUAL(file_count(), 4);
}

BOOST_AUTO_TEST_CASE(a_view_reads_a_read_only_file_and_outlives_it) {
  fs::permissions(path, fs::perms{0444});
  const auto view = map<filter_type>(path);
  save(larger, path);
  fs::remove(path);
  BOOST_CHECK(view == filter);
  BOOST_CHECK_EQUAL(std::bit_cast<std::uintptr_t>(view.slice_words()[0].data()) % cache_line_bytes,
                    0U);
  filter_type merged(1000, 0.01);
  merged.merge(view);
  BOOST_CHECK(merged == filter);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

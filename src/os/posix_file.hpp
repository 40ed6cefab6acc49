// An open file on a POSIX system, and errors that name it. The command uses it too.
#pragma once

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

#include "system.hpp"

namespace bloomery::detail {

/// The bytes that a `read` or `write` moved. A call that a signal interrupts is repeated.
template <class Call>
std::size_t transfer(std::string_view action, const std::filesystem::path& name, Call call) {
  ssize_t count = call();
  while (count < 0 && errno == EINTR) count = call();
  if (count < 0) fail_io(errno, action, name);
  return static_cast<std::size_t>(count);
}

inline struct stat status_of(int handle, const std::filesystem::path& name) {
  struct stat status {};
  if (::fstat(handle, &status) != 0) fail_io(errno, "examine", name);
  return status;
}

inline void check_regular(const struct stat& file, std::string_view action,
                          const std::filesystem::path& name) {
  if (S_ISDIR(file.st_mode)) fail_io(EISDIR, action, name);
  if (!S_ISREG(file.st_mode)) fail_io(ENOTSUP, std::string(action) + " the special file", name);
}

/// Whether a call failed only because this system or file system does not have it.
inline bool is_unsupported(int error) {
  return error == EPERM || error == EINVAL || error == ENOTSUP || error == ENOSYS;
}

/// As `fsync`, which on macOS leaves the data in the drive's cache.
int flush_to_disk(int handle);

/// As `open`, with a descriptor that is closed on `exec` and is no standard stream's.
int open_descriptor(const std::filesystem::path& path, int flags, mode_t mode = 0);

/// A base, so that it is there before the file that refers to it.
struct kept_name {
  std::filesystem::path kept;
};

class posix_file : kept_name, public os::file {
 public:
  /// Errors speak of `name`, which is the file that the user knows.
  posix_file(const std::filesystem::path& path, int flags, mode_t mode, std::filesystem::path name)
      : kept_name{std::move(name)}, file(kept, open_descriptor(path, flags, mode)) {
    check(handle_, (flags & O_CREAT) != 0 ? "write" : "open");
  }

  [[nodiscard]] int handle() const noexcept { return handle_; }

  [[nodiscard]] struct stat status() const { return status_of(handle_, name_); }

  enum class lock_attempt { taken, held_by_another, not_supported };

  /// Tries for the lock alone. Throws if the file is attached, since what is inserted from then on
  /// would go to a file without a name.
  [[nodiscard]] lock_attempt try_lock_to_replace() const {
    if (try_lock_alone()) return lock_attempt::taken;
    // On NFS, one who may not write the file gets EBADF, and has only the seal to go by.
    const bool may_lock = errno == EWOULDBLOCK;
    if (!may_lock && errno != EBADF) return lock_attempt::not_supported;
    if (::flock(handle_, LOCK_SH | LOCK_NB) != 0) return lock_attempt::held_by_another;
    char state = 0;
    const bool unsealed = ::pread(handle_, &state, 1, frame::state_at) == 1 && state != 0;
    unlock();
    // A command that was writing a log may just have been killed.
    if (try_lock_alone()) return lock_attempt::taken;
    if (unsealed) fail_io(EBUSY, "replace the attached file", name_);
    return may_lock ? lock_attempt::held_by_another : lock_attempt::not_supported;
  }

  /// Fills `into`, unless the file ends first. Returns how many bytes there were.
  [[nodiscard]] std::size_t read(std::span<std::byte> into) const {
    std::size_t done = 0;
    while (done < into.size()) {
      const std::size_t count =
          transfer("read", [&] { return ::read(handle_, &into[done], into.size() - done); });
      if (count == 0) break;
      done += count;
    }
    return done;
  }

  /// Throws if `result` is a system call's -1.
  void check(ssize_t result, std::string_view action) const {
    if (result < 0) fail_io(errno, action, name_);
  }

  template <class Call>
  std::size_t transfer(std::string_view action, Call call) const {
    return detail::transfer(action, name_, call);
  }
};

}  // namespace bloomery::detail

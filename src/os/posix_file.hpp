// Checked POSIX file calls, for the *_posix.cpp sources and the `bloomery` command. Failures throw
// `std::system_error` with the message "cannot ACTION NAME".
#pragma once

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <concepts>
#include <cstddef>
#include <filesystem>
#include <span>
#include <string_view>

#include "system.hpp"

namespace bloomery::detail {

/// Makes a system call, repeats it on EINTR, and throws if it fails otherwise. Returns its result,
/// which for `read` and `write` is the number of bytes.
template <std::invocable SystemCall>
std::size_t checked_call(std::string_view action, const std::filesystem::path& name,
                         SystemCall call) {
  ssize_t result = call();
  while (result < 0 && errno == EINTR) result = call();
  if (result < 0) fail_io(errno, action, name);
  return static_cast<std::size_t>(result);
}

/// Returns the result of `fstat`.
[[nodiscard]] struct stat status_of(int fd, const std::filesystem::path& name);

/// Throws unless `status` is that of a regular file.
void check_regular(const struct stat& status, std::string_view action,
                   const std::filesystem::path& name);

/// Returns whether `error` can mean that the kernel or the file system does not implement a call.
[[nodiscard]] bool is_unsupported(int error) noexcept;

/// Calls `fsync`, and returns 0 or -1 as it does. On macOS, where `fsync` leaves the data in the
/// drive's cache, tries F_FULLFSYNC first.
int full_fsync(int fd);

/// Calls `open`, and returns a descriptor or -1 as it does. The descriptor is closed on `exec`, and
/// is never that of a standard stream.
int open_descriptor(const std::filesystem::path& path, int flags, mode_t mode = 0);

/// Owns the name that `os::file` only refers to. As a base class, it is constructed first.
struct file_name_storage {
  std::filesystem::path stored_name;
};

/// An `os::file` that is opened with any flags, and has the calls that only POSIX offers.
class posix_file : file_name_storage, public os::file {
 public:
  /// Opens `path` as `open` does. Errors show `display_name`, since `path` may be a temporary file
  /// that the user has never heard of.
  posix_file(const std::filesystem::path& path, int flags, mode_t mode,
             std::filesystem::path display_name);

  [[nodiscard]] struct stat status() const;

  enum class lock_attempt { taken, busy, not_supported };

  /// Tries for the exclusive lock without blocking. Throws if the file is attached: after a
  /// replacement, the attachment's inserts would go to a file that no longer has a name.
  [[nodiscard]] lock_attempt try_lock_to_replace() const;

  /// Reads from the file position until `out` is full or the file ends. Returns the bytes read.
  [[nodiscard]] std::size_t read(std::span<std::byte> out) const;

  /// Throws for `errno` if `result`, which a system call returned, is negative.
  void check(ssize_t result, std::string_view action) const;

  /// Makes a system call on this file, with the retries and the check of `detail::checked_call`.
  template <std::invocable SystemCall>
  std::size_t checked_call(std::string_view action, SystemCall call) const {
    return detail::checked_call(action, name_, call);
  }
};

}  // namespace bloomery::detail

// An open file, and errors that name it.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace bloomery::detail {

[[noreturn]] inline void fail_io(int error, std::string_view action,
                                 const std::filesystem::path& path) {
  throw std::system_error(error, std::generic_category(),
                          "cannot " + std::string(action) + " " +
                              (path.empty() ? "a file with an empty name" : path.string()));
}

inline void check_regular(const struct stat& file, std::string_view action,
                          const std::filesystem::path& name) {
  if (S_ISDIR(file.st_mode)) fail_io(EISDIR, action, name);
  if (!S_ISREG(file.st_mode)) fail_io(ENOTSUP, std::string(action) + " the special file", name);
}

class posix_file {
 public:
  /// Errors speak of `name`, which is the file that the user knows.
  posix_file(const std::filesystem::path& path, int flags, mode_t mode, std::filesystem::path name)
      : name_(std::move(name)), handle_(::open(path.c_str(), flags | O_CLOEXEC, mode)) {
    check(handle_, (flags & O_WRONLY) != 0 ? "write" : "open");
  }
  posix_file(const posix_file&) = delete;
  posix_file& operator=(const posix_file&) = delete;
  ~posix_file() { ::close(handle_); }

  [[nodiscard]] int handle() const noexcept { return handle_; }

  [[nodiscard]] struct stat status() const {
    struct stat result {};
    check(::fstat(handle_, &result), "examine");
    return result;
  }

  /// As `status`, but refuses a directory, a pipe or a device.
  struct stat regular_status(std::string_view action) const {
    const struct stat result = status();
    check_regular(result, action, name_);
    return result;
  }

  /// Whether `path` leads to this very file.
  [[nodiscard]] bool is_at(const std::filesystem::path& path) const noexcept {
    struct stat held {};
    struct stat named {};
    return ::fstat(handle_, &held) == 0 && ::stat(path.c_str(), &named) == 0 &&
           held.st_dev == named.st_dev && held.st_ino == named.st_ino;
  }

  /// Throws if `result` is a system call's -1.
  void check(ssize_t result, std::string_view action) const {
    if (result < 0) fail_io(errno, action, name_);
  }

  /// The bytes that a `read` or `write` moved. One that a signal interrupts is repeated.
  template <class Call>
  std::size_t transfer(std::string_view action, Call call) const {
    ssize_t count = call();
    while (count < 0 && errno == EINTR) count = call();
    check(count, action);
    return static_cast<std::size_t>(count);
  }

 private:
  std::filesystem::path name_;
  int handle_;
};

}  // namespace bloomery::detail

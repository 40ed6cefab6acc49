// Checked POSIX file calls, and `posix_file`.
#ifndef _WIN32

#include "posix_file.hpp"

#include <string>
#include <utility>

namespace bloomery::detail {

void os::fail_with_last_error(std::string_view action, const std::filesystem::path& path) {
  fail_io(errno, action, path);
}

struct stat status_of(int fd, const std::filesystem::path& name) {
  struct stat status {};
  if (::fstat(fd, &status) != 0) fail_io(errno, "examine", name);
  return status;
}

void check_regular(const struct stat& status, std::string_view action,
                   const std::filesystem::path& name) {
  if (S_ISDIR(status.st_mode)) fail_io(EISDIR, action, name);
  if (!S_ISREG(status.st_mode)) fail_io(ENOTSUP, std::string(action) + " the special file", name);
}

bool is_unsupported(int error) noexcept {
  return error == EPERM || error == EINVAL || error == ENOTSUP || error == ENOSYS;
}

int full_fsync(int fd) {
#ifdef F_FULLFSYNC
  if (::fcntl(fd, F_FULLFSYNC) == 0) return 0;
  if (!is_unsupported(errno) && errno != ENOTTY) return -1;
#endif
  return ::fsync(fd);
}

int open_descriptor(const std::filesystem::path& path, int flags, mode_t mode) {
  os::occupy_closed_streams();
  return ::open(path.c_str(), flags | O_CLOEXEC, mode);
}

posix_file::posix_file(const std::filesystem::path& path, int flags, mode_t mode,
                       std::filesystem::path display_name)
    : file_name_storage{std::move(display_name)},
      file(stored_name, open_descriptor(path, flags, mode)) {
  check(handle_, (flags & O_CREAT) != 0 ? "write" : "open");
}

struct stat posix_file::status() const {
  return status_of(handle_, name_);
}

posix_file::lock_attempt posix_file::try_lock_to_replace() const {
  if (try_lock_exclusive()) return lock_attempt::taken;
  // NFS refuses an exclusive lock on a read-only descriptor with EBADF. The byte at
  // `attached_flag_offset` is then the only sign of an attachment.
  const bool contended = errno == EWOULDBLOCK;
  if (!contended && errno != EBADF) return lock_attempt::not_supported;
  // Attachments hold shared locks. Saves and `bloomery` commands hold the exclusive lock.
  if (::flock(handle_, LOCK_SH | LOCK_NB) != 0) return lock_attempt::busy;
  char flag = 0;
  const bool attached = ::pread(handle_, &flag, 1, os::attached_flag_offset) == 1 && flag != 0;
  unlock();
  // The flag may be stale: a command that was appending to a log may just have been killed.
  if (try_lock_exclusive()) return lock_attempt::taken;
  if (attached) fail_io(EBUSY, "replace the attached file", name_);
  return contended ? lock_attempt::busy : lock_attempt::not_supported;
}

std::size_t posix_file::read(std::span<std::byte> out) const {
  std::size_t total = 0;
  while (total < out.size()) {
    const std::size_t count =
        checked_call("read", [&] { return ::read(handle_, &out[total], out.size() - total); });
    if (count == 0) break;
    total += count;
  }
  return total;
}

void posix_file::check(ssize_t result, std::string_view action) const {
  if (result < 0) fail_io(errno, action, name_);
}

}  // namespace bloomery::detail

#endif

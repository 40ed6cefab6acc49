// Files on POSIX systems. A save leaves the old file or the new one, and an error says which.
#ifndef _WIN32

#include <poll.h>
#include <pthread.h>
#include <sys/statvfs.h>
#ifdef __linux__
#include <sys/xattr.h>
#endif

#include <algorithm>
#include <cstdio>
#include <optional>

#include "bloomery/bytes.hpp"
#include "bloomery/error.hpp"
#include "posix_file.hpp"

namespace bloomery {
namespace {

namespace fs = std::filesystem;
using detail::fail_io;
using detail::posix_file;

constexpr std::string_view keeping = "keep the permissions of";

#ifdef __linux__
/// Linux keeps a POSIX access list in an attribute, and shows the list's mask as the group's mode.
void copy_access_list(const std::filesystem::path& old, const posix_file& file) {
  constexpr const char* attribute = "system.posix_acl_access";
  const auto has_none = [] { return errno == ENODATA || errno == ENOTSUP; };
  constexpr std::size_t largest_attribute = 65'536;
  std::string list(largest_attribute, '\0');
  const ssize_t size = ::getxattr(old.c_str(), attribute, list.data(), list.size());
  if (size >= 0) {
    file.check(::fsetxattr(file.handle(), attribute, list.data(), std::size_t(size), 0), keeping);
  } else if (!has_none() || (::fremovexattr(file.handle(), attribute) != 0 && !has_none())) {
    file.check(-1, keeping);  // The new file may have inherited a list from its directory.
  }
}
#else
void copy_access_list(const std::filesystem::path& /*old*/, const posix_file& /*file*/) {}
#endif

/// Nobody gets a right to `file` that they did not have to `old`, or else this throws.
void copy_permissions(const std::filesystem::path& old, const struct stat& old_status,
                      const posix_file& file) {
  // Only root may give a file away; others keep at least its group, if they belong to that.
  const bool same_group = ::fchown(file.handle(), old_status.st_uid, old_status.st_gid) == 0 ||
                          ::fchown(file.handle(), static_cast<uid_t>(-1), old_status.st_gid) == 0 ||
                          file.status().st_gid == old_status.st_gid;
  copy_access_list(old, file);
  mode_t mode = old_status.st_mode & static_cast<mode_t>(std::filesystem::perms::mask);
  // Another group gets no more than it had as a part of everyone.
  if (!same_group) mode &= ~mode_t{S_IRWXG} | (mode << 3);
  file.check(::fchmod(file.handle(), mode), keeping);
}

struct destination {
  fs::path path;
  std::optional<struct stat> old;
};

/// The file that `name` leads to, which need not exist; `fs::canonical` would insist that it does.
destination follow_links(const fs::path& name) {
  constexpr int most_links = 40;  // Linux's own limit.
  if (name.empty()) fail_io(ENOENT, "write", name);
  std::error_code error;
  fs::path target = fs::absolute(name, error);
  for (int links = 0; !error && links <= most_links; ++links) {
    struct stat status {};
    if (::lstat(target.c_str(), &status) != 0) {
      if (errno != ENOENT) fail_io(errno, "write", name);
      return {target, std::nullopt};
    }
    if (!S_ISLNK(status.st_mode)) {
      // Renaming over anything else would destroy it.
      detail::check_regular(status, "write", name);
      return {target, status};
    }
    target = target.parent_path() / fs::read_symlink(target, error);
  }
  fail_io(error ? error.value() : ELOOP, "write", name);
}

bool is_unsupported(int error) {
  return error == EPERM || error == EINVAL || error == ENOTSUP || error == ENOSYS;
}

/// As `rename`, but fails if someone else has created `to` meanwhile. NFS has only the first way
/// to do that, FAT only the second, and some network mounts have neither.
int rename_to_new(const fs::path& from, const fs::path& to) {
  if (::link(from.c_str(), to.c_str()) == 0) {
    ::unlink(from.c_str());
    return 0;
  }
#ifdef RENAME_NOREPLACE
  if (is_unsupported(errno) &&
      ::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) {
    return 0;
  }
#endif
  if (!is_unsupported(errno)) return -1;
  if (::access(to.c_str(), F_OK) == 0) {
    errno = EEXIST;
    return -1;
  }
  return ::rename(from.c_str(), to.c_str());
}

/// On macOS, `fsync` leaves the data in the drive's cache.
int flush_to_disk(int handle) {
#ifdef F_FULLFSYNC
  if (::fcntl(handle, F_FULLFSYNC) == 0) return 0;
  if (!is_unsupported(errno) && errno != ENOTTY) return -1;
#endif
  return ::fsync(handle);
}

bool may(int right, const fs::path& path) {
  return ::faccessat(AT_FDCWD, path.c_str(), right, AT_EACCESS) == 0;
}

/// Null if the file is missing or unreadable. NFS gives an exclusive lock only to a writer.
std::unique_ptr<posix_file> open_to_lock(const fs::path& path, const fs::path& name) {
  if (!may(R_OK, path)) return nullptr;
  const int access = may(W_OK, path) ? O_RDWR : O_RDONLY;
  return std::make_unique<posix_file>(path, access | O_NONBLOCK | O_NOFOLLOW, 0, name);
}

/// Its writer holds a lock on it, which ends with the process.
struct draft_file {
  unsigned number;
  fs::path path;
  std::shared_ptr<posix_file> file;
};

draft_file claim_draft(const fs::path& target, mode_t mode, const fs::path& name) {
  for (unsigned number = 0;; ++number) {
    try {
      const fs::path path = detail::os::draft_of(target, number);
      const auto file = std::make_shared<posix_file>(path, O_RDWR | O_CREAT | O_EXCL, mode, name);
      // Until it is locked, another save can take it for an abandoned one.
      const bool taken = !file->try_lock_alone() && errno == EWOULDBLOCK;
      if (!taken && file->is_at(path)) return {number, path, file};
    } catch (const std::system_error& error) {
      if (error.code() != std::errc::file_exists) throw;
    }
  }
}

void remove_abandoned_drafts(const fs::path& target, unsigned own) {
  for (unsigned number = 0; number <= own + detail::os::draft_lookahead; ++number) {
    try {
      const fs::path path = detail::os::draft_of(target, number);
      const std::unique_ptr<posix_file> file = number == own ? nullptr : open_to_lock(path, path);
      if (file && file->try_lock_alone() && file->is_at(path)) ::unlink(path.c_str());
    } catch (const std::system_error&) {
      // Its writer has just finished, or it is not ours to remove.
    }
  }
}

/// Writes `file` from its start. On Linux the disk gets each part while the next one is written, so
/// that little is left to wait for. The flush still has to follow, and it reports any error.
byte_sink sink_ahead_of_a_flush(const posix_file& file) {
  return [&file, size = std::uint64_t{0}](std::span<const std::byte> bytes) mutable {
    constexpr std::uint64_t part = 1 << 22;
    while (!bytes.empty()) {
      const std::size_t count = std::min<std::uint64_t>(bytes.size(), part - size % part);
      file.write_at(size, bytes.first(count));
      bytes = bytes.subspan(count);
      size += count;
#ifdef __linux__
      if (size % part == 0) {
        ::sync_file_range(file.handle(), static_cast<off_t>(size - part), part,
                          SYNC_FILE_RANGE_WRITE);
      }
#endif
    }
  };
}

/// The new name is durable only once its directory is. Returns an error number, or zero.
int flush_name(const std::optional<posix_file>& directory,
               [[maybe_unused]] const posix_file& file) {
#ifdef __linux__
  if (!directory) return ::syncfs(file.handle()) == 0 ? 0 : errno;
#endif
  return !directory || flush_to_disk(directory->handle()) == 0 ? 0 : errno;
}

}  // namespace

byte_source file_source(const std::filesystem::path& path) {
  // Opening a pipe would otherwise wait for a writer that may never come.
  const auto file = std::make_shared<detail::posix_file>(path, O_RDONLY | O_NONBLOCK, 0, path);
  const struct stat status = file->status();
  const bool is_pipe = S_ISFIFO(status.st_mode);
  pollfd writer{file->handle(), POLLIN, 0};
  constexpr int patience_ms = 1000;
  const bool silent =
      is_pipe && file->transfer("read", [&] { return ::poll(&writer, 1, patience_ms); }) == 0;
  file->check(::fcntl(file->handle(), F_SETFL, O_RDONLY), "read");

  const auto read = [file, path, unheard = silent](std::span<std::byte> into) mutable {
    const std::size_t count = file->read(into);
    if (count != 0) unheard = false;
    if (unheard && !into.empty()) fail_io(EPIPE, "find a writer for the pipe", path);
    return count;
  };
  if (!S_ISREG(status.st_mode)) return {read, std::nullopt};  // A pipe has no size.
  return {read, static_cast<std::uint64_t>(status.st_size)};
}

void detail::replace_file(const fs::path& path, const std::function<void(const byte_sink&)>& write,
                          if_exists existing, std::shared_ptr<os::file>* locked) {
  const auto [target, old] = follow_links(path);
  if (old && existing == if_exists::refuse) fail_io(EEXIST, "create", path);

  // Whatever can fail comes before the rename, while the old file is still in place.
  const fs::path folder = target.parent_path();
  const std::string saved = path.string() + " was saved, but a crash may undo that";
  const draft_file claimed = claim_draft(target, old ? 0600 : 0666, path);
  const fs::path& draft = claimed.path;
  const posix_file& file = *claimed.file;
  std::optional<posix_file> directory;
  try {
    if (locked != nullptr && !file.try_lock_alone()) file.check(-1, "lock");
    if (locked != nullptr) *locked = claimed.file;
    remove_abandoned_drafts(target, claimed.number);
    write(sink_ahead_of_a_flush(file));
    if (old) copy_permissions(target, *old, file);
    file.check(flush_to_disk(file.handle()), "write");
    // One may be allowed to write to a directory but not to open it.
    if (may(R_OK, folder)) directory.emplace(folder, O_RDONLY | O_DIRECTORY, 0, folder);
    // While this lives, no process can attach the old file. It throws if one has.
    std::unique_ptr<posix_file> replaced;
    while (old && locked == nullptr && (replaced = open_to_lock(target, path))) {
      static_cast<void>(replaced->try_lock_to_replace());
      if (replaced->is_at(target)) break;  // A process that logs may have just put another there.
    }
    const bool replaces = existing == if_exists::replace;
    if ((replaces ? ::rename(draft.c_str(), target.c_str()) : rename_to_new(draft, target)) != 0) {
      // Over a network, a call that was sent twice can report failure after it has worked.
      if (const int error = errno; !file.is_at(target)) {
        fail_io(error, replaces ? "replace" : "create", path);
      }
      if (file.is_at(draft)) ::unlink(draft.c_str());
    }
  } catch (...) {
    ::unlink(draft.c_str());
    throw;
  }
  if (locked == nullptr) file.unlock();
  if (const int error = flush_name(directory, file); error != 0 && !is_unsupported(error)) {
    throw durability_error(error, std::generic_category(), saved);
  }
}

namespace detail::os {

void fail_last(std::string_view action, const fs::path& path) { fail_io(errno, action, path); }

unsigned forks() noexcept {
  static unsigned count = 0;  // Only a new child changes it, which has one thread.
  [[maybe_unused]] static const int counted = ::pthread_atfork(nullptr, nullptr, [] { ++count; });
  return count;
}

file::file(const fs::path& path, use purpose)
    : name_(path),
      handle_(::open(path.c_str(),
                     (purpose == use::read ? O_RDONLY : O_RDWR) | O_NONBLOCK | O_CLOEXEC)) {
  if (handle_ < 0) fail_last("open", name_);
}

file::~file() {
  if (handle_ >= 0) ::close(handle_);
}

std::uint64_t file::regular_size(std::string_view action) const {
  struct stat status {};
  if (::fstat(handle_, &status) != 0) fail_last("examine", name_);
  check_regular(status, action, name_);
  return static_cast<std::uint64_t>(status.st_size);
}

bool file::is_at(const fs::path& path) const noexcept {
  struct stat held {};
  struct stat named {};
  return ::fstat(handle_, &held) == 0 && ::stat(path.c_str(), &named) == 0 &&
         held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

std::size_t file::read_start(std::span<std::byte> into) const {
  return transfer("read", name_, [&] { return ::pread(handle_, into.data(), into.size(), 0); });
}

void file::write_at(std::uint64_t offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const std::size_t count = transfer("write", name_, [&] {
      return ::pwrite(handle_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    });
    bytes = bytes.subspan(count);
    offset += count;
  }
}

void file::fill_holes() const {
  struct stat status {};
  if (::fstat(handle_, &status) != 0) fail_last("examine", name_);
  constexpr off_t block_bytes = 512;
  const off_t missing = status.st_size - status.st_blocks * block_bytes;
  constexpr std::string_view action = "find room for the sparse file";
  // Asked first, since an allocation that fails may keep all that it could get.
  if (struct statvfs disk{};
      missing > 0 && ::fstatvfs(handle_, &disk) == 0 && disk.f_blocks != 0 &&
      std::uint64_t{disk.f_bavail} * disk.f_frsize < static_cast<std::uint64_t>(missing)) {
    fail_io(ENOSPC, action, name_);
  }
#ifdef __linux__
  // Not posix_fallocate: where glibc emulates that, it writes zeros over other processes' inserts.
  transfer(action, name_, [&] {
    const int result = ::fallocate(handle_, 0, 0, status.st_size);
    return result != 0 && is_unsupported(errno) ? 0 : result;
  });
#endif
}

void file::flush() const {
#ifdef __linux__  // The file's time, which would cost a commit of the journal, may wait.
  transfer("write", name_, [&] { return ::fdatasync(handle_); });
#else
  transfer("write", name_, [&] { return flush_to_disk(handle_); });
#endif
}
void file::lock_shared() const {
  transfer("lock", name_, [&] { return ::flock(handle_, LOCK_SH); });
}
bool file::try_lock_alone() const { return ::flock(handle_, LOCK_EX | LOCK_NB) == 0; }
void file::share_lock() const { lock_shared(); }
void file::unlock() const noexcept { ::flock(handle_, LOCK_UN); }

}  // namespace detail::os
}  // namespace bloomery

#endif

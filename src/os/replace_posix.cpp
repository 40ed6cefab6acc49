// Atomic file replacement on POSIX systems. The steps are:
//
//   1. Create and lock a temporary file beside the target, and remove any abandoned ones.
//   2. Write the temporary file, give it the target's permissions, and fsync it.
//   3. Lock the target, so that no process has it attached, and rename the temporary file over it.
//   4. Fsync the directory.
//
// Throughout this file, `name` is the path that the user gave, which error messages show, and
// `target` is that path with symbolic links resolved.
#ifndef _WIN32

#ifdef __linux__
#include <sys/xattr.h>
#endif

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "posix_file.hpp"
#include "temp_path.hpp"

namespace bloomery::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view permissions_action = "keep the permissions of";

#ifdef __linux__
/// Copies the POSIX access control list of `from`. Copying the mode alone could widen access,
/// because Linux shows the list's mask as the group's permissions.
void copy_acl(const fs::path& from, const posix_file& to) {
  constexpr const char* attribute = "system.posix_acl_access";
  const auto had_no_acl = [] { return errno == ENODATA || errno == ENOTSUP; };
  constexpr std::size_t max_attribute_bytes = 65'536;
  std::string acl(max_attribute_bytes, '\0');
  const ssize_t size = ::getxattr(from.c_str(), attribute, acl.data(), acl.size());
  if (size >= 0) {
    to.check(::fsetxattr(to.handle(), attribute, acl.data(), std::size_t(size), 0),
             permissions_action);
    return;
  }
  // If `from` has no list, any list that `to` inherited from its directory has to go.
  if (!had_no_acl() || (::fremovexattr(to.handle(), attribute) != 0 && !had_no_acl())) {
    to.check(-1, permissions_action);
  }
}
#else
void copy_acl(const fs::path& /*from*/, const posix_file& /*to*/) {}
#endif

/// Copies owner, group and mode as far as this user may, and on Linux the access control list.
/// Throws if the mode or the list cannot be set.
void copy_permissions(const fs::path& from, const struct stat& from_status, const posix_file& to) {
  // Only root may change the owner. Other users can keep the group if they belong to it.
  const bool same_group = ::fchown(to.handle(), from_status.st_uid, from_status.st_gid) == 0 ||
                          ::fchown(to.handle(), static_cast<uid_t>(-1), from_status.st_gid) == 0 ||
                          to.status().st_gid == from_status.st_gid;
  copy_acl(from, to);
  mode_t mode = from_status.st_mode & static_cast<mode_t>(fs::perms::mask);
  // A different group keeps only the permissions that its members had as "others".
  if (!same_group) mode &= ~mode_t{S_IRWXG} | (mode << 3);
  to.check(::fchmod(to.handle(), mode), permissions_action);
}

struct resolved_target {
  fs::path path;
  std::optional<struct stat> status;  ///< Empty if there is no file at `path` yet.
};

/// Follows symbolic links to a regular file or a free name. `fs::canonical` would fail on a free
/// name. Throws for any other type of file, which a rename would destroy.
resolved_target resolve_symlinks(const fs::path& name) {
  constexpr int max_links = 40;  // Linux's own limit.
  if (name.empty()) fail_io(ENOENT, "write", name);
  std::error_code error;
  fs::path target = fs::absolute(name, error);
  for (int links = 0; !error && links <= max_links; ++links) {
    struct stat status {};
    if (::lstat(target.c_str(), &status) != 0) {
      if (errno != ENOENT) fail_io(errno, "write", name);
      return {target, std::nullopt};
    }
    if (!S_ISLNK(status.st_mode)) {
      check_regular(status, "write", name);
      return {target, status};
    }
    target = target.parent_path() / fs::read_symlink(target, error);
  }
  fail_io(error ? error.value() : ELOOP, "write", name);
}

/// Renames as `rename` does, but fails with EEXIST if `to` exists. NFS supports only `link` for
/// that, and FAT only RENAME_NOREPLACE. Some network mounts have neither, and get a racy check.
int rename_no_replace(const fs::path& from, const fs::path& to) {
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

/// Returns whether the effective user has `permission`, such as R_OK, for `path`.
bool has_access(const fs::path& path, int permission) {
  return ::faccessat(AT_FDCWD, path.c_str(), permission, AT_EACCESS) == 0;
}

/// Opens a file in order to lock it, for writing if possible, since NFS gives an exclusive lock
/// only to a writer. Returns null if the file is missing or unreadable.
std::unique_ptr<posix_file> open_to_lock(const fs::path& path, const fs::path& name) {
  if (!has_access(path, R_OK)) return nullptr;
  const int access = has_access(path, W_OK) ? O_RDWR : O_RDONLY;
  return std::make_unique<posix_file>(path, access | O_NONBLOCK | O_NOFOLLOW, 0, name);
}

/// Locks `target` exclusively, so that no process can attach or change it while the result lives.
/// Takes no lock if the file is missing or unreadable, or if the file system offers none. Throws if
/// it is attached, or stays locked for two seconds.
std::unique_ptr<posix_file> lock_to_replace(const fs::path& target, const fs::path& name) {
  // Another save holds the lock only around its rename. A `bloomery` command holds it for its whole
  // run.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(2);
  do {
    std::unique_ptr<posix_file> file = open_to_lock(target, name);
    if (!file) return nullptr;
    const bool is_free = file->try_lock_to_replace() != posix_file::lock_attempt::busy;
    // An attached filter may just have renamed a new file over `target`.
    if (is_free && file->is_at(target)) return file;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  } while (std::chrono::steady_clock::now() < deadline);
  fail_io(EBUSY, "replace the file that another process is changing,", name);
}

/// Throws if `target` is a bind-mounted file, as `docker run -v` makes, since nothing can be
/// renamed over a mount point. Only Linux 5.8 and later report that in advance.
void check_not_mount_point([[maybe_unused]] const fs::path& target,
                           [[maybe_unused]] const fs::path& name) {
#ifdef STATX_ATTR_MOUNT_ROOT
  struct statx status {};
  if (::statx(AT_FDCWD, target.c_str(), 0, 0, &status) == 0 &&
      (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0) {
    fail_io(EBUSY, "replace a file that is mounted by itself; mount the folder of", name);
  }
#endif
}

/// A temporary file, locked by its writer. A temporary file without a lock has been abandoned.
struct temp_file {
  unsigned number;
  fs::path path;
  std::shared_ptr<posix_file> file;
  int lock_error;  ///< Zero, unless the file system has no locks.
};

/// Creates and locks a file under the first free `temp_path` of `target`.
temp_file create_temp_file(const fs::path& target, mode_t mode, os::lock_kind kind,
                           const fs::path& name) {
  const int lock_operation = (kind == os::lock_kind::shared ? LOCK_SH : LOCK_EX) | LOCK_NB;
  for (unsigned number = 0;; ++number) {
    try {
      const fs::path path = os::temp_path(target, number);
      const auto file = std::make_shared<posix_file>(path, O_RDWR | O_CREAT | O_EXCL, mode, name);
      // Until the file is locked, another save can mistake it for abandoned and remove it.
      const int error = ::flock(file->handle(), lock_operation) == 0 ? 0 : errno;
      if (error != EWOULDBLOCK && file->is_at(path)) return {number, path, file, error};
    } catch (const std::system_error& error) {
      if (error.code() != std::errc::file_exists) throw;
    }
  }
}

void remove_abandoned_temp_files(const fs::path& target, unsigned number_in_use) {
  for (unsigned number = 0; number <= number_in_use + os::temp_path_lookahead; ++number) {
    try {
      const fs::path path = os::temp_path(target, number);
      const std::unique_ptr<posix_file> file =
          number == number_in_use ? nullptr : open_to_lock(path, path);
      if (file && file->try_lock_exclusive() && file->is_at(path)) ::unlink(path.c_str());
    } catch (const std::system_error&) {
      // The file's writer has just renamed it, or this user may not open it.
    }
  }
}

/// Returns a sink that writes `file` from its start. On Linux it starts the writeback of each 4 MiB
/// at once, so that the final fsync has little to wait for. That fsync reports any I/O error.
byte_sink write_behind_sink(const posix_file& file) {
  return [&file, offset = std::uint64_t{0}](std::span<const std::byte> bytes) mutable {
    constexpr std::uint64_t writeback_bytes = 1 << 22;
    while (!bytes.empty()) {
      const std::size_t count =
          std::min<std::uint64_t>(bytes.size(), writeback_bytes - offset % writeback_bytes);
      file.write_at(offset, bytes.first(count));
      bytes = bytes.subspan(count);
      offset += count;
#ifdef __linux__
      if (offset % writeback_bytes == 0) {
        ::sync_file_range(file.handle(), static_cast<off_t>(offset - writeback_bytes),
                          writeback_bytes, SYNC_FILE_RANGE_WRITE);
      }
#endif
    }
  };
}

/// Makes the rename of `file` durable with an fsync of its directory. If the directory could not be
/// opened, Linux syncs the whole file system instead. Returns an `errno` value, or zero.
int sync_directory_entry(const std::optional<posix_file>& directory,
                         [[maybe_unused]] const posix_file& file) {
#ifdef __linux__
  if (!directory) return ::syncfs(file.handle()) == 0 ? 0 : errno;
#endif
  return !directory || full_fsync(directory->handle()) == 0 ? 0 : errno;
}

}  // namespace

void os::check_replaceable(const fs::path& path) {
  const auto [target, old_status] = resolve_symlinks(path);
  const fs::path parent = target.parent_path();
  if (!has_access(parent, W_OK)) fail_io(errno, "write to the folder of", path);
  if (!old_status) return;
  check_not_mount_point(target, path);
  // Under the sticky bit, only root and the owners of the file and the directory may replace it.
  const uid_t user = ::geteuid();
  struct stat parent_status {};
  if (user != 0 && user != old_status->st_uid && ::stat(parent.c_str(), &parent_status) == 0 &&
      user != parent_status.st_uid && (parent_status.st_mode & S_ISVTX) != 0) {
    fail_io(EPERM, "replace another user's file in a sticky folder,", path);
  }
}

void os::replace_file(const fs::path& path, const std::function<void(const byte_sink&)>& write,
                      if_exists existing, lock_handover* handover) {
  const bool may_replace = existing == if_exists::replace;
  const auto [target, old_status] = resolve_symlinks(path);
  if (old_status && !may_replace) fail_io(EEXIST, "create", path);
  if (old_status) check_not_mount_point(target, path);

  // Only the directory's fsync may fail after the rename, so even its message is built beforehand.
  const fs::path parent = target.parent_path();
  const std::string durability_message = path.string() + " was saved, but a crash may undo that";
  // A replacement is private until it has the old file's permissions.
  const temp_file temp =
      create_temp_file(target, old_status ? 0600 : 0666,
                       handover != nullptr ? handover->kind : lock_kind::exclusive, path);
  const posix_file& new_file = *temp.file;
  std::optional<posix_file> directory;
  try {
    if (handover != nullptr) {
      if (temp.lock_error != 0) fail_io(temp.lock_error, "lock", path);
      handover->next = temp.file;
    }
    remove_abandoned_temp_files(target, temp.number);
    write(write_behind_sink(new_file));
    if (old_status) copy_permissions(target, *old_status, new_file);
    new_file.check(full_fsync(new_file.handle()), "write");
    // A directory can be writable without being readable.
    if (has_access(parent, R_OK)) directory.emplace(parent, O_RDONLY | O_DIRECTORY, 0, parent);
    std::unique_ptr<posix_file> old_file_lock;
    if (handover != nullptr) {
      handover->current->check_at(path, "save");
    } else if (may_replace) {
      old_file_lock = lock_to_replace(target, path);
    }
    const int result = may_replace ? ::rename(temp.path.c_str(), target.c_str())
                                   : rename_no_replace(temp.path, target);
    if (result != 0) {
      // On NFS, a retransmitted request can report failure although the first one succeeded.
      if (const int rename_error = errno; !new_file.is_at(target)) {
        fail_io(rename_error, may_replace ? "replace" : "create", path);
      }
      if (new_file.is_at(temp.path)) ::unlink(temp.path.c_str());
    }
  } catch (...) {
    ::unlink(temp.path.c_str());
    throw;
  }
  if (handover == nullptr) new_file.unlock();
  const int error = sync_directory_entry(directory, new_file);
  if (error != 0 && !is_unsupported(error)) {
    throw durability_error(error, std::generic_category(), durability_message);
  }
}

}  // namespace bloomery::detail

#endif

// Replacing a file on POSIX systems. That leaves the old file or the new one, and an error says
// which.
#ifndef _WIN32

#ifdef __linux__
#include <sys/xattr.h>
#endif

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <optional>
#include <thread>

#include "posix_file.hpp"

namespace bloomery::detail {
namespace {

namespace fs = std::filesystem;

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
      check_regular(status, "write", name);
      return {target, status};
    }
    target = target.parent_path() / fs::read_symlink(target, error);
  }
  fail_io(error ? error.value() : ELOOP, "write", name);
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

bool may(int right, const fs::path& path) {
  return ::faccessat(AT_FDCWD, path.c_str(), right, AT_EACCESS) == 0;
}

/// Null if the file is missing or unreadable. NFS gives an exclusive lock only to a writer.
std::unique_ptr<posix_file> open_to_lock(const fs::path& path, const fs::path& name) {
  if (!may(R_OK, path)) return nullptr;
  const int access = may(W_OK, path) ? O_RDWR : O_RDONLY;
  return std::make_unique<posix_file>(path, access | O_NONBLOCK | O_NOFOLLOW, 0, name);
}

/// While the result lives, no process can attach the file or begin to change it. Throws if one has.
std::unique_ptr<posix_file> lock_to_replace(const fs::path& target, const fs::path& name) {
  // Another save holds the lock only while it renames. A command holds it for as long as it runs.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(2);
  do {
    std::unique_ptr<posix_file> file = open_to_lock(target, name);
    if (!file) return nullptr;
    const bool is_free = file->try_lock_to_replace() != posix_file::lock_attempt::held_by_another;
    // A process that logs may have just put another file there.
    if (is_free && file->is_at(target)) return file;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  } while (std::chrono::steady_clock::now() < deadline);
  fail_io(EBUSY, "replace the file that another process is changing,", name);
}

/// Nothing can be renamed over a mount point, such as a file that is given to `docker run -v`.
/// Linux tells of those from version 5.8 on.
void check_not_mounted([[maybe_unused]] const fs::path& target,
                       [[maybe_unused]] const fs::path& name) {
#ifdef STATX_ATTR_MOUNT_ROOT
  struct statx status {};
  if (::statx(AT_FDCWD, target.c_str(), 0, 0, &status) == 0 &&
      (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0) {
    fail_io(EBUSY, "replace a file that is mounted by itself; mount the folder of", name);
  }
#endif
}

/// Its writer holds a lock on it, which ends with the process.
struct draft_file {
  unsigned number;
  fs::path path;
  std::shared_ptr<posix_file> file;
  int lock_error;  ///< Zero, unless the file system has no locks.
};

draft_file claim_draft(const fs::path& target, mode_t mode, os::lock_kind kind,
                       const fs::path& name) {
  const int lock = (kind == os::lock_kind::shared ? LOCK_SH : LOCK_EX) | LOCK_NB;
  for (unsigned number = 0;; ++number) {
    try {
      const fs::path path = os::draft_of(target, number);
      const auto file = std::make_shared<posix_file>(path, O_RDWR | O_CREAT | O_EXCL, mode, name);
      // Until it is locked, another save can take it for an abandoned one.
      const int error = ::flock(file->handle(), lock) == 0 ? 0 : errno;
      if (error != EWOULDBLOCK && file->is_at(path)) return {number, path, file, error};
    } catch (const std::system_error& error) {
      if (error.code() != std::errc::file_exists) throw;
    }
  }
}

void remove_abandoned_drafts(const fs::path& target, unsigned own) {
  for (unsigned number = 0; number <= own + os::draft_lookahead; ++number) {
    try {
      const fs::path path = os::draft_of(target, number);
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

void os::check_replaceable(const fs::path& path) {
  const auto [target, old] = follow_links(path);
  const fs::path folder = target.parent_path();
  if (!may(W_OK, folder)) fail_io(errno, "write to the folder of", path);
  if (!old) return;
  check_not_mounted(target, path);
  struct stat status {};
  if (const uid_t user = ::geteuid(); user != 0 && user != old->st_uid &&
                                      ::stat(folder.c_str(), &status) == 0 &&
                                      user != status.st_uid && (status.st_mode & S_ISVTX) != 0) {
    fail_io(EPERM, "replace another user's file in a sticky folder,", path);
  }
}

void os::replace_file(const fs::path& path, const std::function<void(const byte_sink&)>& write,
                      if_exists existing, lock_handover* handover) {
  const bool replaces = existing == if_exists::replace;
  const auto [target, old] = follow_links(path);
  if (old && !replaces) fail_io(EEXIST, "create", path);
  if (old) check_not_mounted(target, path);

  // Whatever can fail comes before the rename, while the old file is still in place.
  const fs::path folder = target.parent_path();
  const std::string saved = path.string() + " was saved, but a crash may undo that";
  const draft_file claimed = claim_draft(
      target, old ? 0600 : 0666, handover != nullptr ? handover->kind : lock_kind::exclusive, path);
  const fs::path& draft = claimed.path;
  const posix_file& file = *claimed.file;
  std::optional<posix_file> directory;
  try {
    if (handover != nullptr) {
      if (claimed.lock_error != 0) fail_io(claimed.lock_error, "lock", path);
      handover->next = claimed.file;
    }
    remove_abandoned_drafts(target, claimed.number);
    write(sink_ahead_of_a_flush(file));
    if (old) copy_permissions(target, *old, file);
    file.check(flush_to_disk(file.handle()), "write");
    // One may be allowed to write to a directory but not to open it.
    if (may(R_OK, folder)) directory.emplace(folder, O_RDONLY | O_DIRECTORY, 0, folder);
    std::unique_ptr<posix_file> replaced;
    if (handover != nullptr) {
      handover->old->check_at(path, "save");
    } else if (replaces) {
      replaced = lock_to_replace(target, path);
    }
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
  if (handover == nullptr) file.unlock();
  if (const int error = flush_name(directory, file); error != 0 && !is_unsupported(error)) {
    throw durability_error(error, std::generic_category(), saved);
  }
}

}  // namespace bloomery::detail

#endif

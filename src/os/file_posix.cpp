// Open files on POSIX systems: reading, writing, syncing and locking them and their mappings.
#ifndef _WIN32

#include <poll.h>
#include <sys/mman.h>
#ifdef __linux__
#include <sys/vfs.h>
#else
#include <sys/mount.h>
#endif

#include <algorithm>
#include <array>
#include <memory>
#include <optional>

#include "posix_file.hpp"

namespace bloomery::detail::os {
namespace {

/// Linux's statfs(2) magic numbers for NFS, the three SMB drivers, Ceph, and the two AFS drivers.
[[maybe_unused]] constexpr std::array<std::uint32_t, 7> network_file_systems{
    0x6969, 0x517b, 0xff534d42, 0xfe534d42, 0x00c36400, 0x5346414f, 0x6b414653};

}  // namespace

byte_source open_source(const std::filesystem::path& path) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer that may never come.
  const auto input = std::make_shared<posix_file>(path, O_RDONLY | O_NONBLOCK, 0, path);
  const struct stat status = input->status();
  const bool is_pipe = S_ISFIFO(status.st_mode);
  pollfd readable{input->handle(), POLLIN, 0};
  constexpr int timeout_ms = 1000;
  const bool timed_out =
      is_pipe && input->checked_call("read", [&] { return ::poll(&readable, 1, timeout_ms); }) == 0;
  input->check(::fcntl(input->handle(), F_SETFL, O_RDONLY), "read");  // Reads block from here on.

  // After a timeout, the first read blocks if the writer is only slow, and ends at once if there
  // is no writer.
  const auto read = [input, path, no_writer_seen = timed_out](std::span<std::byte> out) mutable {
    const std::size_t count = input->read(out);
    if (count != 0) no_writer_seen = false;
    if (no_writer_seen && !out.empty()) fail_io(EPIPE, "find a writer for the pipe", path);
    return count;
  };
  if (!S_ISREG(status.st_mode)) return {read, std::nullopt};  // A pipe has no size.
  return {read, static_cast<std::uint64_t>(status.st_size)};
}

file::file(const std::filesystem::path& path, access_mode mode)
    : name_(path),
      handle_(open_descriptor(path,
                              (mode == access_mode::read_only ? O_RDONLY : O_RDWR) | O_NONBLOCK)) {
  if (handle_ < 0) fail_with_last_error("open", name_);
}

file::~file() {
  if (handle_ >= 0) ::close(handle_);
}

std::uint64_t file::regular_size(std::string_view action) const {
  const struct stat status = status_of(handle_, name_);
  check_regular(status, action, name_);
  return static_cast<std::uint64_t>(status.st_size);
}

bool file::is_at(const std::filesystem::path& path) const noexcept {
  struct stat by_handle {};
  struct stat by_path {};
  return ::fstat(handle_, &by_handle) == 0 && ::stat(path.c_str(), &by_path) == 0 &&
         by_handle.st_dev == by_path.st_dev && by_handle.st_ino == by_path.st_ino;
}

bool file::has_hard_links() const { return status_of(handle_, name_).st_nlink > 1; }

bool file::is_remote() const {
  struct statfs file_system {};
  if (::fstatfs(handle_, &file_system) != 0) fail_with_last_error("examine", name_);
#ifdef __linux__
  const auto magic = static_cast<std::uint32_t>(file_system.f_type);
  return std::ranges::count(network_file_systems, magic) != 0;
#else
  return (file_system.f_flags & MNT_LOCAL) == 0;
#endif
}

std::size_t file::read_start(std::span<std::byte> out) const {
  return checked_call("read", name_, [&] { return ::pread(handle_, out.data(), out.size(), 0); });
}

void file::write_at(std::uint64_t offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const std::size_t count = checked_call("write", name_, [&] {
      return ::pwrite(handle_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    });
    bytes = bytes.subspan(count);
    offset += count;
  }
}

void file::sync() const {
#ifdef __linux__
  // Not `fsync`, which would also commit the journal just for the modification time.
  checked_call("write", name_, [&] { return ::fdatasync(handle_); });
#else
  checked_call("write", name_, [&] { return full_fsync(handle_); });
#endif
}

void file::lock_shared() const {
  checked_call("lock", name_, [&] { return ::flock(handle_, LOCK_SH); });
}
bool file::try_lock_exclusive() const { return ::flock(handle_, LOCK_EX | LOCK_NB) == 0; }
void file::downgrade_lock() const { lock_shared(); }
void file::unlock() const noexcept { ::flock(handle_, LOCK_UN); }

void sync_mapping(const file& source, const mapping& mapped) {
  checked_call("write", source.name(),
               [&] { return ::msync(mapped.bytes.data(), mapped.bytes.size(), MS_SYNC); });
#ifndef __linux__  // On Linux, `msync` already ends with an `fdatasync` of the mapped range.
  source.sync();
#endif
}

bool try_mark_dirty([[maybe_unused]] const mapping& mapped) noexcept {
#ifdef MADV_POPULATE_WRITE
  // EINVAL means an older kernel. Any other error counts as success, because the caller's fallback,
  // a store to each page, would only raise SIGBUS.
  return ::madvise(mapped.bytes.data(), mapped.bytes.size(), MADV_POPULATE_WRITE) == 0 ||
         errno != EINVAL;
#else
  return false;
#endif
}

}  // namespace bloomery::detail::os

#endif

// Open files on POSIX systems: reading, writing, flushing and locking them.
#ifndef _WIN32

#include <poll.h>
#include <pthread.h>
#include <sys/mman.h>
#ifdef __linux__
#include <sys/vfs.h>
#else
#include <sys/mount.h>
#endif

#include <algorithm>
#include <array>
#include <optional>

#include "bloomery/bytes.hpp"
#include "bloomery/error.hpp"
#include "posix_file.hpp"
#include "standard_streams.hpp"

namespace bloomery {
namespace {

namespace fs = std::filesystem;
using detail::fail_io;

/// The numbers that statfs(2) gives for NFS, SMB in its three drivers, Ceph and AFS in its two.
[[maybe_unused]] constexpr std::array<std::uint32_t, 7> network_file_systems{
    0x6969, 0x517b, 0xff534d42, 0xfe534d42, 0x00c36400, 0x5346414f, 0x6b414653};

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

int detail::flush_to_disk(int handle) {
#ifdef F_FULLFSYNC
  if (::fcntl(handle, F_FULLFSYNC) == 0) return 0;
  if (!is_unsupported(errno) && errno != ENOTTY) return -1;
#endif
  return ::fsync(handle);
}

int detail::open_descriptor(const fs::path& path, int flags, mode_t mode) {
  os::occupy_closed_streams();
  return ::open(path.c_str(), flags | O_CLOEXEC, mode);
}

namespace detail::os {

void fail_last(std::string_view action, const fs::path& path) { fail_io(errno, action, path); }

unsigned forks() noexcept {
  static unsigned count = 0;  // Only a new child changes it, which has one thread.
  [[maybe_unused]] static const int counted = ::pthread_atfork(nullptr, nullptr, [] { ++count; });
  return count;
}

bool try_mark_dirty([[maybe_unused]] region& mapped) noexcept {
#ifdef MADV_POPULATE_WRITE
  return ::madvise(mapped.get_address(), mapped.get_size(), MADV_POPULATE_WRITE) == 0 ||
         errno != EINVAL;
#else
  return false;
#endif
}

void occupy_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) >= 0 || errno != EBADF) continue;
    const int wrong_way = stream == STDIN_FILENO ? O_WRONLY : O_RDONLY;
    const int opened = ::open("/dev/null", wrong_way | O_CLOEXEC);
    if (opened < 0) fail_last("replace a closed standard stream with", "/dev/null");
    if (opened > STDERR_FILENO) ::close(opened);  // Another thread was first.
  }
}

file::file(const fs::path& path, use purpose)
    : name_(path),
      handle_(open_descriptor(path, (purpose == use::read ? O_RDONLY : O_RDWR) | O_NONBLOCK)) {
  if (handle_ < 0) fail_last("open", name_);
}

file::~file() {
  if (handle_ >= 0) ::close(handle_);
}

std::uint64_t file::regular_size(std::string_view action) const {
  const struct stat status = status_of(handle_, name_);
  check_regular(status, action, name_);
  return static_cast<std::uint64_t>(status.st_size);
}

bool file::is_at(const fs::path& path) const noexcept {
  struct stat held {};
  struct stat named {};
  return ::fstat(handle_, &held) == 0 && ::stat(path.c_str(), &named) == 0 &&
         held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

bool file::has_hard_links() const { return status_of(handle_, name_).st_nlink > 1; }

bool file::is_remote() const {
  struct statfs system {};
  if (::fstatfs(handle_, &system) != 0) fail_last("examine", name_);
#ifdef __linux__
  return std::ranges::count(network_file_systems, static_cast<std::uint32_t>(system.f_type)) != 0;
#else
  return (system.f_flags & MNT_LOCAL) == 0;
#endif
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

void file::flush() const {
#ifdef __linux__  // The file's time, which would cost a commit of the journal, may wait.
  transfer("write", name_, [&] { return ::fdatasync(handle_); });
#else
  transfer("write", name_, [&] { return flush_to_disk(handle_); });
#endif
}

void file::flush(region& mapped) const {
  transfer("write", name_,
           [&] { return ::msync(mapped.get_address(), mapped.get_size(), MS_SYNC); });
#ifndef __linux__  // There `msync` ends with what `fdatasync` does, for the range that is mapped.
  flush();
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

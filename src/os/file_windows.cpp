// Open files on Windows: reading, writing, syncing and locking them and their mappings.
#ifdef _WIN32

#include "windows_file.hpp"

#include <winioctl.h>  // Needs <windows.h> first.

#include <string>

namespace bloomery::detail::os {
namespace {

BY_HANDLE_FILE_INFORMATION information_of(HANDLE handle, const std::filesystem::path& name) {
  BY_HANDLE_FILE_INFORMATION information{};
  if (!::GetFileInformationByHandle(handle, &information)) fail_with_last_error("examine", name);
  return information;
}

/// Windows has only mandatory locks, which block reads and writes of their range. Locking one byte
/// far past the end of any file gives the effect of an advisory lock.
constexpr std::uint64_t lock_offset = std::uint64_t{1} << 62;

bool lock_file(HANDLE handle, DWORD flags) {
  OVERLAPPED position = overlapped_at(lock_offset);
  return ::LockFileEx(handle, flags, 0, 1, 0, &position);
}

}  // namespace

byte_source open_source(const std::filesystem::path& path) {
  const owned_handle input(checked_handle(open_handle(path, GENERIC_READ), "open", path),
                           ::CloseHandle);
  const auto read = [input, path](std::span<std::byte> out) {
    std::size_t total = 0;
    for (std::size_t count = 1; total < out.size() && count != 0; total += count) {
      count = read_some(input.get(), out.subspan(total), nullptr, path);
    }
    return total;
  };
  return {read, size_if_regular(input.get())};
}

file::file(const std::filesystem::path& path, access_mode mode)
    : name_(path),
      handle_(checked_handle(
          open_handle(path,
                      mode == access_mode::read_only ? GENERIC_READ : GENERIC_READ | GENERIC_WRITE),
          "open", path)) {}

file::~file() {
  unlock();  // Closing the handle releases the lock too, but not always at once.
  ::CloseHandle(handle_);
}

std::uint64_t file::regular_size(std::string_view action) const {
  const std::optional<std::uint64_t> size = size_if_regular(handle_);
  if (!size) fail_io(ENOTSUP, std::string(action) + " the special file", name_);
  return *size;
}

bool file::is_at(const std::filesystem::path& path) const noexcept {
  const HANDLE other = open_handle(path, 0);
  if (other == INVALID_HANDLE_VALUE) return false;
  BY_HANDLE_FILE_INFORMATION by_handle{};
  BY_HANDLE_FILE_INFORMATION by_path{};
  const bool have_both = ::GetFileInformationByHandle(handle_, &by_handle) &&
                         ::GetFileInformationByHandle(other, &by_path);
  ::CloseHandle(other);
  return have_both && by_handle.dwVolumeSerialNumber == by_path.dwVolumeSerialNumber &&
         by_handle.nFileIndexHigh == by_path.nFileIndexHigh &&
         by_handle.nFileIndexLow == by_path.nFileIndexLow;
}

bool file::has_hard_links() const { return information_of(handle_, name_).nNumberOfLinks > 1; }

bool file::is_remote() const {
  // The query succeeds only for a file that a remote protocol serves.
  FILE_REMOTE_PROTOCOL_INFO protocol{};
  return ::GetFileInformationByHandleEx(handle_, FileRemoteProtocolInfo, &protocol,
                                        sizeof protocol);
}

std::size_t file::read_start(std::span<std::byte> out) const {
  OVERLAPPED position = overlapped_at(0);
  return read_some(handle_, out, &position, name_);
}

void file::write_at(std::uint64_t offset, std::span<const std::byte> bytes) const {
  write_all(handle_, offset, bytes, name_);
}

void file::reserve_blocks() const {
  if ((information_of(handle_, name_).dwFileAttributes & FILE_ATTRIBUTE_SPARSE_FILE) == 0) return;
  // Clearing the sparse attribute allocates the holes.
  FILE_SET_SPARSE_BUFFER not_sparse{FALSE};
  DWORD unused = 0;
  if (!::DeviceIoControl(handle_, FSCTL_SET_SPARSE, &not_sparse, sizeof not_sparse, nullptr, 0,
                         &unused, nullptr)) {
    fail_with_last_error("reserve disk space for", name_);
  }
}

void file::sync() const {
  if (!::FlushFileBuffers(handle_)) fail_with_last_error("write", name_);
}

void file::lock_shared() const {
  if (!lock_file(handle_, 0)) fail_with_last_error("lock", name_);
}

bool file::try_lock_exclusive() const {
  return lock_file(handle_, LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY);
}

void file::downgrade_lock() const {
  // One handle may hold both locks, and the first unlock then releases the exclusive lock.
  lock_shared();
  unlock();
}

void file::unlock() const noexcept {
  OVERLAPPED position = overlapped_at(lock_offset);
  ::UnlockFileEx(handle_, 0, 1, 0, &position);
}

void sync_mapping(const file& source, const mapping& mapped) {
  if (!::FlushViewOfFile(mapped.bytes.data(), mapped.bytes.size())) {
    fail_with_last_error("write", source.name());
  }
  source.sync();
}

bool try_mark_dirty(const mapping& /*mapped*/) noexcept { return false; }

}  // namespace bloomery::detail::os

#endif

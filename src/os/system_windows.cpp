// Files on Windows. It does not replace a file that is open or mapped, and so not one that is
// attached.
#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#include <winioctl.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "bloomery/bytes.hpp"
#include "bloomery/error.hpp"
#include "system.hpp"

namespace bloomery {
namespace {

namespace fs = std::filesystem;
using detail::fail_io;
using detail::os::fail_last;

using owned_handle = std::shared_ptr<void>;

HANDLE open_handle(const fs::path& path, DWORD access, DWORD disposition = OPEN_EXISTING) {
  return ::CreateFileW(path.c_str(), access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                       nullptr, disposition, FILE_ATTRIBUTE_NORMAL, nullptr);
}

/// Errors speak of `name`, which is the file that the user knows.
HANDLE checked(HANDLE handle, std::string_view action, const fs::path& name) {
  if (handle != INVALID_HANDLE_VALUE) return handle;
  const DWORD error = ::GetLastError();
  if (std::error_code ignored; fs::is_directory(name, ignored)) fail_io(EISDIR, action, name);
  ::SetLastError(error);
  fail_last(action, name);
}

std::optional<std::uint64_t> size_if_regular(HANDLE handle) {
  LARGE_INTEGER size{};
  if (::GetFileType(handle) != FILE_TYPE_DISK || !::GetFileSizeEx(handle, &size))
    return std::nullopt;
  return static_cast<std::uint64_t>(size.QuadPart);
}

BY_HANDLE_FILE_INFORMATION information_of(HANDLE handle, const fs::path& name) {
  BY_HANDLE_FILE_INFORMATION information{};
  if (!::GetFileInformationByHandle(handle, &information)) fail_last("examine", name);
  return information;
}

OVERLAPPED at(std::uint64_t offset) {
  OVERLAPPED place{};
  place.Offset = static_cast<DWORD>(offset);
  place.OffsetHigh = static_cast<DWORD>(offset >> 32);
  return place;
}

DWORD piece_of(std::size_t size) {
  return static_cast<DWORD>(std::min<std::size_t>(size, 1 << 24));
}

/// Zero only at the end. A null `place` is the file's position.
std::size_t read_some(HANDLE handle, std::span<std::byte> into, OVERLAPPED* place,
                      const fs::path& name) {
  DWORD count = 0;
  if (!::ReadFile(handle, into.data(), piece_of(into.size()), &count, place) &&
      ::GetLastError() != ERROR_HANDLE_EOF && ::GetLastError() != ERROR_BROKEN_PIPE) {
    fail_last("read", name);
  }
  return count;
}

void write_all(HANDLE handle, std::uint64_t offset, std::span<const std::byte> bytes,
               const fs::path& name) {
  while (!bytes.empty()) {
    OVERLAPPED place = at(offset);
    DWORD count = 0;
    if (!::WriteFile(handle, bytes.data(), piece_of(bytes.size()), &count, &place)) {
      fail_last("write", name);
    }
    bytes = bytes.subspan(count);
    offset += count;
  }
}

/// The file that `name` leads to through any links, if there is one.
std::optional<fs::path> existing_target(const fs::path& name) {
  const HANDLE handle = open_handle(name, 0);
  if (handle == INVALID_HANDLE_VALUE && ::GetLastError() == ERROR_FILE_NOT_FOUND)
    return std::nullopt;
  const owned_handle old(checked(handle, "write", name), ::CloseHandle);
  if (!size_if_regular(handle)) fail_io(ENOTSUP, "write the special file", name);
  std::wstring target(32'768, L'\0');
  target.resize(
      ::GetFinalPathNameByHandleW(handle, target.data(), static_cast<DWORD>(target.size()), 0));
  return target.empty() ? name : fs::path(target);
}

void copy_access_list(const fs::path& old, const fs::path& draft, const fs::path& name) {
  DWORD size = 0;
  ::GetFileSecurityW(old.c_str(), DACL_SECURITY_INFORMATION, nullptr, 0, &size);
  if (size == 0) return;  // FAT has none.
  std::vector<std::uint64_t> list(size / 8 + 1);
  if (!::GetFileSecurityW(old.c_str(), DACL_SECURITY_INFORMATION, list.data(), size, &size) ||
      !::SetFileSecurityW(draft.c_str(), DACL_SECURITY_INFORMATION, list.data())) {
    fail_last("keep the permissions of", name);
  }
}

/// Raises `number` to that of the draft.
HANDLE claim_draft(const fs::path& target, unsigned& number) {
  for (;; ++number) {
    const HANDLE handle =
        open_handle(detail::os::draft_of(target, number), GENERIC_WRITE, CREATE_NEW);
    // A name whose file is just being deleted is denied.
    const DWORD error = ::GetLastError();
    const bool taken = error == ERROR_FILE_EXISTS ||
                       (error == ERROR_ACCESS_DENIED && number < detail::os::draft_lookahead);
    if (handle != INVALID_HANDLE_VALUE || !taken) return handle;
  }
}

/// A draft is open for as long as it is being written, and so cannot be opened without sharing.
void remove_abandoned_drafts(const fs::path& target, unsigned own) {
  for (unsigned number = 0; number <= own + detail::os::draft_lookahead; ++number) {
    const HANDLE handle = ::CreateFileW(detail::os::draft_of(target, number).c_str(), DELETE, 0,
                                        nullptr, OPEN_EXISTING, FILE_FLAG_DELETE_ON_CLOSE, nullptr);
    if (handle != INVALID_HANDLE_VALUE) ::CloseHandle(handle);
  }
}

/// Locks here forbid reading and writing, so ours is on a byte that no file has.
constexpr std::uint64_t lock_byte = std::uint64_t{1} << 62;

bool lock(HANDLE handle, DWORD flags) {
  OVERLAPPED place = at(lock_byte);
  return ::LockFileEx(handle, flags, 0, 1, 0, &place);
}

}  // namespace

byte_source file_source(const fs::path& path) {
  const owned_handle file(checked(open_handle(path, GENERIC_READ), "open", path), ::CloseHandle);
  const auto read = [file, path](std::span<std::byte> into) {
    std::size_t done = 0;
    for (std::size_t count = 1; done < into.size() && count != 0; done += count) {
      count = read_some(file.get(), into.subspan(done), nullptr, path);
    }
    return done;
  };
  return {read, size_if_regular(file.get())};
}

// A folder's access list can only be judged by trying it.
void detail::os::check_replaceable(const fs::path& path) {
  const fs::path target = existing_target(path).value_or(path);
  unsigned number = 0;
  ::CloseHandle(checked(claim_draft(target, number), "write to the folder of", path));
  ::DeleteFileW(draft_of(target, number).c_str());
}

void detail::os::replace_file(const fs::path& path,
                              const std::function<void(const byte_sink&)>& write,
                              if_exists existing, lock_handover* /*handover*/) {
  const std::optional<fs::path> old = existing_target(path);
  if (old && existing == if_exists::refuse) fail_io(EEXIST, "create", path);
  const fs::path target = old.value_or(path);
  unsigned number = 0;
  const owned_handle file(checked(claim_draft(target, number), "write", path), ::CloseHandle);
  const fs::path draft = os::draft_of(target, number);
  try {
    remove_abandoned_drafts(target, number);
    if (old) copy_access_list(target, draft, path);
    write([&, offset = std::uint64_t{0}](std::span<const std::byte> bytes) mutable {
      write_all(file.get(), std::exchange(offset, offset + bytes.size()), bytes, path);
    });
    if (!::FlushFileBuffers(file.get())) fail_last("write", path);
    const bool replaces = existing == if_exists::replace;
    if (!::MoveFileExW(draft.c_str(), target.c_str(),
                       MOVEFILE_WRITE_THROUGH | (replaces ? MOVEFILE_REPLACE_EXISTING : 0))) {
      fail_last(replaces ? "replace (is it open, mapped or attached?)" : "create", path);
    }
  } catch (...) {
    ::DeleteFileW(draft.c_str());
    throw;
  }
}

namespace detail::os {

void fail_last(std::string_view action, const fs::path& path) {
  fail_io(std::error_code(static_cast<int>(::GetLastError()), std::system_category()), action,
          path);
}

unsigned forks() noexcept { return 0; }

bool try_mark_dirty(region& /*mapped*/) noexcept { return false; }

file::file(const fs::path& path, use purpose)
    : name_(path),
      handle_(checked(
          open_handle(path, purpose == use::read ? GENERIC_READ : GENERIC_READ | GENERIC_WRITE),
          "open", path)) {}

file::~file() {
  unlock();  // Closing releases a lock too, but in its own time.
  ::CloseHandle(handle_);
}

std::uint64_t file::regular_size(std::string_view action) const {
  const std::optional<std::uint64_t> size = size_if_regular(handle_);
  if (!size) fail_io(ENOTSUP, std::string(action) + " the special file", name_);
  return *size;
}

bool file::is_at(const fs::path& path) const noexcept {
  const HANDLE other = open_handle(path, 0);
  if (other == INVALID_HANDLE_VALUE) return false;
  BY_HANDLE_FILE_INFORMATION held{};
  BY_HANDLE_FILE_INFORMATION named{};
  const bool known =
      ::GetFileInformationByHandle(handle_, &held) && ::GetFileInformationByHandle(other, &named);
  ::CloseHandle(other);
  return known && held.dwVolumeSerialNumber == named.dwVolumeSerialNumber &&
         held.nFileIndexHigh == named.nFileIndexHigh && held.nFileIndexLow == named.nFileIndexLow;
}

bool file::has_hard_links() const { return information_of(handle_, name_).nNumberOfLinks > 1; }

// The call fails for a file that no remote protocol serves.
bool file::is_remote() const {
  FILE_REMOTE_PROTOCOL_INFO protocol{};
  return ::GetFileInformationByHandleEx(handle_, FileRemoteProtocolInfo, &protocol,
                                        sizeof protocol);
}

std::size_t file::read_start(std::span<std::byte> into) const {
  OVERLAPPED place = at(0);
  return read_some(handle_, into, &place, name_);
}

void file::write_at(std::uint64_t offset, std::span<const std::byte> bytes) const {
  write_all(handle_, offset, bytes, name_);
}

void file::reserve_blocks() const {
  if ((information_of(handle_, name_).dwFileAttributes & FILE_ATTRIBUTE_SPARSE_FILE) == 0) return;
  FILE_SET_SPARSE_BUFFER dense{FALSE};
  DWORD unused = 0;
  if (!::DeviceIoControl(handle_, FSCTL_SET_SPARSE, &dense, sizeof dense, nullptr, 0, &unused,
                         nullptr)) {
    fail_last("find room on the disk for", name_);
  }
}

void file::flush() const {
  if (!::FlushFileBuffers(handle_)) fail_last("write", name_);
}

void file::flush(region& mapped) const {
  if (!::FlushViewOfFile(mapped.get_address(), mapped.get_size())) fail_last("write", name_);
  flush();
}

void file::lock_shared() const {
  if (!lock(handle_, 0)) fail_last("lock", name_);
}

bool file::try_lock_alone() const {
  return lock(handle_, LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY);
}

// One handle may hold both locks, and then gives up the exclusive one first.
void file::share_lock() const {
  lock_shared();
  unlock();
}

void file::unlock() const noexcept {
  OVERLAPPED place = at(lock_byte);
  ::UnlockFileEx(handle_, 0, 1, 0, &place);
}

}  // namespace detail::os
}  // namespace bloomery

#endif

// Checked Win32 file calls.
#ifdef _WIN32

#include "windows_file.hpp"

#include <algorithm>

namespace bloomery::detail::os {
namespace {

/// Limits one read or write to 16 MiB, since Win32 takes its length in 32 bits.
DWORD io_length(std::size_t size) {
  return static_cast<DWORD>(std::min<std::size_t>(size, 1 << 24));
}

}  // namespace

void fail_with_last_error(std::string_view action, const std::filesystem::path& path) {
  fail_io(std::error_code(static_cast<int>(::GetLastError()), std::system_category()), action,
          path);
}

HANDLE open_handle(const std::filesystem::path& path, DWORD access, DWORD disposition) {
  return ::CreateFileW(path.c_str(), access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                       nullptr, disposition, FILE_ATTRIBUTE_NORMAL, nullptr);
}

HANDLE checked_handle(HANDLE handle, std::string_view action, const std::filesystem::path& name) {
  if (handle != INVALID_HANDLE_VALUE) return handle;
  const DWORD error = ::GetLastError();
  // For a directory, Windows would only say that access is denied.
  std::error_code ignored;
  if (std::filesystem::is_directory(name, ignored)) fail_io(EISDIR, action, name);
  ::SetLastError(error);
  fail_with_last_error(action, name);
}

std::optional<std::uint64_t> size_if_regular(HANDLE handle) {
  LARGE_INTEGER size{};
  if (::GetFileType(handle) != FILE_TYPE_DISK || !::GetFileSizeEx(handle, &size)) {
    return std::nullopt;
  }
  return static_cast<std::uint64_t>(size.QuadPart);
}

OVERLAPPED overlapped_at(std::uint64_t offset) noexcept {
  OVERLAPPED position{};
  position.Offset = static_cast<DWORD>(offset);
  position.OffsetHigh = static_cast<DWORD>(offset >> 32);
  return position;
}

std::size_t read_some(HANDLE handle, std::span<std::byte> out, OVERLAPPED* position,
                      const std::filesystem::path& name) {
  DWORD count = 0;
  if (!::ReadFile(handle, out.data(), io_length(out.size()), &count, position) &&
      ::GetLastError() != ERROR_HANDLE_EOF && ::GetLastError() != ERROR_BROKEN_PIPE) {
    fail_with_last_error("read", name);
  }
  return count;
}

void write_all(HANDLE handle, std::uint64_t offset, std::span<const std::byte> bytes,
               const std::filesystem::path& name) {
  while (!bytes.empty()) {
    OVERLAPPED position = overlapped_at(offset);
    DWORD count = 0;
    if (!::WriteFile(handle, bytes.data(), io_length(bytes.size()), &count, &position)) {
      fail_with_last_error("write", name);
    }
    bytes = bytes.subspan(count);
    offset += count;
  }
}

}  // namespace bloomery::detail::os

#endif

// Atomic file replacement on Windows. `MoveFileExW` refuses to replace a file that is open or
// mapped, which protects attached files without any lock.
//
// Throughout this file, `name` is the path that the user gave, which error messages show, and
// `target` is that path with links resolved.
#ifdef _WIN32

#include <string>
#include <utility>
#include <vector>

#include "temp_path.hpp"
#include "windows_file.hpp"

namespace bloomery::detail::os {
namespace {

namespace fs = std::filesystem;

/// Follows links to a regular file. Returns `std::nullopt` if there is no file.
std::optional<fs::path> existing_target(const fs::path& name) {
  const HANDLE handle = open_handle(name, 0);
  if (handle == INVALID_HANDLE_VALUE && ::GetLastError() == ERROR_FILE_NOT_FOUND) {
    return std::nullopt;
  }
  const owned_handle closer(checked_handle(handle, "write", name), ::CloseHandle);
  if (!size_if_regular(handle)) fail_io(ENOTSUP, "write the special file", name);
  std::wstring target(32'768, L'\0');  // The longest path that Windows has.
  target.resize(
      ::GetFinalPathNameByHandleW(handle, target.data(), static_cast<DWORD>(target.size()), 0));
  return target.empty() ? name : fs::path(target);
}

/// Copies the discretionary access control list of `from`.
void copy_acl(const fs::path& from, const fs::path& to, const fs::path& name) {
  DWORD size = 0;
  ::GetFileSecurityW(from.c_str(), DACL_SECURITY_INFORMATION, nullptr, 0, &size);
  if (size == 0) return;  // FAT has no such lists.
  std::vector<std::uint64_t> acl(size / 8 + 1);
  if (!::GetFileSecurityW(from.c_str(), DACL_SECURITY_INFORMATION, acl.data(), size, &size) ||
      !::SetFileSecurityW(to.c_str(), DACL_SECURITY_INFORMATION, acl.data())) {
    fail_with_last_error("keep the permissions of", name);
  }
}

/// Creates a file under the first free `temp_path` from `number` on, and advances `number` to it.
/// Returns INVALID_HANDLE_VALUE on failure.
HANDLE create_temp_file(const fs::path& target, unsigned& number) {
  for (;; ++number) {
    const HANDLE handle = open_handle(temp_path(target, number), GENERIC_WRITE, CREATE_NEW);
    // A name whose file is pending deletion gives "access denied".
    const DWORD error = ::GetLastError();
    const bool name_in_use = error == ERROR_FILE_EXISTS ||
                             (error == ERROR_ACCESS_DENIED && number < temp_path_lookahead);
    if (handle != INVALID_HANDLE_VALUE || !name_in_use) return handle;
  }
}

/// Deletes the temporary files that can be opened without sharing, since no writer has those open.
void remove_abandoned_temp_files(const fs::path& target, unsigned number_in_use) {
  for (unsigned number = 0; number <= number_in_use + temp_path_lookahead; ++number) {
    const HANDLE handle = ::CreateFileW(temp_path(target, number).c_str(), DELETE, 0, nullptr,
                                        OPEN_EXISTING, FILE_FLAG_DELETE_ON_CLOSE, nullptr);
    if (handle != INVALID_HANDLE_VALUE) ::CloseHandle(handle);
  }
}

}  // namespace

void check_replaceable(const fs::path& path) {
  // Creating a file is the only reliable test of a directory's access control list.
  const fs::path target = existing_target(path).value_or(path);
  unsigned number = 0;
  ::CloseHandle(checked_handle(create_temp_file(target, number), "write to the folder of", path));
  ::DeleteFileW(temp_path(target, number).c_str());
}

void replace_file(const fs::path& path, const std::function<void(const byte_sink&)>& write,
                  if_exists existing, lock_handover* /*handover*/) {
  const std::optional<fs::path> old_file = existing_target(path);
  if (old_file && existing == if_exists::refuse) fail_io(EEXIST, "create", path);
  const fs::path target = old_file.value_or(path);
  unsigned number = 0;
  const owned_handle new_file(checked_handle(create_temp_file(target, number), "write", path),
                              ::CloseHandle);
  const fs::path temp = temp_path(target, number);
  try {
    remove_abandoned_temp_files(target, number);
    if (old_file) copy_acl(target, temp, path);
    write([&, offset = std::uint64_t{0}](std::span<const std::byte> bytes) mutable {
      write_all(new_file.get(), std::exchange(offset, offset + bytes.size()), bytes, path);
    });
    if (!::FlushFileBuffers(new_file.get())) fail_with_last_error("write", path);
    const bool may_replace = existing == if_exists::replace;
    if (!::MoveFileExW(temp.c_str(), target.c_str(),
                       MOVEFILE_WRITE_THROUGH | (may_replace ? MOVEFILE_REPLACE_EXISTING : 0))) {
      fail_with_last_error(may_replace ? "replace (is it open, mapped or attached?)" : "create",
                           path);
    }
  } catch (...) {
    ::DeleteFileW(temp.c_str());
    throw;
  }
}

}  // namespace bloomery::detail::os

#endif

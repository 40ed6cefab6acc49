// Checked Win32 file calls, for the *_windows.cpp sources. Failures throw `std::system_error` with
// the message "cannot ACTION NAME", where `name` is the path that the user gave.
#pragma once

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "system.hpp"

namespace bloomery::detail::os {

/// A HANDLE, to be constructed with `::CloseHandle` as its deleter.
using owned_handle = std::shared_ptr<void>;

/// Calls `CreateFileW` with all sharing modes, as POSIX would behave. Does not check the result.
[[nodiscard]] HANDLE open_handle(const std::filesystem::path& path, DWORD access,
                                 DWORD disposition = OPEN_EXISTING);

/// Returns `handle`, or throws the error of the call that failed to open it.
[[nodiscard]] HANDLE checked_handle(HANDLE handle, std::string_view action,
                                    const std::filesystem::path& name);

/// Returns the size in bytes, or `std::nullopt` for a pipe or a device.
[[nodiscard]] std::optional<std::uint64_t> size_if_regular(HANDLE handle);

/// Returns the structure in which Win32 calls take a file offset.
[[nodiscard]] OVERLAPPED overlapped_at(std::uint64_t offset) noexcept;

/// Reads with one call, at `position`, or at the file pointer if that is null. Returns the number
/// of bytes read, which is zero only at the end of the file.
[[nodiscard]] std::size_t read_some(HANDLE handle, std::span<std::byte> out, OVERLAPPED* position,
                                    const std::filesystem::path& name);

void write_all(HANDLE handle, std::uint64_t offset, std::span<const std::byte> bytes,
               const std::filesystem::path& name);

}  // namespace bloomery::detail::os

// I/O errors whose message names the action and the file: "cannot ACTION PATH: reason".
#pragma once

#include <cerrno>
#include <filesystem>
#include <string_view>
#include <system_error>

namespace bloomery::detail {

/// Throws `std::system_error`. `action` is a verb phrase that `path` completes, such as "open".
[[noreturn]] void fail_io(std::error_code error, std::string_view action,
                          const std::filesystem::path& path);

/// Throws `std::system_error` for an `errno` value.
[[noreturn]] void fail_io(int error_number, std::string_view action,
                          const std::filesystem::path& path);

namespace os {

/// Throws `std::system_error` for this thread's `errno`, or on Windows its `GetLastError()`.
[[noreturn]] void fail_with_last_error(std::string_view action, const std::filesystem::path& path);

}  // namespace os
}  // namespace bloomery::detail

// Opening and creating filter files without a lock, while other processes may do the same.
#pragma once

#include <concepts>
#include <filesystem>
#include <functional>
#include <optional>
#include <type_traits>
#include <utility>

namespace bloomery::detail {

/// Calls `read`, and calls it again if it throws `format_error` and the file's header or
/// modification time changed during the call. Readers take no lock, so a file can look damaged to
/// them just when another process attaches or detaches it. Gives up after 50 retries.
void retry_while_changing(const std::filesystem::path& path, const std::function<void()>& read);

/// Returns the result of `read`, with the retries of `retry_while_changing`.
template <std::invocable Read>
[[nodiscard]] auto read_with_retry(const std::filesystem::path& path, Read read) {
  std::optional<std::invoke_result_t<Read>> result;
  retry_while_changing(path, [&] { result.emplace(read()); });
  return std::move(*result);
}

/// Calls `create` unless `path` exists. Ignores a "file exists" error from `create`, which means
/// that another process won the race.
void create_file_unless_exists(const std::filesystem::path& path,
                               const std::function<void()>& create);

}  // namespace bloomery::detail

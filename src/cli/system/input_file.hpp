// A file, pipe or terminal from which the command reads keys.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace bloomery::detail {
class posix_file;
}

namespace bloomery::cli {

/// The name that stands for standard input on the command line.
inline constexpr std::string_view standard_input_name = "-";

/// Does any periodic work that is due, such as a checkpoint. Returns the time by which it must be
/// called again even if no input arrives, or `std::nullopt` if there is no such deadline.
using periodic_task = std::function<std::optional<std::chrono::steady_clock::time_point>()>;

/// Returns the name of an input as messages show it.
[[nodiscard]] std::string input_display_name(const std::string& name);

struct input_status {
  /// Is empty unless the input is a regular file.
  std::optional<std::uint64_t> size_bytes;
  /// Whether standard output writes to this same regular file.
  bool is_standard_output = false;
};

/// Examines an input without opening it. Throws `std::system_error` if it is missing, unreadable or
/// a directory.
[[nodiscard]] input_status examine_input(const std::string& name);

class input_file {
 public:
  /// Opens the file without blocking. So a named pipe waits for its writer in `read`, where a stop
  /// signal can end the wait.
  explicit input_file(const std::string& name);
  input_file(const input_file&) = delete;
  input_file& operator=(const input_file&) = delete;
  ~input_file();

  [[nodiscard]] bool is_terminal() const;

  /// Waits for input, reads what has arrived into `buffer`, and returns the number of bytes, which
  /// is zero at the end of the input. Calls `periodic`, if given, before each wait. Throws
  /// `stop_requested` after a deferred stop signal.
  [[nodiscard]] std::size_t read(std::span<char> buffer, const periodic_task& periodic) const;

 private:
  std::string display_name_;
  std::unique_ptr<detail::posix_file> opened_;  ///< Is null for standard input.
  int fd_;
};

}  // namespace bloomery::cli

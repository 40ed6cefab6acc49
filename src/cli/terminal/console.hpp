// Writes to standard output and standard error. If standard error is a terminal, its last line may
// be a temporary status line, which the functions here erase before other text could mix with it.
#pragma once

#include <string_view>

#include "bloomery/error.hpp"

namespace bloomery::cli {

/// Writes all of `text` to standard output, without buffering. Throws `std::system_error` if a
/// write fails.
void print(std::string_view text);

/// Writes "bloomery: MESSAGE" and a newline to standard error. The message goes through
/// `printable`.
void print_error(std::string_view message);

/// Writes "bloomery: warning: " and the concatenated `parts` to standard error.
template <class... Parts>
void warn(const Parts&... parts) {
  print_error(detail::text("warning: ", parts...));
}

/// Replaces the status line with `text`, or erases the line if `text` is empty. The caller checks
/// that standard error is a terminal.
void show_status(std::string_view text);

/// Erases the status line if standard output is a terminal too. Call this before writing to
/// standard output other than by `print`.
void clear_status_before_output();

}  // namespace bloomery::cli

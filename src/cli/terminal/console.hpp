// Standard output and standard error.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "bloomery/error.hpp"

namespace bloomery::cli {

/// Call first. From then on a closed pipe ends the process quietly, a file past its size limit is
/// a failed write, and no file can be opened in the place of a closed standard stream.
void prepare_process();

/// Writes all of `text` to standard output now, or throws `std::system_error`.
void print(std::string_view text);

/// Takes the status line away, if standard output is a terminal too.
void make_way_for_output();

/// One line on standard error, after the program's name, made `printable`.
void complain(std::string_view message);

template <class... Parts>
void warn(const Parts&... parts) {
  complain(detail::text("warning: ", parts...));
}

/// Replaces the line at the foot of the terminal; an empty text takes it away. `print` and
/// `complain` do so before they write there.
void show_status(std::string_view text);

/// Notes the user and password of `argument`, if it is a URL with any. It may stand in the wrong
/// place on the command line, and so be quoted by code that knows nothing of URLs.
void hide_credentials(std::string_view argument);

/// `text` less the users and passwords that were noted.
[[nodiscard]] std::string without_credentials(std::string text);

/// `text` without credentials, and with its control characters escaped.
[[nodiscard]] std::string printable(std::string_view text);

/// Such as "1.2 MiB".
[[nodiscard]] std::string bytes_text(std::uint64_t bytes);

/// To three digits: "0.1%", or "1e-06" where a percentage would be hard to read.
[[nodiscard]] std::string rate_text(double rate);

}  // namespace bloomery::cli

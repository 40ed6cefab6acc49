#include "console.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <functional>
#include <iomanip>
#include <set>
#include <system_error>

#include "../../os/standard_streams.hpp"
#include "bloomery/error.hpp"

namespace bloomery::cli {
namespace {

constexpr std::string_view scheme_end = "://";

bool status_shown = false;
/// Each "://USER:PASSWORD@". Descending, so that one comes before any that it begins with.
std::set<std::string, std::greater<>> logins;

/// The bytes of the C0 or, in UTF-8, C1 control character at the front of `text`, if any.
std::size_t control_bytes(std::string_view text) {
  const auto byte = [text](std::size_t at) { return static_cast<unsigned char>(text[at]); };
  if (byte(0) < 0x20 || byte(0) == 0x7f) return 1;
  return byte(0) == 0xc2 && text.size() > 1 && byte(1) >= 0x80 && byte(1) < 0xa0 ? 2 : 0;
}

}  // namespace

void prepare_process() {
  std::signal(SIGPIPE, SIG_DFL);
  std::signal(SIGXFSZ, SIG_IGN);
  detail::os::occupy_closed_streams();
}

void make_way_for_output() {
  if (status_shown && ::isatty(STDOUT_FILENO) != 0) show_status("");
}

void print(std::string_view text) {
  if (!text.empty()) make_way_for_output();
  while (!text.empty()) {
    if (const ssize_t count = ::write(STDOUT_FILENO, text.data(), text.size()); count >= 0) {
      text.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno == EAGAIN) {  // Some parents hand down a non-blocking pipe.
      pollfd output{STDOUT_FILENO, POLLOUT, 0};
      ::poll(&output, 1, -1);
    } else if (errno != EINTR) {
      throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
    }
  }
}

void complain(std::string_view message) {
  show_status("");
  std::fprintf(stderr, "bloomery: %s\n", printable(message).c_str());
}

void show_status(std::string_view text) {
  if (status_shown || !text.empty()) std::fprintf(stderr, "\r%s\x1b[K", printable(text).c_str());
  status_shown = !text.empty();
}

void hide_credentials(std::string_view argument) {
  const std::size_t start = argument.find(scheme_end);
  const std::size_t last_at = argument.rfind('@');  // A password may have one of its own.
  if (start < last_at && last_at != std::string_view::npos) {
    logins.emplace(argument.substr(start, last_at + 1 - start));
  }
}

std::string without_credentials(std::string text) {
  for (const std::string& login : logins) {
    for (std::size_t at = text.find(login); at != std::string::npos; at = text.find(login, at)) {
      text.replace(at, login.size(), scheme_end);
    }
  }
  return text;
}

std::string printable(std::string_view text) {
  const std::string shown = without_credentials(std::string(text));
  std::string result;
  for (std::string_view rest = shown; !rest.empty();) {
    const std::string_view control = rest.substr(0, control_bytes(rest));
    if (control.empty()) result += rest.front();
    for (const char each : control) {
      result += detail::text("\\x", std::hex, std::setfill('0'), std::setw(2), each & 0xff);
    }
    rest.remove_prefix(control.empty() ? 1 : control.size());
  }
  return result;
}

std::string bytes_text(std::uint64_t bytes) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB"};
  auto size = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; size >= 1024 && unit + 1 < units.size(); ++unit) size /= 1024;
  return detail::text(std::fixed, std::setprecision(unit == 0 ? 0 : 1), size, ' ', units[unit]);
}

std::string rate_text(double rate) {
  constexpr double least_percentage = 1e-4;
  return rate == 0 || rate >= least_percentage ? detail::text(std::setprecision(3), rate * 100, '%')
                                               : detail::text(std::setprecision(3), rate);
}

}  // namespace bloomery::cli

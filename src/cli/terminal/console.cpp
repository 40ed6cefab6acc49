// Implements output with POSIX calls, and the status line with a carriage return and an ANSI
// escape.
#include "console.hpp"

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "sanitize.hpp"

namespace bloomery::cli {
namespace {

bool status_is_visible = false;

}  // namespace

void print(std::string_view text) {
  if (!text.empty()) clear_status_before_output();
  while (!text.empty()) {
    if (const ssize_t count = ::write(STDOUT_FILENO, text.data(), text.size()); count >= 0) {
      text.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno == EAGAIN) {  // Some parent processes pass down a non-blocking pipe.
      pollfd output{STDOUT_FILENO, POLLOUT, 0};
      ::poll(&output, 1, -1);
    } else if (errno != EINTR) {
      throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
    }
  }
}

void print_error(std::string_view message) {
  show_status("");
  std::fprintf(stderr, "bloomery: %s\n", printable(message).c_str());
}

void show_status(std::string_view text) {
  if (status_is_visible || !text.empty()) {
    std::fprintf(stderr, "\r%s\x1b[K", printable(text).c_str());  // ESC [ K erases to the right.
  }
  status_is_visible = !text.empty();
}

void clear_status_before_output() {
  if (status_is_visible && ::isatty(STDOUT_FILENO) != 0) show_status("");
}

}  // namespace bloomery::cli

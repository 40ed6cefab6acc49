// Examines and reads inputs with POSIX calls.
#include "input_file.hpp"

#include "../../os/posix_file.hpp"
#include "../terminal/stop_signals.hpp"

namespace bloomery::cli {

std::string input_display_name(const std::string& name) {
  return name == standard_input_name ? "standard input" : name;
}

input_status examine_input(const std::string& name) {
  struct stat input {};
  const bool readable = name == standard_input_name ? ::fstat(STDIN_FILENO, &input) == 0
                                                    : ::stat(name.c_str(), &input) == 0 &&
                                                          ::access(name.c_str(), R_OK) == 0;
  if (!readable) detail::fail_io(errno, "read", input_display_name(name));
  if (S_ISDIR(input.st_mode)) detail::fail_io(EISDIR, "read", input_display_name(name));
  if (!S_ISREG(input.st_mode)) return {};
  struct stat output {};
  return {static_cast<std::uint64_t>(input.st_size), ::fstat(STDOUT_FILENO, &output) == 0 &&
                                                         output.st_dev == input.st_dev &&
                                                         output.st_ino == input.st_ino};
}

input_file::input_file(const std::string& name)
    : display_name_(input_display_name(name)),
      opened_(name == standard_input_name
                  ? nullptr
                  : std::make_unique<detail::posix_file>(name, O_RDONLY | O_NONBLOCK, 0, name)),
      fd_(opened_ ? opened_->handle() : STDIN_FILENO) {}

input_file::~input_file() = default;

bool input_file::is_terminal() const { return ::isatty(fd_) != 0; }

std::size_t input_file::read(std::span<char> buffer, const periodic_task& periodic) const {
  for (;;) {
    if (!await_input(fd_, periodic ? periodic() : std::nullopt)) continue;
    const ssize_t count = ::read(fd_, buffer.data(), buffer.size());
    if (count >= 0) return static_cast<std::size_t>(count);
    if (errno != EINTR && errno != EAGAIN) detail::fail_io(errno, "read", display_name_);
  }
}

}  // namespace bloomery::cli

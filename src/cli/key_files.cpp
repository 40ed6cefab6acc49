#include "key_files.hpp"

#include <stdexcept>
#include <utility>

#include "../io/posix_file.hpp"
#include "bloomery/core/error.hpp"
#include "console.hpp"
#include "filter_handle.hpp"
#include "progress.hpp"
#include "stop_signals.hpp"

namespace bloomery::cli {
namespace {

constexpr std::string_view standard_input = "-";

std::string shown(const std::string& name) {
  return name == standard_input ? "standard input" : name;
}

struct stat readable_status(const std::string& name) {
  struct stat status {};
  const bool readable = name == standard_input ? ::fstat(STDIN_FILENO, &status) == 0
                                               : ::stat(name.c_str(), &status) == 0 &&
                                                     ::access(name.c_str(), R_OK) == 0;
  if (!readable) detail::fail_io(errno, "read", shown(name));
  if (S_ISDIR(status.st_mode)) detail::fail_io(EISDIR, "read", shown(name));
  return status;
}

bool is_standard_output(const struct stat& file) {
  struct stat output {};
  return ::fstat(STDOUT_FILENO, &output) == 0 && output.st_dev == file.st_dev &&
         output.st_ino == file.st_ino;
}

std::size_t read_some(int handle, const std::string& name, std::span<char> room) {
  for (;;) {
    await_input(handle);
    const ssize_t count = ::read(handle, room.data(), room.size());
    if (count >= 0) return static_cast<std::size_t>(count);
    if (errno != EINTR && errno != EAGAIN) detail::fail_io(errno, "read", name);
  }
}

void read_keys(int handle, const std::string& name, progress& meter,
               const std::function<void(key_batch)>& use) {
  const bool typed = ::isatty(handle) != 0;
  line_reader lines([&](std::span<char> room) {
    const std::size_t count = read_some(handle, name, room);
    if (!typed) meter.advance(count);
    return count;
  });
  const auto refuse = [&](std::uint64_t line, const std::exception& reason) {
    detail::fail<std::runtime_error>(name, ": line ", line, ": ", reason.what());
  };
  try {
    key_batch keys = lines.next();
    const bool one_key_with_cr = keys.size() == 1 && keys[0].find('\r') != std::string_view::npos;
    std::uint64_t batches = 0;
    for (; !keys.empty(); keys = lines.next(), ++batches) use(keys);
    if (one_key_with_cr && batches == 1) {
      complain(detail::text("warning: ", name, " was read as one key: a CR alone ends no line"));
    }
  } catch (const line_error& error) {
    refuse(error.line, error);
  } catch (const bad_key& error) {
    refuse(lines.line_of(error.key), error);
  }
}

}  // namespace

key_files::key_files(std::vector<std::string> names) : names_(std::move(names)) {
  if (names_.empty()) names_.emplace_back(standard_input);
  for (const std::string& name : names_) {
    const struct stat status = readable_status(name);
    if (!S_ISREG(status.st_mode)) {
      total_bytes_.reset();
    } else if (is_standard_output(status)) {  // It would grow for as long as it was read.
      detail::fail<std::invalid_argument>(shown(name), " is both an input and the output");
    } else if (total_bytes_) {
      *total_bytes_ += static_cast<std::uint64_t>(status.st_size);
    }
  }
}

void key_files::for_each_batch(const std::function<void(key_batch)>& use) const {
  progress meter("reading keys", total_bytes_);
  for (const std::string& name : names_) {
    if (name == standard_input) {
      read_keys(STDIN_FILENO, shown(name), meter, use);
    } else {
      // A named pipe then waits for its writer in `await_input`, where a signal can end the wait.
      const detail::posix_file file(name, O_RDONLY | O_NONBLOCK, 0, name);
      read_keys(file.handle(), name, meter, use);
    }
  }
}

}  // namespace bloomery::cli

#include "key_files.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "../../os/posix_file.hpp"
#include "../input/decompress.hpp"
#include "../input/key_finder.hpp"
#include "../terminal/console.hpp"
#include "../terminal/stop_signals.hpp"
#include "bloomery/error.hpp"

namespace bloomery::cli {
namespace {

using detail::fail;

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

std::size_t read_some(int handle, const std::string& name, std::span<char> room,
                      const chore& meanwhile) {
  for (;;) {
    if (!await_input(handle, meanwhile ? meanwhile() : std::nullopt)) continue;
    const ssize_t count = ::read(handle, room.data(), room.size());
    if (count >= 0) return static_cast<std::size_t>(count);
    if (errno != EINTR && errno != EAGAIN) detail::fail_io(errno, "read", name);
  }
}

/// An endless run tells of its bad records too, but does not flood its log.
bool worth_telling(std::uint64_t number) {
  constexpr std::uint64_t told_in_full = 5;
  if (number <= told_in_full) return true;
  while (number % 10 == 0) number /= 10;
  return number == 1;
}

}  // namespace

key_files::key_files(const arguments& given, purpose aim)
    : names_(given.inputs), format_(given.records), skip_bad_(given.skip_bad), aim_(aim) {
  if (format_.delimiter && !format_.field && format_.columns.empty()) {
    throw std::invalid_argument("--delimiter needs --field or --csv");
  }
  if (format_.no_header &&
      (format_.columns.empty() || !std::ranges::all_of(format_.columns, is_column_number))) {
    throw std::invalid_argument("--no-header needs --csv or --tsv, with columns by number");
  }
  if (aim == purpose::dedup) doubts_told_.insert(padded_line);
  if (given.filter.format != file_format::native && given.filter.keys != key_type::string) {
    format_.integer_bits = given.filter.keys == key_type::int32 ? 32 : 64;
  }
  if (names_.empty()) names_.emplace_back(standard_input);
  for (const std::string& name : names_) {
    const struct stat status = readable_status(name);
    if (name.ends_with(".br")) {  // Its bytes have no mark.
      fail<std::invalid_argument>(name, " is Brotli data by its name; unpack it first");
    }
    if (!S_ISREG(status.st_mode)) {
      total_bytes_.reset();
    } else if (is_standard_output(status)) {  // It would grow for as long as it was read.
      fail<std::invalid_argument>(shown(name), " is both an input and the output");
    } else if (total_bytes_) {
      *total_bytes_ += static_cast<std::uint64_t>(status.st_size);
    }
  }
}

void key_files::for_each_batch(const std::function<void(const record_batch&)>& use,
                               const chore& meanwhile) {
  progress meter("reading keys", total_bytes_);
  try {
    for (const std::string& name : names_) {
      if (name == standard_input) {
        read(STDIN_FILENO, shown(name), meter, use, meanwhile);
      } else {
        // A named pipe then waits for its writer in `await_input`, where a signal can end the wait.
        const detail::posix_file file(name, O_RDONLY | O_NONBLOCK, 0, name);
        read(file.handle(), name, meter, use, meanwhile);
      }
    }
  } catch (const stop_requested&) {
    report_counts();
    throw;
  }
  report_counts();
}

void key_files::read(int handle, const std::string& name, progress& meter,
                     const std::function<void(const record_batch&)>& use, const chore& meanwhile) {
  const auto raw = [&, typed = ::isatty(handle) != 0](std::span<char> room) {
    const std::size_t count = read_some(handle, name, room, meanwhile);
    if (!typed) meter.advance(count);
    return count;
  };
  const auto located = [&](std::uint64_t line) {
    return line == 0 ? name
                     : detail::text(name, format_.nul_separated ? ": record " : ": line ", line);
  };
  const auto doubt = [&](std::uint64_t line, std::string_view reason) {
    if (doubts_told_.insert(reason).second) warn(located(line), ' ', reason);
  };
  const auto skip = [&](std::uint64_t line, std::string_view reason) {
    if (!worth_telling(++skipped_)) return;
    warn(located(line), ": ", reason, " (skipped; ", skipped_, " so far)");
  };
  std::uint64_t records = 0;
  bool has_cr = false;
  const auto take = [&](const record_batch& batch) {
    if (columns_.empty()) columns_ = batch.columns;
    if (aim_ != purpose::keys && !batch.columns.empty() && batch.columns != columns_) {
      fail<std::runtime_error>(name,
                               " has other columns than the first input, or another "
                               "separator, so its rows cannot be printed under that header");
    }
    if (!std::exchange(begun_, true) || batch.header.empty()) use(batch);
    unkeyed_ += batch.unkeyed.size();
    records += batch.records.size();
    has_cr = records == 1 && !batch.records.empty() && batch.records[0].find('\r') != nowhere;
    check_not_stopped();
    if (meanwhile) meanwhile();
  };
  try {
    read_records(decompressed(raw), format_,
                 {take, doubt, skip_bad_ ? skip : record_listener::remark()});
  } catch (const bad_record& fault) {
    fail<std::runtime_error>(located(fault.line), ": ", fault.what(),
                             " (--skip-bad would pass over it)");
  } catch (const bad_input& fault) {
    fail<std::runtime_error>(located(fault.line), ": ", fault.what());
  }
  if (has_cr && !format_.nul_separated && format_.columns.empty()) {
    warn(name, " was read as one key: a CR alone ends no line");
  }
}

void key_files::report_counts() const {
  if (skipped_ != 0) warn("skipped ", skipped_, " bad record", skipped_ == 1 ? "" : "s");
  if (unkeyed_ != 0) {
    warn(unkeyed_, unkeyed_ == 1 ? " record has" : " records have", " an empty key, which ",
         aim_ == purpose::dedup ? "is never a repeat" : "no filter holds");
  }
}

}  // namespace bloomery::cli

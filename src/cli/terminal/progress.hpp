// A progress meter for reading, loading and saving.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

namespace bloomery::cli {

/// Shows a status line such as "loading: 1.0 GiB of 4.0 GiB (25%)", if standard error is a
/// terminal. Work that takes under a quarter of a second shows nothing. The destructor erases the
/// line.
class progress {
 public:
  /// Without `total_bytes`, as for a pipe, the line shows only the bytes so far.
  progress(std::string activity, std::optional<std::uint64_t> total_bytes);

  progress(const progress&) = delete;
  progress& operator=(const progress&) = delete;
  ~progress();

  /// Adds `bytes` to the work done, and redraws the line at most four times a second.
  void advance(std::uint64_t bytes);

 private:
  using clock = std::chrono::steady_clock;

  std::string activity_;
  std::optional<std::uint64_t> total_bytes_;
  std::uint64_t done_bytes_ = 0;
  clock::time_point next_redraw_;  ///< Never reached if standard error is not a terminal.
};

}  // namespace bloomery::cli

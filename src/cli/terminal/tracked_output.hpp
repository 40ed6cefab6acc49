// Standard output, for a command that has to know how much of it has been delivered.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string_view>

namespace bloomery::cli {

/// A write that has succeeded may still come to nothing: the reader of a pipe may exit without
/// reading, and a power cut may take the end of a file. So this counts the bytes that have been
/// *taken*: read from a pipe or a local socket, acknowledged by the other end of a TCP connection,
/// or else just written. Only Linux tells a writer what is unread, and elsewhere every written byte
/// counts as taken.
///
/// Offsets count this object's own bytes, even if other processes write to the same output.
/// Requires `defer_stop_signals`.
class tracked_output {
 public:
  tracked_output();

  /// Returns whether this is a regular file, where a write never waits for a reader.
  [[nodiscard]] bool is_regular_file() const noexcept { return type_ == file_type::regular; }

  /// Writes as `print_until_stopped` does, and calls `on_stall` whenever a write leaves some of
  /// `text` unwritten.
  void print(std::string_view text, const std::function<void()>& on_stall);

  [[nodiscard]] std::uint64_t written() const noexcept { return written_; }
  /// Returns how many of the written bytes are known to have been taken by now.
  [[nodiscard]] std::uint64_t taken();

  /// Returns whether the reader has gone, and has left some of the written bytes unread.
  [[nodiscard]] bool is_abandoned();

  /// Sleeps for a moment, to let the reader go on, since no system call waits for a pipe to empty.
  /// The moments lengthen with `idle_time`, from 20 microseconds to 50 milliseconds.
  void pause();
  /// Returns the sum of the pauses since any byte was last written or taken.
  [[nodiscard]] std::chrono::microseconds idle_time() const noexcept { return idle_time_; }

  /// Puts what was written to a regular file on the disk. Throws `std::system_error` on failure.
  void sync();

 private:
  enum class file_type { regular, pipe, socket, other };

  /// Updates `taken_` and `is_closed_`.
  void measure();

  file_type type_ = file_type::other;
  std::uint64_t written_ = 0;
  std::uint64_t taken_ = 0;
  std::uint64_t synced_ = 0;
  std::chrono::microseconds idle_time_{};

  bool is_closed_ = false;   ///< The reader has gone, so `taken_` is final.
  bool is_writing_ = false;  ///< Stays true after a write has failed.

  // As of the latest measurement.
  std::uint64_t measured_written_ = 0;
  std::uint64_t queued_ = 0;  ///< The unread bytes of all writers.
  /// An upper bound on the bytes that the reader has to read until it has our last one.
  std::uint64_t backlog_ = 0;
};

}  // namespace bloomery::cli

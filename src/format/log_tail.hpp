// The log that follows an image in its file, for the one process that writes it. docs/formats.md
// has the bytes.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>

#include "../os/system.hpp"
#include "bloomery/detail/log/record.hpp"
#include "frame.hpp"

namespace bloomery::detail {

/// Records go into a mapping, so that one costs no system call and still outlives the process. Its
/// room is written with zeros first, so that a full disk is an error and not a signal.
class log_tail {
 public:
  /// `file` is locked, and holds a sealed image of a filter with that `lifetime`.
  log_tail(std::shared_ptr<const os::file> file, std::optional<std::chrono::milliseconds> lifetime);

  /// Makes the file a sealed image again, unless anything has been written after that.
  [[nodiscard]] bool try_seal();

  [[nodiscard]] bool has_room(std::size_t bytes) const noexcept {
    return sweeps_ < most_sweeps && end_ + bytes <= room_.size();
  }

  /// Whether the file, with so many `more` bytes, is over twice the filter.
  [[nodiscard]] bool outgrows(std::uint64_t filter_bytes, std::uint64_t more) const noexcept {
    constexpr std::uint64_t least_log_bytes = 1 << 16;  // So that a new image is worth its flush.
    return image_bytes_ + room_.size() + more > 2 * filter_bytes + least_log_bytes;
  }

  /// Makes room for any record. False if it is time for a new image instead.
  [[nodiscard]] bool extend(std::uint64_t filter_bytes);

  /// There has to be room.
  void append(const log_record& change) noexcept;

  /// Returns once the disk has every record.
  void sync();

 private:
  /// A record that begins a generation takes as long to replay as a part of the filter to load.
  static constexpr unsigned most_sweeps = 64;

  void begin();
  void set_state(frame::state state);
  void set_mark(frame::mark which) noexcept;

  std::shared_ptr<const os::file> file_;
  std::uint64_t image_bytes_;
  std::shared_ptr<os::region> mapped_;
  std::span<std::byte> room_;  ///< All that follows the log's header.
  std::uint64_t end_ = 0;
  std::uint64_t synced_ = 0;
  word salt_ = random_seed().value;
  std::uint64_t salted_place_ = frame::salted_place(salt_, 0);  ///< Of the last record.
  bool begun_ = false;

  std::optional<std::chrono::milliseconds> lifetime_;
  std::uint64_t period_ = 0;
  unsigned sweeps_ = 0;
};

}  // namespace bloomery::detail

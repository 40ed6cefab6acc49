// Appends to the write-ahead log that follows an image in its file. Both an attached filter that
// logs and the command's `--checkpoint` write their logs with it. log_frame.hpp has the layout.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "../os/system.hpp"
#include "bloomery/detail/log/record.hpp"
#include "frame.hpp"
#include "log_frame.hpp"

namespace bloomery::detail {

/// The single writer of a file's log. It is not thread-safe, and I/O errors throw
/// `std::system_error`.
///
/// Records go into a shared memory mapping, so that an append needs no system call and yet survives
/// the death of the process. Space is preallocated by writing zeros, so that a full disk is an
/// exception from `extend` and not a SIGBUS in `append`.
class log_writer {
 public:
  /// Marks the file as logged. The caller has locked `file`, which must be sealed: an ordinary
  /// image with nothing after it. `lifetime` is that of the filter, if it is an expiring filter.
  log_writer(std::shared_ptr<const os::file> file,
             std::optional<std::chrono::milliseconds> lifetime);

  /// Marks the file as sealed again, and returns true, if nothing has been written past the image.
  [[nodiscard]] bool try_seal();

  /// Returns whether `append` can take a record of this size without a call of `extend`.
  [[nodiscard]] bool can_append(std::size_t record_size) const noexcept {
    return bulk_records_ < max_bulk_records && written_bytes_ + record_size <= record_area_.size();
  }

  /// Returns whether the file, grown by `extra_bytes`, would be more than 64 KiB larger than twice
  /// `filter_bytes`, the filter's saved size. The caller should then write a new *snapshot*: a file
  /// with the filter's present image and an empty log.
  [[nodiscard]] bool is_oversized(std::uint64_t filter_bytes,
                                  std::uint64_t extra_bytes) const noexcept {
    constexpr std::uint64_t slack_bytes = 1 << 16;  // Or a small filter would be saved too often.
    return image_bytes_ + record_area_.size() + extra_bytes > 2 * filter_bytes + slack_bytes;
  }

  /// Preallocates enough space for any record. Returns false instead if the log has become too
  /// large or too slow to replay, and the caller should write a new snapshot.
  [[nodiscard]] bool extend(std::uint64_t filter_bytes);

  /// Appends a record, for which there must be space. It is not durable until `sync`.
  void append(const log_record& change) noexcept;

  /// Makes all appended records durable.
  void sync();

 private:
  /// A *bulk record* clears the filter or starts a new generation. It is only a few bytes, but its
  /// replay touches a whole slice, so the number of such records in a log is limited too.
  static constexpr unsigned max_bulk_records = 64;

  void write_log_header();
  void write_state(frame::state state);
  void publish_mark(frame::mark which) noexcept;

  std::shared_ptr<const os::file> file_;
  std::uint64_t image_bytes_;
  os::mapping mapping_;
  std::span<std::byte> record_area_;  ///< The part of `mapping_` that follows the log header.
  std::uint64_t written_bytes_ = 0;
  std::uint64_t synced_bytes_ = 0;
  word salt_ = random_seed().value;
  /// The checksum seed of the last record. It goes up by one with the log sequence number.
  std::uint64_t checksum_seed_ = frame::record_checksum_seed(salt_, 0);
  bool wrote_past_image_ = false;

  std::optional<std::chrono::milliseconds> lifetime_;
  std::uint64_t last_period_ = 0;  ///< The expiring filter's period at the last record.
  unsigned bulk_records_ = 0;
};

}  // namespace bloomery::detail

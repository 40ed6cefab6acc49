// A filter that a command inserts into or erases from, and its checkpoints.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "../../format/log_writer.hpp"
#include "answer_buffer.hpp"
#include "filter_files.hpp"
#include "output_file.hpp"

namespace bloomery::cli {

/// A file's filter is loaded and changed in memory. The file stays locked throughout, and is
/// written only at a checkpoint and by `finish`. A checkpoint appends the new inserts to the file's
/// log if it can, and otherwise saves the whole filter. A filter in Redis has each change at once.
class changing_filter {
 public:
  using clock = std::chrono::steady_clock;

  /// Opens the filter. With a `checkpoint_interval`, every change has to go through `insert` below.
  /// Throws `std::invalid_argument` for a static filter.
  changing_filter(const location& where,
                  std::optional<std::chrono::milliseconds> checkpoint_interval);

  [[nodiscard]] digest_filter& filter() const noexcept { return *filter_; }
  [[nodiscard]] bool is_file() const noexcept { return file_.has_value(); }

  /// Tells whether inserting a key that already tests present changes the filter, as it does in one
  /// that counts or renews its keys.
  [[nodiscard]] bool counts_repeats() const noexcept;

  /// Inserts as `digest_filter::insert` does, and remembers the digests for the next checkpoint.
  void insert(std::span<const digest> digests, bool* answers);

  /// Makes a checkpoint if one is due. Returns when the next is, or `std::nullopt` if nothing is
  /// unsaved.
  std::optional<clock::time_point> checkpoint();

  /// Saves the filter as an ordinary file, without a log.
  void finish();

 private:
  /// The digests of one batch that the file does not have yet.
  struct unsaved_batch {
    std::vector<digest> digests;
    /// When an expiring filter inserted them, as in `log_record::argument`.
    std::uint64_t time = 0;
  };

  /// Inserts into the native filter as a replay of the log will, and returns the time of the
  /// inserts.
  std::uint64_t insert_as_log_records(std::span<const digest> digests, bool* answers);
  /// Appends the unsaved batches to the log. Returns false if the whole filter has to be saved.
  [[nodiscard]] bool try_append();
  void save();

  std::optional<output_file> file_;  ///< Is empty for a filter in Redis.
  std::shared_ptr<digest_filter> filter_;
  // The same filter through its wider interfaces, or null if it does not have them.
  file_filter* in_file_ = nullptr;
  local_filter* native_ = nullptr;

  std::optional<std::chrono::milliseconds> checkpoint_interval_;
  clock::time_point saved_at_;
  bool has_unsaved_changes_ = false;

  /// The file and `unsaved_` together make up the filter, so a checkpoint may append to the log.
  bool can_append_ = false;
  std::vector<unsaved_batch> unsaved_;
  std::uint64_t unsaved_bytes_ = 0;
  std::optional<detail::log_writer> log_;
  answer_buffer answers_;
};

}  // namespace bloomery::cli

// A filter that a command inserts into or erases from, and its checkpoints.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "../../format/log_writer.hpp"
#include "answer_buffer.hpp"
#include "filter_files.hpp"
#include "output_file.hpp"

namespace bloomery::cli {

/// A filter in a file is loaded and changed in memory. The file stays locked throughout, and is
/// written only at a *checkpoint*, which is the periodic save of `--checkpoint`, and by `finish`. A
/// checkpoint appends the new inserts to the write-ahead log at the end of the file if it can, and
/// otherwise saves the whole filter. A filter in Redis receives each change at once, and is never
/// saved.
class changing_filter {
 public:
  using clock = std::chrono::steady_clock;

  /// Opens the filter. With a `checkpoint_interval`, every change has to go through this class's
  /// `insert`, and not through `filter()`. Throws `std::invalid_argument` for a static filter, or
  /// for a `checkpoint_interval` with a filter in Redis.
  changing_filter(const location& where,
                  std::optional<std::chrono::milliseconds> checkpoint_interval);

  [[nodiscard]] digest_filter& filter() const noexcept { return *filter_; }
  [[nodiscard]] bool is_file() const noexcept { return file_.has_value(); }

  /// Tells whether inserting a key that already tests present changes the filter. It does if the
  /// filter counts its keys, or renews them, as expiring and window filters do.
  [[nodiscard]] bool counts_repeats() const noexcept { return counts_repeats_; }

  /// Inserts as `digest_filter::insert` does, and remembers the digests for the next checkpoint.
  void insert(std::span<const digest> digests, bool* answers);

  /// Has `prepare` called before each checkpoint and each save. If it throws, the file stays as it
  /// was.
  void before_each_save(std::function<void()> prepare) { prepare_save_ = std::move(prepare); }

  /// Makes a checkpoint if one is due. Returns the time at which the next is due, or `std::nullopt`
  /// if no change is waiting for one.
  std::optional<clock::time_point> checkpoint();

  /// Saves the whole filter as an ordinary file, without a log. Does nothing for a filter in Redis.
  /// With a `checkpoint_interval`, also does nothing unless there are unsaved changes or this
  /// object has left a log in the file.
  void finish();

 private:
  /// The digests of one batch that the file does not have yet.
  struct unsaved_batch {
    std::vector<digest> digests;
    /// The time of the inserts in an expiring filter, in nanoseconds since the epoch. Otherwise
    /// zero.
    std::uint64_t time = 0;
  };

  /// Inserts into `native_` by applying log records, so that a replay of the log gives the same
  /// filter. Returns the value for `unsaved_batch::time`.
  std::uint64_t insert_as_log_records(std::span<const digest> digests, bool* answers);
  /// Appends the unsaved batches to the log. Returns false if the whole filter has to be saved.
  [[nodiscard]] bool try_append();
  void save();

  std::optional<output_file> file_;  ///< Is empty for a filter in Redis.
  std::shared_ptr<digest_filter> filter_;
  // These point to `filter_`. The first is null for a filter in Redis, and the second also for a
  // file in a foreign format.
  file_filter* savable_ = nullptr;
  local_filter* native_ = nullptr;
  bool counts_repeats_ = false;

  std::function<void()> prepare_save_ = [] {};
  std::optional<std::chrono::milliseconds> checkpoint_interval_;
  clock::time_point saved_at_;
  bool has_unsaved_changes_ = false;

  /// Whether a checkpoint may append `unsaved_` to the log. If not, it saves the whole filter, and
  /// `unsaved_` is left empty.
  bool can_append_ = false;
  std::vector<unsaved_batch> unsaved_;
  std::uint64_t unsaved_bytes_ = 0;
  std::optional<detail::log_writer> log_;
  answer_buffer answers_;
};

}  // namespace bloomery::cli

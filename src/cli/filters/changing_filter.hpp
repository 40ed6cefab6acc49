// A filter whose keys a command changes, and its checkpoints.
#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <vector>

#include "../../format/log_tail.hpp"
#include "store.hpp"

namespace bloomery::cli {

/// A file is locked throughout, and changes only at a checkpoint, which appends to its log, and at
/// the end. A filter on a server needs no saving.
class changing_filter {
 public:
  using clock = std::chrono::steady_clock;

  /// It makes checkpoints if there is an `interval`, and keys may then change only by `insert`.
  changing_filter(const location& where, std::optional<std::chrono::milliseconds> interval);

  [[nodiscard]] digest_filter& held() const noexcept { return *held_; }
  [[nodiscard]] bool is_file() const noexcept { return file_.has_value(); }

  /// Whether inserting a key that tests present changes the filter.
  [[nodiscard]] bool counts_repeats() const noexcept;
  /// `answers` may be null.
  void insert(std::span<const digest> digests, bool* answers);

  /// Makes a checkpoint if one is due, and returns when the next one is.
  std::optional<clock::time_point> checkpoint();
  /// Leaves an ordinary file.
  void finish();

 private:
  struct inserted {
    std::vector<digest> digests;
    std::uint64_t time = 0;  ///< As in a record.
  };

  [[nodiscard]] bool try_append();
  void save();

  std::optional<destination> file_;
  filter_ptr held_;
  std::optional<std::chrono::milliseconds> interval_;
  clock::time_point saved_;
  bool changed_ = false;  ///< Since the last checkpoint.

  bool native_;
  /// Whether the file and what is pending make up the filter, so that a checkpoint may append.
  bool appends_ = false;
  std::vector<inserted> pending_;
  std::uint64_t pending_bytes_ = 0;
  std::optional<detail::log_tail> log_;
  answer_room room_;
};

}  // namespace bloomery::cli

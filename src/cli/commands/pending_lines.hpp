// The lines of `dedup --state` that have been printed, but that the state does not have yet.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "../filters/changing_filter.hpp"
#include "../input/records.hpp"
#include "rate_guard.hpp"

namespace bloomery::cli {

/// A line is *pending* from when it is printed until the reader of the output has taken it, and
/// only then is it inserted. A line is *old* if it is not to be printed, and otherwise *new*. Where
/// old lines are inserted again, they wait in the same queue, so that the state gets all lines in
/// the order of the input. Offsets are those of `tracked_output`.
class pending_lines {
 public:
  /// New lines are charged to `guard` as they are inserted into `state`.
  pending_lines(changing_filter& state, rate_guard& guard);

  [[nodiscard]] std::size_t size() const noexcept { return all_.digests.size(); }
  [[nodiscard]] bool empty() const noexcept { return all_.digests.empty(); }
  [[nodiscard]] std::span<const digest> new_lines() const noexcept { return new_.digests; }

  /// Also marks as old each of `lines` that is pending, or that occurs earlier in `lines`.
  void mark_repeats(std::span<const digest> lines, std::span<bool> is_old);

  /// Adds the keyed records of `batch`, whose digests are `lines`. The batch is about to be printed
  /// at `offset`, without its old records. Old lines that are in `excluded`, which is sorted, are
  /// never inserted.
  void add(const record_batch& batch, std::span<const digest> lines, std::span<const bool> is_old,
           std::uint64_t offset, std::span<const digest> excluded = {});

  /// Returns whether any line ends within the first `bytes` of the output.
  [[nodiscard]] bool any_within(std::uint64_t bytes) const { return all_.count_within(bytes) != 0; }
  /// Inserts the lines that end within the first `bytes` of the output, and forgets them.
  void insert_within(std::uint64_t bytes);

 private:
  struct line_queue {
    std::vector<digest> digests;
    /// Where each line ends in the output. An old line ends where the output before it does.
    std::vector<std::uint64_t> ends;

    void push(digest line, std::uint64_t end) {
      digests.push_back(line);
      ends.push_back(end);
    }
    [[nodiscard]] std::size_t count_within(std::uint64_t bytes) const;
    void drop_first(std::size_t count);
  };

  changing_filter& state_;
  rate_guard& guard_;
  /// True for a filter that counts its keys, and for a window filter. In an expiring filter, an
  /// insert would renew an old line's time to live.
  bool inserts_old_lines_;
  line_queue all_;
  line_queue new_;
  std::vector<const digest*> known_lines_;  ///< The open-addressing hash set of `mark_repeats`.
};

}  // namespace bloomery::cli

// `dedup --state`: a run whose filter of the lines seen so far, the *state*, is kept in a file or
// in Redis for later runs.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "../filters/changing_filter.hpp"
#include "../filters/key_hasher.hpp"
#include "../filters/optional_parts.hpp"
#include "first_sightings.hpp"
#include "key_files.hpp"
#include "rate_guard.hpp"
#include "selection.hpp"

namespace bloomery::cli {

/// The state must never keep a line that was not printed, since later runs would drop that line for
/// good, and an insert cannot in general be undone. There are three ways to ensure that:
///
/// - `insert_then_print`, for a state in a file, when the output is a regular file. A write cannot
///   stall then, and after a failed write the state is not saved.
/// - `print_then_insert`, for a state in a file and any other output. It inserts only the lines
///   that were written.
/// - `print_under_leases`, for a state in Redis. It too prints first, and meanwhile holds a
///   `line_lease` on the new lines, so that no other process prints them.
class stateful_dedup {
 public:
  /// `name` is the state's path or URL. `max_rate` is the share of new lines that may be dropped.
  stateful_dedup(changing_filter& state, std::string name, key_hasher hash, double max_rate,
                 char terminator);

  /// Prints the new lines of `input`, and saves the state, also after a stop signal. If a
  /// fixed-size state becomes too full for `max_rate`, saves it and throws `std::runtime_error`.
  /// After a failed write, throws without saving, since it cannot know which lines were delivered.
  void run(key_files& input);

 private:
  /// Splits a batch into sub-batches that stay within the allowance of `guard_` and within
  /// `keys_before_rotation`, and prints and inserts each.
  void process(record_batch batch);
  /// Returns the number of inserts until a window filter *rotates*, that is, forgets its oldest
  /// slice. Returns the largest value if the filter never rotates, or if `insert_then_print` is in
  /// use.
  [[nodiscard]] std::uint64_t keys_before_rotation() const;

  void insert_then_print(const record_batch& batch);
  void print_then_insert(const record_batch& batch);
  void print_under_leases(record_batch batch);

  /// Returns whether each line is old: the state has it, or it occurs earlier in `lines`.
  std::span<bool> find_old(std::span<const digest> lines);
  /// Like `find_old`, but also leases the new lines, so that no other process prints them until the
  /// lease is released.
  std::span<const bool> find_old_and_lease_new(std::span<const digest> lines);
  /// Among the lines that are not yet marked old, marks all but the first occurrence of each
  /// digest.
  void mark_repeats(std::span<const digest> lines, std::span<bool> is_old);
  /// Sets `chosen_` to the lines that are not old, or with `with_old` to all of them.
  void choose(std::span<const digest> lines, std::span<const bool> is_old, bool with_old);

  /// Tells whether old lines are inserted again, as they are in a filter that counts its keys and
  /// in a window filter. In an expiring filter they are not, since that would renew their time to
  /// live.
  [[nodiscard]] bool inserts_old_lines() const {
    return state_.counts_repeats() && !seen_.can().expire;
  }
  /// Selects the keyed records that have this `answer`, and all records with an empty key.
  [[nodiscard]] selection records_with(bool answer) const {
    return {.answer = answer, .with_unkeyed = true, .terminator = terminator_};
  }

  changing_filter& state_;
  const digest_filter& seen_;
  std::string name_;
  key_hasher hash_;
  first_sightings sightings_;
  rate_guard guard_;
  char terminator_;
  bool output_can_stall_;
  line_lease lease_;  ///< Is empty unless the state is in Redis.

  // Buffers that are reused from batch to batch.
  answer_buffer is_old_;
  answer_buffer printed_by_others_;
  std::string text_;
  std::vector<digest> chosen_;
  std::vector<const digest*> first_occurrences_;  ///< An open-addressing hash set.
};

}  // namespace bloomery::cli

// `dedup --state`: a run whose filter outlives it, in a file or in Redis.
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
/// good, and no filter can undo an insert. There are three ways to hold to that:
///
/// - If the output is a regular file, a write cannot stall, so it inserts a batch and then prints
/// it.
/// - Otherwise it prints first, and inserts only the lines that were written.
/// - With a state in Redis it also holds a lease on those lines, so that no other worker prints
/// them.
class stateful_dedup {
 public:
  /// `name` is the state's path or URL. `max_rate` is the share of new lines that may be dropped.
  stateful_dedup(changing_filter& state, std::string name, key_hasher hash, double max_rate,
                 char terminator);

  /// Prints the new lines of `input`, and saves the state, also after a stop signal. After a failed
  /// write it throws without saving, since it cannot know which lines were delivered.
  void run(key_files& input);

 private:
  /// Processes a batch in parts that the filter can take within its rate and without rotating.
  void process(record_batch batch);
  [[nodiscard]] std::uint64_t keys_before_rotation() const;

  void insert_then_print(const record_batch& batch);
  void print_then_insert(const record_batch& batch);
  void print_under_leases(record_batch batch);

  /// Returns whether each line is old: the state has it, or it occurs earlier in `lines`.
  std::span<bool> find_old(std::span<const digest> lines);
  /// As `find_old`, but no other worker prints the lines that are not old until the lease ends.
  std::span<const bool> find_old_and_lease_new(std::span<const digest> lines);
  /// Marks as old all but the first of each digest that is not old yet.
  void mark_repeats(std::span<const digest> lines, std::span<bool> is_old);
  /// Sets `chosen_` to the lines that are not old, or with `with_old` to all of them.
  void choose(std::span<const digest> lines, std::span<const bool> is_old, bool with_old);

  /// Tells whether old lines are inserted again: in a filter that counts them, or whose window they
  /// advance. An expiring filter is the exception, since they would renew their time to live.
  [[nodiscard]] bool inserts_old_lines() const {
    return state_.counts_repeats() && !seen_.can().expire;
  }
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

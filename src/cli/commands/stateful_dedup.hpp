// `dedup --state`: a run whose filter of the lines seen so far, the *state*, is kept in a file or
// in Redis for later runs.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "../filters/changing_filter.hpp"
#include "../filters/key_hasher.hpp"
#include "../terminal/tracked_output.hpp"
#include "first_sightings.hpp"
#include "key_files.hpp"
#include "leased_printer.hpp"
#include "pending_lines.hpp"
#include "rate_guard.hpp"
#include "selection.hpp"

namespace bloomery::cli {

/// The state must never keep a line that was not delivered, since later runs would drop that line
/// for good, and an insert cannot in general be undone. There are three ways to ensure that:
///
/// - `insert_then_print`, for a state in a file, when the output is a regular file. A write cannot
///   stall then, and the state is saved only after the output has been synced.
/// - `print_then_insert`, for a state in a file and any other output. It inserts only the lines
///   that the reader has taken, and until then they are `pending_lines`.
/// - `leased_printer`, for a state in Redis. It does the same, and also keeps other processes from
///   printing those lines.
class stateful_dedup {
 public:
  /// `name` is the state's path or URL. `max_rate` is the share of new lines that may be dropped.
  stateful_dedup(changing_filter& state, std::string name, key_hasher hash, double max_rate,
                 char terminator);

  /// Prints the new lines of `input`, waits for the reader to take them, and saves the state, also
  /// after a stop signal. If a fixed-size state becomes too full for `max_rate`, or if the reader
  /// takes nothing for minutes at the end, saves the state and throws `std::runtime_error`. After a
  /// failed write, throws without saving. If the reader has left lines unread, ends the process by
  /// SIGPIPE without saving.
  void run(key_files& input);

 private:
  using clock = std::chrono::steady_clock;

  /// Returns false if the state became full before the input ended.
  bool print_all(key_files& input);
  /// Splits a batch into sub-batches that stay within `max_uninserted_lines`, and prints each.
  void process(record_batch batch);
  /// Returns how many lines may be looked up or pending before they have to be inserted. Zero means
  /// that the state is full.
  [[nodiscard]] std::uint64_t max_uninserted_lines();

  void insert_then_print(const record_batch& batch);
  void print_then_insert(const record_batch& batch);

  /// Inserts the pending lines that the reader has taken.
  void insert_taken_lines();
  /// The work between batches and during waits: it inserts taken lines and makes a checkpoint, as
  /// they fall due. Returns the time by which it has to be called again.
  std::optional<clock::time_point> do_periodic_work();
  /// Waits for the reader to take all pending lines, and inserts them. Gives up once the reader has
  /// taken nothing for `patience`.
  void await_reader(std::chrono::microseconds patience);
  /// After a stop signal, inserts the lines that the reader takes within its grace period.
  void await_reader_briefly();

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
  tracked_output output_;
  pending_lines pending_;
  std::optional<leased_printer> shared_;  ///< Is empty unless the state is in Redis.

  // Buffers that are reused from batch to batch.
  answer_buffer is_old_;
  std::string text_;
};

}  // namespace bloomery::cli

// `dedup` with a state in Redis: of all the workers that share it, exactly one prints each line.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "../filters/answer_buffer.hpp"
#include "../terminal/tracked_output.hpp"
#include "bloomery/detail/redis/lease.hpp"
#include "pending_lines.hpp"
#include "selection.hpp"

namespace bloomery::cli {

/// Works in *rounds*. A round takes a lease on some lines, looks them up, and prints the new ones
/// for as long as the output takes them at once. It then releases the lease, with the pending lines
/// as the ones in flight. So no other worker prints those, and none waits for this worker's reader.
///
/// To *record* is to sync the output and to insert the lines that the reader has taken. One such
/// step serves several rounds, since both of its parts cost less for each line of a large batch.
class leased_printer {
 public:
  /// The caller lets no more lines be pending. If this worker fails, at most this many of the lines
  /// that it printed are printed again.
  static constexpr std::size_t max_pending_lines = 32'768;

  /// `url` names the state `seen`, and `new_records` selects the records that are not old.
  leased_printer(const std::string& url, const digest_filter& seen, pending_lines& pending,
                 tracked_output& output, selection new_records);

  /// Prints the new records of `batch`, whose digests are `lines`.
  void print(record_batch batch, std::span<const digest> lines);

  void record();
  /// Records, unless the previous time was too recent. Throws as `fail_on_closed_output` does if
  /// the reader has gone.
  void record_if_due();

 private:
  using clock = std::chrono::steady_clock;

  [[nodiscard]] bool is_recording_due();
  void await_turn_to_insert();

  /// Returns true as soon as the output can take one more write without blocking. Returns false if
  /// the reader has *stalled*, which is to make no room within a moment.
  [[nodiscard]] bool await_room();

  /// Takes the lease, and returns whether each of `lines` is old. Returns no value if the pending
  /// lines came to need attention while it waited: a worker of release 1.2 may be waiting for them.
  std::optional<std::span<const bool>> lease_new_lines(std::span<const digest> lines);

  /// Prints from the start of `batch` and removes what it has dealt with, until `is_old` has no
  /// more answers, the reader stalls or the lease is lost. Returns the number of keyed records
  /// removed.
  std::size_t print_while_leased(record_batch& batch, std::span<const digest> lines,
                                 std::span<const bool> is_old);

  const digest_filter& seen_;
  pending_lines& pending_;
  tracked_output& output_;
  selection new_records_;
  std::unique_ptr<detail::digest_lease> lease_;
  std::vector<digest> in_flight_elsewhere_;  ///< As the latest grant of the lease gave them.

  /// A scalable or expiring filter inserts a large batch several times as fast if nobody else
  /// changes it meanwhile, so its workers take turns. Is null for other kinds.
  std::unique_ptr<detail::digest_lease> turn_to_insert_;

  // What the latest round found.
  bool has_rivals_ = false;
  bool found_new_lines_ = false;

  clock::time_point next_recording_;

  // A slow reader would leave most of a large round undone, and would keep a whole pipe of lines in
  // flight, which every worker has to fetch in each round. So after a stall, both the rounds and
  // the unread output start small and grow with the reader's progress, as in TCP's slow start.
  std::size_t round_lines_ = max_pending_lines;
  std::optional<std::uint64_t> taken_at_stall_;

  // Buffers that are reused from round to round.
  answer_buffer is_old_;
  answer_buffer is_present_;
  std::vector<digest> leased_;
  std::string text_;
};

}  // namespace bloomery::cli

// The steps of a round, and when to record.
#include "leased_printer.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <limits>
#include <utility>

#include "../filters/optional_parts.hpp"
#include "../terminal/stop_signals.hpp"

namespace bloomery::cli {
namespace {

/// How long a worker waits for its reader while other workers may be waiting for its lease.
constexpr std::chrono::milliseconds stall_timeout(20);
/// About as many lines as one write to a pipe takes.
constexpr std::size_t round_lines_after_stall = 128;

/// Returns how many of the batch's first records to print in one write: whole lines of at most
/// `max_bytes` in all, or else a single longer line. Counts no more keyed records than `is_old` has
/// answers for. Old records are not printed, so they add no bytes.
record_counts records_in_one_write(const record_batch& batch, std::span<const bool> is_old,
                                   std::size_t max_bytes) {
  record_counts count;
  for (std::size_t bytes = 0;;) {
    const bool next_is_unkeyed =
        count.unkeyed < batch.unkeyed.size() &&
        (count.keyed == batch.keys.size() ||
         batch.unkeyed[count.unkeyed].data() < batch.records[count.keyed].data());
    if (!next_is_unkeyed && count.keyed == is_old.size()) return count;
    const std::string_view next =
        next_is_unkeyed ? batch.unkeyed[count.unkeyed] : batch.records[count.keyed];
    const std::size_t next_bytes = next_is_unkeyed || !is_old[count.keyed] ? next.size() + 1 : 0;
    if (bytes != 0 && bytes + next_bytes > max_bytes) return count;
    bytes += next_bytes;
    ++(next_is_unkeyed ? count.unkeyed : count.keyed);
  }
}

}  // namespace

leased_printer::leased_printer(const std::string& url, const digest_filter& seen,
                               pending_lines& pending, tracked_output& output,
                               selection new_records)
    : seen_(seen),
      pending_(pending),
      output_(output),
      new_records_(new_records),
      lease_(make_lease(url, "printing")) {
  const bool is_chain = !seen.can().erase && !seen.can().fills_up();
  if (is_chain) turn_to_insert_ = make_lease(url, "inserting");
}

void leased_printer::print(record_batch batch, std::span<const digest> lines) {
  do {
    while (!await_room()) {
      throw_if_stop_requested();
      record_if_due();
    }
    const std::span<const digest> round = lines.first(std::min(lines.size(), round_lines_));
    round_lines_ = std::min(2 * round_lines_, max_pending_lines);
    if (const auto is_old = lease_new_lines(round)) {
      lines = lines.subspan(print_while_leased(batch, round, *is_old));
    }
    lease_->release(pending_.new_lines());
    record_if_due();
  } while (!lines.empty() || !batch.unkeyed.empty());
}

void leased_printer::record() {
  const clock::time_point start = clock::now();
  output_.sync();
  await_turn_to_insert();
  pending_.insert_within(output_.taken());
  if (turn_to_insert_) turn_to_insert_->release({});
  lease_->release(pending_.new_lines());
  // Recording takes about a third of the time at most, unless that would delay it for long.
  constexpr std::chrono::milliseconds max_delay(200);
  const clock::time_point end = clock::now();
  next_recording_ = end + std::min<clock::duration>(2 * (end - start), max_delay);
}

void leased_printer::await_turn_to_insert() {
  constexpr std::size_t min_lines = 64;  // Fewer are inserted in the slow way in any case.
  if (!turn_to_insert_ || !has_rivals_ || pending_.size() < min_lines) return;
  // The turns only save time, so a worker that has died in its turn is not waited for.
  const clock::time_point deadline = clock::now() + std::chrono::seconds(1);
  turn_to_insert_->take(std::array{digest{}}, [deadline] { return clock::now() < deadline; });
}

void leased_printer::record_if_due() {
  if (output_.is_abandoned()) fail_on_closed_output();
  if (is_recording_due()) record();
}

bool leased_printer::is_recording_due() {
  return clock::now() >= next_recording_ && pending_.any_within(output_.taken());
}

bool leased_printer::await_room() {
  const auto has_too_much_unread = [this] {
    const std::uint64_t taken = output_.taken();
    return taken_at_stall_ && output_.written() - taken >= PIPE_BUF + (taken - *taken_at_stall_);
  };
  const clock::time_point deadline = clock::now() + stall_timeout;
  while (has_too_much_unread() && clock::now() < deadline) output_.pause();
  if (!has_too_much_unread() && await_output(stall_timeout)) return true;
  round_lines_ = round_lines_after_stall;
  taken_at_stall_ = output_.taken();
  return false;
}

std::optional<std::span<const bool>> leased_printer::lease_new_lines(
    std::span<const digest> lines) {
  const std::span<bool> is_old = is_old_.resize(lines.size());
  std::ranges::fill(is_old, false);
  // A lookup before the lease keeps the lease small. That pays only if other workers need leases
  // too, or if it is likely to leave nothing to lease.
  if (has_rivals_ || !found_new_lines_) seen_.contains(lines, is_old.data());
  pending_.mark_repeats(lines, is_old);
  leased_.clear();
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (!is_old[i]) leased_.push_back(lines[i]);
  }

  std::optional<detail::lease_grant> grant = lease_->take(leased_, [this] {
    throw_if_stop_requested();
    return !is_recording_due() && !output_.is_abandoned();
  });
  if (!grant) return std::nullopt;
  in_flight_elsewhere_ = std::move(grant->in_flight_elsewhere);

  // Only a lookup under the lease shows for certain that no other worker has printed a line.
  bool* is_present = is_present_.resize(leased_.size()).data();
  if (!leased_.empty()) seen_.contains(leased_, is_present);
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (is_old[i]) continue;
    is_old[i] = *is_present++ || std::ranges::binary_search(in_flight_elsewhere_, lines[i]);
  }
  has_rivals_ = grant->has_rivals;
  found_new_lines_ = count_of(false, is_old) != 0;
  return is_old;
}

std::size_t leased_printer::print_while_leased(record_batch& batch, std::span<const digest> lines,
                                               std::span<const bool> is_old) {
  // A pipe that is writable takes PIPE_BUF bytes without blocking.
  const std::size_t max_bytes =
      output_.is_regular_file() ? std::numeric_limits<std::size_t>::max() : PIPE_BUF;
  std::size_t done = 0;
  while (lease_->is_held()) {
    const record_counts count = records_in_one_write(batch, is_old.subspan(done), max_bytes);
    const record_batch piece = take_first(count, batch);
    select_records(piece, is_old.subspan(done), new_records_, text_);
    pending_.add(piece, lines.subspan(done), is_old.subspan(done), output_.written(),
                 in_flight_elsewhere_);
    // A write that blocks has to be finished, so its lines count as in flight already.
    output_.print(text_, [this] {
      lease_->release(pending_.new_lines());
      record_if_due();
    });
    done += count.keyed;
    if (done == is_old.size() || !await_room()) break;
  }
  return done;
}

}  // namespace bloomery::cli

// Writes to a compact filter's log: it appends each change exactly once, and replaces a long log by
// a snapshot.
#include <algorithm>
#include <stdexcept>
#include <thread>
#include <utility>

#include "../client/process.hpp"
#include "logged_session.hpp"
#include "snapshot.hpp"

namespace bloomery::redis {
namespace {

/// However small the filter is, its log may reach this size before a snapshot is due.
constexpr std::uint64_t min_log_bytes = std::uint64_t{512} << 10;

}  // namespace

void logged_session::log_change(const detail::log_record& change, bool* answers) {
  const std::unique_lock call = lock();
  for (batch rest = change.digests; !rest.empty();) {
    const batch chunk = rest.first(std::min(rest.size(), kernel::chunk_size));
    rest = rest.subspan(chunk.size());
    reload_if_stale();
    if (!is_loaded()) catch_up();
    // A new writer id is needed after a failed call, whose record may still arrive, and in a forked
    // child.
    if (std::exchange(writer_process_, 0) != process_id()) writer_id_ = random_seed().value | 1;
    save_snapshot_if_due();
    const receipt result = append({change.operation, chunk, change.argument});
    writer_process_ = process_id();
    if (result.refused != 0) throw std::length_error(refusal_);
    for (std::size_t i = 0; answers != nullptr && i < chunk.size(); ++i) {
      *answers++ = (result.answers[i / word_bits] >> i % word_bits & 1) != 0;
    }
  }
}

// If a reply is lost, the outcome is in doubt. This function then retries for one more timeout, and
// either finds the record's receipt (see receipts.hpp) or appends the record.
receipt logged_session::append(const detail::log_record& change) {
  std::string record(change.size_bytes(), '\0');
  detail::encode_record(change, writer_id_, std::as_writable_bytes(std::span(record)));
  std::optional<clock::time_point> in_doubt_until;
  std::optional<receipt> our_receipt;
  // The log and the position at which the first attempt that may have arrived was made.
  std::uint64_t attempt_log = 0;
  std::uint64_t attempt_sequence = 0;
  const auto attempt = [&] {
    if (!in_doubt_until) {
      attempt_log = log_id_;
      attempt_sequence = position_.sequence;
    }
    if (!our_receipt && log_id_ == attempt_log)
      our_receipt = receipts_.find_after(attempt_sequence, writer_id_);
    if (!our_receipt &&
        (log_id_ != attempt_log || !receipts_.is_complete_after(attempt_sequence))) {
      in_doubt_until = clock::now();
      fail_with(errc::unknown_outcome, to_string(where()),
                ": its log no longer shows whether the change was made");
    }
    // If the record is in the log already, it remains only to wait for the replicas.
    return send(our_receipt ? 0 : writer_id_, record);
  };
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
    try {
      replay_pages(attempt);
      return our_receipt ? *our_receipt
                         : receipts_.find_after(attempt_sequence, writer_id_).value();
    } catch (const std::system_error& failure) {
      const bool outcome_unknown = failure.code() == errc::unknown_outcome;
      if (failure.code() == errc::lost || (!in_doubt_until && !outcome_unknown)) throw;
      if (!in_doubt_until) in_doubt_until = clock::now() + where().options().timeout;
      if (clock::now() < *in_doubt_until) continue;
      if (outcome_unknown) throw;
      fail_with(errc::unknown_outcome, failure.what());
    }
  }
}

log_page logged_session::send(std::uint64_t writer, std::string_view record) {
  const std::uint64_t tag = (writer_id_ >> 16) + ++attempts_;
  return log().append(position_, tag, writer, record);
}

/// Tells whether the log since the snapshot has passed `thirds` thirds of the filter's size and
/// `thirds` times `min_log_bytes`, or the filter has become much smaller than its snapshot.
bool logged_session::snapshot_is_due(std::uint64_t thirds) const {
  const std::uint64_t filter_bytes = copy_->size_bytes();
  const std::uint64_t max_log_bytes = thirds * std::max(min_log_bytes, filter_bytes / 3);
  const std::uint64_t max_snapshot_bytes = filter_bytes + filter_bytes / 4 + thirds * min_log_bytes;
  return position_.log_bytes > cached_manifest().snapshot.log_bytes + max_log_bytes ||
         cached_manifest().snapshot_words * sizeof(word) > max_snapshot_bytes;
}

// One client writes the snapshot. The others wait for it only once the log is twice its limit.
void logged_session::save_snapshot_if_due() {
  const auto is_overdue = [this] { return snapshot_is_due(2); };
  if (!snapshot_is_due(1) || (position_.log_bytes < next_snapshot_attempt_ && !is_overdue()))
    return;
  next_snapshot_attempt_ = position_.log_bytes + min_log_bytes / 4;
  try {
    change_exclusively(is_overdue, [this] { save_snapshot(); });
  } catch (const std::system_error& failure) {
    // These two errors are ignored: the filter is the same with the old snapshot or the new, and
    // the append that follows reports any real loss.
    if (failure.code() != errc::unknown_outcome && failure.code() != errc::lost) throw;
  }
}

void logged_session::save_snapshot() {
  // This waits for the replicas, so that no failover can lose a record that the snapshot includes.
  replay_pages([this] { return send(0, {}); });
  if (!snapshot_is_due(1)) return;
  // The log is trimmed only up to the previous snapshot, so that a client which is a little behind
  // need not load the new one.
  log().trim_to(cached_manifest().snapshot);
  const std::vector<word> image = encode_snapshot(describe_copy(), copy_->slice_words(), receipts_);
  manifest next = cached_manifest();
  next.part_ids.pop_back();  // The new snapshot gets a new id, and the log keeps its own.
  next.snapshot = position_;
  next.snapshot_words = image.size();
  publish_successor(next, std::array{std::span(image)});
}

}  // namespace bloomery::redis

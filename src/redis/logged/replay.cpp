// Keeps a client's copy of a compact filter up to date: it loads the snapshot and replays the log.
#include <stdexcept>

#include "logged_session.hpp"
#include "snapshot.hpp"

namespace bloomery::redis {

// A read that another thread has sent since this call began is fresh enough for this call too.
std::unique_lock<std::mutex> logged_session::begin_read() const {
  const clock::time_point call_time = clock::now();
  std::unique_lock call = lock();
  if (!fresh_as_of_ || !is_loaded() ||
      std::chrono::floor<std::chrono::milliseconds>(call_time - *fresh_as_of_) >=
          where().options().max_staleness) {
    catch_up();
  }
  return call;
}

void logged_session::reload_if_stale() const {
  check_no_rollback();
  if (manifest_is_stale()) reload();
}

void logged_session::catch_up() const {
  reload_if_stale();
  replay_pages([this] { return log().read(position_); });
}

void logged_session::replay_pages(const std::function<log_page()>& next_page) const {
  constexpr int max_snapshot_loads = 20;
  fresh_as_of_.reset();
  for (int snapshot_loads = 0; !fresh_as_of_;) {
    if (!is_loaded()) load_snapshot();
    const clock::time_point request_time = clock::now();
    const log_page page = next_page();
    if (page.position_found) log_history_ = log().history();
    for (const log_entry& entry : page.entries) replay(entry);
    if (page.reached_end) fresh_as_of_ = request_time;
    if (page.position_found) continue;

    // The log lacks our position, which is data loss unless the log was replaced or trimmed.
    reload();
    if (has_same_log() && (lost_ || cached_manifest().snapshot.sequence <= position_.sequence))
      fail_as_lost();
    if (++snapshot_loads > max_snapshot_loads) {
      fail_with(errc::unreachable, to_string(where()), " changes faster than it can be loaded");
    }
    copy_.reset();
  }
}

void logged_session::replay(const log_entry& entry) const {
  if (entry.writer != 0) {
    std::optional<detail::log_record> change =
        detail::decode_record(std::as_bytes(std::span(entry.record)), entry.writer, digests_);
    if (!change) {
      detail::fail<format_error>(to_string(where()), ": record ", entry.position_after.sequence,
                                 " of its log is damaged");
    }
    receipt result{entry.writer, entry.position_after.sequence, 0, {}};
    try {
      detail::apply(*change, detail::core_access::of(*copy_), answers_.data());
    } catch (const std::length_error& full) {  // Every client's copy refuses the same digest.
      result.refused = 1;
      refusal_ = full.what();
    } catch (...) {
      // The copy may now differ from other clients', so it is loaded again. Loading replays this
      // client's earlier records, whose receipts must not be taken for that of its next record. So
      // the next change draws a new writer id.
      copy_.reset();
      writer_process_ = 0;
      throw;
    }
    for (std::size_t i = 0; i < digests_.size(); ++i) {
      result.answers[i / word_bits] |= word{answers_[i]} << i % word_bits;
    }
    receipts_.add(result);
  }
  position_ = entry.position_after;
}

void logged_session::load_snapshot() const {
  if (lost_) reload();
  if (lost_ && has_same_log()) fail_as_lost();
  copy_.reset();
  const std::vector<word> image = read_consistently([this] {
    const shard_set shards(servers(), cached_manifest(), snapshot_part);
    shards.check_complete();  // So that a forged manifest cannot make us allocate.
    std::vector<word> words(cached_manifest().snapshot_words);
    shards.read(words);
    return words;
  });
  snapshot loaded = decode_snapshot(cached_manifest().description, image);
  const bool skips_ahead =
      has_same_log() && cached_manifest().snapshot.sequence > position_.sequence;
  if (skips_ahead && !snapshot_includes_copy(loaded.receipts)) fail_as_lost();
  receipts_ = std::move(loaded.receipts);
  copy_ = std::move(loaded.filter);
  position_ = cached_manifest().snapshot;
  log_id_ = cached_manifest().part_ids[log_part];
  log_history_ = log().history();
  lost_ = false;
  next_snapshot_attempt_ = 0;
}

// The receipts also vouch for a server that has restarted, but only while they reach back to us.
bool logged_session::snapshot_includes_copy(const receipt_book& receipts) const {
  const receipt_book::descent descent = receipts.descent_from(receipts_);
  return descent == receipt_book::descent::unknown ? log().history().continues(log_history_)
                                                   : descent == receipt_book::descent::shown;
}

void logged_session::fail_as_lost() const {
  lost_ = true;
  fail_with(errc::lost, to_string(where()),
            ": its log was deleted, or has gone back to an earlier state as after a restart or a "
            "failover; open it again to go on without the latest changes");
}

}  // namespace bloomery::redis

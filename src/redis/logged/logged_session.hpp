// A compact filter in Redis, as a replicated state machine: the servers hold a snapshot and a log,
// and each client replays the log on its own copy of the filter.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "../session/session.hpp"
#include "bloomery/detail/log/record.hpp"
#include "log_stream.hpp"
#include "receipts.hpp"

namespace bloomery::redis {

/// A lookup first replays what is new in the log, and then asks the copy. A change appends a
/// record, and learns its answers by replaying the log up to that record. Replay is deterministic,
/// so all clients get the same filter and the same answers.
///
/// logged_session.cpp has the calls, replay.cpp reads the log, and append.cpp writes it.
class logged_session final : public session, private detail::replicated_filter {
 public:
  logged_session(const address& where, const detail::remote_type& type, const descriptor& expected)
      : session(where, type, expected) {}

  void create(if_taken taken, std::optional<std::chrono::milliseconds> expires_in,
              sections words) override;

  void contains(batch digests, bool* answers) const override;
  [[nodiscard]] bool contains_one(digest hashed) const override;
  [[nodiscard]] std::uint64_t count(digest hashed) const override;
  void insert(batch digests, bool* answers) override;
  void erase(batch digests, bool* answers) override;
  void clear() override;

  [[nodiscard]] descriptor describe() const override;
  [[nodiscard]] std::uint64_t size_bytes() const override;
  [[nodiscard]] std::vector<slice_fill> fill() const override { return {}; }
  [[nodiscard]] detail::filter_occupancy occupancy() const override;
  void report(std::vector<detail::report_field>& fields) const override;
  [[nodiscard]] descriptor download(const section_allocator& allocate) const override;

  [[nodiscard]] detail::replicated_filter* replicated() noexcept override { return this; }

 private:
  /// Does what `create` does, for the filter that has this `description` and these tables.
  void create_as(const descriptor& description, if_taken taken,
                 std::optional<std::chrono::milliseconds> expires_in, sections words);

  void read_copy(const std::function<void(const detail::compact_copy&)>& use) const override;
  bool insert_copies(digest hashed, std::uint64_t count) override;

  bool on_manifest(const manifest& next) const override;
  void check_same_options(const descriptor& existing, const descriptor& requested) const override;
  [[nodiscard]] part_writer make_part_writer(sections words) override;

  [[nodiscard]] log_stream log() const { return {servers(), cached_manifest()}; }
  /// Tells whether the manifest still names the log that the copy was built from.
  [[nodiscard]] bool has_same_log() const {
    return log_id_ == cached_manifest().part_ids[log_part];
  }
  [[nodiscard]] bool is_loaded() const { return copy_ && has_same_log(); }
  /// Returns the copy's descriptor, with the hasher and the seed that the copy itself does not
  /// know.
  [[nodiscard]] descriptor describe_copy() const;

  // Reading the log.

  /// Takes the lock, and catches up unless the copy is fresh enough for
  /// `client_options::max_staleness`.
  [[nodiscard]] std::unique_lock<std::mutex> begin_read() const;
  void reload_if_stale() const;
  /// Replays the log to its end.
  void catch_up() const;
  /// Replays the pages that `next_page` returns until one reaches the end of the log. It loads the
  /// snapshot first if there is no copy, and again whenever the log no longer has our position.
  void replay_pages(const std::function<log_page()>& next_page) const;
  void replay(const log_entry& entry) const;
  void load_snapshot() const;
  /// Tells whether a snapshot past our position, which has `receipts`, includes all that we had.
  [[nodiscard]] bool snapshot_includes_copy(const receipt_book& receipts) const;
  [[noreturn]] void fail_as_lost() const;

  // Writing the log.

  /// Logs a change of any length, as records of up to `kernel::chunk_size` digests each.
  void log_change(const detail::log_record& change, bool* answers);
  /// Appends one record exactly once, and returns its result.
  [[nodiscard]] receipt append(const detail::log_record& change);
  /// Makes one attempt to append. With a `writer` of zero, it appends no record.
  [[nodiscard]] log_page send(std::uint64_t writer, std::string_view record);
  [[nodiscard]] bool snapshot_is_due(std::uint64_t thirds) const;
  void save_snapshot_if_due();
  void save_snapshot();

  // The state that replay builds.

  /// This client's copy of the filter. It is empty before the first call, and whenever the snapshot
  /// has to be loaded again.
  mutable std::optional<detail::compact_copy> copy_;
  mutable receipt_book receipts_;
  mutable std::uint64_t log_id_ = 0;  ///< The part id of the log that the copy was built from.
  mutable log_position position_;     ///< Just after the last record that the copy includes.
  /// Of the log's server, when it was last known to have `position_`.
  mutable server_history log_history_;
  /// The copy has every record that was in the log at this time.
  mutable std::optional<clock::time_point> fresh_as_of_;
  /// The log has lost records that the copy had.
  mutable bool lost_ = false;
  /// Until `position_.log_bytes` reaches this, this client tries no further snapshot unless one is
  /// overdue.
  mutable std::uint64_t next_snapshot_attempt_ = 0;

  // This client as a writer.

  std::uint64_t writer_id_ = 0;
  /// The process that may go on using `writer_id_`. Zero makes the next change draw a new id.
  mutable long writer_process_ = 0;
  std::uint64_t attempts_ = 0;  ///< Makes each attempt's tag differ.

  // The digests and answers of the record that was replayed last, and the message of the latest
  // `std::length_error` with which the copy refused a digest.

  mutable std::vector<digest> digests_;
  mutable std::array<bool, kernel::chunk_size> answers_{};
  mutable std::string refusal_ = "the filter cannot take more keys";
};

}  // namespace bloomery::redis

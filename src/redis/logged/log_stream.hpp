// The log of a compact filter, which is one Redis stream. docs/formats.md describes its entries.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "../client/router.hpp"
#include "../session/manifest.hpp"

namespace bloomery::redis {

/// One append to the log.
struct log_entry {
  log_position position_after;
  /// The random id of the client that wrote it. Zero marks an entry without a record, which a
  /// client appends only to wait for the replicas.
  std::uint64_t writer;
  /// An encoded `log_record`.
  std::string_view record;
};

/// The entries that follow some position in the log, as many as one reply holds.
struct log_page {
  /// False if the log does not have that position, because it was trimmed, lost or replaced.
  bool position_found = false;
  /// The page ends where the log did, after any entry that the call appended.
  bool reached_end = false;
  std::vector<log_entry> entries{};
  /// Owns the bytes that the entries' records point to.
  reply owner{};
};

class log_stream {
 public:
  log_stream(router& servers, const manifest& filter);

  /// Creates an empty log, which expires after `draft_seconds` unless `shard_set::keep` is called.
  void create() const;

  [[nodiscard]] log_page read(const log_position& from) const;

  /// Reads as `read` does. If the page reaches the end of the log, this appends `record` in the
  /// same atomic step, and waits for the replicas.
  ///
  /// It is idempotent: the record is left out if `writer` already has one after `from`. So the
  /// caller can retry it, even while the first attempt is still in flight. Each attempt needs a
  /// `tag` of its own.
  [[nodiscard]] log_page append(const log_position& from, std::uint64_t tag, std::uint64_t writer,
                                std::string_view record) const;

  /// Deletes the entries before `first`.
  void trim_to(const log_position& first) const;

  /// Returns the history that the log's server last reported.
  [[nodiscard]] server_history history() const { return servers_.history_of(key_); }

 private:
  router& servers_;
  std::string key_;
};

}  // namespace bloomery::redis

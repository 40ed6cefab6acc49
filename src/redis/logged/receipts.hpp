// *Receipts*: the result of each writer's latest log record. A writer is a client that changes a
// compact filter, and is known by a random id.
//
// A writer learns its answers by replaying its own record. If its reply is lost and the log is
// trimmed before it retries, that record is gone. So snapshots store these results too.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "bloomery/detail/kernel/entry_points.hpp"
#include "bloomery/digest.hpp"

namespace bloomery::redis {

/// The result of one record. Every member is a word, as it is in a snapshot.
struct receipt {
  word writer;
  word sequence;
  word refused;  ///< 1 if the filter could not take all of the record's digests.
  /// One bit for each digest: what its insert or erase returned.
  std::array<word, kernel::chunk_size / word_bits> answers;
};

/// The latest receipt of each of the 1,024 writers that wrote most recently.
class receipt_book {
 public:
  /// Replaces the writer's receipt. If the book is full, a new writer evicts the oldest receipt.
  void add(const receipt& latest);

  /// Returns the receipt of `writer`, if that is for a record later than `sequence`.
  [[nodiscard]] std::optional<receipt> find_after(word sequence, word writer) const;

  /// Tells whether no receipt for a record later than `sequence` has been evicted.
  [[nodiscard]] bool is_complete_after(word sequence) const;

  /// Whether a book is the result of replaying more records after those that gave an earlier one.
  enum class descent {
    shown,      ///< The earlier book's last record is accounted for, and no record is missing.
    disproved,  ///< A receipt was neither kept, superseded nor evicted, so its record was lost.
    unknown,    ///< So many writers have come since that the last receipt has been evicted.
  };
  [[nodiscard]] descent descent_from(const receipt_book& earlier) const;

  [[nodiscard]] std::vector<word> encode() const;
  /// Throws `format_error` unless `words` is a whole number of receipts.
  [[nodiscard]] static receipt_book decode(std::span<const word> words);

 private:
  std::map<word, receipt> by_writer_;
  /// The sequence number and the writer of each receipt, oldest first.
  std::set<std::pair<word, word>> by_age_;
};

}  // namespace bloomery::redis

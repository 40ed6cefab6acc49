// Splits a batch of records, and selects those that a command prints.
//
// A batch has keyed records, one for each key, and *unkeyed* ones, whose key is empty. All point
// into one buffer, so their addresses give their order in the input.
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "../input/records.hpp"

namespace bloomery::cli {

struct record_counts {
  std::size_t keyed = 0;
  std::size_t unkeyed = 0;
};

/// Removes the header, the first `count.keyed` keyed records and the first `count.unkeyed` unkeyed
/// records from `batch`, and returns them as a batch.
record_batch take_first(record_counts count, record_batch& batch);

/// As above, for the first `keys` keyed records and all unkeyed records that precede the next keyed
/// one.
record_batch take_first(std::size_t keys, record_batch& batch);

/// Which of a batch's records to print.
struct selection {
  /// A keyed record is printed if its answer has this value.
  bool answer;
  /// Whether the unkeyed records are printed too.
  bool with_unkeyed;
  /// The byte that is printed after each record.
  char terminator;
};

/// Sets `text` to the batch's header and its selected records, in the order of the input.
void select_records(const record_batch& batch, std::span<const bool> answers, selection selected,
                    std::string& text);

/// Returns how many of `answers` are `value`.
[[nodiscard]] std::size_t count_of(bool value, std::span<const bool> answers);

}  // namespace bloomery::cli

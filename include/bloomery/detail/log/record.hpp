// One record of a write-ahead log, in a file or in Redis, and how a filter's core applies it.
// docs/formats.md has the bytes.
//
// A logged filter is a snapshot and a log of the changes since. Records are numbered in sequence.
// In a file, each snapshot starts a new log, whose records count from 1. In Redis the numbers run
// on: a snapshot has the number of the last record that it includes, and only later records are
// replayed.
#pragma once

#include <algorithm>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "bloomery/keyed_filter.hpp"

namespace bloomery::detail {

/// The values are stored in logs.
enum class log_operation : std::uint8_t { insert = 1, erase, clear, advance, insert_copies };

/// One change to a filter. It does not own its digests.
struct log_record {
  log_operation operation;
  /// At most `kernel::chunk_size` digests.
  std::span<const digest> digests{};
  /// For `insert_copies`, the number of copies. For an expiring filter's `insert`, the time in
  /// nanoseconds since the epoch. Otherwise zero.
  std::uint64_t argument = 0;

  /// Returns the size in bytes of the encoded record: a header word, any argument, and the digests.
  [[nodiscard]] constexpr std::size_t size_bytes() const noexcept {
    return (argument != 0 ? 2 : 1) * sizeof(word) + digests.size_bytes();
  }
};

/// Writes `change` to the first `change.size_bytes()` bytes of `out`. The checksum is seeded with
/// `checksum_seed`, so that a record which is found in the wrong place fails its check.
void encode_record(const log_record& change, std::uint64_t checksum_seed,
                   std::span<std::byte> out) noexcept;

/// Returns the size in bytes of the record that begins with `header`. The header is not verified.
[[nodiscard]] std::size_t record_bytes(word header) noexcept;

/// Decodes the record that takes up all of `bytes`, and keeps its digests in `buffer`. Returns
/// `std::nullopt` if the record is damaged.
[[nodiscard]] std::optional<log_record> decode_record(std::span<const std::byte> bytes,
                                                      std::uint64_t checksum_seed,
                                                      std::vector<digest>& buffer);

/// Turns off or on the limits at which the core refuses an insert, if it has any: a compact
/// filter's memory cap, and the default capacity of a filter that was made without a capacity. They
/// are off while a file's log is replayed, because the logged changes were accepted once. The
/// writer may have been an earlier release, or a concurrent or non-concurrent variant that needed
/// less memory.
template <filter_core Core>
void enforce_limits([[maybe_unused]] Core& core, [[maybe_unused]] bool enforced) {
  if constexpr (requires { core.enforce_limits(enforced); }) core.enforce_limits(enforced);
}

/// A core whose inserts depend on the time, so that a log has to record when they were made.
template <class Core>
concept timed_core = requires(Core& core, std::chrono::nanoseconds time, digest hashed) {
  { core.now() } -> std::same_as<std::chrono::nanoseconds>;
  core.insert_at(time, hashed);
};

/// A core that passes records on to a wrapped filter whose type is known only at run time.
template <class Core>
concept delegating_core = requires(Core& core, log_record& change, bool* answers) {
  core.apply(change, answers);
};

/// Calls `operation(digest)` for a record of one digest, which is faster than a batch of one, and
/// `operation(digests, answers)` for any other.
template <class Operation>
void apply_to_digests(const log_record& change, bool* answers, Operation operation) {
  if (change.digests.size() != 1) return operation(change.digests, answers);
  const bool answer = operation(change.digests.front());
  if (answers != nullptr) *answers = answer;
}

/// Applies an `insert` record. If the core is timed and the record has no time yet, it reads the
/// core's clock and stores the time in the record.
template <filter_core Core>
void apply_insert(log_record& change, Core& core, bool* answers) {
  if constexpr (timed_core<Core>) {
    if (change.argument == 0) {
      change.argument = static_cast<std::uint64_t>(std::max<std::int64_t>(core.now().count(), 1));
    }
    const std::chrono::nanoseconds time(static_cast<std::int64_t>(change.argument));
    apply_to_digests(change, answers,
                     [&](auto... arguments) { return core.insert_at(time, arguments...); });
  } else {
    apply_to_digests(change, answers, [&](auto... arguments) { return core.insert(arguments...); });
  }
}

/// Makes the change in `core`. A writer and a replay both go through this function, so they cannot
/// differ. `answers` gets one answer for each digest, and may be null. Throws what the core throws,
/// or `format_error` if the core has no such operation.
template <filter_core Core>
void apply(log_record& change, Core& core, bool* answers) {
  if constexpr (delegating_core<Core>) {
    return core.apply(change, answers);
  } else if constexpr (Core::writable) {
    if (change.operation == log_operation::clear) return core.clear();
    if (change.operation == log_operation::insert) return apply_insert(change, core, answers);
    if constexpr (Core::erasable) {
      if (change.operation == log_operation::erase) {
        return apply_to_digests(change, answers,
                                [&](auto... arguments) { return core.erase(arguments...); });
      }
    }
    if constexpr (requires { core.advance(); }) {
      if (change.operation == log_operation::advance) return core.advance();
    }
    if constexpr (requires { core.insert(digest{}, change.argument); }) {
      if (change.operation == log_operation::insert_copies) {
        const bool was_new = core.insert(change.digests.front(), change.argument);
        if (answers != nullptr) *answers = was_new;
        return;
      }
    }
  }
  fail<format_error>("the log has a change that this kind of filter cannot make");
}

}  // namespace bloomery::detail

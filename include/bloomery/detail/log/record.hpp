// A filter is a snapshot and a log of the changes since. This is one record of such a log, in a
// file or in Redis, and its replay. docs/formats.md has the bytes.
//
// A record's *place* is its number in the log. A snapshot stands at the place of the last record
// that it holds, and only later ones are applied to it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "bloomery/detail/chain/pinned_time.hpp"
#include "bloomery/keyed_filter.hpp"

namespace bloomery::detail {

enum class log_operation : std::uint8_t { insert = 1, erase, clear, advance, insert_copies };

struct log_record {
  log_operation operation;
  /// At most `kernel::chunk_size`.
  std::span<const digest> digests{};
  /// The copies to insert, or else the time at which an expiring filter made the change, or zero.
  std::uint64_t argument = 0;

  [[nodiscard]] constexpr std::size_t size_bytes() const noexcept {
    return (argument != 0 ? 2 : 1) * sizeof(word) + digests.size_bytes();
  }
};

/// Fills the first `change.size_bytes()` of `out`. The checksum holds only for that `place`.
void encode_record(const log_record& change, std::uint64_t place,
                   std::span<std::byte> out) noexcept;

/// The bytes of the record that begins with this word, if it is sound.
[[nodiscard]] std::size_t record_bytes(word head) noexcept;

/// The record that takes up all of `bytes`, with its digests in `room`. None if it is damaged.
[[nodiscard]] std::optional<log_record> decode_record(std::span<const std::byte> bytes,
                                                      std::uint64_t place,
                                                      std::vector<digest>& room);

/// Turns the limits that refuse an insert off or on again, if the core has any: a compact filter's
/// memory cap, and the default capacity of a filter that was made without one. They are off while a
/// file's log is replayed. Its changes were accepted once, perhaps by a plain or concurrent filter
/// that needed less memory, or by an earlier release.
template <filter_core Core>
void enforce_limits([[maybe_unused]] Core& core, [[maybe_unused]] bool enforced) {
  if constexpr (requires { core.enforce_limits(enforced); }) core.enforce_limits(enforced);
}

/// Makes the change, and puts in it the time that the filter went by. `answers` may be null. Throws
/// what the core does, or `format_error` if it has no such call.
template <filter_core Core>
void apply(log_record& change, Core& core, bool* answers) {
  const pinned_time pin(change.argument);
  const auto each_or_all = [&](auto call) {
    if (change.digests.size() != 1) return call(change.digests, answers);
    const bool answer = call(change.digests.front());
    if (answers != nullptr) *answers = answer;
  };
  if constexpr (Core::writable) {
    if (change.operation == log_operation::clear) return core.clear();
    if (change.operation == log_operation::insert) {
      return each_or_all([&](auto... given) { return core.insert(given...); });
    }
    if constexpr (Core::erasable) {
      if (change.operation == log_operation::erase) {
        return each_or_all([&](auto... given) { return core.erase(given...); });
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
  if constexpr (requires { core.apply(change, answers); }) return core.apply(change, answers);
  fail<format_error>("the log has a change that this kind of filter cannot make");
}

}  // namespace bloomery::detail

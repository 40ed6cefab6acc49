// What a scalable counting filter remembers about keys that several of its slices match, so that an
// erase never lowers the counters of the wrong slice. counting_chain.hpp has the rules.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>

#include "bloomery/descriptor.hpp"

namespace bloomery::detail {

struct erase_ledger {
  /// Says where an insert was counted when several slices matched its key.
  struct note {
    /// The index of the slice whose counters the first insert raised.
    std::uint32_t slice = 0;
    /// The number of inserts of the key from that first one on, minus the erases since. The repeats
    /// raise no counter.
    std::uint64_t inserts = 0;
  };

  /// For each digest, the number of its erases that wait until only one slice matches it.
  std::map<digest, std::uint64_t> pending;
  /// A digest has more than one note only after a merge.
  std::multimap<digest, note> notes;
  /// The erases that have lowered counters since the pending erases were last retried.
  std::uint64_t erases_since_retry = 0;

  erase_ledger() = default;
  /// Reads the ledger from a descriptor. Throws `format_error` if its fields are not valid.
  explicit erase_ledger(const descriptor& stored);

  /// Adds the ledger to `result`. Appends to `result.parameters` only if there are notes or a
  /// digest has more than 16 pending erases, because a descriptor with parameters needs format
  /// version 2.
  void describe(descriptor& result) const;

  /// Returns the number of pending erases of all digests.
  [[nodiscard]] std::uint64_t pending_erases() const noexcept;

  /// Returns the memory of the notes and the pending erases.
  [[nodiscard]] std::uint64_t heap_bytes() const noexcept;

  /// Moves in the notes and pending erases of `other`, whose slice i has become slice
  /// `destinations[i]`. The indexes of this chain's own slices have risen by `prepended_slices`.
  void merge(erase_ledger other, std::span<const std::uint32_t> destinations,
             std::size_t prepended_slices);

  /// Drops the notes that name the removed slice `index`, and renumbers those of later slices.
  void remove_slice(std::size_t index);
};

}  // namespace bloomery::detail

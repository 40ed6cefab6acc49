// Estimating the distinct keys in a table by counting its *innermost* entries: those that are a
// prefix of no other entry. The result is that of `count_innermost` on the table's list of entries,
// but the table is not unpacked.
//
// table/hash_table.hpp has a glossary of the terms.
#pragma once

#include <cstdint>

#include "../table/hash_table.hpp"

namespace bloomery::detail::compact {

/// Counts the slots that do not stand for an innermost entry, given pairs of adjacent slots in
/// ascending order.
class nesting_counter {
 public:
  explicit nesting_counter(const hash_table& table) noexcept : table_(table) {}

  /// `higher` is the slot that follows `lower` in the same run.
  void add_pair(tagged_slot lower, word higher) noexcept;

  /// Returns the number of second slots, plus that of entries that are a prefix of a neighbour.
  [[nodiscard]] std::uint64_t uncounted() const noexcept { return uncounted_; }

 private:
  const hash_table& table_;
  std::uint64_t uncounted_ = 0;
  /// The position of the last entry that was found to be a prefix of a neighbour. An entry may be a
  /// prefix of both of its neighbours, and then counts once.
  word last_outer_ = 0;
};

/// Counts a table's innermost entries. Safe on a damaged table.
[[nodiscard]] std::uint64_t count_innermost(const hash_table& table);

/// A sample spans at most this many bytes of a table for each slot that it may have. That bounds
/// its cost in a table that is nearly empty.
inline constexpr std::uint64_t sampled_bytes_per_slot = 32;

/// Estimates `count_innermost` from the table's header and about `max_slots` of its slots, or as
/// few as half of that. Safe on a damaged table.
[[nodiscard]] double sample_innermost(const hash_table& table, std::uint64_t max_slots);

}  // namespace bloomery::detail::compact

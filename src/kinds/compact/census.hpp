// What has to be known of a list of entries before a table is made for it.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "table.hpp"

namespace bloomery::detail::compact {

/// The room that entries take in a table.
struct slot_counts {
  std::uint64_t slots;
  std::uint64_t second_slots;
  std::uint64_t ledger_size;
};

/// Whether lanes of 16 bits, which have no bits for counts, are still worth having. Each second
/// slot costs memory, and each entry in the ledger costs time too.
[[nodiscard]] constexpr bool has_few_repeats(slot_counts held) noexcept {
  constexpr std::uint64_t allowed_in_any_table = 64;
  return held.second_slots + 16 * held.ledger_size <= held.slots / 5 + allowed_in_any_table;
}

struct census {
  census(std::span<const entry> entries, unsigned address_bits);

  [[nodiscard]] slot_counts with_count_bits(unsigned count_bits) const noexcept;

  /// The bits for counts with which a packed table of at least so many slots is smallest.
  [[nodiscard]] std::uint8_t best_count_bits(std::uint64_t least_slots,
                                             table_shape shape) const noexcept;

  std::uint64_t size;
  std::uint64_t inserts = 0;
  entry_list elders;
  std::vector<word> markers;
  std::array<std::uint64_t, word_bits + 1>
      by_count_bits{};  ///< Repeats, by the bits that their counts need.
};

/// A marker for each quotient that an elder among `entries` covers, in ascending order.
[[nodiscard]] std::vector<word> markers_for(std::span<const entry> entries, unsigned address_bits);

}  // namespace bloomery::detail::compact

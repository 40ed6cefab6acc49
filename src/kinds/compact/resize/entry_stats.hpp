// Statistics of a list of entries, from which a table builder works out how much space a table for
// them needs.
//
// table/hash_table.hpp has a glossary of the terms.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "../table/table_geometry.hpp"

namespace bloomery::detail::compact {

/// The space that some entries take in a table.
struct slot_usage {
  std::uint64_t slots;  ///< Includes second slots and void markers.
  std::uint64_t second_slots;
  std::uint64_t side_list_entries;
};

/// Tells whether 16-bit lanes, which have no count bits, are still worthwhile. Each second slot
/// costs memory, and each entry in the side list costs time too.
[[nodiscard]] constexpr bool has_few_repeats(slot_usage usage) noexcept {
  constexpr std::uint64_t allowed_in_any_table = 64;
  return usage.second_slots + 16 * usage.side_list_entries <=
         usage.slots / 5 + allowed_in_any_table;
}

struct entry_stats {
  /// `address_bits` are those of the table to be built, and decide which entries are void.
  entry_stats(std::span<const entry> entries, unsigned address_bits);
  /// A faster way to the same result for the entries of a digest set, of which none is void.
  [[nodiscard]] static entry_stats of_set(std::span<const entry> entries) noexcept;

  /// Returns the space that the entries take if each slot has `count_bits` bits for its count.
  [[nodiscard]] slot_usage with_count_bits(unsigned count_bits) const noexcept;

  /// Returns the number of count bits that makes a packed table smallest, given that the table will
  /// have at least `min_slots` slots.
  [[nodiscard]] std::uint8_t best_count_bits(std::uint64_t min_slots,
                                             table_geometry shape) const noexcept;

  std::uint64_t size;         ///< The number of entries.
  std::uint64_t inserts = 0;  ///< The sum of their counts.
  entry_list void_entries;
  std::vector<word> void_markers;
  /// Element n is the number of entries whose count minus one needs n bits. Element 0, for counts
  /// of one, is not accurate and is never used.
  std::array<std::uint64_t, word_bits + 1> by_count_bits{};

 private:
  explicit entry_stats(std::uint64_t entries) noexcept : size(entries) {}
};

/// Returns the void markers for the void entries among `entries`, in ascending order. Each is the
/// `entry::bits` of one whole quotient.
[[nodiscard]] std::vector<word> void_markers_for(std::span<const entry> entries,
                                                 unsigned address_bits);

}  // namespace bloomery::detail::compact

// How the entries of a *digest set* stand for whole digests. A digest set is a compact filter that
// keeps all 64 bits of each digest and counts no repeats, so a key tests present only if its digest
// equals that of an inserted key.
//
// An entry has room for 63 bits. So in a set every entry has that length, and its count is a bit
// mask of the two digests that it matches: 1 for the even one, 2 for the odd one, and 3 for both.
// In a table with one count bit, each digest then takes exactly one slot, whose count field is the
// digest's last bit. Code that only moves entries or slots needs no special case for a set.
//
// hash_table.hpp has a glossary of the other terms.
#pragma once

#include <cstdint>
#include <span>

#include "entry.hpp"

namespace bloomery::detail::compact {

/// A position in a set has a terminator besides the bits of its digest. So that it fits a word, at
/// least one of those bits has to select the table.
inline constexpr unsigned min_set_depth = 1;

/// Returns the bit that stands for a digest in the count of its entry.
[[nodiscard]] constexpr std::uint64_t member_bit(word hashed) noexcept { return 1 + hashed % 2; }

/// Returns the union of two sorted lists of a set's entries.
[[nodiscard]] entry_list unite_entries(std::span<const entry> left, std::span<const entry> right);

/// Returns the number of digests in a set's entries.
[[nodiscard]] std::uint64_t count_members(std::span<const entry> entries) noexcept;

/// Throws `format_error` unless each entry has the length and one of the counts that a set allows.
void check_set_entries(std::span<const entry> entries);

}  // namespace bloomery::detail::compact

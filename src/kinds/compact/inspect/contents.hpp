// Reading the entries of tables, and validating a table that was loaded from a file.
//
// table/hash_table.hpp has a glossary of the terms.
#pragma once

#include <cstdint>
#include <span>

#include "slot_validator.hpp"

namespace bloomery::detail::compact {

/// Returns a table's entries that lie in `range`, which contains the table's range or is a part of
/// it. On a damaged table the result is meaningless, but the call is memory-safe.
[[nodiscard]] entry_list entries_of(const hash_table& table, digest_range range = {});
/// Returns the entries in `range` from consecutive tables that cover it.
[[nodiscard]] entry_list entries_of(std::span<const hash_table> tables, digest_range range);

/// Returns the totals of the lower half of an undamaged table, for splitting it.
[[nodiscard]] table_totals totals_of_lower_half(const hash_table& table);

/// Returns a copy of a stored table that is safe to change. Throws `format_error` unless every word
/// of the table is valid.
[[nodiscard]] hash_table checked_copy(const hash_table& stored, const compact_policy& policy);

}  // namespace bloomery::detail::compact

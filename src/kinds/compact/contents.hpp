// Reading what a table holds, and checking one that was stored.
#pragma once

#include <cstdint>
#include <span>

#include "tally.hpp"

namespace bloomery::detail::compact {

/// Those that lie in `range`. If a table is damaged they mean nothing, but the call is safe.
[[nodiscard]] entry_list entries_of(const table& in, digest_range range = {});
[[nodiscard]] entry_list entries_of(std::span<const table> tables, digest_range range);

/// For a sound table.
[[nodiscard]] table_sums sums_of_lower_half(const table& in);

/// A copy that is safe to change. Throws `format_error` unless every word is as it should be.
[[nodiscard]] table checked_copy(const table& stored, const compact_policy& policy);

}  // namespace bloomery::detail::compact

// Getting at a compact filter's tables when it may be concurrent, or may be a view of words that
// nobody has validated.
#pragma once

#include "filter_state.hpp"

namespace bloomery::detail::compact {

/// Copies the tables of `source` into storage from `policy`, locking one stripe at a time. If
/// `policy` is that of a view, the result refers to the same words instead. Otherwise, if `source`
/// is a view, its tables are validated, and a damaged one throws `format_error`.
[[nodiscard]] table_list copy_tables(const filter_state& source, const compact_policy& policy);

/// Returns tables that no other thread changes. Those of a concurrent filter are copied, so that an
/// operation on two filters never holds the locks of both.
[[nodiscard]] table_list snapshot_tables(const filter_state& source);

/// Returns `snapshot_tables`, or validated copies if `source` is a view. Throws `format_error` if
/// the view is damaged.
[[nodiscard]] table_list validated_snapshot(const filter_state& source);

}  // namespace bloomery::detail::compact

// Getting at a compact filter's contents when it may be concurrent, or may be a view of words that
// nobody has validated.
#pragma once

#include "filter_root.hpp"

namespace bloomery::detail::compact {

/// A filter's contents, with the settings that it had when they were read.
struct filter_snapshot : filter_contents {
  compact_settings settings;
};

/// Copies the contents of `source` into storage from `policy`, locking one stripe at a time. If
/// `policy` is that of a view, the result refers to the same words instead. Otherwise, if `source`
/// is a view, its tables are validated, and a damaged one throws `format_error`.
[[nodiscard]] filter_snapshot copy_contents(const filter_root& source,
                                            const compact_policy& policy);

/// Returns contents that no other thread changes. Those of a concurrent filter are copied, so that
/// an operation on two filters never holds the locks of both.
[[nodiscard]] filter_snapshot snapshot_of(const filter_root& source);

/// Returns `snapshot_of`, or validated copies if `source` is a view. Throws `format_error` if the
/// view is damaged.
[[nodiscard]] filter_snapshot validated_snapshot(const filter_root& source);

}  // namespace bloomery::detail::compact

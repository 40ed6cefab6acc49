// Loading the compact filters of release 1.1, which stored *regions* in place of tables. A region
// is a quotient filter of an older layout for one range of digests.
#pragma once

#include <span>

#include "bloomery/detail/compact/compact_settings.hpp"
#include "table/hash_table.hpp"

namespace bloomery::detail::compact {

/// Consumes one region from the front of `words`, and appends to `out` tables with the same entries
/// and the same error budget. Throws `format_error` if the region is damaged.
void convert_region(std::span<word>& words, compact_settings settings, const compact_policy& policy,
                    table_list& out);

}  // namespace bloomery::detail::compact

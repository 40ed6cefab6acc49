// Rebuilding a whole compact filter from the entries of one or more filters. Construction, `clear`,
// `merge`, `reserve`, `shrink_to_fit` and `optimize` all work this way.
//
// table/hash_table.hpp has a glossary of the terms.
#pragma once

#include <span>

#include "table_builder.hpp"

namespace bloomery::detail::compact {

/// Builds tables for all entries of `filters`. The limits of their error budgets add up to the
/// builder's requested rate, or to more if the entries leave too little of that rate for new ones.
/// Throws `std::length_error` if the counts of the filters add up to more than `max_inserts` or
/// their rates to nearly 100%, and as `table_builder::build` does.
[[nodiscard]] table_list rebuild_all(std::span<const table_list> filters,
                                     const table_builder& builder);

/// Records in each table's `merge_excess` its share of the budget above `error_rate`. A table with
/// such a share also gets a `shrink_at`, since the excess is given back when erases reach that
/// threshold.
void record_merge_excess(std::span<const hash_table> tables, double error_rate) noexcept;

}  // namespace bloomery::detail::compact

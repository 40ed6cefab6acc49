// Choosing between an entry array and tables, and converting either into the other.
//
// table/hash_table.hpp has a glossary of the terms.
#pragma once

#include <cstdint>
#include <span>

#include "../table/entry_array.hpp"
#include "../table/hash_table.hpp"
#include "bloomery/detail/compact/compact_settings.hpp"

namespace bloomery::detail::compact {

/// All entries of a filter, which are in `array` unless that is null, and in `tables` otherwise.
struct filter_contents {
  entry_array array{};
  table_list tables{};

  [[nodiscard]] std::uint64_t size_bytes() const noexcept;
  /// Returns the entries that lie in `range`.
  [[nodiscard]] entry_list entries_in(digest_range range) const;
};

/// Tells whether a filter with these settings may have an array, if its entries suit one.
[[nodiscard]] bool allows_array(const compact_settings& settings, const compact_policy& policy);

/// Tells whether erases may take a filter from tables back to an array, which they may not if
/// `reserve` has asked for more than the first capacity.
[[nodiscard]] bool gives_back_tables(const compact_settings& settings) noexcept;

/// Tells whether `entries`, and new ones up to `capacity`, spend at most half of the error budget.
/// That holds for every array, so its inserts need no check, and tables can always take it over.
[[nodiscard]] bool is_within_array_budget(std::span<const entry> entries, std::uint64_t capacity,
                                          double error_rate) noexcept;

/// Returns an array of `entries` that has space for at least `keys` entries in all. Returns a null
/// array if the filter should have tables.
[[nodiscard]] entry_array array_for(std::span<const entry> entries, std::uint64_t keys,
                                    const compact_settings& settings, const compact_policy& policy);

/// Returns an array with the entries of `tables`. Returns a null array if they do not suit one, or
/// if it would have more words than the tables.
[[nodiscard]] entry_array array_for(std::span<const hash_table> tables,
                                    const compact_settings& settings, const compact_policy& policy);

/// Returns a smaller copy of an array that is at most half full, with space for another entry.
/// Returns a null array if `array` should stay as it is.
[[nodiscard]] entry_array shrunk(const entry_array& array, const compact_settings& settings,
                                 const compact_policy& policy);

/// Returns tables for `entries`, which must be within the array budget. It truncates them to the
/// length that the tables need, but not below `min_length`.
[[nodiscard]] table_list tables_for(std::span<const entry> entries,
                                    const compact_settings& settings, const compact_policy& policy,
                                    unsigned min_length = min_entry_length);

/// Returns the result of `array_for` or, if that is null, of `tables_for`.
[[nodiscard]] filter_contents contents_for(std::span<const entry> entries, std::uint64_t keys,
                                           const compact_settings& settings,
                                           const compact_policy& policy);

}  // namespace bloomery::detail::compact

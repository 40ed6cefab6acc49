// Reads the headers of a compact filter's tables, so that a test can check that it reached the
// line format or the rare case that it is meant to cover.
#pragma once

#include <algorithm>
#include <concepts>
#include <span>

#include "../../src/kinds/compact/table/hash_table.hpp"
#include "bloomery/compact_filter.hpp"

namespace bloomery::test {

using detail::compact::line_format;
using detail::compact::table_header;

/// Returns an empty compact filter that keeps whole digests, as the command's `dedup` makes them.
template <stored_filter Filter>
Filter empty_digest_set(std::uint64_t first_capacity, optimize_for goal = optimize_for::memory) {
  auto settings = detail::compact_settings::of(first_capacity, 1e-9, goal, {});
  settings.mode = detail::compact_mode::digest_set;
  return Filter(settings, seed{});
}

/// Tells whether the filter keeps its entries in a sorted array, and so has no tables.
template <stored_filter Filter>
bool has_array(const Filter& filter) {
  return detail::compact_settings::sections_of(filter.describe()) ==
         detail::compact_sections::entry_array;
}

/// Tells whether the header of any table satisfies `predicate`.
template <stored_filter Filter, std::predicate<const table_header&> Predicate>
bool any_table(const Filter& filter, Predicate predicate) {
  if (has_array(filter)) return false;
  return std::ranges::any_of(filter.slice_words(), [&](std::span<const word> table) {
    return predicate(*reinterpret_cast<const table_header*>(table.data()));
  });
}

/// Tells whether any table has lines of `format`.
template <stored_filter Filter>
bool has_lines(const Filter& filter, line_format format) {
  return any_table(filter,
                   [&](const table_header& header) { return header.shape.format == format; });
}

}  // namespace bloomery::test

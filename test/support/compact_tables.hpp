// A look inside a compact filter, for tests that have to know which kind of table they reached.
#pragma once

#include <algorithm>
#include <concepts>
#include <span>

#include "../../src/kinds/compact/table.hpp"
#include "bloomery/compact_filter.hpp"

namespace bloomery::test {

using detail::compact::line_format;
using detail::compact::table_header;

template <stored_filter Filter, std::predicate<const table_header&> Has>
bool any_table(const Filter& filter, Has has) {
  return std::ranges::any_of(filter.slice_words(), [&](std::span<const word> table) {
    return has(*reinterpret_cast<const table_header*>(table.data()));
  });
}

template <stored_filter Filter>
bool has_lines(const Filter& filter, line_format format) {
  return any_table(filter, [&](const table_header& each) { return each.shape.format == format; });
}

}  // namespace bloomery::test

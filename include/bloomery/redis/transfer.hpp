// Whole filters, copied to the servers and back. Failures throw as store.hpp says.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "bloomery/io/bytes.hpp"
#include "bloomery/io/stored_filter.hpp"
#include "bloomery/redis/address.hpp"
#include "bloomery/redis/shared_filter.hpp"
#include "bloomery/redis/store.hpp"

namespace bloomery::redis {

/// Makes a shared filter with the cells of `filter`, which may be a view, or a concurrent filter
/// that threads write to. Clients see the old filter of that name or the new one, never a part of
/// it; those who have it open move to the new one if it has the same type and seed.
///
/// Throws `errc::exists` if told to refuse, and `std::invalid_argument` if `filter` has no cells.
template <shareable_filter Filter>
void push(const Filter& filter, const address& where, if_exists existing = if_exists::replace) {
  detail::with_still_filter(filter, [&](const auto& still) {
    const store pushed(
        where, layout_functions::of<typename Filter::layout_type, typename Filter::cell_type>(),
        still.describe(), existing == if_exists::replace ? if_taken::replace : if_taken::refuse,
        still.slice_words());
  });
}

/// A local copy that holds every key whose insert had returned before the call. Others may go on
/// writing. Throws `errc::not_found`, or `format_error` if the filter is not a `Filter`.
template <shareable_filter Filter>
requires writable_storage<typename Filter::storage_type>
[[nodiscard]] Filter pull(const address& where) {
  const store source(
      where, layout_functions::of<typename Filter::layout_type, typename Filter::cell_type>(),
      Filter().describe());
  std::vector<typename Filter::storage_type> slices;
  const descriptor stored = source.read_cells([&](std::size_t index, std::uint64_t bit_count) {
    slices.resize(index);
    return slices.emplace_back(bit_count).words();
  });
  return Filter::restore(stored, [&](std::size_t index) { return std::move(slices[index]); });
}

}  // namespace bloomery::redis

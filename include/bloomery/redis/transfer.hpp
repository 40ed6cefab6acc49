// Whole filters, copied to the servers and back. Failures throw as store.hpp says.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "bloomery/any_filter.hpp"
#include "bloomery/bytes.hpp"
#include "bloomery/detail/file_form.hpp"
#include "bloomery/detail/kinds.hpp"
#include "bloomery/detail/redis/store.hpp"
#include "bloomery/redis/address.hpp"
#include "bloomery/redis/shared_filter.hpp"

namespace bloomery::detail {

template <class F>
inline constexpr bool is_any_filter = false;
template <class K, class H, class S>
inline constexpr bool is_any_filter<basic_any_filter<K, H, S>> = true;

/// Whether an `any_filter` can be shared shows only at run time.
template <class F>
concept transferable = shareable_filter<F> || is_any_filter<F>;

template <transferable Filter>
layout_functions functions_for(const descriptor& made) {
  if constexpr (is_any_filter<Filter>) {
    check_shares(kind_of(made));
    return layout_functions::of(made);
  } else {
    return layout_of<Filter>();
  }
}

}  // namespace bloomery::detail

namespace bloomery::redis {

/// Makes a shared filter with the cells of `filter`, which may be a view, or a concurrent filter
/// that threads write to. Clients see the old filter of that name or the new one, never a part of
/// it; those who have it open move to the new one if it has the same type and seed.
///
/// Throws `errc::exists` if told to refuse, and `std::invalid_argument` if `filter` has no cells or
/// is an `any_filter` whose kind cannot be shared. `expires_in` is as for `expire`.
template <detail::transferable Filter>
void push(const Filter& filter, const address& where, if_exists existing = if_exists::replace,
          std::optional<std::chrono::milliseconds> expires_in = {}) {
  detail::with_snapshot(filter, [&](const auto& still) {
    const descriptor made = still.describe();
    detail::store::create(where, detail::functions_for<Filter>(made), made,
                          existing == if_exists::replace ? if_taken::replace : if_taken::refuse,
                          expires_in, still.slice_words());
  });
}

/// A local copy that holds every key whose insert had returned before the call. Others may go on
/// writing. Throws `errc::not_found`, or `format_error` if the filter is not a `Filter`.
template <detail::transferable Filter>
requires writable_storage<typename Filter::storage_type>
[[nodiscard]] Filter pull(const address& where) {
  const descriptor wanted =
      detail::is_any_filter<Filter> ? read_descriptor(where) : Filter().describe();
  const auto source = detail::store::open(where, detail::functions_for<Filter>(wanted), wanted);
  std::vector<typename Filter::storage_type> slices;
  const descriptor stored = source->read_cells([&](std::size_t index, std::uint64_t bit_count) {
    slices.resize(index);
    return slices.emplace_back(bit_count).words();
  });
  return Filter::restore(stored, [&](std::size_t index) { return std::move(slices[index]); });
}

}  // namespace bloomery::redis

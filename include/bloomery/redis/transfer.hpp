// `push` and `pull`, which copy a whole filter to Redis and back. They report failures with the
// same exceptions as `shared_filter`.
#pragma once

#include <chrono>
#include <optional>
#include <utility>

#include "bloomery/any_filter.hpp"
#include "bloomery/bytes.hpp"
#include "bloomery/detail/chain/adoption.hpp"
#include "bloomery/detail/redis/remote_core.hpp"
#include "bloomery/detail/with_snapshot.hpp"
#include "bloomery/redis/address.hpp"
#include "bloomery/redis/management.hpp"

namespace bloomery::detail {

template <class F>
inline constexpr bool is_any_filter = false;
template <class K, class H, class S>
inline constexpr bool is_any_filter<basic_any_filter<K, H, S>> = true;

/// A filter that Redis can keep, or an `any_filter`, whose kind is checked at run time.
template <class F>
concept transferable = shareable_filter<F> || is_any_filter<F>;

template <transferable Filter>
[[nodiscard]] remote_type remote_type_of(const descriptor& description) {
  if constexpr (is_any_filter<Filter>) {
    return remote_type::of_built_in(description);
  } else {
    return remote_type::of<Filter>(description);
  }
}

}  // namespace bloomery::detail

namespace bloomery::redis {

/// Creates a filter in Redis with the cells of `filter`, which may be a view, or a concurrent
/// filter that threads are writing to. Clients see the old filter of that name or the new one,
/// never a part of either. Those that have the old one open move to the new one, if its type and
/// seed are the same.
///
/// Throws `errc::exists` for `if_exists::refuse` if the name is taken. Throws
/// `std::invalid_argument` if `filter` is a fixed-size or scalable filter that has no cells yet, or
/// an `any_filter` of a kind that Redis cannot keep. Redis deletes the new filter after
/// `expires_in`, as if `expire` had been called.
template <detail::transferable Filter>
void push(const Filter& filter, const address& where, if_exists existing = if_exists::replace,
          std::optional<std::chrono::milliseconds> expires_in = {}) {
  detail::with_snapshot(filter, [&](const auto& snapshot) {
    const descriptor description = snapshot.describe();
    detail::create_remote(where, detail::remote_type_of<Filter>(description), description,
                          existing == if_exists::replace ? if_taken::replace : if_taken::refuse,
                          expires_in, snapshot.slice_words());
  });
}

/// Returns a local copy that holds every key whose insert had returned before this call. Other
/// clients may go on writing. Throws `errc::not_found`, or `format_error` if the filter in Redis is
/// not a `Filter`. A fixed-size filter also opens as the scalable filter of its layout.
template <detail::transferable Filter>
requires writable_storage<typename Filter::storage_type>
[[nodiscard]] Filter pull(const address& where) {
  if constexpr (requires { typename Filter::fixed_type; }) {
    if (const descriptor stored = read_descriptor(where); stored.kind == filter_kind::fixed) {
      detail::check_adoptable(stored, Filter().describe());
      return Filter(pull<typename Filter::fixed_type>(where));
    }
  }
  const descriptor expected =
      detail::is_any_filter<Filter> ? read_descriptor(where) : Filter().describe();
  const auto source =
      detail::open_remote(where, detail::remote_type_of<Filter>(expected), expected);
  return detail::download_as<typename Filter::storage_type>(
      *source,
      [](const descriptor& stored, auto sections) { return Filter::restore(stored, sections); });
}

}  // namespace bloomery::redis

// Static and blocked filters without their file's frame, for users who keep their own checksums.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "bloomery/basic_filter.hpp"
#include "bloomery/detail/bare_form.hpp"
#include "bloomery/static_filter.hpp"

namespace bloomery {
namespace detail {

template <class K, class H, class S>
ribbon bare_core_of(const basic_static_filter<K, H, S>&);
template <class K, class H, class S, class A>
bare_blocks bare_core_of(const basic_filter<K, layout::blocked, cell::bit, H, S, A>&);

template <class Filter>
using bare_core = decltype(detail::bare_core_of(std::declval<const Filter&>()));

}  // namespace detail

/// A static filter or a blocked filter of bits, or a view of one.
template <class Filter>
concept has_bare_form = requires {
  typename detail::bare_core<Filter>;
};

/// What `map_bare` returns. It has the lookups of `Filter`, and `size_bytes`.
template <has_bare_form Filter>
class bare_view : public keyed_filter<typename Filter::key_type, typename Filter::hasher,
                                      detail::bare_core<Filter>> {
 public:
  /// Holds no key.
  bare_view() = default;
  explicit bare_view(const detail::bare_form& opened)
      : bare_view::keyed_filter(opened.as(std::type_identity<detail::bare_core<Filter>>()),
                                opened.salt) {}
};

/// The cells, after a header of 4 or 8 bytes. They have no checksum, and do not hold the seed.
template <has_bare_form Filter>
[[nodiscard]] std::vector<std::byte> bare_bytes(const Filter& filter) {
  return detail::with_snapshot(filter, [](const auto& still) {
    const detail::bare_keys keys =
        detail::bare_keys_of<typename Filter::key_type, typename Filter::hasher>();
    const auto& core = detail::core_access::of(still);
    if constexpr (requires { core.shape(); }) {
      return detail::bare_form::write(keys, still.hash_seed(), core.shape(), core.words());
    } else {
      return detail::bare_form::write(keys, still.hash_seed(), core);
    }
  });
}

/// A read-only filter over `bytes`, which must outlive it and need no alignment. It neither copies
/// nor allocates. Throws `format_error` if they are of another kind, seed, key type or hasher, or
/// if their length does not fit. Other damage gives wrong answers, but no read outside `bytes`.
template <has_bare_form Filter>
[[nodiscard]] bare_view<Filter> map_bare(std::span<const std::byte> bytes, seed salt = {}) {
  return bare_view<Filter>(
      {bytes, detail::bare_keys_of<typename Filter::key_type, typename Filter::hasher>(), salt});
}

template <has_bare_form Filter>
void map_bare(std::vector<std::byte>&&, seed = {}) = delete;  // The bytes must outlive the view.

}  // namespace bloomery

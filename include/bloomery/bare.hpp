// The *bare form* of a static or blocked filter: its cells after a header of 4 or 8 bytes, where a
// file's header takes about 250. It suits many small filters inside a file that has checksums of
// its own, such as an SSTable.
#pragma once

#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "bloomery/basic_filter.hpp"
#include "bloomery/detail/file/bare_form.hpp"
#include "bloomery/detail/with_snapshot.hpp"
#include "bloomery/static_filter.hpp"

namespace bloomery {
namespace detail {

// These overloads are never defined. They map a filter, or a class derived from it, to the core
// that reads its bare form.
template <class Key, class Hasher, class Storage>
ribbon bare_core_of(const basic_static_filter<Key, Hasher, Storage>&);
template <class Key, class Hasher, class Storage, class Access>
bare_blocked_core bare_core_of(
    const basic_filter<Key, layout::blocked, cell::bit, Hasher, Storage, Access>&);

template <class Filter>
using bare_core = decltype(detail::bare_core_of(std::declval<const Filter&>()));

}  // namespace detail

/// A static filter or a blocked filter of bits, or a view of either.
template <class Filter>
concept has_bare_form = requires {
  typename detail::bare_core<Filter>;
};

/// The read-only filter that `map_bare` returns. It has the lookups of `Filter`, and `size_bytes`.
template <has_bare_form Filter>
class bare_view : public keyed_filter<typename Filter::key_type, typename Filter::hasher,
                                      detail::bare_core<Filter>> {
 public:
  /// Constructs a view that holds no key.
  bare_view() = default;
  explicit bare_view(const detail::bare_reader& reader)
      : bare_view::keyed_filter(reader.core(std::type_identity<detail::bare_core<Filter>>()),
                                reader.hash_seed()) {}
};

/// Returns the bare form of `filter`. The bytes have no checksum of the cells, and do not hold the
/// seed, which `map_bare` therefore needs as an argument.
template <has_bare_form Filter>
[[nodiscard]] std::vector<std::byte> bare_bytes(const Filter& filter) {
  return detail::with_snapshot(filter, [](const auto& snapshot) {
    const detail::identity_checksums identity =
        detail::identity_checksums_of<typename Filter::key_type, typename Filter::hasher>();
    const auto& core = detail::core_access::of(snapshot);
    if constexpr (requires { core.shape(); }) {
      return detail::write_bare_form(identity, snapshot.hash_seed(), core.shape(), core.words());
    } else {
      return detail::write_bare_form(identity, snapshot.hash_seed(), core);
    }
  });
}

/// Returns a read-only filter over `bytes`, which must outlive it and need no alignment. Copies
/// nothing, and allocates only on the first use of a key type.
///
/// Throws `format_error` for another kind of filter or an impossible length, and almost always for
/// another seed, key type or hasher. Other damage gives wrong answers, but no read outside `bytes`.
template <has_bare_form Filter>
[[nodiscard]] bare_view<Filter> map_bare(std::span<const std::byte> bytes, seed salt = {}) {
  return bare_view<Filter>(detail::bare_reader(
      bytes, detail::identity_checksums_of<typename Filter::key_type, typename Filter::hasher>(),
      salt));
}

template <has_bare_form Filter>
void map_bare(std::vector<std::byte>&&, seed = {}) = delete;  // The bytes must outlive the view.

}  // namespace bloomery

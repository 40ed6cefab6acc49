// A filter that forgets by time, whatever the traffic.
#pragma once

#include <chrono>

#include "bloomery/detail/chain/chained_filter.hpp"
#include "bloomery/detail/chain/expiring_chain.hpp"

namespace bloomery {

/// A clock as the standard library's are. A filter that is saved needs one whose epoch stays put.
template <class C>
concept expiry_clock = requires {
  std::chrono::duration_cast<std::chrono::nanoseconds>(C::now().time_since_epoch());
};

namespace detail {

template <class Given>
constexpr bool check_clock() {
  static_assert(expiry_clock<Given>,
                "the Clock argument is no clock. A layout or a hasher comes after it: give "
                "std::chrono::system_clock first");
  return expiry_clock<Given>;
}

/// Means `expiry_clock`, with an error that says what is misplaced.
template <class Given>
concept clock_parameter = check_clock<Given>();

}  // namespace detail

/// Finds a key for at least `lifetime` after its last insert, has forgotten it within a quarter
/// more, and holds the rate asked for at every moment. Time passes while it is saved, too. When the
/// clock is set back, no key goes early, and all go within that time of the first call after.
/// Each quarter of the lifetime begins with room for `capacity` keys, or for those of the last.
template <class Key, expiry_clock Clock, layout_policy Layout, class Hasher = default_hasher,
          storage_policy Storage = storage::owned<>>
class basic_expiring_filter
    : public detail::chained_filter<
          basic_expiring_filter<Key, Clock, Layout, Hasher, Storage>, Key, Hasher,
          detail::expiring_chain<slice<Layout, cell::bit, Storage>, Clock>> {
  using chain_type = detail::expiring_chain<slice<Layout, cell::bit, Storage>, Clock>;
  using base = detail::chained_filter<basic_expiring_filter, Key, Hasher, chain_type>;

 public:
  using base::base;
  /// What `map` returns.
  using view_type = basic_expiring_filter<Key, Clock, Layout, Hasher, storage::view>;

  static constexpr detail::capabilities can{.grow = true, .expire = true, .share = true};

  [[nodiscard]] std::chrono::milliseconds lifetime() const noexcept {
    return this->core().lifetime();
  }

  /// Frees what has expired. Inserts do that too, as each quarter of the lifetime begins.
  void shrink_to_fit() noexcept requires not_read_only<chain_type> { this->core().shrink_to_fit(); }
};

template <class K, class C, class L, class H, class S>
inline constexpr bool enable_stored_filter<basic_expiring_filter<K, C, L, H, S>> = true;

}  // namespace bloomery

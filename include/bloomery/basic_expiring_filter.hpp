// basic_expiring_filter: the class behind expiring_filter, with its storage as a template
// parameter.
#pragma once

#include <chrono>

#include "bloomery/default_lifetime.hpp"
#include "bloomery/detail/capabilities.hpp"
#include "bloomery/detail/chain/chained_filter.hpp"
#include "bloomery/detail/chain/expiring_chain.hpp"
#include "bloomery/stored_filter.hpp"

namespace bloomery {

/// A type with a static `now()`, like the clocks of `std::chrono`. A filter that is saved needs a
/// clock whose epoch never changes, which rules out `std::chrono::steady_clock`.
template <class C>
concept expiry_clock = requires {
  std::chrono::duration_cast<std::chrono::nanoseconds>(C::now().time_since_epoch());
};

namespace detail {

template <class Argument>
constexpr bool check_clock() {
  static_assert(expiry_clock<Argument>,
                "the Clock argument is no clock. A layout or a hasher comes after it: give "
                "std::chrono::system_clock first");
  return expiry_clock<Argument>;
}

/// The same as `expiry_clock`, but its compile error explains the order of the template arguments.
template <class Argument>
concept clock_parameter = check_clock<Argument>();

}  // namespace detail

/// A Bloom filter whose keys have a time to live. It finds a key for at least `lifetime()` after
/// the key's last insert, has forgotten it within a further quarter of the lifetime, and is under
/// the requested false-positive rate at every moment, whatever the traffic.
///
/// Keys also age while the filter is saved. If the clock is set back, no key expires early, and
/// every key expires within 1.25 lifetimes of the first lookup or insert that sees the earlier
/// time.
///
/// The constructors, which are in `detail::chained_filter`, take the number of keys expected in a
/// quarter of the lifetime. Each quarter starts with that capacity, or with an eighth more than the
/// previous quarter's keys if that is larger, and grows as a scalable filter does.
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
  /// The read-only filter that `map` returns.
  using view_type = basic_expiring_filter<Key, Clock, Layout, Hasher, storage::view>;

  static constexpr detail::capabilities can{.grow = true, .expire = true, .live_in_redis = true};

  /// Returns the time to live of a key.
  [[nodiscard]] std::chrono::milliseconds lifetime() const noexcept {
    return this->core().lifetime();
  }

  /// Frees the slices that have expired, without waiting for an insert to do so.
  void shrink_to_fit() noexcept requires not_read_only<chain_type> { this->core().shrink_to_fit(); }
};

template <class K, class C, class L, class H, class S>
inline constexpr bool enable_stored_filter<basic_expiring_filter<K, C, L, H, S>> = true;

}  // namespace bloomery

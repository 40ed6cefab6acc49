// basic_window_filter: the class behind window_filter, with its storage as a template parameter.
#pragma once

#include <cstdint>

#include "bloomery/detail/capabilities.hpp"
#include "bloomery/detail/chain/chained_filter.hpp"
#include "bloomery/detail/chain/rotating_chain.hpp"
#include "bloomery/stored_filter.hpp"

namespace bloomery {

/// A sliding-window Bloom filter of fixed size, for endless streams. It has several Bloom filters
/// of one size, called generations. Inserts go to the newest, and when that is full the filter
/// rotates: it clears the oldest generation and makes it the newest.
///
/// Unless `advance` is called, the filter finds the keys of the last `capacity()` inserts. It has
/// forgotten a key `horizon()` inserts after the key's last insert, and is under the requested
/// false-positive rate at every moment. A repeated insert counts as an insert, and renews its key.
///
/// The constructors are in `detail::chained_filter`.
template <class Key, layout_policy Layout, class Hasher = default_hasher,
          storage_policy Storage = storage::owned<>>
class basic_window_filter
    : public detail::chained_filter<basic_window_filter<Key, Layout, Hasher, Storage>, Key, Hasher,
                                    detail::rotating_chain<slice<Layout, cell::bit, Storage>>> {
  using chain_type = detail::rotating_chain<slice<Layout, cell::bit, Storage>>;
  using base = detail::chained_filter<basic_window_filter, Key, Hasher, chain_type>;

 public:
  using base::base;
  /// The read-only filter that `map` returns.
  using view_type = basic_window_filter<Key, Layout, Hasher, storage::view>;

  static constexpr detail::capabilities can{.forget = true};

  [[nodiscard]] std::uint32_t generations() const noexcept {
    return this->core().window().generations;
  }

  /// Returns the number of inserts after which a key is forgotten. That is about `capacity()` plus
  /// the inserts of one generation, or 1.25 times `capacity()` with the default options.
  [[nodiscard]] std::uint64_t horizon() const noexcept {
    return detail::inserts_per_generation(this->capacity(), this->core().window()) * generations();
  }

  /// Rotates now, which forgets the oldest generation. Call it on a timer to age keys by time.
  ///
  /// A key survives `generations() - 1` rotations and is gone after the next. The rotations that
  /// full generations cause count too.
  void advance() noexcept requires not_read_only<chain_type> { this->core().advance(); }
};

template <class K, class L, class H, class S>
inline constexpr bool enable_stored_filter<basic_window_filter<K, L, H, S>> = true;

}  // namespace bloomery

// A filter of fixed size for endless streams: it remembers the latest keys and forgets old ones.
#pragma once

#include <cstdint>

#include "bloomery/detail/chain/chained_filter.hpp"
#include "bloomery/detail/chain/rotating_chain.hpp"

namespace bloomery {

/// Always finds the keys of the last `capacity` inserts, has forgotten a key `horizon` inserts
/// after its last one, and holds the rate asked for at every moment. Every insert counts, and
/// renews its key.
template <class Key, layout_policy Layout, class Hasher = default_hasher,
          storage_policy Storage = storage::owned<>>
class basic_window_filter
    : public detail::chained_filter<basic_window_filter<Key, Layout, Hasher, Storage>, Key, Hasher,
                                    detail::rotating_chain<slice<Layout, cell::bit, Storage>>> {
  using chain_type = detail::rotating_chain<slice<Layout, cell::bit, Storage>>;
  using base = detail::chained_filter<basic_window_filter, Key, Hasher, chain_type>;

 public:
  using base::base;
  /// What `map` returns.
  using view_type = basic_window_filter<Key, Layout, Hasher, storage::view>;

  static constexpr detail::capabilities can{.forget = true};

  [[nodiscard]] std::uint32_t generations() const noexcept {
    return this->core().window().generations;
  }

  /// `capacity` and one generation more: a quarter more with the default options.
  [[nodiscard]] std::uint64_t horizon() const noexcept {
    return detail::generation_inserts(this->capacity(), this->core().window()) * generations();
  }

  /// Forgets the oldest generation now, to age keys by time. A key survives `generations() - 1`
  /// advances and is gone after the next. A generation that fills up advances by itself, and that
  /// counts as one of them.
  void advance() noexcept requires not_read_only<chain_type> { this->core().advance(); }
};

template <class K, class L, class H, class S>
inline constexpr bool enable_stored_filter<basic_window_filter<K, L, H, S>> = true;

}  // namespace bloomery

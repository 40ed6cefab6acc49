// The range of keys from which a filter can be constructed.
#pragma once

#include <cstdint>
#include <iterator>

#include "bloomery/detail/key_argument.hpp"

namespace bloomery::detail {

/// A range of keys or digests that can be read twice: once to count them, and once to insert them.
template <class Keys, class Key, class Hasher, class Digest>
concept key_range = std::ranges::forward_range<Keys> &&
    key_argument<std::ranges::range_value_t<Keys>, Key, Hasher, Digest>;

/// Returns the capacity of a filter that is constructed from `keys`. Repeats count too.
template <std::ranges::forward_range Keys>
[[nodiscard]] std::uint64_t capacity_for(Keys& keys) {
  return static_cast<std::uint64_t>(std::ranges::distance(keys));
}

}  // namespace bloomery::detail

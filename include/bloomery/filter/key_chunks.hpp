// From keys to digests: one key, or a range of them a chunk at a time.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <ranges>
#include <span>
#include <type_traits>

#include "bloomery/core/digest.hpp"
#include "bloomery/kernel/table.hpp"
#include "bloomery/policy/hasher.hpp"

namespace bloomery::detail {

/// `Given` is hashed as it stands in a filter of `Key`.
template <class Given, class Key, class Hasher>
concept hashed_as_is = std::same_as<Given, Key> || requires {
  requires Hasher::template same_key<Key, Given>;
};

/// A `Key`, another spelling of one, or the digest of one.
template <class Given, class Key, class Hasher, class Digest>
concept key_argument = std::same_as<Given, Digest> || hashed_as_is<Given, Key, Hasher> ||
    std::convertible_to<const Given&, Key>;

/// Hashes the keys of a filter of `Key`.
template <class Key, class Hasher, class Digest>
struct key_hashing {
  seed salt{};

  template <key_argument<Key, Hasher, Digest> Given>
  Digest operator()(const Given& key) const {
    if constexpr (std::same_as<Given, Digest>) {
      return key;
    } else if constexpr (hashed_as_is<Given, Key, Hasher>) {
      return Hasher{}(key, salt);
    } else {
      return Hasher{}(static_cast<Key>(key), salt);
    }
  }

  /// Passes `consume` the digests of `keys`, in order and at most `kernel::chunk_size` at a time.
  template <std::ranges::input_range Keys, std::invocable<std::span<const Digest>> Consume>
  void for_each_chunk(Keys&& keys, Consume consume) const {
    using given = std::ranges::range_value_t<Keys>;
    constexpr bool mixed_by_kernel =
        std::same_as<Hasher, default_hasher> && word_key<given> && hashed_as_is<given, Key, Hasher>;
    constexpr bool array_of_words = std::ranges::contiguous_range<Keys> &&
                                    std::ranges::sized_range<Keys> && std::integral<given> &&
                                    sizeof(given) == sizeof(word);
    alignas(cache_line_bytes) std::array<Digest, kernel::chunk_size> chunk;
    if constexpr (mixed_by_kernel && array_of_words) {
      const std::span<const given> all(std::ranges::data(keys), std::ranges::size(keys));
      for (std::size_t done = 0; done < all.size(); done += chunk.size()) {
        const std::size_t count = std::min(chunk.size(), all.size() - done);
        kernel::active().mix(&all[done], count, salt, chunk.data());
        consume(std::span<const Digest>(chunk.data(), count));
      }
    } else {
      auto next = std::ranges::begin(keys);
      const auto end = std::ranges::end(keys);
      while (next != end) {
        std::size_t count = 0;
        for (; count < chunk.size() && next != end; ++next, ++count) {
          if constexpr (mixed_by_kernel) {
            chunk[count].value = key_word<given>(*next);
          } else {
            chunk[count] = operator()<given>(*next);
          }
        }
        if constexpr (mixed_by_kernel)
          kernel::active().mix(chunk.data(), count, salt, chunk.data());
        consume(std::span<const Digest>(chunk.data(), count));
      }
    }
  }
};

}  // namespace bloomery::detail

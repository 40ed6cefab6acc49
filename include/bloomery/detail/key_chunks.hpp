// From keys to digests: one key, or a range of them a chunk at a time.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <iterator>
#include <memory>
#include <ranges>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

#include "bloomery/detail/kernel/entry_points.hpp"
#include "bloomery/detail/spelling.hpp"
#include "bloomery/detail/template_arguments.hpp"
#include "bloomery/digest.hpp"
#include "bloomery/error.hpp"
#include "bloomery/policy/hasher.hpp"

namespace bloomery::detail {

/// `std::ranges::subrange`, which Clang 14 cannot compile from libstdc++.
template <std::input_iterator First, std::sentinel_for<First> Last>
struct keys_between {
  First first;
  Last last;

  [[nodiscard]] First begin() const requires std::copyable<First> { return first; }
  [[nodiscard]] First begin() requires(!std::copyable<First>) { return std::move(first); }
  [[nodiscard]] Last end() const { return last; }
};

/// `Given` is hashed as it stands in a filter of `Key`.
template <class Given, class Key, class Hasher>
concept hashed_as_is = std::same_as<Given, Key> || requires {
  requires Hasher::template same_key<Key, Given>;
};

/// `Given` has fields of its own, but in a filter of strings it is the string that it reads as.
template <class Given, class Key, class Hasher>
concept hashed_as_bytes = string_key<Given> && fielded_key<Given> &&
    hashed_as_is<std::span<const std::byte>, Key, Hasher>;

/// A `Key`, another spelling of one, or the digest of one.
template <class Given, class Key, class Hasher, class Digest>
concept stands_for_key = std::same_as<Given, Digest> || hashed_as_is<Given, Key, Hasher> ||
    hashed_as_bytes<Given, Key, Hasher> || spelling_of<Given, Key>;

/// `Given` does not, but the standard view of its characters does.
template <class Given, class Key, class Hasher, class Digest>
concept viewed_as_key = !stands_for_key<Given, Key, Hasher, Digest> && foreign_text<Given> &&
                        stands_for_key<standard_view<Given>, Key, Hasher, Digest>;

template <class Given, class Key, class Hasher, class Digest>
inline constexpr bool is_key_argument =
    stands_for_key<Given, Key, Hasher, Digest> || viewed_as_key<Given, Key, Hasher, Digest>;

/// Either, as one plain condition, so that Clang's error does not explain each alternative.
template <class Given, class Key, class Hasher, class Digest>
concept key_argument = is_key_argument<Given, Key, Hasher, Digest>;

/// Hashes the keys of a filter of `Key`.
template <class Key, class Hasher, class Digest>
struct key_hashing {
  seed salt;

  key_hashing() noexcept : key_hashing(seed{}) {}
  explicit key_hashing(seed given) noexcept : salt(given) {
    check_hasher<Key, Hasher, Digest>();
    if (salt.form == key_form::earlier) return;
    salt.form = std::same_as<Hasher, default_hasher> ? key_form::portable : key_form::unset;
  }

  /// Throws `std::invalid_argument` unless a filter with the seed `other` has the same digests.
  void check_same(seed other) const {
    if (other != salt) {
      fail<std::invalid_argument>("the filters differ in seed: ", salt.value, " and ", other.value);
    }
    if (other.form != salt.form && identity_of<Hasher, Key>().hasher == portable_hasher) {
      fail<std::invalid_argument>(other_digests());
    }
  }

  template <key_argument<Key, Hasher, Digest> Given>
  Digest operator()(const Given& key) const {
    if constexpr (std::same_as<Given, Digest>) {
      return key;
    } else if constexpr (!hasher_for<Hasher, Key, Digest>) {
      return {};  // Only in a program that has failed to compile.
    } else if constexpr (viewed_as_key<Given, Key, Hasher, Digest>) {
      return (*this)(standard_view<Given>(std::ranges::data(key), std::ranges::size(key)));
    } else if constexpr (hashed_as_is<Given, Key, Hasher>) {
      check_in_range<Key>(key);
      return Hasher{}(key, salt);
    } else if constexpr (hashed_as_bytes<Given, Key, Hasher>) {
      return Hasher{}(key_bytes(key), salt);
    } else {
      return with_key<Key>(key, [this](const Key& spelt) { return Hasher{}(spelt, salt); });
    }
  }

  /// The kernels can do this hasher's work on such keys.
  template <class Given>
  static constexpr bool kernel_mixes =
      std::same_as<Hasher, default_hasher>&& word_key<Given>&& hashed_as_is<Given, Key, Hasher>;

  /// The kernels can read such a range where it is.
  template <class Keys, class Given = std::ranges::range_value_t<Keys>>
  static constexpr bool is_integer_array =
      std::ranges::contiguous_range<Keys>&& std::ranges::sized_range<Keys>&& std::integral<Given> &&
      sizeof(Given) == sizeof(word) && kernel_mixes<Given> && !may_overflow<Given, Key>;

  template <std::ranges::input_range Keys>
  [[nodiscard]] kernel::integers integers(Keys& keys) const requires is_integer_array<Keys> {
    return {std::ranges::data(keys), std::ranges::size(keys), salt};
  }

  /// Passes `consume` the digests of `keys`, in order and at most `kernel::chunk_size` at a time.
  template <std::ranges::input_range Keys, std::invocable<std::span<const Digest>> Consume>
  void for_each_chunk(Keys& keys, Consume consume) const {
    if constexpr (std::ranges::contiguous_range<Keys> && std::ranges::sized_range<Keys> &&
                  std::same_as<std::ranges::range_value_t<Keys>, Digest>) {
      const std::span<const Digest> all(std::ranges::data(keys), std::ranges::size(keys));
      for (std::size_t at = 0; at < all.size(); at += kernel::chunk_size) {
        consume(all.subspan(at, std::min(kernel::chunk_size, all.size() - at)));
      }
    } else {
      alignas(cache_line_bytes) std::array<Digest, kernel::chunk_size> chunk;
      auto next = std::ranges::begin(keys);
      for (const auto end = std::ranges::end(keys); next != end;) {
        consume(std::span<const Digest>(chunk.data(), fill<Keys>(chunk, next, end)));
      }
    }
  }

 private:
  /// Hashes keys from `next` on into `chunk`, and returns how many.
  template <class Keys, std::input_iterator Next, std::sentinel_for<Next> End>
  std::size_t fill(std::span<Digest> chunk, Next& next, const End& end) const {
    using given = std::iter_value_t<Next>;
    std::size_t count = 0;
    if constexpr (is_integer_array<Keys> && std::sized_sentinel_for<End, Next>) {
      count = std::min(chunk.size(), static_cast<std::size_t>(end - next));
      kernel::checked_entry_points<kernel::chunk_calls>().mix({std::to_address(next), count, salt},
                                                              chunk.data());
      next += static_cast<std::iter_difference_t<Next>>(count);
    } else if constexpr (kernel_mixes<given>) {
      for (; count < chunk.size() && next != end; ++next) {
        const given key = *next;
        check_in_range<Key>(key);
        chunk[count++].value = key_word(key);
      }
      kernel::checked_entry_points<kernel::chunk_calls>().mix({chunk.data(), count, salt},
                                                              chunk.data());
    } else {
      for (; count < chunk.size() && next != end; ++next) {
        prefetch_string(next, end);
        chunk[count++] = operator()<given>(*next);
      }
    }
    return count;
  }

  /// Strings in an array keep their characters elsewhere, and waiting for those is most of the cost
  /// of hashing them.
  template <std::input_iterator Next, std::sentinel_for<Next> End>
  [[gnu::always_inline]] static void prefetch_string(const Next& next, const End& end) {
    using given = std::iter_value_t<Next>;
    if constexpr (std::contiguous_iterator<Next> && std::sized_sentinel_for<End, Next> &&
                  one_of<given, std::string, std::string_view>) {
      constexpr std::ptrdiff_t ahead = 16;
      if (end - next <= ahead) return;
      const std::string_view later = next[ahead];
      __builtin_prefetch(later.data());
      __builtin_prefetch(later.data() + later.size());
    }
  }
};

}  // namespace bloomery::detail

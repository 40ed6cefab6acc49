// `key_hashing`, the part of a filter that turns keys into digests: one key at a time, or a range
// of keys in chunks of at most 1,024 digests.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <iterator>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "bloomery/detail/descriptor_hashing.hpp"
#include "bloomery/detail/kernel/entry_points.hpp"
#include "bloomery/detail/key_argument.hpp"  // IWYU pragma: export
#include "bloomery/detail/key_conversion.hpp"
#include "bloomery/detail/template_arguments.hpp"
#include "bloomery/digest.hpp"
#include "bloomery/error.hpp"
#include "bloomery/policy/hasher.hpp"

namespace bloomery::detail {

/// A pair of iterators as a range. Clang 14 cannot compile libstdc++'s `std::ranges::subrange`.
template <std::input_iterator First, std::sentinel_for<First> Last>
struct iterator_pair {
  First first;
  Last last;

  [[nodiscard]] First begin() const requires std::copyable<First> { return first; }
  [[nodiscard]] First begin() requires(!std::copyable<First>) { return std::move(first); }
  [[nodiscard]] Last end() const { return last; }
};

/// Holds a filter's seed, and hashes whatever the filter accepts as a `Key`.
template <class Key, class Hasher, class Digest>
struct key_hashing {
  seed salt;

  key_hashing() noexcept : key_hashing(seed{}) {}

  /// A seed from a filter of release 1.0 or 1.1 keeps `key_form::earlier` (see digest.hpp). Any
  /// other seed gets `key_form::portable` with the default hasher, and `key_form::unset` with
  /// others.
  explicit key_hashing(seed filter_seed) noexcept : salt(filter_seed) {
    check_hasher<Key, Hasher, Digest>();
    if (salt.form == key_form::earlier) return;
    salt.form = std::same_as<Hasher, default_hasher> ? key_form::portable : key_form::unset;
  }

  /// Throws `std::invalid_argument` unless a filter with the seed `other` has the same digests.
  void check_same(seed other) const {
    if (other != salt) {
      fail<std::invalid_argument>("the filters differ in seed: ", salt.value, " and ", other.value);
    }
    if (other.form != salt.form && identity_of<Hasher, Key>().hasher == portable_hasher_name) {
      fail<std::invalid_argument>(key_form_mismatch_message);
    }
  }

  /// Returns the digest of the `Key` that `key` stands for; a digest is returned unchanged. Throws
  /// `std::invalid_argument` for a null string, or a number outside the range of an integer `Key`.
  template <key_argument<Key, Hasher, Digest> Arg>
  Digest operator()(const Arg& key) const {
    if constexpr (std::same_as<Arg, Digest>) {
      return key;
    } else if constexpr (!hasher_for<Hasher, Key, Digest>) {
      return {};  // `check_hasher` has reported the compile error; this avoids further ones.
    } else if constexpr (hashed_as_string_view<Arg, Key, Hasher, Digest>) {
      return (*this)(string_view_for<Arg>(std::ranges::data(key), std::ranges::size(key)));
    } else if constexpr (hashed_without_conversion<Arg, Key, Hasher>) {
      check_in_range<Key>(key);
      return Hasher{}(key, salt);
    } else if constexpr (hashed_as_bytes<Arg, Key, Hasher>) {
      return Hasher{}(key_bytes(key), salt);
    } else {
      return with_converted_key<Key>(
          key, [this](const Key& converted) { return Hasher{}(converted, salt); });
    }
  }

  /// The digest of an `Arg` is `mix` of one word, which the SIMD kernels compute for many at once.
  template <class Arg>
  static constexpr bool kernel_can_hash = (std::same_as<Hasher, default_hasher> && word_key<Arg> &&
                                           hashed_without_conversion<Arg, Key, Hasher>);

  /// `Keys` is an array of 64-bit integers that need no range check, so that the kernels can hash
  /// it in place.
  template <class Keys, class Arg = std::ranges::range_value_t<Keys>>
  static constexpr bool is_integer_array = (std::ranges::contiguous_range<Keys> &&
                                            std::ranges::sized_range<Keys> && std::integral<Arg> &&
                                            sizeof(Arg) == sizeof(word) && kernel_can_hash<Arg> &&
                                            !needs_range_check<Arg, Key>);

  /// Returns the unhashed keys with the seed, for a kernel that hashes and probes in one pass.
  template <std::ranges::input_range Keys>
  [[nodiscard]] kernel::integers integers(Keys& keys) const requires is_integer_array<Keys> {
    return {std::ranges::data(keys), std::ranges::size(keys), salt};
  }

  /// Passes `consume` the digests of `keys`, in order and at most `kernel::chunk_size` at a time.
  /// An array of digests is passed on without copying.
  template <std::ranges::input_range Keys, std::invocable<std::span<const Digest>> Consume>
  void for_each_chunk(Keys& keys, Consume consume) const {
    if constexpr (std::ranges::contiguous_range<Keys> && std::ranges::sized_range<Keys> &&
                  std::same_as<std::ranges::range_value_t<Keys>, Digest>) {
      const std::span<const Digest> digests(std::ranges::data(keys), std::ranges::size(keys));
      for (std::size_t offset = 0; offset < digests.size(); offset += kernel::chunk_size) {
        consume(digests.subspan(offset, std::min(kernel::chunk_size, digests.size() - offset)));
      }
    } else {
      alignas(cache_line_bytes) std::array<Digest, kernel::chunk_size> chunk;
      auto next = std::ranges::begin(keys);
      for (const auto end = std::ranges::end(keys); next != end;) {
        consume(std::span<const Digest>(chunk.data(), hash_into<Keys>(chunk, next, end)));
      }
    }
  }

 private:
  /// Hashes keys into `chunk` until it is full or `next` reaches `end`. Advances `next`, and
  /// returns the number of digests.
  template <class Keys, std::input_iterator Iterator, std::sentinel_for<Iterator> End>
  std::size_t hash_into(std::span<Digest> chunk, Iterator& next, const End& end) const {
    using element = std::iter_value_t<Iterator>;
    std::size_t count = 0;
    if constexpr (is_integer_array<Keys> && std::sized_sentinel_for<End, Iterator>) {
      count = std::min(chunk.size(), static_cast<std::size_t>(end - next));
      kernel::checked_entry_points<kernel::chunk_calls>().mix({std::to_address(next), count, salt},
                                                              chunk.data());
      next += static_cast<std::iter_difference_t<Iterator>>(count);
    } else if constexpr (kernel_can_hash<element>) {
      // Gathers the keys' words in `chunk`, and then hashes them in place.
      for (; count < chunk.size() && next != end; ++next) {
        const element key = *next;
        check_in_range<Key>(key);
        chunk[count++].value = key_word(key);
      }
      kernel::checked_entry_points<kernel::chunk_calls>().mix({chunk.data(), count, salt},
                                                              chunk.data());
    } else {
      for (; count < chunk.size() && next != end; ++next) {
        prefetch_later_string(next, end);
        chunk[count++] = operator()<element>(*next);
      }
    }
    return count;
  }

  /// In an array of strings, prefetches the characters of a string further on. The characters lie
  /// outside the array, and the cache misses on them are most of the cost of hashing.
  template <std::input_iterator Iterator, std::sentinel_for<Iterator> End>
  [[gnu::always_inline]] static void prefetch_later_string(const Iterator& next, const End& end) {
    using element = std::iter_value_t<Iterator>;
    if constexpr (std::contiguous_iterator<Iterator> && std::sized_sentinel_for<End, Iterator> &&
                  one_of<element, std::string, std::string_view>) {
      constexpr std::ptrdiff_t prefetch_distance = 16;
      if (end - next <= prefetch_distance) return;
      const std::string_view later = next[prefetch_distance];
      __builtin_prefetch(later.data());
      __builtin_prefetch(later.data() + later.size());
    }
  }
};

}  // namespace bloomery::detail

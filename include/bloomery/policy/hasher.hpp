// What a hasher is, and the default one, whose encodings are frozen.
#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

#include <boost/container_hash/hash.hpp>
#include <boost/uuid/uuid.hpp>

#include "bloomery/descriptor.hpp"
#include "bloomery/detail/fields.hpp"
#include "bloomery/detail/key_checks.hpp"
#include "bloomery/detail/key_identity.hpp"
#include "bloomery/detail/key_numbers.hpp"
#include "bloomery/digest.hpp"
#include "bloomery/mix.hpp"
#include "bloomery/policy/key.hpp"

namespace bloomery {

/// A hasher turns a key and a seed into a digest whose bits are all evenly mixed. Its `name` is
/// stored with the filter: one that hashes differently needs another name. It may also have
///
///     template <class Key> static hash_identity identity();  // tells key types apart on load
///     template <class Key, class Other> static constexpr bool same_key;  // needs no conversion
template <class H, class Key, class Digest = digest>
concept hasher_for = std::default_initializable<H> && requires(const H& hasher, const Key& key) {
  { H::name } -> std::convertible_to<std::string_view>;
  { hasher(key, seed{}) } -> std::same_as<Digest>;
};

/// XXH3 for strings and bytes, `mix` for numbers and times, a chain of both for pairs and tuples,
/// and Boost.ContainerHash followed by `mix` for everything else. With the seed of a filter that
/// has this hasher, UUIDs and wide text count as bytes too: see `detail::key_form`.
struct default_hasher {
  static constexpr std::string_view name = detail::first_hasher;

  template <class Key, class Other>
  static constexpr bool same_key = (detail::plain_string_key<Key> &&
                                    detail::plain_string_key<Other>) ||
                                   detail::same_wide_text<Key, Other> ||
                                   (detail::integer_key<Key> && detail::integer_key<Other> &&
                                    !std::is_enum_v<Key> && !std::is_enum_v<Other>);

  template <detail::default_key Key>
  digest operator()(const Key& key, seed salt) const {
    // A string is its bytes, even if it would not do as a filter's `Key`.
    if constexpr (!detail::plain_string_key<Key>) detail::check_key<Key>();
    if constexpr (detail::word_key<Key>) {
      return mix(detail::key_word(key), salt);
    } else if constexpr (detail::integer_key<Key>) {
      return of_wide_integer(static_cast<__uint128_t>(key), salt);
    } else if constexpr (!detail::has_default_hash<Key>) {
      return {};  // Only in a program that has failed to compile.
    } else if constexpr (detail::time_key<Key>) {
      return (*this)(detail::ticks_of(key), salt);
    } else if constexpr (detail::fielded_key<Key>) {
      return (*this)(key_fields(key), salt);
    } else if constexpr (detail::string_key<Key>) {
      return {detail::xxh3(detail::key_bytes(key), salt.value)};
    } else if constexpr (detail::wide_text_key<Key>) {
      const detail::text_view<Key> text = detail::text_of(key);
      if (salt.form == detail::key_form::portable) return of_bytes(std::span(text), salt);
      return mix(boost::hash_range(text.data(), text.data() + text.size()), salt);
    } else if constexpr (detail::is_tuple<Key>) {
      digest result = mix(std::tuple_size_v<Key>, salt);
      const auto absorb = [&](const auto&... fields) {
        ((result = mix(result.value, seed{of_field(fields, salt).value})), ...);
      };
      std::apply(absorb, key);
      return result;
    } else {
      if constexpr (std::same_as<Key, boost::uuids::uuid>) {
        if (salt.form == detail::key_form::portable) {
          return of_bytes(std::span(key.begin(), key.end()), salt);
        }
      }
      return mix(boost::hash<Key>{}(key), salt);
    }
  }

  /// For a hasher that builds on this one. A filter of this one stores `identity_of`.
  template <detail::default_key Key>
  [[nodiscard]] static hash_identity identity() {
    return detail::default_identity<Key, detail::key_form::earlier>();
  }

 private:
  template <class Item, std::size_t Extent>
  static digest of_bytes(std::span<const Item, Extent> items, seed salt) noexcept {
    return {detail::xxh3(std::as_bytes(items), salt.value)};
  }

  /// The format counts the extent of a field that is an array of any character but `char`. What
  /// follows its first NUL is taken as zeros.
  template <class Field>
  digest of_field(const Field& field, seed salt) const {
    if constexpr (detail::padded_field<Field>) {
      std::basic_string padded(detail::text_of(field));
      padded.resize(std::extent_v<Field>);
      return (*this)(padded, salt);
    } else {
      return (*this)(field, salt);
    }
  }

  /// A value that fits 64 bits is the same key as at that width.
  static digest of_wide_integer(__uint128_t key, seed salt) noexcept {
    const auto low = static_cast<std::uint64_t>(key);
    const auto high = static_cast<std::uint64_t>(key >> 64);
    const bool fits = high == 0 || (~high == 0 && (low >> 63) != 0);
    return mix(low, fits ? salt : seed{mix(high, salt).value});
  }
};

/// What a filter stores about its hasher and key type.
template <class Hasher, class Key>
[[nodiscard]] hash_identity identity_of() {
  if constexpr (std::same_as<Hasher, default_hasher> && detail::default_key<Key>) {
    return detail::default_identity<Key, detail::key_form::portable>();
  } else if constexpr (requires { Hasher::template identity<Key>(); }) {
    return Hasher::template identity<Key>();
  } else {
    return {.hasher = std::string(Hasher::name), .key_encoding = "unspecified"};
  }
}

}  // namespace bloomery

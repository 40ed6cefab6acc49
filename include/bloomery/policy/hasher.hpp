// The hasher policy, which turns a key into a digest, and `default_hasher`. Stored filters depend
// on the default hasher's digests, so those must never change.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

#include <boost/container_hash/hash.hpp>

#include "bloomery/detail/key_checks.hpp"
#include "bloomery/detail/key_identity.hpp"
#include "bloomery/detail/key_numbers.hpp"
#include "bloomery/detail/xxh3.hpp"
#include "bloomery/digest.hpp"
#include "bloomery/hash_identity.hpp"
#include "bloomery/mix.hpp"
#include "bloomery/policy/key.hpp"

namespace bloomery {

/// A hasher turns a key and a seed into a digest whose bits are all well mixed. Its `name` is
/// stored with the filter, so a hasher that changes its digests needs a new name. Two members are
/// optional:
///
///     // What a file records, so that loading it with another key type fails.
///     template <class Key> static hash_identity identity();
///     // True if an `Other` has the digest of the equal `Key`, and so needs no conversion.
///     template <class Key, class Other> static constexpr bool same_key;
template <class H, class Key, class Digest = digest>
concept hasher_for = std::default_initializable<H> && requires(const H& hasher, const Key& key) {
  { H::name } -> std::convertible_to<std::string_view>;
  { hasher(key, seed{}) } -> std::same_as<Digest>;
};

/// Hashes strings and bytes with XXH3, and numbers and times with `mix`. Hashes pairs, tuples and
/// types with `key_fields` field by field, and all other types with `boost::hash` and then `mix`.
/// UUIDs and wide text are hashed as bytes or by Boost, as the seed's `detail::key_form` says.
struct default_hasher {
  static constexpr std::string_view name = detail::default_hasher_name;

  template <class Key, class Other>
  static constexpr bool same_key = (detail::plain_string_key<Key> &&
                                    detail::plain_string_key<Other>) ||
                                   detail::same_wide_text<Key, Other> ||
                                   (detail::integer_key<Key> && detail::integer_key<Other> &&
                                    !std::is_enum_v<Key> && !std::is_enum_v<Other>);

  /// Returns the digest of `key`. Throws `std::invalid_argument` for a null pointer to text.
  template <detail::default_hashable Key>
  digest operator()(const Key& key, seed salt) const {
    // Any string may be hashed as its bytes, even one that `check_key` refuses as a filter's `Key`.
    if constexpr (!detail::plain_string_key<Key>) detail::check_key<Key>();
    if constexpr (detail::word_key<Key>) {
      return mix(detail::key_word(key), salt);
    } else if constexpr (detail::integer_key<Key>) {
      return hash_int128(static_cast<__uint128_t>(key), salt);
    } else if constexpr (!detail::all_parts_hashable<Key>) {
      return {};  // `check_key` has reported the compile error; this avoids further ones.
    } else if constexpr (detail::time_key<Key>) {
      return (*this)(detail::tick_count(key), salt);
    } else if constexpr (detail::has_key_fields<Key>) {
      return (*this)(key_fields(key), salt);
    } else if constexpr (detail::string_key<Key>) {
      return {detail::xxh3(detail::key_bytes(key), salt.value)};
    } else if constexpr (detail::wide_text_key<Key>) {
      const detail::text_view<Key> text = detail::as_string_view(key);
      if (salt.form == detail::key_form::portable) return hash_bytes(std::span(text), salt);
      return mix(boost::hash_range(text.data(), text.data() + text.size()), salt);
    } else if constexpr (detail::is_tuple<Key>) {
      // Each field's digest is the seed with which the running digest is mixed again.
      digest result = mix(std::tuple_size_v<Key>, salt);
      const auto mix_in_fields = [&](const auto&... fields) {
        ((result = mix(result.value, seed{hash_field(fields, salt).value})), ...);
      };
      std::apply(mix_in_fields, key);
      return result;
    } else {
      if constexpr (std::same_as<Key, boost::uuids::uuid>) {
        if (salt.form == detail::key_form::portable) {
          return hash_bytes(std::span(key.begin(), key.end()), salt);
        }
      }
      return mix(boost::hash<Key>{}(key), salt);
    }
  }

  /// Returns the identity for a user's hasher that forwards to this one, and so hashes as releases
  /// 1.0 and 1.1 did. A filter that uses `default_hasher` itself stores `identity_of` instead.
  template <detail::default_hashable Key>
  [[nodiscard]] static hash_identity identity() {
    return detail::default_identity<Key, detail::key_form::earlier>();
  }

 private:
  template <class Element, std::size_t Extent>
  static digest hash_bytes(std::span<const Element, Extent> elements, seed salt) noexcept {
    return {detail::xxh3(std::as_bytes(elements), salt.value)};
  }

  /// Hashes one field of a tuple. For an array of any character type but `char`, the stored format
  /// requires hashing the whole extent, with zeros in place of whatever follows the first NUL.
  template <class Field>
  digest hash_field(const Field& field, seed salt) const {
    if constexpr (detail::zero_padded_field<Field>) {
      std::basic_string padded(detail::as_string_view(field));
      padded.resize(std::extent_v<Field>);
      return (*this)(padded, salt);
    } else {
      return (*this)(field, salt);
    }
  }

  /// Hashes a 128-bit integer. A value that fits in 64 bits, signed or unsigned, gets the digest of
  /// that 64-bit integer.
  static digest hash_int128(__uint128_t key, seed salt) noexcept {
    const auto low = static_cast<std::uint64_t>(key);
    const auto high = static_cast<std::uint64_t>(key >> 64);
    const bool fits_64_bits = high == 0 || (~high == 0 && (low >> 63) != 0);
    return mix(low, fits_64_bits ? salt : seed{mix(high, salt).value});
  }
};

/// Returns what a new filter stores about its hasher and key type.
template <class Hasher, class Key>
[[nodiscard]] hash_identity identity_of() {
  if constexpr (std::same_as<Hasher, default_hasher> && detail::default_hashable<Key>) {
    return detail::default_identity<Key, detail::key_form::portable>();
  } else if constexpr (requires { Hasher::template identity<Key>(); }) {
    return Hasher::template identity<Key>();
  } else {
    return {.hasher = std::string(Hasher::name), .key_encoding = "unspecified"};
  }
}

}  // namespace bloomery

// Builds the `hash_identity` that a filter with the default hasher stores for its key type. The
// encodings, such as "(string,float[64])", are part of the file format; docs/reference.md has them.
#pragma once

#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "bloomery/detail/key_elements.hpp"
#include "bloomery/detail/key_fingerprints.hpp"
#include "bloomery/digest.hpp"
#include "bloomery/error.hpp"
#include "bloomery/hash_identity.hpp"
#include "bloomery/policy/key.hpp"

namespace bloomery::detail {

/// The user vouches, in `key_traits`, that the type's `hash_value` is the same everywhere.
template <class Key>
concept has_stable_hash = requires {
  requires key_traits<Key>::stable;
};

/// An array of any character type but `char`. As a field of a tuple it is hashed with zeros up to
/// its extent, so the extent affects the digest.
template <class Field>
concept zero_padded_field = character_array<Field> && !std::convertible_to<Field, std::string_view>;

/// Appends the encoding of `Key`, a key or a field of one, to `identity.key_encoding`. Also sets
/// the hasher's name or the fingerprint where `Key` calls for that.
template <class Key, key_form Form>
void append_key_encoding(hash_identity& identity) {
  constexpr bool portable = Form == key_form::portable;
  std::string& encoding = identity.key_encoding;
  if constexpr (integer_key<Key>) {
    encoding += "integer";
  } else if constexpr (std::floating_point<Key>) {
    encoding += "float";
    // A `long double` is hashed as a `double`.
    if (portable) encoding += std::same_as<Key, float> ? "[32]" : "[64]";
  } else if constexpr (time_key<Key>) {
    encoding += text(is_duration<Key> ? "duration<" : "time<", Key::period::num, '/',
                     Key::period::den, '>');
    append_key_encoding<typename Key::rep, Form>(identity);
  } else if constexpr (has_key_fields<Key>) {
    append_key_encoding<typename field_tuple<Key>::type, Form>(identity);
  } else if constexpr (string_key<Key>) {
    encoding += "string";
  } else if constexpr (is_tuple<Key>) {
    encoding += '(';
    const auto append_one_field = [&]<class Field>(std::type_identity<Field>, std::size_t index) {
      if (index != 0) encoding += ',';
      append_key_encoding<Field, Form>(identity);
      if constexpr (portable && zero_padded_field<Field>) {
        encoding += text('[', std::extent_v<Field>, ']');
      }
    };
    [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      (append_one_field(std::type_identity<std::remove_cvref_t<std::tuple_element_t<Index, Key>>>{},
                        Index),
       ...);
    }
    (std::make_index_sequence<std::tuple_size_v<Key>>{});
    encoding += ')';
  } else {
    if constexpr (portable && wide_text_key<Key>) {
      identity.hasher = portable_hasher_name;
      encoding += sizeof(typename text_view<Key>::value_type) == 2 ? "utf16" : "utf32";
    } else if constexpr (portable && std::same_as<Key, boost::uuids::uuid>) {
      identity.hasher = portable_hasher_name;
      encoding += "uuid";
    } else {
      encoding += "hash_value";
      if constexpr (!has_stable_hash<Key>) identity.fingerprint = boost_hash_fingerprint();
    }
    if constexpr (requires { key_traits<Key>::tag; }) (encoding += ':') += key_traits<Key>::tag;
  }
}

/// Returns the default hasher's identity for `Key` under the scheme `Form`. `key_form` in
/// digest.hpp describes the earlier and the portable scheme.
template <class Key, key_form Form>
[[nodiscard]] hash_identity default_identity() {
  hash_identity identity{.hasher = std::string(default_hasher_name), .key_encoding = ""};
  append_key_encoding<Key, Form>(identity);
  // A portable identity differs from the earlier one only if it has `portable_hasher_name`, or a
  // size in brackets as in "float[64]".
  if (identity.hasher == portable_hasher_name ||
      identity.key_encoding.find('[') != std::string::npos) {
    identity.earlier = default_identity<Key, key_form::earlier>;
  }
  if constexpr (any_boost_hashed_type<may_use_standard_hash, Key> && !has_stable_hash<Key>) {
    if (detail::any_uses_standard_hash(boost_hashed_types<Key>())) {
      identity.key_encoding += text(standard_hash_prefix, standard_hash_fingerprint<Key>());
    }
  }
  return identity;
}

}  // namespace bloomery::detail

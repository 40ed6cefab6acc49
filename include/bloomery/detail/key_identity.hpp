// What a filter with the default hasher records about its key type.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <numeric>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <typeindex>
#include <utility>
#include <vector>

#include <boost/container_hash/hash.hpp>
#include <boost/uuid/uuid.hpp>
#include <boost/version.hpp>

#include "bloomery/descriptor.hpp"
#include "bloomery/detail/key_checks.hpp"
#include "bloomery/mix.hpp"
#include "bloomery/policy/key.hpp"

namespace bloomery::detail {

/// Changes when `boost::hash` does. It is a template so that it is compiled in the user's program,
/// with the user's Boost and the user's signedness of `char`.
template <class = void>
std::uint64_t boost_hash_fingerprint() {
  std::size_t combined = 0;
  boost::hash_combine(combined, std::string("caf\xc3\xa9 \xff"));
  boost::hash_combine(combined, std::vector<int>{1, -2, 3});
  boost::hash_combine(combined, std::pair(std::numeric_limits<std::int64_t>::min() / 3, 0.1));
  // Boost.Uuid changed its hash in 1.86, when these samples had last changed in 1.81. Any type's
  // `hash_value` may use it.
  if constexpr (BOOST_VERSION >= 108100) {
    boost::uuids::uuid sample{};
    std::iota(sample.begin(), sample.end(), std::uint8_t{0xf0});
    return refined_fingerprint(combined, mix(hash_value(sample), {}).value);
  }
  return combined | 1;  // Zero means "no fingerprint".
}

template <class Key>
concept stable_key = requires {
  requires key_traits<Key>::stable;
};

template <class T>
using is_type_index = std::is_same<T, std::type_index>;

/// Changes when the standard library's hash of paths does, or of types if `Key` holds one.
template <class Key>
std::uint32_t standard_hash_fingerprint() {
  std::uint64_t sample = hash_value(std::filesystem::path("/a/sample/of the hash.txt"));
  if constexpr (boost_meets<is_type_index, Key>()) sample ^= typeid(int).hash_code();
  return static_cast<std::uint32_t>(mix(sample, {}).value);
}

/// A field whose extent counts in its digest.
template <class Field>
concept padded_field = character_array<Field> && !std::convertible_to<Field, std::string_view>;

/// Adds what a filter of one of the two forms records about a key, or about a field of one.
template <class Key, key_form Form>
void add_encoding(hash_identity& into) {
  constexpr bool portable = Form == key_form::portable;
  std::string& encoding = into.key_encoding;
  if constexpr (integer_key<Key>) {
    encoding += "integer";
  } else if constexpr (std::floating_point<Key>) {
    encoding += "float";
    // A wider one is hashed as a double.
    if (portable) encoding += std::same_as<Key, float> ? "[32]" : "[64]";
  } else if constexpr (time_key<Key>) {
    encoding += text(is_duration<Key> ? "duration<" : "time<", Key::period::num, '/',
                     Key::period::den, '>');
    add_encoding<typename Key::rep, Form>(into);
  } else if constexpr (fielded_key<Key>) {
    add_encoding<typename fields_of<Key>::type, Form>(into);
  } else if constexpr (string_key<Key>) {
    encoding += "string";
  } else if constexpr (is_tuple<Key>) {
    encoding += '(';
    const auto add_field = [&]<class Field>(std::type_identity<Field>, std::size_t index) {
      if (index != 0) encoding += ',';
      add_encoding<Field, Form>(into);
      if (portable && padded_field<Field>) encoding += text('[', std::extent_v<Field>, ']');
    };
    [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      (add_field(std::type_identity<std::remove_cvref_t<std::tuple_element_t<Index, Key>>>{},
                 Index),
       ...);
    }
    (std::make_index_sequence<std::tuple_size_v<Key>>{});
    encoding += ')';
  } else {
    if constexpr (portable && wide_text_key<Key>) {
      into.hasher = portable_hasher;
      encoding += sizeof(typename text_view<Key>::value_type) == 2 ? "utf16" : "utf32";
    } else if constexpr (portable && std::same_as<Key, boost::uuids::uuid>) {
      into.hasher = portable_hasher;
      encoding += "uuid";
    } else {
      encoding += "hash_value";
      if constexpr (!stable_key<Key>) into.fingerprint = boost_hash_fingerprint();
    }
    if constexpr (requires { key_traits<Key>::tag; }) (encoding += ':') += key_traits<Key>::tag;
  }
}

template <class Key, key_form Form>
[[nodiscard]] hash_identity default_identity() {
  hash_identity result{.hasher = std::string(first_hasher), .key_encoding = ""};
  add_encoding<Key, Form>(result);
  // Only that hasher and sizes in brackets are new in the portable form.
  if (result.hasher == portable_hasher || result.key_encoding.find('[') != std::string::npos)
    result.earlier = default_identity<Key, key_form::earlier>;
  if constexpr (boost_meets<has_standard_hash, Key>() && !stable_key<Key>) {
    result.key_encoding += text(standard_hash_mark, standard_hash_fingerprint<Key>());
  }
  return result;
}

}  // namespace bloomery::detail

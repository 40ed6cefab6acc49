// The families of key that the default hasher knows, and how a user's type joins one.
#pragma once

#include <concepts>
#include <cstddef>
#include <ranges>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include <boost/container_hash/hash.hpp>

namespace bloomery {

/// Specialise this for a type that is hashed by `hash_value`, with either member or both.
///
///     static constexpr std::string_view tag = "url-v2";  // stored, and compared on load
///     static constexpr bool stable = true;  // `hash_value` does not depend on Boost or the CPU
template <class Key>
struct key_traits {};

namespace detail {

template <class T, class... Candidates>
concept one_of = (std::same_as<T, Candidates> || ...);

template <class Key>
concept has_own_hash = requires(const Key& key) {
  hash_value(key);
};

template <class Key>
concept byte_range = std::ranges::contiguous_range<Key> && std::ranges::sized_range<Key> &&
                     one_of < std::ranges::range_value_t<Key>,
char, signed char, unsigned char, char8_t, std::byte > ;

/// Strings, literals and arrays of bytes: hashed as their bytes.
template <class Key>
concept string_key = !has_own_hash<Key> &&
                     (std::convertible_to<const Key&, std::string_view> || byte_range<const Key>);

/// Hashed by value, whatever the width.
template <class Key>
concept integer_key =
    std::integral<Key> || std::is_enum_v<Key> || one_of<Key, __int128_t, __uint128_t>;

/// The keys that fit one word, which the kernels mix many at a time.
template <class Key>
concept word_key = (integer_key<Key> && sizeof(Key) <= 8) || std::floating_point<Key>;

template <class Key>
inline constexpr bool is_tuple = false;
template <class... Fields>
inline constexpr bool is_tuple<std::tuple<Fields...>> = true;
template <class First, class Second>
inline constexpr bool is_tuple<std::pair<First, Second>> = true;

/// A type that shows its fields as a tuple, through a `key_fields` found beside it.
template <class Key>
concept fielded_key = requires(const Key& key) {
  requires is_tuple<decltype(key_fields(key))>;
};

template <class Key>
concept boost_hashed_key = has_own_hash<Key> || requires(const Key& key) {
  boost::hash_value(key);
};

template <class Key>
concept default_key = integer_key<Key> || std::floating_point<Key> || string_key<Key> ||
    is_tuple<Key> || fielded_key<Key> || boost_hashed_key<Key>;

}  // namespace detail
}  // namespace bloomery

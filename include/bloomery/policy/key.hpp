// The families of key that the default hasher knows, and how a user's type joins one.
#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <ranges>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include <boost/container_hash/hash.hpp>

#include "bloomery/error.hpp"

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

template <class Char>
concept character = one_of < std::remove_cv_t<Char>,
char, wchar_t, char8_t, char16_t, char32_t > ;

template <class T>
concept character_array = std::is_bounded_array_v<T> && character<std::remove_extent_t<T>>;

template <class T>
concept character_pointer = std::is_pointer_v<T> && character<std::remove_pointer_t<T>>;

/// Throws `std::invalid_argument` if `value` is a null pointer to characters.
template <class Value>
constexpr void check_not_null([[maybe_unused]] const Value& value) {
  if constexpr (character_pointer<Value>) {
    if (value == nullptr) [[unlikely]]
      fail<std::invalid_argument>("the key is a null pointer, and not text");
  }
}

// The language's own spellings of text. `text_of` has an overload for each.

/// An array ends at its first NUL, or else at its extent.
template <character_array Array>
constexpr auto text_of(const Array& array) noexcept {
  const std::basic_string_view all(array, std::extent_v<Array>);
  return all.substr(0, all.find(std::remove_extent_t<Array>{}));
}
template <character_pointer Pointer>
constexpr auto text_of(const Pointer& pointer) {
  check_not_null(pointer);
  return std::basic_string_view(pointer);
}
template <class Text, class Char = typename Text::value_type>
requires character<Char> && one_of<Text, std::basic_string<Char>, std::basic_string_view<Char>>
constexpr std::basic_string_view<Char> text_of(const Text& text) noexcept { return text; }

template <class Key>
concept text_key = requires(const Key& key) {
  detail::text_of(key);
};

template <text_key Key>
using text_view = decltype(detail::text_of(std::declval<const Key&>()));

template <class Key>
concept wide_text_key = text_key<Key> &&(sizeof(typename text_view<Key>::value_type) > 1);

/// Text is never asked, or it would find the function of any type that it converts to.
template <class Key>
concept has_own_hash = !text_key<Key> && requires(const Key& key) {
  hash_value(key);
};

template <class Key>
concept byte_range = std::ranges::contiguous_range<Key> && std::ranges::sized_range<Key> &&
                     one_of < std::ranges::range_value_t<Key>,
char, signed char, unsigned char, char8_t, std::byte > ;

/// Narrow text and runs of bytes: what `key_bytes` takes.
template <class Key>
concept string_key = (text_key<Key> && !wide_text_key<Key>) ||
                     (!has_own_hash<Key> && !std::is_null_pointer_v<Key> &&
                      (std::convertible_to<const Key&, std::string_view> || byte_range<const Key>));

template <string_key Key>
std::span<const std::byte> key_bytes(const Key& key) {
  if constexpr (text_key<Key>) {
    const text_view<Key> characters = detail::text_of(key);
    return std::as_bytes(std::span(characters));
  } else if constexpr (std::convertible_to<const Key&, std::string_view>) {
    const std::string_view characters = key;
    return std::as_bytes(std::span(characters));
  } else {
    return std::as_bytes(std::span(std::ranges::data(key), std::ranges::size(key)));
  }
}

/// Hashed by value, whatever the width.
template <class Key>
concept integer_key =
    std::integral<Key> || std::is_enum_v<Key> || one_of<Key, __int128_t, __uint128_t>;

/// The keys that fit one word, which the kernels mix many at a time.
template <class Key>
concept word_key = (integer_key<Key> && sizeof(Key) <= 8) || std::floating_point<Key>;

template <class Key>
inline constexpr bool is_duration = false;
template <class Count, class Period>
inline constexpr bool is_duration<std::chrono::duration<Count, Period>> = true;

template <class Key>
inline constexpr bool is_time_point = false;
template <class Clock, class Duration>
inline constexpr bool is_time_point<std::chrono::time_point<Clock, Duration>> = true;

template <class Key>
concept boost_hashed_key = has_own_hash<Key> || requires(const Key& key) {
  boost::hash_value(key);
};

/// Hashed as its count of ticks, unless the program has given it a `hash_value`.
template <class Key>
concept time_key = (is_duration<Key> || is_time_point<Key>)&&!boost_hashed_key<Key>;

template <time_key Key>
constexpr typename Key::rep ticks_of(const Key& key) {
  if constexpr (is_duration<Key>) {
    return key.count();
  } else {
    return key.time_since_epoch().count();
  }
}

template <class Key>
inline constexpr bool is_tuple = false;
template <class... Fields>
inline constexpr bool is_tuple<std::tuple<Fields...>> = true;
template <class First, class Second>
inline constexpr bool is_tuple<std::pair<First, Second>> = true;

/// A type that shows its fields as a tuple, through a `key_fields` found beside it.
template <class Key>
concept fielded_key = !text_key<Key> && requires(const Key& key) {
  requires is_tuple<decltype(key_fields(key))>;
};

/// The tuple of a key that is one, or that has fields.
template <class Key>
struct fields_of : std::type_identity<Key> {};
template <fielded_key Key>
struct fields_of<Key> : std::type_identity<decltype(key_fields(std::declval<const Key&>()))> {};

/// What the default hasher takes as bytes. Fields come first.
template <class Key>
concept plain_string_key = string_key<Key> && !fielded_key<Key>;

template <class Key, class Other>
concept same_wide_text =
    wide_text_key<Key> && wide_text_key<Other> && std::same_as<text_view<Key>, text_view<Other>>;

template <class Key>
concept default_key = integer_key<Key> || std::floating_point<Key> || string_key<Key> ||
    text_key<Key> || time_key<Key> || is_tuple<Key> || fielded_key<Key> || boost_hashed_key<Key>;

}  // namespace detail
}  // namespace bloomery

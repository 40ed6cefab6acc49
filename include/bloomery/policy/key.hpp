// Classifies key types for the default hasher: text, bytes, numbers, times, tuples, and types that
// `boost::hash` takes. A user's type becomes a key through either of two functions in its
// namespace:
//
//     auto key_fields(const T&);         // returns a pair or tuple of keys, such as by std::tie
//     std::size_t hash_value(const T&);  // Boost.ContainerHash's extension point
#pragma once

// Every filter includes this header, so it avoids <chrono> and <ranges>, which are slow to compile.
// <mutex> has to declare `duration` and `time_point` for its timed locks, and <span> the range
// concepts for its constructors.
#include <concepts>
#include <cstddef>
#include <iterator>
#include <mutex>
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

/// Controls what a file records about a key type that is hashed by `hash_value`. Specialise it with
/// either member or both:
///
///     static constexpr std::string_view tag = "url-v2";  // stored, and compared on load
///     static constexpr bool stable = true;  // `hash_value` does not depend on Boost or the CPU
template <class Key>
struct key_traits {};

namespace detail {

template <class T, class... Candidates>
concept one_of = (std::same_as<T, Candidates> || ...);

// Text.

template <class Char>
concept character = (one_of<std::remove_cv_t<Char>, char, wchar_t, char8_t, char16_t, char32_t>);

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

/// Returns a view of an array's characters up to its first NUL, or of all if it has none.
template <character_array Array>
constexpr auto as_string_view(const Array& array) noexcept {
  const std::basic_string_view whole(array, std::extent_v<Array>);
  return whole.substr(0, whole.find(std::remove_extent_t<Array>{}));
}

/// Returns a view of a NUL-terminated string. Throws `std::invalid_argument` for a null pointer.
template <character_pointer Pointer>
constexpr auto as_string_view(const Pointer& pointer) {
  check_not_null(pointer);
  return std::basic_string_view(pointer);
}

template <class Text, class Char = typename Text::value_type>
requires character<Char> && one_of<Text, std::basic_string<Char>, std::basic_string_view<Char>>
constexpr std::basic_string_view<Char> as_string_view(const Text& text) noexcept { return text; }

/// A character array, a pointer to characters, or a standard string or string view.
template <class Key>
concept text_key = requires(const Key& key) {
  detail::as_string_view(key);
};

template <text_key Key>
using text_view = decltype(detail::as_string_view(std::declval<const Key&>()));

template <class Key>
concept wide_text_key = text_key<Key> &&(sizeof(typename text_view<Key>::value_type) > 1);

/// Both types are wide text, with the same character type.
template <class Key, class Other>
concept same_wide_text =
    wide_text_key<Key> && wide_text_key<Other> && std::same_as<text_view<Key>, text_view<Other>>;

// Types that are hashed by `boost::hash`.

/// Argument-dependent lookup finds a `hash_value` for the type. Text is excluded, because it would
/// match the `hash_value` of any type that it converts to.
template <class Key>
concept has_hash_value = !text_key<Key> && requires(const Key& key) {
  hash_value(key);
};

template <class Key>
concept boost_hashable = has_hash_value<Key> || requires(const Key& key) {
  boost::hash_value(key);
};

// Byte strings.

template <class Key>
concept byte_range = std::ranges::contiguous_range<Key> && std::ranges::sized_range<Key> &&
    (one_of<std::ranges::range_value_t<Key>, char, signed char, unsigned char, char8_t, std::byte>);

/// Other concepts use this `bool` instead of `byte_range`. The compiler expands a concept in full
/// at each use, even where `||` never reaches it, and the range concepts are very large.
template <class Key>
inline constexpr bool is_byte_range = byte_range<Key>;

/// A type that can be read as a string of bytes: text of one-byte characters, a contiguous range of
/// bytes, or anything that converts to `std::string_view`. The last two qualify only if they have
/// no `hash_value`.
template <class Key>
concept string_key = (text_key<Key> && !wide_text_key<Key>) ||
                     (!has_hash_value<Key> && !std::is_null_pointer_v<Key> &&
                      (std::convertible_to<const Key&, std::string_view> ||
                       is_byte_range<const Key>));

template <string_key Key>
std::span<const std::byte> key_bytes(const Key& key) {
  if constexpr (text_key<Key>) {
    const text_view<Key> characters = detail::as_string_view(key);
    return {reinterpret_cast<const std::byte*>(characters.data()), characters.size()};
  } else if constexpr (std::convertible_to<const Key&, std::string_view>) {
    const std::string_view characters = key;
    return {reinterpret_cast<const std::byte*>(characters.data()), characters.size()};
  } else {
    return std::as_bytes(std::span(std::ranges::data(key), std::ranges::size(key)));
  }
}

// Numbers.

/// An integer or an enum. Its digest depends on its value and not on its width.
template <class Key>
concept integer_key =
    std::integral<Key> || std::is_enum_v<Key> || one_of<Key, __int128_t, __uint128_t>;

/// A number that is hashed as one 64-bit word, so that SIMD kernels can hash many at a time.
template <class Key>
concept word_key = (integer_key<Key> && sizeof(Key) <= 8) || std::floating_point<Key>;

// Times.

template <class Key>
inline constexpr bool is_duration = false;
template <class Rep, class Period>
inline constexpr bool is_duration<std::chrono::duration<Rep, Period>> = true;

template <class Key>
inline constexpr bool is_time_point = false;
template <class Clock, class Duration>
inline constexpr bool is_time_point<std::chrono::time_point<Clock, Duration>> = true;

/// A duration or a time point for which the program has declared no `hash_value`. It is hashed as
/// its count of ticks.
template <class Key>
concept time_key = (is_duration<Key> || is_time_point<Key>)&&!boost_hashable<Key>;

template <time_key Key>
constexpr typename Key::rep tick_count(const Key& key) {
  if constexpr (is_duration<Key>) {
    return key.count();
  } else {
    return key.time_since_epoch().count();
  }
}

// Tuples, and types with `key_fields`.

/// True for `std::tuple` and `std::pair`, but not for classes derived from them.
template <class Key>
inline constexpr bool is_tuple = false;
template <class... Fields>
inline constexpr bool is_tuple<std::tuple<Fields...>> = true;
template <class First, class Second>
inline constexpr bool is_tuple<std::pair<First, Second>> = true;

/// Argument-dependent lookup finds a `key_fields` for the type, which returns a tuple or a pair.
template <class Key>
concept has_key_fields = !text_key<Key> && requires(const Key& key) {
  requires is_tuple<decltype(key_fields(key))>;
};

/// `type` is what `key_fields` returns for `Key`, or `Key` itself if it has no `key_fields`.
template <class Key>
struct field_tuple : std::type_identity<Key> {};
template <has_key_fields Key>
struct field_tuple<Key> : std::type_identity<decltype(key_fields(std::declval<const Key&>()))> {};

/// A `string_key` without `key_fields`. The default hasher hashes only these strings as bytes,
/// because `key_fields` takes precedence.
template <class Key>
concept plain_string_key = string_key<Key> && !has_key_fields<Key>;

/// A type for which the default hasher has a rule. `check_key` in key_checks.hpp still refuses some
/// of these types.
template <class Key>
concept default_hashable = integer_key<Key> || std::floating_point<Key> || string_key<Key> ||
    text_key<Key> || time_key<Key> || is_tuple<Key> || has_key_fields<Key> || boost_hashable<Key>;

}  // namespace detail
}  // namespace bloomery

// Converts an argument of another type, `Arg`, to a filter's `Key`, so that it gets the digest of
// that key. Guards against the ways in which an unchecked conversion goes wrong: null pointers,
// narrowed numbers, and character arrays without a terminating NUL.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

#include "bloomery/detail/key_numbers.hpp"
#include "bloomery/policy/key.hpp"

namespace bloomery::detail {

/// A copy of a character array with a NUL appended, for constructors that take a C string.
template <character Char, std::size_t Extent>
struct nul_terminated_copy {
  Char characters[Extent + 1]{};

  explicit nul_terminated_copy(const Char (&array)[Extent]) {
    std::copy_n(array, Extent, characters);
  }
  [[nodiscard]] const Char* get() const noexcept { return characters; }
};

/// Returns an object whose `get()` is a C string if `value` is a character array, and otherwise is
/// `value` itself.
template <class Value>
auto nul_terminate_if_array(const Value& value) {
  if constexpr (character_array<Value>) {
    return nul_terminated_copy(value);
  } else {
    return std::cref(value);
  }
}

/// True for a tuple or a pair that has a character array, or a reference to one, as a field.
template <class Arg>
inline constexpr bool has_character_array_field = false;
template <class... Fields>
inline constexpr bool has_character_array_field<std::tuple<Fields...>> =
    (character_array<std::remove_cvref_t<Fields>> || ...);
template <class First, class Second>
inline constexpr bool has_character_array_field<std::pair<First, Second>> =
    has_character_array_field<std::tuple<First, Second>>;

/// Throws `std::invalid_argument` if converting `arg` to `Key` would read a null string or overflow
/// an integer. Checks tuples field by field.
template <class Key, class Arg>
void check_key_conversion(const Arg& arg) {
  if constexpr (is_tuple<Arg> && is_tuple<Key>) {
    [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      (check_key_conversion<std::remove_cvref_t<std::tuple_element_t<Index, Key>>>(
           std::get<Index>(arg)),
       ...);
    }
    (std::make_index_sequence<std::min(std::tuple_size_v<Arg>, std::tuple_size_v<Key>)>{});
  } else {
    check_not_null(arg);
    check_in_range<Key>(arg);
  }
}

template <class Key, class Arg>
concept brace_constructible_from = requires(Arg arg) {
  Key{arg};
};

/// `Key` is a user's type that can be read as a string, but is hashed by its `key_fields`. So a
/// string argument has to be turned into a `Key` first, even if only by an explicit constructor.
template <class Arg, class Key>
concept string_for_key_with_fields = string_key<Arg> && string_key<Key> && has_key_fields<Key> &&
    (brace_constructible_from<Key, const std::string&> ||
     brace_constructible_from<Key, const char*>);

/// `nullptr` converts implicitly to a string class, whose constructor then dereferences it.
template <class Arg, class Key>
concept nullptr_for_string = std::is_null_pointer_v<Arg> &&
    (text_key<Key> || (std::is_class_v<Key> && std::convertible_to<const char*, Key>));

template <class Arg, class Key>
concept convertible_to_key = (std::convertible_to<const Arg&, Key> &&
                              !nullptr_for_string<Arg, Key>) ||
                             string_for_key_with_fields<Arg, Key>;

/// Converts `arg` to a `Key` and returns `use_key(key)`. It takes a callback because the key may
/// point into temporaries. Throws as `check_key_conversion` does.
template <class Key, convertible_to_key<Key> Arg, std::invocable<const Key&> UseKey>
auto with_converted_key(const Arg& arg, UseKey use_key) {
  check_key_conversion<Key>(arg);
  if constexpr (std::floating_point<Arg> && std::floating_point<Key>) {
    return use_key(convert_floating_point<Key>(arg));
  } else if constexpr (!std::convertible_to<const Arg&, Key>) {  // `string_for_key_with_fields`
    const std::span<const std::byte> bytes = key_bytes(arg);
    const std::string characters(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    if constexpr (brace_constructible_from<Key, const std::string&>) {
      return use_key(Key{characters});
    } else {
      return use_key(Key{characters.c_str()});
    }
  } else if constexpr (has_character_array_field<Arg> && is_tuple<Key>) {
    return std::apply(
        [&](const auto&... fields) {
          return use_key(Key(nul_terminate_if_array(fields).get()...));
        },
        arg);
  } else {
    if constexpr (character_array<Arg> && std::convertible_to<std::decay_t<const Arg>, Key>) {
      if (as_string_view(arg).size() == std::extent_v<Arg>) {  // The array holds no NUL.
        return use_key(static_cast<Key>(nul_terminated_copy(arg).get()));
      }
    }
    return use_key(static_cast<Key>(arg));
  }
}

}  // namespace bloomery::detail

// From another spelling of a key to the key itself, so that all spellings have one digest.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <functional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "bloomery/detail/key_numbers.hpp"
#include "bloomery/policy/key.hpp"

namespace bloomery::detail {

/// A copy of an array that ends in a NUL, for constructors that look for one.
template <character Char, std::size_t Extent>
struct terminated_array {
  Char text[Extent + 1]{};

  explicit terminated_array(const Char (&array)[Extent]) { std::copy_n(array, Extent, text); }
  [[nodiscard]] const Char* get() const noexcept { return text; }
};

template <class Value>
auto terminated(const Value& value) {
  if constexpr (character_array<Value>) {
    return terminated_array(value);
  } else {
    return std::cref(value);
  }
}

template <class Given>
inline constexpr bool has_array_field = false;
template <class... Fields>
inline constexpr bool has_array_field<std::tuple<Fields...>> =
    (character_array<std::remove_cvref_t<Fields>> || ...);
template <class First, class Second>
inline constexpr bool has_array_field<std::pair<First, Second>> =
    has_array_field<std::tuple<First, Second>>;

/// Throws `std::invalid_argument` if converting `given` to `Key` would read null text, or narrow a
/// number. That goes for each field of a tuple too.
template <class Key, class Given>
void check_converts(const Given& given) {
  if constexpr (is_tuple<Given> && is_tuple<Key>) {
    [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      (check_converts<std::remove_cvref_t<std::tuple_element_t<Index, Key>>>(
           std::get<Index>(given)),
       ...);
    }
    (std::make_index_sequence<std::min(std::tuple_size_v<Given>, std::tuple_size_v<Key>)>{});
  } else {
    check_not_null(given);
    check_in_range<Key>(given);
  }
}

/// Another library's string or view, such as `boost::string_view`.
template <class Given>
concept foreign_text = !text_key<Given> && std::ranges::contiguous_range<const Given> &&
                       std::ranges::sized_range<const Given> &&
                       character<std::ranges::range_value_t<Given>> && requires {
  typename Given::traits_type;
};

template <foreign_text Given>
using standard_view = std::basic_string_view<std::ranges::range_value_t<Given>>;

template <class Key, class Argument>
concept made_from = requires(Argument argument) {
  Key{argument};
};

/// `Key` reads as a string but is hashed by its fields, so a string has to be made into one.
template <class Given, class Key>
concept text_for_fields = string_key<Given> && string_key<Key> && fielded_key<Key> &&
    (made_from<Key, const std::string&> || made_from<Key, const char*>);

/// `nullptr` converts to a string, whose constructor then reads it.
template <class Given, class Key>
concept null_for_text = std::is_null_pointer_v<Given> &&
    (text_key<Key> || (std::is_class_v<Key> && std::convertible_to<const char*, Key>));

template <class Given, class Key>
concept spelling_of = (std::convertible_to<const Given&, Key> && !null_for_text<Given, Key>) ||
                      text_for_fields<Given, Key>;

/// Passes `use` the key that `given` spells, which may point into temporaries.
template <class Key, spelling_of<Key> Given, std::invocable<const Key&> Use>
auto with_key(const Given& given, Use use) {
  check_converts<Key>(given);
  if constexpr (std::floating_point<Given> && std::floating_point<Key>) {
    return use(convert_real<Key>(given));
  } else if constexpr (!std::convertible_to<const Given&, Key>) {
    const std::span<const std::byte> bytes = key_bytes(given);
    const std::string text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    if constexpr (made_from<Key, const std::string&>) {
      return use(Key{text});
    } else {
      return use(Key{text.c_str()});
    }
  } else if constexpr (has_array_field<Given> && is_tuple<Key>) {
    return std::apply([&](const auto&... fields) { return use(Key(terminated(fields).get()...)); },
                      given);
  } else {
    if constexpr (character_array<Given> && std::convertible_to<std::decay_t<const Given>, Key>) {
      if (text_of(given).size() == std::extent_v<Given>) {
        return use(static_cast<Key>(terminated(given).get()));
      }
    }
    return use(static_cast<Key>(given));
  }
}

}  // namespace bloomery::detail

// Lists the types inside a key that reach `boost::hash`, at any depth of nesting. key_checks.hpp
// looks for unsafe types in that list, and key_identity.hpp for types with a non-portable hash.
#pragma once

#include <complex>
#include <concepts>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

#include "bloomery/policy/key.hpp"

namespace bloomery::detail {

template <class... Types>
struct type_list {};

template <class... Types>
type_list<Types...> concatenate_types(type_list<Types...>);
template <class... First, class... Second, class... Rest>
auto concatenate_types(type_list<First...> /*first*/, type_list<Second...> /*second*/,
                       Rest... rest) {
  return decltype(detail::concatenate_types(type_list<First..., Second...>{}, rest...)){};
}

/// The `type_list` of all the types in `Lists`.
template <class... Lists>
using concatenated_types = decltype(detail::concatenate_types(type_list<>{}, Lists{}...));

// Overloads, unlike specialisations, also match a class derived from a standard wrapper such as
// `std::tuple`, as Boost's overloads of `hash_value` do.
template <class T>
type_list<T> unwrap_types(const std::optional<T>*);
template <class T>
type_list<T> unwrap_types(const std::complex<T>*);
template <class... Types>
type_list<Types...> unwrap_types(const std::variant<Types...>*);
template <class... Types>
type_list<Types...> unwrap_types(const std::tuple<Types...>*);
template <class First, class Second>
type_list<First, Second> unwrap_types(const std::pair<First, Second>*);
type_list<> unwrap_types(const void*);

/// The `type_list` of what a standard wrapper, such as a tuple or an optional, holds. It is empty
/// for any other `T`.
template <class T>
using wrapped_types = decltype(detail::unwrap_types(static_cast<const T*>(nullptr)));

/// Returns the `type_list` of the elements that `boost::hash<T>` hashes in turn.
template <class T>
constexpr auto direct_element_types() {
  if constexpr (has_hash_value<T> || text_key<T>) {
    return type_list<>{};
  } else if constexpr (std::ranges::range<T>) {
    return type_list<std::ranges::range_value_t<T>>{};
  } else {
    return wrapped_types<T>{};
  }
}

/// Returns the `type_list` of `T`, its elements, their elements, and so on. `MaxDepth` ends the
/// recursion for a type that is a range of itself.
template <class T, int MaxDepth = 8>
constexpr auto type_and_nested_elements() {
  if constexpr (MaxDepth == 0) {
    return type_list<T>{};
  } else {
    return []<class... Elements>(type_list<Elements...>) {
      return concatenated_types<
          type_list<T>,
          decltype(type_and_nested_elements<std::remove_cvref_t<Elements>, MaxDepth - 1>())...>{};
    }(direct_element_types<T>());
  }
}

/// The default hasher hashes each field of the type as a key, and combines the digests.
template <class Key>
concept hashed_by_fields = has_key_fields<Key> || is_tuple<Key>;

/// The type is no number, text, time or tuple, so the default hasher passes it to `boost::hash`. A
/// UUID qualifies too, although new filters hash it as bytes.
template <class Key>
concept hashed_by_boost = !(integer_key<Key> || std::floating_point<Key> || string_key<Key> ||
                            text_key<Key> || time_key<Key> || hashed_by_fields<Key>);

/// Returns the `type_list` of every type that `boost::hash` sees when the default hasher hashes a
/// `Key`. For `std::pair<std::string, std::vector<int>>`, those are `std::vector<int>` and `int`.
template <class Key>
constexpr auto boost_hashed_types() {
  if constexpr (hashed_by_fields<Key>) {
    return []<class... Fields>(type_list<Fields...>) {
      return concatenated_types<decltype(boost_hashed_types<std::remove_cvref_t<Fields>>())...>{};
    }(wrapped_types<typename field_tuple<Key>::type>{});
  } else if constexpr (hashed_by_boost<Key>) {
    return type_and_nested_elements<Key>();
  } else {
    return type_list<>{};
  }
}

template <template <class> class Trait, class... Types>
constexpr bool any_type_satisfies(type_list<Types...> /*types*/) {
  return (Trait<Types>::value || ...);
}

/// Whether the type trait holds for any of `boost_hashed_types<Key>()`.
template <template <class> class Trait, class Key>
inline constexpr bool any_boost_hashed_type =
    detail::any_type_satisfies<Trait>(boost_hashed_types<Key>());

}  // namespace bloomery::detail

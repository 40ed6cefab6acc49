// Refuses, at compile time, the key types for which the default hasher could give equal keys
// different digests.
#pragma once

#include <complex>
#include <concepts>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <system_error>
#include <tuple>
#include <type_traits>
#include <typeindex>
#include <utility>
#include <variant>

#include "bloomery/policy/key.hpp"

namespace bloomery::detail {

template <class... Types>
struct type_list {};

// The types that a standard wrapper holds. As in Boost, a class counts as its base.
template <class T>
type_list<T> wrapped_in(const std::optional<T>*);
template <class T>
type_list<T> wrapped_in(const std::complex<T>*);
template <class... Types>
type_list<Types...> wrapped_in(const std::variant<Types...>*);
template <class... Types>
type_list<Types...> wrapped_in(const std::tuple<Types...>*);
template <class First, class Second>
type_list<First, Second> wrapped_in(const std::pair<First, Second>*);
type_list<> wrapped_in(const void*);

template <class T>
using wrapped_types = decltype(detail::wrapped_in(static_cast<const T*>(nullptr)));

/// The types that `boost::hash` goes on to hash within a `T`.
template <class T>
constexpr auto elements_of() {
  if constexpr (has_own_hash<T> || text_key<T>) {
    return type_list<>{};
  } else if constexpr (std::ranges::range<T>) {
    return type_list<std::ranges::range_value_t<T>>{};
  } else {
    return wrapped_types<T>{};
  }
}

/// Whether `Test` holds for `T`, or for an element at any depth. A type may be a range of itself.
template <template <class> class Test, class T, int Depth = 8>
constexpr bool has_element() {
  if constexpr (Test<T>::value || Depth == 0) {
    return Test<T>::value;
  } else {
    return []<class... Elements>(type_list<Elements...>) {
      return (has_element<Test, std::remove_cvref_t<Elements>, Depth - 1>() || ...);
    }(elements_of<T>());
  }
}

template <class T>
concept byte_type = one_of<T, signed char, unsigned char, std::byte>;

/// An array of bytes becomes such a pointer in `std::make_tuple`.
template <class T>
struct is_text_address : std::false_type {};
template <class T>
struct is_text_address<T*> : std::bool_constant<character<T> || byte_type<std::remove_cv_t<T>>> {};
template <class T, class Deleter>
struct is_text_address<std::unique_ptr<T, Deleter>> : is_text_address<std::remove_extent_t<T>*> {};
template <class T>
struct is_text_address<std::shared_ptr<T>> : is_text_address<std::remove_extent_t<T>*> {};

/// Boost hashes the address of its category, which changes from run to run.
template <class T>
struct is_error_code : std::bool_constant<one_of<T, std::error_code, std::error_condition>> {};

/// Its `==` may ignore what its bytes tell apart, such as the case of letters.
template <class T>
struct has_own_char_traits : std::false_type {};
template <class Char, class Traits, class Allocator>
struct has_own_char_traits<std::basic_string<Char, Traits, Allocator>>
    : std::bool_constant<!std::same_as<Traits, std::char_traits<Char>>> {};
template <class Char, class Traits>
struct has_own_char_traits<std::basic_string_view<Char, Traits>>
    : has_own_char_traits<std::basic_string<Char, Traits>> {};

template <class T>
struct lacks_boost_hash : std::bool_constant<!boost_hashed_key<T>> {};

/// Its hash comes from the standard library, and each of those has another.
template <class T>
struct has_standard_hash
    : std::bool_constant<std::derived_from<T, std::filesystem::path> ||
                         one_of<T, std::filesystem::directory_entry, std::type_index>> {};

/// Boost then takes NaN for a number, or the two zeros for different ones.
#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__ || defined(__NO_SIGNED_ZEROS__)
constexpr bool built_with_fast_math = true;
#else
constexpr bool built_with_fast_math = false;
#endif

template <class Key>
concept hashed_by_fields = fielded_key<Key> || is_tuple<Key>;

/// What the default hasher leaves to `boost::hash`.
template <class Key>
concept left_to_boost = !(integer_key<Key> || std::floating_point<Key> || string_key<Key> ||
                          text_key<Key> || time_key<Key> || hashed_by_fields<Key>);

/// Whether `Test` holds for anything in `Key`, or in its fields, that `boost::hash` would be given.
template <template <class> class Test, class Key>
constexpr bool boost_meets() {
  if constexpr (hashed_by_fields<Key>) {
    return []<class... Fields>(type_list<Fields...>) {
      return (boost_meets<Test, std::remove_cvref_t<Fields>>() || ...);
    }(wrapped_types<typename fields_of<Key>::type>{});
  } else if constexpr (left_to_boost<Key>) {
    return has_element<Test, Key>();
  } else {
    return false;
  }
}

/// Where it does not hold, the hasher skips code that would add errors to that of `check_key`.
template <class Key>
concept has_default_hash = !boost_meets<lacks_boost_hash, Key>();

/// Fails to compile, with the reason, unless equal values of `Field` have one digest. That is `Key`
/// itself, or its field number `FieldIndex`, counted from 0. The compiler's error shows all three.
///
/// It is a function, because Clang drops a class whose assertion fails and then reports each use.
template <class Key, class Field = Key, int FieldIndex = -1>
void check_key() noexcept {
  if constexpr (hashed_by_fields<Field>) {
    using fields = typename fields_of<Field>::type;
    []<std::size_t... Index>(std::index_sequence<Index...>) {
      (check_key<Field, std::remove_cvref_t<std::tuple_element_t<Index, fields>>, int{Index}>(),
       ...);
    }
    (std::make_index_sequence<std::tuple_size_v<fields>>{});
  } else {
    constexpr bool has_hash = has_default_hash<Field>;
    static_assert(has_hash || FieldIndex >= 0,
                  "this key type has no hash, or holds a type that boost::hash does not take: "
                  "declare hash_value(const Key&) or key_fields(const Key&) beside it, or give the "
                  "filter a hasher that takes it");
    static_assert(has_hash || FieldIndex < 0,
                  "a field in key_fields or in the tuple has no hash; the arguments of check_key "
                  "are the key, the field's type and its index. Give its parts instead, or declare "
                  "hash_value beside it");
    static_assert(
        !boost_meets<is_text_address, Field>(),
        "this key holds a pointer to text or bytes, which would be hashed by its address: "
        "hold a std::string, a std::string_view or a std::span instead");
    static_assert(!boost_meets<is_error_code, Field>(),
                  "an error code would be hashed by the address of its category: use the pair of "
                  "category().name() and value() instead");
    static_assert(!has_own_char_traits<Field>::value && !boost_meets<has_own_char_traits, Field>(),
                  "strings with their own character traits can be equal although their bytes "
                  "differ: give the filter a hasher that agrees with them, such as "
                  "ignore_case_hasher");
    static_assert(!(built_with_fast_math && boost_meets<std::is_floating_point, Field>()),
                  "under -ffast-math, boost::hash can lose NaN and zero: give floating-point "
                  "numbers through key_fields or a tuple, or compile this file without that flag");
  }
}

}  // namespace bloomery::detail

// Refuses, at compile time, the key types that the default hasher cannot hash, and those for which
// it could give equal keys different digests, which would cause false negatives.
#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <tuple>
#include <type_traits>
#include <utility>

#include "bloomery/detail/key_elements.hpp"
#include "bloomery/policy/key.hpp"

namespace bloomery::detail {

template <class T>
concept byte_type = one_of<T, signed char, unsigned char, std::byte>;

/// A raw or smart pointer to characters or bytes. Boost hashes its address, where the user surely
/// means its contents. `std::make_tuple` silently turns an array into such a pointer.
template <class T>
struct points_to_text : std::false_type {};
template <class T>
struct points_to_text<T*> : std::bool_constant<character<T> || byte_type<std::remove_cv_t<T>>> {};
template <class T, class Deleter>
struct points_to_text<std::unique_ptr<T, Deleter>> : points_to_text<std::remove_extent_t<T>*> {};
template <class T>
struct points_to_text<std::shared_ptr<T>> : points_to_text<std::remove_extent_t<T>*> {};

/// Boost hashes the address of an error code's category, which changes from run to run.
template <class T>
struct is_error_code : std::bool_constant<one_of<T, std::error_code, std::error_condition>> {};

/// Strings with custom character traits may compare equal although their bytes differ, as
/// case-insensitive strings do.
template <class T>
struct has_custom_char_traits : std::false_type {};
template <class Char, class Traits, class Allocator>
struct has_custom_char_traits<std::basic_string<Char, Traits, Allocator>>
    : std::bool_constant<!std::same_as<Traits, std::char_traits<Char>>> {};
template <class Char, class Traits>
struct has_custom_char_traits<std::basic_string_view<Char, Traits>>
    : has_custom_char_traits<std::basic_string<Char, Traits>> {};

template <class T>
struct lacks_boost_hash : std::bool_constant<!boost_hashable<T>> {};

/// Under these compiler flags, `boost::hash` may treat NaN as a number, or hash -0.0 and 0.0 apart.
#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__ || defined(__NO_SIGNED_ZEROS__)
constexpr bool built_with_fast_math = true;
#else
constexpr bool built_with_fast_math = false;
#endif

/// Every field and nested element of `Key` has a hash. For a `Key` that fails this, the default
/// hasher compiles no hashing code, so that the assertion in `check_key` is the only compile error.
template <class Key>
concept all_parts_hashable = !any_boost_hashed_type<lacks_boost_hash, Key>;

/// Fails to compile, with the reason, unless the default hasher gives equal values of `Key` the
/// same digest. Callers pass only `Key`. The recursion over fields passes each field's type and
/// index from 0, so that the compiler's error names the field.
///
/// This is a function because Clang discards a class whose assertion fails, and then reports an
/// error at each use of that class.
template <class Key, class Field = Key, int FieldIndex = -1>
void check_key() noexcept {
  if constexpr (hashed_by_fields<Field>) {
    using fields = typename field_tuple<Field>::type;
    []<std::size_t... Index>(std::index_sequence<Index...>) {
      (check_key<Field, std::remove_cvref_t<std::tuple_element_t<Index, fields>>, int{Index}>(),
       ...);
    }
    (std::make_index_sequence<std::tuple_size_v<fields>>{});
  } else {
    constexpr bool has_hash = all_parts_hashable<Field>;
    static_assert(has_hash || FieldIndex >= 0,
                  "this key type has no hash, or holds a type that boost::hash does not take: "
                  "declare hash_value(const Key&) or key_fields(const Key&) in its namespace, or "
                  "give the filter a hasher that takes it");
    static_assert(has_hash || FieldIndex < 0,
                  "a field in key_fields or in the tuple has no hash; the arguments of check_key "
                  "are the key, the field's type and its index. Give its parts instead, or declare "
                  "hash_value in its namespace");
    static_assert(
        !any_boost_hashed_type<points_to_text, Field>,
        "this key holds a pointer to text or bytes, which would be hashed by its address: "
        "hold a std::string, a std::string_view or a std::span instead");
    static_assert(!any_boost_hashed_type<is_error_code, Field>,
                  "an error code would be hashed by the address of its category: use the pair of "
                  "category().name() and value() instead");
    static_assert(!has_custom_char_traits<Field>::value &&
                      !any_boost_hashed_type<has_custom_char_traits, Field>,
                  "strings with their own character traits can be equal although their bytes "
                  "differ: give the filter a hasher that agrees with them, such as "
                  "ignore_case_hasher");
    static_assert(!(built_with_fast_math && any_boost_hashed_type<std::is_floating_point, Field>),
                  "under -ffast-math, boost::hash can lose NaN and zero: give floating-point "
                  "numbers through key_fields or a tuple, or compile this file without that flag");
  }
}

}  // namespace bloomery::detail

// Numbers as keys: the word that stands for each, and the numbers that a filter's Key can hold.
//
// Floating-point numbers are taken apart by their bits. With -ffast-math the compiler assumes that
// there is no NaN, and the CPU takes subnormal numbers for zero.
#pragma once

#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "bloomery/error.hpp"
#include "bloomery/policy/key.hpp"

namespace bloomery::detail {

/// The integer that a key counts as. `char` and `wchar_t` are signed on some platforms only.
template <integer_key Key>
constexpr auto integer_of(Key key) noexcept {
  if constexpr (std::is_enum_v<Key>) {
    return integer_of(static_cast<std::underlying_type_t<Key>>(key));
  } else if constexpr (one_of<Key, char, wchar_t>) {
    return static_cast<std::make_unsigned_t<Key>>(key);
  } else {
    return key;
  }
}

/// As `static_cast`, but the same whether or not the CPU flushes subnormal numbers to zero.
template <std::floating_point To, std::floating_point From>
constexpr To convert_real(From value) noexcept {
  constexpr std::uint32_t float_sign = 1U << 31;
  constexpr std::uint32_t least_normal_float = 1U << 23;  // As bits; subnormal ones count 2^-149s.
  if constexpr (std::same_as<From, float> && !std::same_as<To, float>) {
    const auto bits = std::bit_cast<std::uint32_t>(value);
    const std::uint32_t steps = bits & ~float_sign;
    if (steps - 1 < least_normal_float - 1) [[unlikely]]
      return static_cast<To>(steps * (bits == steps ? 0x1p-149 : -0x1p-149));
  } else if constexpr (std::same_as<To, float> && !std::same_as<From, float>) {
    const auto narrow = std::bit_cast<std::uint32_t>(static_cast<float>(value));
    if ((narrow & ~float_sign) == 0) [[unlikely]] {
      const auto steps = static_cast<std::uint32_t>(std::lrint(std::abs(value) * 0x1p149));
      return std::bit_cast<float>(narrow | steps);
    }
  }
  return static_cast<To>(value);
}

/// The word that stands for a key. Equal numbers give the same word on every platform.
template <word_key Key>
constexpr std::uint64_t key_word(Key key) noexcept {
  if constexpr (std::floating_point<Key>) {
    constexpr std::uint64_t infinity = 0x7ff0000000000000;
    constexpr std::uint64_t any_nan = 0x7ff8000000000000;
    auto bits = std::bit_cast<std::uint64_t>(static_cast<double>(key));
    if ((bits << 1) - 1 < infinity << 1) [[likely]]
      return bits;
    bits = std::bit_cast<std::uint64_t>(convert_real<double>(key));  // It may have been flushed.
    if (bits << 1 == 0) return 0;
    return bits << 1 > infinity << 1 ? any_nan : bits;
  } else {
    return static_cast<std::uint64_t>(integer_of(key));
  }
}

/// The values of an integer key. The standard's traits lack the integers of 128 bits.
template <integer_key Key>
struct integer_range {
  using type = decltype(integer_of(Key{}));
  static constexpr bool is_signed = static_cast<type>(-1) < type{1} && !std::same_as<type, bool>;
  /// Less the sign.
  static constexpr int bits = std::same_as<type, bool> ? 1 : 8 * int{sizeof(type)} - is_signed;

  static constexpr bool is_negative([[maybe_unused]] type value) noexcept {
    if constexpr (is_signed) return value < 0;
    return false;
  }
};

template <class Given, class Key>
concept number_for_integer =
    integer_key<Key> && !std::is_enum_v<Key> && (integer_key<Given> || std::floating_point<Given>);

/// A negative `Given` counts as unsigned, but converts to `Key` with its sign.
template <class Given, class Key>
concept sign_extends = one_of<Given, char, wchar_t> && std::is_signed_v<Given> &&
    (sizeof(Key) > sizeof(Given));

/// Some numbers of type `Given` are no values of `Key`.
template <class Given, class Key>
concept may_overflow = number_for_integer<Given, Key> &&
    (std::floating_point<Given> || sign_extends<Given, Key> ||
     (integer_range<Given>::bits > integer_range<Key>::bits) ||
     (integer_range<Given>::is_signed && !integer_range<Key>::is_signed));

template <class Key, class Number>
[[noreturn, gnu::cold, gnu::noinline]] void refuse_out_of_range([[maybe_unused]] Number value) {
  using range = integer_range<Key>;
  std::string shown;
  if constexpr (!one_of<Number, __int128_t, __uint128_t>) shown = text(+value, ' ');
  fail<std::invalid_argument>("the key ", shown, "is out of range for this filter's Key, which is ",
                              range::is_signed ? "a signed" : "an unsigned", " integer of ",
                              range::bits + range::is_signed,
                              " bits: convert it, or choose a wider Key");
}

/// Throws `std::invalid_argument` for a number that `Key` cannot hold. Integers are hashed by their
/// value, so it would not be found as the `Key` that it converts to.
template <class Key, class Given>
[[gnu::always_inline]] inline void check_in_range([[maybe_unused]] const Given& given) {
  if constexpr (may_overflow<Given, Key>) {
    using range = integer_range<Key>;
    if constexpr (std::floating_point<Given>) {
      const Given end = std::ldexp(Given{1}, range::bits);
      if (!((range::is_signed ? given >= -end : given > -1) && given < end)) [[unlikely]]
        refuse_out_of_range<Key>(given);
    } else if constexpr (sign_extends<Given, Key>) {
      if (given < 0) [[unlikely]]
        fail<std::invalid_argument>(
            "a negative character is another number in this filter's Key: "
            "convert it to an unsigned one first");
    } else {
      const auto value = integer_of(given);
      const auto converted = static_cast<typename range::type>(value);
      if (static_cast<decltype(value)>(converted) != value ||
          range::is_negative(converted) != integer_range<Given>::is_negative(value)) [[unlikely]]
        refuse_out_of_range<Key>(value);
    }
  }
}

}  // namespace bloomery::detail

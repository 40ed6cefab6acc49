// Numbers as keys: the 64-bit word that is hashed for a number, and the check that a number passed
// to a filter is in the range of the filter's `Key`.
//
// Floating-point numbers are classified by their bits, because with -ffast-math the compiler
// assumes that there is no NaN, and the CPU flushes subnormal numbers to zero.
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

/// Returns the value of an integer or enum key. `char` and `wchar_t` count as unsigned, because
/// their signedness differs between platforms.
template <integer_key Key>
constexpr auto integer_value(Key key) noexcept {
  if constexpr (std::is_enum_v<Key>) {
    return integer_value(static_cast<std::underlying_type_t<Key>>(key));
  } else if constexpr (one_of<Key, char, wchar_t>) {
    return static_cast<std::make_unsigned_t<Key>>(key);
  } else {
    return key;
  }
}

/// Converts as `static_cast` does, but keeps a subnormal `float` even if the CPU flushes subnormal
/// numbers to zero.
template <std::floating_point To, std::floating_point From>
constexpr To convert_floating_point(From value) noexcept {
  constexpr std::uint32_t sign_bit = 1U << 31;
  // Below these bits a `float` is subnormal, and its value is its bits times 2^-149.
  constexpr std::uint32_t min_normal_bits = 1U << 23;
  if constexpr (std::same_as<From, float> && !std::same_as<To, float>) {
    const auto bits = std::bit_cast<std::uint32_t>(value);
    const std::uint32_t magnitude = bits & ~sign_bit;
    if (magnitude - 1 < min_normal_bits - 1) [[unlikely]]  // Subnormal, and not zero.
      return static_cast<To>(magnitude * (bits == magnitude ? 0x1p-149 : -0x1p-149));
  } else if constexpr (std::same_as<To, float> && !std::same_as<From, float>) {
    const auto bits = std::bit_cast<std::uint32_t>(static_cast<float>(value));
    if ((bits & ~sign_bit) == 0) [[unlikely]] {  // Zero, or flushed to zero.
      const auto magnitude = static_cast<std::uint32_t>(std::lrint(std::abs(value) * 0x1p149));
      return std::bit_cast<float>(bits | magnitude);
    }
  }
  return static_cast<To>(value);
}

/// Returns the word that is hashed for a number: an integer's value, or the bits of the `double`.
/// Equal integers give the same word on every platform. So do equal floating-point numbers, and all
/// NaNs.
template <word_key Key>
constexpr std::uint64_t key_word(Key key) noexcept {
  if constexpr (std::floating_point<Key>) {
    constexpr std::uint64_t infinity = 0x7ff0000000000000;
    constexpr std::uint64_t canonical_nan = 0x7ff8000000000000;
    auto bits = std::bit_cast<std::uint64_t>(static_cast<double>(key));
    // `<< 1` drops the sign, so this one comparison excludes both zeros and every NaN.
    if ((bits << 1) - 1 < infinity << 1) [[likely]]
      return bits;
    // A zero may be a subnormal `float` that the conversion flushed.
    bits = std::bit_cast<std::uint64_t>(convert_floating_point<double>(key));
    if (bits << 1 == 0) return 0;
    return bits << 1 > infinity << 1 ? canonical_nan : bits;
  } else {
    return static_cast<std::uint64_t>(integer_value(key));
  }
}

/// The range of an integer key's values. `std::numeric_limits` may lack the 128-bit integers.
template <integer_key Key>
struct integer_limits {
  using type = decltype(integer_value(Key{}));
  static constexpr bool is_signed = static_cast<type>(-1) < type{1} && !std::same_as<type, bool>;
  /// The width without the sign bit.
  static constexpr int value_bits =
      std::same_as<type, bool> ? 1 : 8 * int{sizeof(type)} - is_signed;

  static constexpr bool is_negative([[maybe_unused]] type value) noexcept {
    if constexpr (is_signed) return value < 0;
    return false;
  }
};

// In the rest of this file, `Arg` is the type of an argument passed to a filter of `Key`.

template <class Arg, class Key>
concept number_for_integer_key =
    integer_key<Key> && !std::is_enum_v<Key> && (integer_key<Arg> || std::floating_point<Arg>);

/// A negative character of type `Arg` is hashed as unsigned, but converts to a negative `Key`.
template <class Arg, class Key>
concept sign_extends = one_of<Arg, char, wchar_t> && std::is_signed_v<Arg> &&
    (sizeof(Key) > sizeof(Arg));

/// Some values of `Arg` are outside the range of `Key`.
template <class Arg, class Key>
concept needs_range_check = number_for_integer_key<Arg, Key> &&
    (std::floating_point<Arg> || sign_extends<Arg, Key> ||
     (integer_limits<Arg>::value_bits > integer_limits<Key>::value_bits) ||
     (integer_limits<Arg>::is_signed && !integer_limits<Key>::is_signed));

template <class Key, class Number>
[[noreturn, gnu::cold, gnu::noinline]] void fail_key_out_of_range([[maybe_unused]] Number value) {
  using limits = integer_limits<Key>;
  std::string value_text;  // Streams cannot print 128-bit integers.
  if constexpr (!one_of<Number, __int128_t, __uint128_t>) value_text = text(+value, ' ');
  fail<std::invalid_argument>(
      "the key ", value_text, "is out of range for this filter's Key, which is ",
      limits::is_signed ? "a signed" : "an unsigned", " integer of ",
      limits::value_bits + limits::is_signed, " bits: convert it, or choose a wider Key");
}

/// Throws `std::invalid_argument` if `arg` is a number outside the range of an integer `Key`. A
/// fraction is not an error. Integers are hashed by value, so a number out of range and the `Key`
/// that it converts to would be different keys.
template <class Key, class Arg>
[[gnu::always_inline]] inline void check_in_range([[maybe_unused]] const Arg& arg) {
  if constexpr (needs_range_check<Arg, Key>) {
    using limits = integer_limits<Key>;
    if constexpr (std::floating_point<Arg>) {
      const Arg bound = std::ldexp(Arg{1}, limits::value_bits);
      if (!((limits::is_signed ? arg >= -bound : arg > -1) && arg < bound)) [[unlikely]]
        fail_key_out_of_range<Key>(arg);
    } else if constexpr (sign_extends<Arg, Key>) {
      if (arg < 0) [[unlikely]]
        fail<std::invalid_argument>(
            "a negative character is another number in this filter's Key: "
            "convert it to an unsigned one first");
    } else {
      const auto value = integer_value(arg);
      const auto converted = static_cast<typename limits::type>(value);
      if (static_cast<decltype(value)>(converted) != value ||
          limits::is_negative(converted) != integer_limits<Arg>::is_negative(value)) [[unlikely]]
        fail_key_out_of_range<Key>(value);
    }
  }
}

}  // namespace bloomery::detail

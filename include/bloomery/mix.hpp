// `mix`, the hash function for 64-bit integers, and the integer arithmetic that it and the probe
// sequences use. Stored filters depend on every constant and formula here, so none may change.
#pragma once

#include <cstdint>

#include "bloomery/digest.hpp"

namespace bloomery {
namespace detail {

/// 2^64 divided by the golden ratio, as in Fibonacci hashing: its multiples are evenly spread.
inline constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
/// Two multipliers with good spectral figures modulo 2^64 (Steele and Vigna, "Computationally
/// easy, spectrally good multipliers for congruential pseudorandom number generators").
inline constexpr std::uint64_t mix_multiplier = 0xd1342543de82ef95;
inline constexpr std::uint64_t probe_multiplier = 0xf1357aea2e62a9c5;

/// The distance of the xorshift that `mix` begins with. Without that step, keys that differ only in
/// their top half stay evenly spaced, and blocked filters get a quarter more false positives. 29
/// was chosen because packed keys rarely have a field of that width.
inline constexpr unsigned premix_shift = 29;

/// XORs the top 32 bits into the bottom 32, which a multiplication mixes poorly.
constexpr std::uint64_t fold_halves(std::uint64_t x) noexcept { return x ^ (x >> 32); }

/// Maps `x` onto [0, count) by multiply-shift range reduction ("fastrange"), which needs no
/// division and preserves order.
constexpr std::uint64_t scale(std::uint64_t x, std::uint64_t count) noexcept {
  return static_cast<std::uint64_t>((static_cast<__uint128_t>(x) * count) >> 64);
}

/// Does what `scale` does with only the top 32 bits of `x`, which SIMD code can match with one
/// multiplication. The result is biased unless `count` is far below 2^32, as a region's size is.
constexpr std::uint64_t scale_small(std::uint64_t x, std::uint32_t count) noexcept {
  return ((x >> 32) * count) >> 32;
}

/// Returns the ceiling of `value / unit`, without overflow.
constexpr std::uint64_t divide_up(std::uint64_t value, std::uint64_t unit) noexcept {
  return value / unit + (value % unit == 0 ? 0 : 1);
}

/// Returns the smallest multiple of `unit` that is at least `value`.
constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t unit) noexcept {
  return divide_up(value, unit) * unit;
}

}  // namespace detail

/// Hashes a 64-bit value. For each seed the function is a bijection, so different values never
/// collide. A hasher whose own output is poorly mixed should use it as a finalizer.
[[nodiscard]] constexpr digest mix(std::uint64_t value, seed salt) noexcept {
  value ^= value >> detail::premix_shift;
  const std::uint64_t seeded = detail::fold_halves((value * detail::golden_ratio) ^ salt.value);
  return {detail::fold_halves(seeded * detail::mix_multiplier)};
}

}  // namespace bloomery

// The bit operations that differ between CPUs (select, deposit and extract), and the way that a
// function is compiled for one CPU. Code that takes a `Cpu` parameter gets one of these structs.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>

#include "bits.hpp"

namespace bloomery::detail::compact {

/// One CPU's primitives:
/// - `word_vector` is the SIMD vector of words in which lines are shifted and copied.
/// - `clear_lowest_ones(value, n)` clears the lowest n set bits. `value` must have more than n.
/// - `first_one(value)` returns the index of the lowest set bit.
/// - `deposit(value, mask)` is x86's `pdep`. `mask` must not be all ones.
/// - `extract(value, mask, shift)` returns a bit field. `mask` is contiguous from bit `shift` up.
/// - `call<Function>(arguments...)` runs `Function`, compiled for this CPU and out of line.
template <class C>
concept cpu_policy = requires(word value) {
  typename C::word_vector;
  { C::clear_lowest_ones(value, value) } -> std::same_as<word>;
  { C::first_one(value) } -> std::same_as<word>;
  { C::deposit(value, value) } -> std::same_as<word>;
  { C::extract(value, value, value) } -> std::same_as<word>;
};

/// Element 8 b + n is the byte b with its lowest n set bits cleared.
inline constexpr auto bytes_without_lowest_ones = [] {
  std::array<std::uint8_t, 256 * 8> bytes{};
  for (unsigned i = 0; i < bytes.size(); ++i) {
    const unsigned before = i % 8 == 0 ? i / 8 : bytes[i - 1];
    bytes[i] = static_cast<std::uint8_t>(i % 8 == 0 ? before : before & (before - 1));
  }
  return bytes;
}();

/// Plain C++ for any CPU.
struct portable_cpu {
  using word_vector [[gnu::vector_size(16)]] = word;

  // Broadword select: Vigna, "Broadword implementation of rank/select queries" (2008).
  BLOOMERY_INLINE static word clear_lowest_ones(word value, word count) {
    constexpr word bytes = ~word{0} / 0xff;
    word prefix_sums = value - (value >> 1 & 0x55 * bytes);
    prefix_sums = (prefix_sums & 0x33 * bytes) + (prefix_sums >> 2 & 0x33 * bytes);
    prefix_sums = ((prefix_sums + (prefix_sums >> 4)) & 0x0f * bytes) * bytes;
    const word past_count = (prefix_sums + (0x7f - count) * bytes) & 0x80 * bytes;
    const word byte_shift = trailing_zeros(past_count | word{1} << 63) - 7;
    const word to_clear = (count - (prefix_sums << 8 >> byte_shift)) % 8;
    const word rest = value >> byte_shift;
    return ((rest & ~word{0xff}) | bytes_without_lowest_ones[rest % 256 * 8 + to_clear])
           << byte_shift;
  }

  BLOOMERY_INLINE static word first_one(word value) { return trailing_zeros(value); }

  BLOOMERY_INLINE static word deposit(word value, word mask) {
    word result = 0;
    for (word pending = low_bits(value, popcount(mask)); pending != 0; pending &= pending - 1) {
      result |= word{1} << trailing_zeros(clear_lowest_ones(mask, trailing_zeros(pending)));
    }
    return result;
  }

  BLOOMERY_INLINE static word extract(word value, word mask, word shift) {
    return (value & mask) >> shift;
  }

  template <auto Function, class... Arguments>
  [[gnu::noinline]] static auto call(Arguments... arguments) {
    return Function(arguments...);
  }
};

#ifdef __x86_64__
/// x86 with AVX2 and BMI2. `HasFastPdep` is false for AMD before Zen 3, where `pdep` and `pext`
/// take hundreds of cycles.
template <bool HasFastPdep>
struct avx2_cpu {
  using word_vector [[gnu::vector_size(32)]] = word;

  BLOOMERY_INLINE static word clear_lowest_ones(word value, word count) {
    return HasFastPdep ? deposit(~word{0} << count, value)
                       : portable_cpu::clear_lowest_ones(value, count);
  }

  BLOOMERY_INLINE static word deposit(word value, word mask) {
    if constexpr (!HasFastPdep) return portable_cpu::deposit(value, mask);
    word result = 0;
    asm("pdep {%2, %1, %0|%0, %1, %2}" : "=r"(result) : "r"(value), "r"(mask));
    return result;
  }

  BLOOMERY_INLINE static word extract(word value, word mask, word shift) {
    if constexpr (!HasFastPdep) return portable_cpu::extract(value, mask, shift);
    word field = 0;
    asm("pext {%2, %1, %0|%0, %1, %2}" : "=r"(field) : "r"(value), "rm"(mask));
    return field;
  }

  /// Uses assembly because GCC would first test for zero, which `tzcnt` does not need.
  BLOOMERY_INLINE static word first_one(word value) {
    asm("tzcnt %0, %0" : "+r"(value) : : "cc");
    return value;
  }

  template <auto Function, class... Arguments>
  [[gnu::noinline, gnu::target("avx2,bmi,bmi2,popcnt")]] static auto call(Arguments... arguments) {
    return Function(arguments...);
  }
};
#endif

}  // namespace bloomery::detail::compact

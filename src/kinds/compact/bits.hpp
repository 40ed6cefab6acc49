// Bits within words and bytes, and the few things about them that differ between CPUs.
//
// These functions, and those that build on them, are inlined into entry points that are compiled
// once for each CPU. So none names an intrinsic, and none passes a vector to another.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "bloomery/digest.hpp"

#define BLOOMERY_INLINE [[gnu::always_inline]] inline
/// The same for a lambda, after its parameters.
#define BLOOMERY_INLINE_LAMBDA __attribute__((always_inline))

namespace bloomery::detail::compact {

using double_word = __uint128_t;

/// What one unaligned load of a word always brings.
inline constexpr unsigned window_bits = word_bits - 7;

/// A count of 64 or more gives bits that mean nothing, so that damaged words do no harm.
BLOOMERY_INLINE word low_bits(word value, word count) {
  return value & ~(~word{0} << count % word_bits);
}
BLOOMERY_INLINE word ones_in(word value) { return static_cast<word>(std::popcount(value)); }
BLOOMERY_INLINE word lowest_one(word value) { return static_cast<word>(std::countr_zero(value)); }
BLOOMERY_INLINE word width_of(word value) { return static_cast<word>(std::bit_width(value)); }
/// `std::rotl` takes an `int` in one standard library, and an `unsigned` in another.
BLOOMERY_INLINE word turned_left(word value, word count) {
  return value << count % word_bits | value >> -count % word_bits;
}

/// A lookup in a concurrent filter reads while a writer may be at work, and throws its answer away
/// if one was. ThreadSanitizer cannot know that, so it is not shown these loads.
#if defined(__SANITIZE_THREAD__)
#define BLOOMERY_LOAD [[gnu::noinline, gnu::no_sanitize("thread")]] inline
#elif defined(__clang__)
#if __has_feature(thread_sanitizer)
#define BLOOMERY_LOAD [[gnu::noinline, clang::no_sanitize("thread")]] inline
#endif
#endif
#ifndef BLOOMERY_LOAD
#define BLOOMERY_LOAD BLOOMERY_INLINE
#endif

template <class Bits = word>
BLOOMERY_LOAD Bits load(const void* bytes, word offset = 0) {
  Bits bits;
  __builtin_memcpy(&bits, static_cast<const std::byte*>(bytes) + offset, sizeof bits);
  return bits;
}

/// The same for a vector, which no function returns.
template <class Vector>
BLOOMERY_LOAD void load_vector(Vector& into, const void* bytes, word offset) {
  __builtin_memcpy(&into, static_cast<const std::byte*>(bytes) + offset, sizeof into);
}

template <class Bits>
BLOOMERY_INLINE void store(void* bytes, word offset, const Bits& bits) {
  std::memcpy(static_cast<std::byte*>(bytes) + offset, &bits, sizeof bits);
}

/// At least `window_bits` bits, from `bit` on.
BLOOMERY_INLINE word bits_from(const void* bytes, word bit) {
  return load(bytes, bit / 8) >> bit % 8;
}

/// Every mask of a line's first bits, as overlapping stretches of a few rows.
struct alignas(cache_line_bytes) prefix_masks {
  static constexpr unsigned row_bytes = 2 * cache_line_bytes;

  constexpr prefix_masks() {
    for (unsigned row = 0; row < 8; ++row) {
      for (unsigned at = 0; at < cache_line_bytes; ++at) rows[row * row_bytes + at] = 0xff;
      rows[row * row_bytes + cache_line_bytes] = static_cast<std::uint8_t>((1U << row) - 1);
    }
    for (unsigned count = 0; count < starts.size(); ++count) {
      starts[count] =
          static_cast<std::uint16_t>(count % 8 * row_bytes + cache_line_bytes - count / 8);
    }
  }

  std::array<std::uint8_t, 8 * row_bytes> rows{};  ///< Row r has 512 + r ones and then zeros.
  /// To look a start up takes five instructions fewer than to work it out.
  std::array<std::uint16_t, 8 * cache_line_bytes + 1> starts{};
};
inline constexpr prefix_masks all_prefix_masks;

/// 64 bytes whose first `count` bits are set, up to all 512.
BLOOMERY_INLINE const std::uint8_t* mask_of(word count) {
  return all_prefix_masks.rows.data() + all_prefix_masks.starts[count];
}

/// Element 8 b + n is byte b without its lowest n ones.
inline constexpr auto bytes_after_skipping = [] {
  std::array<std::uint8_t, 256 * 8> bytes{};
  for (unsigned at = 0; at < bytes.size(); ++at) {
    const unsigned before = at % 8 == 0 ? at / 8 : bytes[at - 1];
    bytes[at] = static_cast<std::uint8_t>(at % 8 == 0 ? before : before & (before - 1));
  }
  return bytes;
}();

/// `piece` is the words that are shifted at a time. `skip` clears the lowest `count` ones of a word
/// that has more than that. `deposit` puts the low bits of a value where a mask, which is not all
/// ones, has its ones. `extract` gives the bits of a mask whose ones are adjacent from bit `shift`
/// on.
struct portable_cpu {
  using piece [[gnu::vector_size(16)]] = word;

  // Vigna, "Broadword implementation of rank/select queries" (2008).
  BLOOMERY_INLINE static word skip(word value, word count) {
    constexpr word bytes = ~word{0} / 0xff;
    word sums = value - (value >> 1 & 0x55 * bytes);
    sums = (sums & 0x33 * bytes) + (sums >> 2 & 0x33 * bytes);
    sums = ((sums + (sums >> 4)) & 0x0f * bytes) * bytes;
    const word past_count = (sums + (0x7f - count) * bytes) & 0x80 * bytes;
    const word from = lowest_one(past_count | word{1} << 63) - 7;
    const word left = (count - (sums << 8 >> from)) % 8;
    const word rest = value >> from;
    return ((rest & ~word{0xff}) | bytes_after_skipping[rest % 256 * 8 + left]) << from;
  }

  BLOOMERY_INLINE static word first_one(word value) { return lowest_one(value); }

  BLOOMERY_INLINE static word deposit(word value, word mask) {
    word spread = 0;
    for (word left = low_bits(value, ones_in(mask)); left != 0; left &= left - 1) {
      spread |= word{1} << lowest_one(skip(mask, lowest_one(left)));
    }
    return spread;
  }

  BLOOMERY_INLINE static word extract(word value, word mask, word shift) {
    return (value & mask) >> shift;
  }

  /// `Step`, compiled for this CPU and not inlined.
  template <auto Step, class... Arguments>
  [[gnu::noinline]] static auto call(Arguments... arguments) {
    return Step(arguments...);
  }
};

#ifdef __x86_64__
/// Before Zen 3, AMD's bit deposit and extract take hundreds of cycles.
template <bool Deposits>
struct avx2_cpu {
  using piece [[gnu::vector_size(32)]] = word;

  BLOOMERY_INLINE static word skip(word value, word count) {
    return Deposits ? deposit(~word{0} << count, value) : portable_cpu::skip(value, count);
  }

  BLOOMERY_INLINE static word deposit(word value, word mask) {
    if constexpr (!Deposits) return portable_cpu::deposit(value, mask);
    word spread = 0;
    asm("pdep {%2, %1, %0|%0, %1, %2}" : "=r"(spread) : "r"(value), "r"(mask));
    return spread;
  }

  BLOOMERY_INLINE static word extract(word value, word mask, word shift) {
    if constexpr (!Deposits) return portable_cpu::extract(value, mask, shift);
    word field = 0;
    asm("pext {%2, %1, %0|%0, %1, %2}" : "=r"(field) : "r"(value), "rm"(mask));
    return field;
  }

  /// GCC tests for zero first, although the instruction needs no such care.
  BLOOMERY_INLINE static word first_one(word value) {
    asm("tzcnt %0, %0" : "+r"(value) : : "cc");
    return value;
  }

  template <auto Step, class... Arguments>
  [[gnu::noinline, gnu::target("avx2,bmi,bmi2,popcnt")]] static auto call(Arguments... arguments) {
    return Step(arguments...);
  }
};
#endif

template <class C>
concept cpu_policy = requires(word value) {
  typename C::piece;
  { C::skip(value, value) } -> std::same_as<word>;
  { C::deposit(value, value) } -> std::same_as<word>;
  { C::extract(value, value, value) } -> std::same_as<word>;
};

}  // namespace bloomery::detail::compact

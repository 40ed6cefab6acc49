// Bit manipulation and unaligned memory access for the compact filter.
//
// These functions, and those that build on them, are force-inlined into entry points that are
// compiled once for each CPU (calls.cpp). So they use no x86 intrinsic, and pass no vector by
// value.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "bloomery/digest.hpp"

#define BLOOMERY_INLINE [[gnu::always_inline]] inline
/// Forces a lambda inline. It goes after the parameter list.
#define BLOOMERY_INLINE_LAMBDA __attribute__((always_inline))

namespace bloomery::detail::compact {

using double_word = __uint128_t;

/// The number of bits that one unaligned word load is sure to bring, from any bit offset.
inline constexpr unsigned window_bits = word_bits - 7;

/// Returns the lowest `count` bits of `value`. The count is taken modulo 64, so that a count read
/// from a damaged table causes no undefined behaviour.
BLOOMERY_INLINE word low_bits(word value, word count) {
  return value & ~(~word{0} << count % word_bits);
}
BLOOMERY_INLINE word popcount(word value) { return static_cast<word>(std::popcount(value)); }
BLOOMERY_INLINE word trailing_zeros(word value) {
  return static_cast<word>(std::countr_zero(value));
}
/// Replaces `std::rotl`, whose count is an `int` in one standard library and `unsigned` in another.
BLOOMERY_INLINE word rotate_left(word value, word count) {
  return value << count % word_bits | value >> -count % word_bits;
}

// A lookup in a concurrent filter reads under a seqlock: it may race with a writer, and then
// discards its answer. ThreadSanitizer cannot know that, so BLOOMERY_LOAD hides these loads from
// it.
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

/// Loads a value from an unaligned address. `offset` is in bytes.
template <class Bits = word>
BLOOMERY_LOAD Bits load(const void* bytes, word offset = 0) {
  Bits bits;
  __builtin_memcpy(&bits, static_cast<const std::byte*>(bytes) + offset, sizeof bits);
  return bits;
}

/// Loads a vector from an unaligned address. The result is an output parameter, since the ABI for
/// returning a vector depends on the CPU target.
template <class Vector>
BLOOMERY_LOAD void load_vector(Vector& result, const void* bytes, word offset) {
  __builtin_memcpy(&result, static_cast<const std::byte*>(bytes) + offset, sizeof result);
}

template <class Bits>
BLOOMERY_INLINE void store(void* bytes, word offset, const Bits& bits) {
  std::memcpy(static_cast<std::byte*>(bytes) + offset, &bits, sizeof bits);
}

/// Returns at least `window_bits` bits, starting at bit offset `bit`.
BLOOMERY_INLINE word bits_from(const void* bytes, word bit) {
  return load(bytes, bit / 8) >> bit % 8;
}

/// The lookup data of `prefix_mask`. Each mask is a 64-byte window into one of eight rows.
struct alignas(cache_line_bytes) prefix_masks {
  static constexpr unsigned row_bytes = 2 * cache_line_bytes;

  constexpr prefix_masks() {
    for (unsigned row = 0; row < 8; ++row) {
      for (unsigned i = 0; i < cache_line_bytes; ++i) rows[row * row_bytes + i] = 0xff;
      rows[row * row_bytes + cache_line_bytes] = static_cast<std::uint8_t>((1U << row) - 1);
    }
    for (unsigned count = 0; count < starts.size(); ++count) {
      starts[count] =
          static_cast<std::uint16_t>(count % 8 * row_bytes + cache_line_bytes - count / 8);
    }
  }

  std::array<std::uint8_t, 8 * row_bytes> rows{};  ///< Row r has 512 + r ones and then zeros.
  /// The offset in `rows` for each count. A load takes five instructions fewer than computing it.
  std::array<std::uint16_t, 8 * cache_line_bytes + 1> starts{};
};
inline constexpr prefix_masks all_prefix_masks;

/// Returns 64 bytes whose first `count` bits are set. `count` is at most 512.
BLOOMERY_INLINE const std::uint8_t* prefix_mask(word count) {
  return all_prefix_masks.rows.data() + all_prefix_masks.starts[count];
}

}  // namespace bloomery::detail::compact

// The SIMD operations on a line of lanes that differ between CPUs: broadcasting a value, and
// turning a comparison into a bit mask (movemask).
//
// A function with a `target` attribute cannot be force-inlined into one without it. So the x86
// functions are plain inline functions that take vectors by reference. The entry points, which have
// the target, inline them.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#ifdef __x86_64__
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include "cpu_policy.hpp"

namespace bloomery::detail::compact {

/// One cache line of lanes, split into vectors of `Bytes` bytes.
template <std::integral Lane, std::size_t Bytes>
struct lane_vectors {
  using lane = Lane;
  using vector [[gnu::vector_size(Bytes)]] = Lane;
  static constexpr std::size_t count = cache_line_bytes / Bytes;  ///< Vectors per line.
  static constexpr std::size_t lanes = Bytes / sizeof(Lane);      ///< Lanes per vector.

  vector parts[count];
};

/// Calls `visit` with the index of each vector of a line, in an unrolled loop.
template <class Vectors, std::invocable<std::size_t> Visit>
BLOOMERY_INLINE void for_each_part(Visit visit) {
#pragma GCC unroll 4
  for (std::size_t i = 0; i < Vectors::count; ++i) visit(i);
}

/// One CPU's primitives for lanes, on top of those of `cpu_policy`:
/// - `zeros(line)` returns `mask_stride` bits for each lane, which are set if the lane is zero.
/// - `has_zero(line)` tells whether any lane is zero.
/// - `broadcast(vector, value)` sets every lane. The code is the same for all CPUs, but in a
///   function without the CPU's target GCC would fill the vector one lane at a time.
/// - `fallback` is the CPU whose code is used for the rare cases, where wider vectors gain nothing.
template <class C>
concept lane_cpu_policy = cpu_policy<C> && cpu_policy<typename C::fallback> &&
    requires(lane_vectors<std::uint16_t, C::vector_bytes> line, std::uint16_t value) {
  C::broadcast(line.parts[0], value);
  { C::template mask_stride<std::uint16_t> } -> std::convertible_to<unsigned>;
  { C::zeros(line) } -> std::same_as<word>;
  { C::has_zero(line) } -> std::same_as<bool>;
};

/// Returns a mask with exactly one set bit for each lane that is zero.
template <lane_cpu_policy Cpu, class Vectors>
BLOOMERY_INLINE word zero_lanes(const Vectors& line) {
  constexpr unsigned stride = Cpu::template mask_stride<typename Vectors::lane>;
  return Cpu::zeros(line) & ~word{0} / ((1U << stride) - 1);
}

/// Returns the index of the first lane in a mask from `zero_lanes`.
template <lane_cpu_policy Cpu, std::integral Lane>
BLOOMERY_INLINE word first_lane(word mask) {
  return Cpu::first_one(mask) / Cpu::template mask_stride<Lane>;
}

/// Uses the compiler's generic 16-byte vectors.
struct portable_lanes : portable_cpu {
  using fallback = portable_lanes;
  static constexpr std::size_t vector_bytes = 16;
  template <class Lane>
  static constexpr unsigned mask_stride = sizeof(Lane);

  template <class Vector, std::integral Lane>
  BLOOMERY_INLINE static void broadcast(Vector& result, Lane value) {
    result = Vector{} + value;
  }

  template <class Vectors>
  BLOOMERY_INLINE static word zeros(const Vectors& line) {
    // The multiplication gathers the top bit of each byte in the top byte of the word.
    const auto byte_mask = [](word bytes) {
      return (bytes & 0x8080808080808080) * 0x0002040810204081 >> 56;
    };
    word mask = 0;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < Vectors::count; ++i) {
      const auto equal = reinterpret_cast<word_vector>(line.parts[i] == 0);
      mask |= (byte_mask(equal[0]) | byte_mask(equal[1]) << 8) << i * vector_bytes;
    }
    return mask;
  }

  template <class Vectors>
  BLOOMERY_INLINE static bool has_zero(const Vectors& line) {
    const auto equal = reinterpret_cast<word_vector>((line.parts[0] == 0) | (line.parts[1] == 0) |
                                                     (line.parts[2] == 0) | (line.parts[3] == 0));
    return (equal[0] | equal[1]) != 0;
  }
};

#ifdef __x86_64__
template <bool HasFastPdep>
struct avx2_lanes : avx2_cpu<HasFastPdep> {
  using fallback = avx2_lanes;
  static constexpr std::size_t vector_bytes = 32;
  template <class Lane>
  static constexpr unsigned mask_stride = sizeof(Lane);

  template <class Vector, std::integral Lane>
  [[gnu::target("avx2")]] static void broadcast(Vector& result, Lane value) {
    result = Vector{} + value;
  }

  template <class Vectors>
  [[gnu::target("avx2")]] static word zeros(const Vectors& line) {
    const auto low = _mm256_movemask_epi8(reinterpret_cast<__m256i>(line.parts[0] == 0));
    const auto high = _mm256_movemask_epi8(reinterpret_cast<__m256i>(line.parts[1] == 0));
    return static_cast<std::uint32_t>(low) | word{static_cast<std::uint32_t>(high)} << 32;
  }

  template <class Vectors>
  [[gnu::target("avx2")]] static bool has_zero(const Vectors& line) {
    const auto equal = (line.parts[0] == 0) | (line.parts[1] == 0);
    return _mm256_movemask_epi8(reinterpret_cast<__m256i>(equal)) != 0;
  }
};

/// With AVX-512, a whole line is one vector.
struct avx512_lanes : avx2_cpu<true> {
  using fallback = avx2_lanes<true>;
  static constexpr std::size_t vector_bytes = 64;
  template <class Lane>
  static constexpr unsigned mask_stride = 1;

  template <class Vector, std::integral Lane>
  [[gnu::target("avx512f,avx512bw")]] static void broadcast(Vector& result, Lane value) {
    result = Vector{} + value;
  }

  template <class Vectors>
  [[gnu::target("avx512f,avx512bw")]] static word zeros(const Vectors& line) {
    const auto lanes = reinterpret_cast<__m512i>(line.parts[0]);
    if constexpr (sizeof(typename Vectors::lane) == 2) return _mm512_testn_epi16_mask(lanes, lanes);
    if constexpr (sizeof(typename Vectors::lane) == 4) return _mm512_testn_epi32_mask(lanes, lanes);
    return _mm512_testn_epi64_mask(lanes, lanes);
  }

  template <class Vectors>
  [[gnu::target("avx512f,avx512bw")]] static bool has_zero(const Vectors& line) {
    return zeros(line) != 0;
  }

  template <auto Function, class... Arguments>
  [[gnu::noinline,
    gnu::target("avx2,bmi,bmi2,popcnt,avx512f,avx512bw,avx512dq,avx512vl")]] static auto
  call(Arguments... arguments) {
    return Function(arguments...);
  }
};
#elif defined(__aarch64__)
struct neon_lanes : portable_lanes {
  using fallback = neon_lanes;

  /// NEON has no movemask. Each byte keeps one distinct bit, and pairwise additions gather eight of
  /// those bits in a byte.
  template <class Vectors>
  BLOOMERY_INLINE static word zeros(const Vectors& line) {
    const auto weights = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201));
    const auto bits = [&](std::size_t i) BLOOMERY_INLINE_LAMBDA {
      return reinterpret_cast<uint8x16_t>(line.parts[i] == 0) & weights;
    };
    const uint8x16_t sums = vpaddq_u8(vpaddq_u8(bits(0), bits(1)), vpaddq_u8(bits(2), bits(3)));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
  }

  template <class Vectors>
  BLOOMERY_INLINE static bool has_zero(const Vectors& line) {
    const auto equal =
        (line.parts[0] == 0) | (line.parts[1] == 0) | (line.parts[2] == 0) | (line.parts[3] == 0);
    return vmaxvq_u32(reinterpret_cast<uint32x4_t>(equal)) != 0;
  }
};
#endif

}  // namespace bloomery::detail::compact

// The two things about lanes that each CPU does its own way: spreading a number over a vector, and
// turning a comparison into a bit mask.
//
// A function with a `target` cannot be forced inline into one without, so these are plain inline
// functions that take their vectors by reference. The entry points, which have the target, inline
// them.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#ifdef __x86_64__
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include "bits.hpp"

namespace bloomery::detail::compact {

/// A cache line's worth of lanes, in vectors of `Bytes` bytes.
template <std::integral Lane, std::size_t Bytes>
struct lane_vectors {
  using lane = Lane;
  using vector [[gnu::vector_size(Bytes)]] = Lane;
  static constexpr std::size_t count = cache_line_bytes / Bytes;
  static constexpr std::size_t lanes = Bytes / sizeof(Lane);  ///< In one vector.

  vector parts[count];
};

/// Passes the number of each vector of a line.
template <class Vectors, std::invocable<std::size_t> Work>
BLOOMERY_INLINE void for_each_part(Work work) {
#pragma GCC unroll 4
  for (std::size_t at = 0; at < Vectors::count; ++at) work(at);
}

/// `zeros` has `mask_stride` bits for each lane of a line, which are set if the lane is zero.
/// `has_zero` tells whether any would be. `broadcast` is the same code everywhere, but in a
/// function without the CPU's target GCC would fill the vector a lane at a time. `general` is the
/// CPU whose code serves for the rare cases, where wider vectors gain nothing.
template <class C>
concept lane_cpu_policy = cpu_policy<C> && cpu_policy<typename C::general> &&
    requires(lane_vectors<std::uint16_t, C::vector_bytes> line, std::uint16_t value) {
  C::broadcast(line.parts[0], value);
  { C::template mask_stride<std::uint16_t> } -> std::convertible_to<unsigned>;
  { C::zeros(line) } -> std::same_as<word>;
  { C::has_zero(line) } -> std::same_as<bool>;
};

/// A mask with one bit for each lane that is zero,
template <lane_cpu_policy Cpu, class Vectors>
BLOOMERY_INLINE word zero_lanes(const Vectors& line) {
  constexpr unsigned stride = Cpu::template mask_stride<typename Vectors::lane>;
  return Cpu::zeros(line) & ~word{0} / ((1U << stride) - 1);
}

/// and the number of the first lane in such a mask.
template <lane_cpu_policy Cpu, std::integral Lane>
BLOOMERY_INLINE word first_lane(word mask) {
  return Cpu::first_one(mask) / Cpu::template mask_stride<Lane>;
}

struct portable_lanes : portable_cpu {
  using general = portable_lanes;
  static constexpr std::size_t vector_bytes = 16;
  template <class Lane>
  static constexpr unsigned mask_stride = sizeof(Lane);

  template <class Vector, std::integral Lane>
  BLOOMERY_INLINE static void broadcast(Vector& into, Lane value) {
    into = Vector{} + value;
  }

  template <class Vectors>
  BLOOMERY_INLINE static word zeros(const Vectors& line) {
    // The product gathers the top bit of each byte of a word in its top byte.
    const auto byte_mask = [](word bytes) {
      return (bytes & 0x8080808080808080) * 0x0002040810204081 >> 56;
    };
    word mask = 0;
#pragma GCC unroll 4
    for (std::size_t at = 0; at < Vectors::count; ++at) {
      const auto equal = reinterpret_cast<piece>(line.parts[at] == 0);
      mask |= (byte_mask(equal[0]) | byte_mask(equal[1]) << 8) << at * vector_bytes;
    }
    return mask;
  }

  template <class Vectors>
  BLOOMERY_INLINE static bool has_zero(const Vectors& line) {
    const auto equal = reinterpret_cast<piece>((line.parts[0] == 0) | (line.parts[1] == 0) |
                                               (line.parts[2] == 0) | (line.parts[3] == 0));
    return (equal[0] | equal[1]) != 0;
  }
};

#ifdef __x86_64__
template <bool Deposits>
struct avx2_lanes : avx2_cpu<Deposits> {
  using general = avx2_lanes;
  static constexpr std::size_t vector_bytes = 32;
  template <class Lane>
  static constexpr unsigned mask_stride = sizeof(Lane);

  template <class Vector, std::integral Lane>
  [[gnu::target("avx2")]] static void broadcast(Vector& into, Lane value) {
    into = Vector{} + value;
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

/// A line is one vector.
struct avx512_lanes : avx2_cpu<true> {
  using general = avx2_lanes<true>;
  static constexpr std::size_t vector_bytes = 64;
  template <class Lane>
  static constexpr unsigned mask_stride = 1;

  template <class Vector, std::integral Lane>
  [[gnu::target("avx512f,avx512bw")]] static void broadcast(Vector& into, Lane value) {
    into = Vector{} + value;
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

  template <auto Step, class... Arguments>
  [[gnu::noinline,
    gnu::target("avx2,bmi,bmi2,popcnt,avx512f,avx512bw,avx512dq,avx512vl")]] static auto
  call(Arguments... arguments) {
    return Step(arguments...);
  }
};
#elif defined(__aarch64__)
struct neon_lanes : portable_lanes {
  using general = neon_lanes;

  /// Each byte keeps one bit of its own, and pairwise sums gather eight of those in a byte.
  template <class Vectors>
  BLOOMERY_INLINE static word zeros(const Vectors& line) {
    const auto weights = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201));
    const auto bits = [&](std::size_t at) BLOOMERY_INLINE_LAMBDA {
      return reinterpret_cast<uint8x16_t>(line.parts[at] == 0) & weights;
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

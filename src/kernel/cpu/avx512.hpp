// The AVX-512 kernel: the primitives for vectors of eight words, and the loops compiled with them.
// loops/vectors.hpp says what each primitive does.
//
// Some intrinsics have a mask of all ones, because their unmasked form makes GCC 12 warn of an
// uninitialised register.
#pragma once

#include <immintrin.h>

#include "avx2.hpp"
#include "primitives.hpp"

#define BLOOMERY_AVX512 [[gnu::target("avx512f,avx512bw,avx512dq,avx512vl,bmi,bmi2,popcnt")]]
#define BLOOMERY_CPU avx512
#define BLOOMERY_KERNEL BLOOMERY_AVX512
#include "../loops/families.hpp"

namespace bloomery::kernel::avx512 {
namespace {

struct primitives {
  using vec [[gnu::vector_size(64)]] = word;

  BLOOMERY_AVX512 static vec low_product(vec a, std::uint32_t b) {
    return vec(_mm512_maskz_mul_epu32(0xff, __m512i(a), _mm512_set1_epi64(b)));
  }
  // Scalar loads, which were faster than the gather instruction.
  BLOOMERY_AVX512 static vec gather(const word* words, vec index) {
    const __m512i low = _mm512_castsi256_si512(gather_half<0>(words, index));
    return vec(_mm512_mask_inserti64x4(low, 0xff, low, gather_half<1>(words, index), 1));
  }
  // Gathers four lanes. A load from the top half of a 512-bit store has to wait until the store has
  // finished, so the indexes go through memory by halves.
  template <int Half>
  BLOOMERY_AVX512 static __m256i gather_half(const word* words, vec index) {
    const __m256i four_indexes = _mm512_maskz_extracti64x4_epi64(0xf, __m512i(index), Half);
    const stored_lanes<4> indexes(&four_indexes);
    __m256i half = _mm256_set1_epi64x(std::int64_t(words[indexes.lane[0]]));
    half = _mm256_mask_set1_epi64(half, 0b0010, std::int64_t(words[indexes.lane[1]]));
    half = _mm256_mask_set1_epi64(half, 0b0100, std::int64_t(words[indexes.lane[2]]));
    return _mm256_mask_set1_epi64(half, 0b1000, std::int64_t(words[indexes.lane[3]]));
  }
  BLOOMERY_AVX512 static vec bytes_of(const word& pattern, unsigned /*first*/) {
    return vec(_mm512_maskz_cvtepu8_epi64(0xff, _mm_cvtsi64_si128(std::int64_t(pattern))));
  }
  BLOOMERY_AVX512 static unsigned signs(vec value) { return _mm512_movepi64_mask(__m512i(value)); }
  BLOOMERY_AVX512 static bool all_overlap(vec a, vec b) {
    const __mmask8 disjoint = _mm512_testn_epi64_mask(__m512i(a), __m512i(b));
    return _kortestz_mask8_u8(disjoint, disjoint) != 0;
  }
  // The merging form, because AMD CPUs make the zeroing form wait for its destination register.
  BLOOMERY_AVX512 static vec compress(vec value, unsigned kept) {
    return vec(_mm512_mask_compress_epi64(__m512i(value), __mmask8(kept), __m512i(value)));
  }
  template <cell_policy Cell>
  BLOOMERY_AVX512 static vec count(vec value) {
    const __m512i lookup = _mm512_loadu_si512(occupied_in_nibble<Cell>.data());
    const vec counts = vec(_mm512_shuffle_epi8(lookup, __m512i(value & low_nibbles))) +
                       vec(_mm512_shuffle_epi8(lookup, __m512i((value >> 4) & low_nibbles)));
    return vec(_mm512_sad_epu8(__m512i(counts), _mm512_setzero_si512()));
  }
};

struct loops : families<primitives> {
  using families::of;

  /// Takes the single calls of AVX2. One key's scattered cells fit its vectors, and wider vectors
  /// gained nothing.
  template <class Layout, class Cell>
  static constexpr auto of(scattered_calls<Layout, Cell> calls) {
    return avx2::loops::of(calls);
  }
};

}  // namespace
}  // namespace bloomery::kernel::avx512

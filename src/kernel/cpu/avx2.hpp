// The AVX2 kernel: the primitives for vectors of four words, and the loops compiled with them.
// loops/vectors.hpp says what each primitive does.
#pragma once

#include <immintrin.h>

#include <array>
#include <cstring>

#include "primitives.hpp"
#include "vector_probe.hpp"

#define BLOOMERY_CPU avx2
#define BLOOMERY_KERNEL BLOOMERY_AVX2
#include "../loops/families.hpp"

namespace bloomery::kernel::avx2 {
namespace {

/// For each mask of four lanes, the 32-bit shuffle that moves the chosen lanes to the front.
inline constexpr auto compress_shuffles = [] {
  std::array<std::array<std::uint32_t, 8>, 16> shuffles{};
  for (unsigned mask = 0; mask < shuffles.size(); ++mask) {
    shuffles[mask] = {0, 1, 2, 3, 4, 5, 6, 7};
    unsigned filled = 0;
    for (unsigned half_lane = 0; half_lane < 8; ++half_lane) {
      if (((mask >> (half_lane / 2)) & 1) != 0) shuffles[mask][filled++] = half_lane;
    }
  }
  return shuffles;
}();

struct primitives {
  using vec [[gnu::vector_size(32)]] = word;
  template <built_in_scattered Layout, cell_policy Cell, std::uint32_t Probes>
  using vector_probe = avx2::vector_probe<Layout, Cell, Probes>;

  BLOOMERY_AVX2 static vec low_product(vec a, std::uint32_t b) {
    return vec(_mm256_mul_epu32(__m256i(a), _mm256_set1_epi64x(b)));
  }
  // Four scalar loads, since many CPUs without AVX-512 run the gather instruction far more slowly.
  BLOOMERY_AVX2 static vec gather(const word* words, vec index) {
    const stored_lanes<4> indexes(&index);
    return vec{words[indexes.lane[0]], words[indexes.lane[1]], words[indexes.lane[2]],
               words[indexes.lane[3]]};
  }
  // A batch has its patterns in memory, and widening them from there is a tenth quicker than a
  // broadcast and shuffles.
  BLOOMERY_AVX2 static vec bytes_of(const word& pattern, unsigned first) {
    int four_bytes = 0;
    std::memcpy(&four_bytes, reinterpret_cast<const char*>(&pattern) + first, sizeof four_bytes);
    return vec(_mm256_cvtepu8_epi64(_mm_cvtsi32_si128(four_bytes)));
  }
  BLOOMERY_AVX2 static unsigned signs(vec value) {
    return static_cast<unsigned>(_mm256_movemask_pd(__m256d(value)));
  }
  BLOOMERY_AVX2 static vec compress(vec value, unsigned kept) {
    return vec(
        _mm256_permutevar8x32_epi32(__m256i(value), load_vector(compress_shuffles[kept].data())));
  }
  template <cell_policy Cell>
  BLOOMERY_AVX2 static vec count(vec value) {
    const __m256i lookup = load_vector(occupied_in_nibble<Cell>.data());
    const vec counts = vec(_mm256_shuffle_epi8(lookup, __m256i(value & low_nibbles))) +
                       vec(_mm256_shuffle_epi8(lookup, __m256i((value >> 4) & low_nibbles)));
    return vec(_mm256_sad_epu8(__m256i(counts), _mm256_setzero_si256()));
  }
};

}  // namespace

using loops = families<primitives>;

}  // namespace bloomery::kernel::avx2

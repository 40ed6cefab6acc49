// The AVX2 kernel: four words at a time.
#pragma once

#include <immintrin.h>

#include <array>
#include <cstring>

#include "eight_cells.hpp"
#include "primitives.hpp"

#define BLOOMERY_CPU avx2
#define BLOOMERY_KERNEL BLOOMERY_AVX2
#include "../loops/families.hpp"

namespace bloomery::kernel::avx2 {
namespace {

/// For each mask of four lanes, the 32-bit shuffle that moves the chosen lanes to the front.
inline constexpr auto compressions = [] {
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
  using eight_cells = avx2::eight_cells<Layout, Cell, Probes>;

  BLOOMERY_AVX2 static vec low_product(vec a, std::uint32_t b) {
    return vec(_mm256_mul_epu32(__m256i(a), _mm256_set1_epi64x(b)));
  }
  // Four loads: many CPUs that stop at AVX2 run the gather instruction far more slowly.
  BLOOMERY_AVX2 static vec gather(const word* words, vec index) {
    const spilled<4> at(&index);
    return vec{words[at.lane[0]], words[at.lane[1]], words[at.lane[2]], words[at.lane[3]]};
  }
  // A batch has its patterns in memory, and widening them from there is a tenth quicker than a
  // broadcast and shuffles.
  BLOOMERY_AVX2 static vec bytes_of(const word& pattern, unsigned first) {
    int four = 0;
    std::memcpy(&four, reinterpret_cast<const char*>(&pattern) + first, sizeof four);
    return vec(_mm256_cvtepu8_epi64(_mm_cvtsi32_si128(four)));
  }
  BLOOMERY_AVX2 static unsigned signs(vec value) {
    return static_cast<unsigned>(_mm256_movemask_pd(__m256d(value)));
  }
  BLOOMERY_AVX2 static vec compress(vec value, unsigned kept) {
    return vec(_mm256_permutevar8x32_epi32(__m256i(value), load_vector(compressions[kept].data())));
  }
  template <cell_policy Cell>
  BLOOMERY_AVX2 static vec count(vec value) {
    const __m256i table = load_vector(occupied_in_half_byte<Cell>.data());
    const vec counts = vec(_mm256_shuffle_epi8(table, __m256i(value & low_halves))) +
                       vec(_mm256_shuffle_epi8(table, __m256i((value >> 4) & low_halves)));
    return vec(_mm256_sad_epu8(__m256i(counts), _mm256_setzero_si256()));
  }
};

}  // namespace

using loops = families<primitives>;

}  // namespace bloomery::kernel::avx2

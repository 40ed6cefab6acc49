// One key's probe of one cache line of the blocked layout, as one AVX-512 vector.
#pragma once

#include <immintrin.h>

#include <cstdint>

#include "bloomery/core/digest.hpp"
#include "bloomery/policy/cell.hpp"

#define BLOOMERY_AVX512 [[gnu::target("avx512f,avx512bw,avx512dq,avx512vl,bmi,bmi2,popcnt")]]

namespace bloomery::kernel::avx512 {

/// As `portable::line`, for a pattern that is already masked with `portable::shift_bits`.
template <cell_policy Cell>
struct line {
  static constexpr unsigned words = 8;

  BLOOMERY_AVX512 static bool test(const word* block, word pattern) noexcept {
    return none(vacant(load(block), shifts(pattern)));
  }

  BLOOMERY_AVX512 static bool raise(word* block, word pattern) noexcept {
    const lanes cells = load(block);
    const lanes shift = shifts(pattern);
    if constexpr (counting_cell<Cell>) {
      store(block, cells + step(cells, shift));
    } else {
      store(block, cells | (top_one >> shift));
    }
    return none(vacant(cells, shift));
  }

  BLOOMERY_AVX512 static void lower(word* block,
                                    word pattern) noexcept requires counting_cell<Cell> {
    const lanes cells = load(block);
    const lanes shift = shifts(pattern);
    const __mmask8 stay = vacant(cells, shift);
    store(block,
          lanes(_mm512_mask_mov_epi64(__m512i(cells - step(cells, shift)), stay, __m512i(cells))));
  }

 private:
  using lanes [[gnu::vector_size(64)]] = word;
  static constexpr word top_one = word{1} << (word_bits - Cell::bits);

  BLOOMERY_AVX512 static lanes load(const word* block) noexcept {
    return lanes(_mm512_loadu_si512(block));
  }
  BLOOMERY_AVX512 static void store(word* block, lanes cells) noexcept {
    _mm512_storeu_si512(block, __m512i(cells));
  }
  BLOOMERY_AVX512 static lanes shifts(word pattern) noexcept {
    // The masked form, because GCC 12 warns that the plain one reads an unset register.
    return lanes(_mm512_maskz_cvtepu8_epi64(0xff, _mm_cvtsi64_si128(std::int64_t(pattern))));
  }
  BLOOMERY_AVX512 static __mmask8 vacant(lanes cells, lanes shift) noexcept {
    return _mm512_testn_epi64_mask(__m512i(cells), __m512i((top_one * Cell::max) >> shift));
  }
  BLOOMERY_AVX512 static bool none(__mmask8 mask) noexcept {
    return _kortestz_mask8_u8(mask, mask) != 0;
  }
  /// One, at the place of each counter that is not stuck.
  BLOOMERY_AVX512 static lanes step(lanes cells, lanes shift) noexcept {
    const __mmask8 free =
        _mm512_test_epi64_mask(__m512i(~cells), __m512i((top_one * Cell::max) >> shift));
    return lanes(_mm512_maskz_mov_epi64(free, __m512i(top_one >> shift)));
  }
};

}  // namespace bloomery::kernel::avx512

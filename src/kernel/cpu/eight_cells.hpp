// Up to eight scattered cells of one key, each in a 32-bit lane of an AVX2 vector.
#pragma once

#include <immintrin.h>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "bloomery/detail/kernel/table.hpp"
#include "primitives.hpp"

namespace bloomery::kernel::avx2 {

/// What the lanes of a key with some number of probes work with. Lanes past the last probe repeat
/// it, so they need no mask and touch no other cache line.
struct alignas(32) probe_lanes {
  using lanes = std::array<std::uint32_t, scattered_spots::most>;

  lanes low_powers;
  lanes high_powers;
  lanes rounds;
  lanes ones;  ///< GCC would build this and the next from scalars, in every call.
  lanes low_five_bits;
};

inline constexpr auto lanes_by_probes = [] {
  std::array<probe_lanes, scattered_spots::most + 1> all{};
  for (std::uint32_t probes = 1; probes < all.size(); ++probes) {
    for (std::uint32_t lane = 0; lane < scattered_spots::most; ++lane) {
      const std::uint32_t round = std::min(lane, probes - 1);
      all[probes].low_powers[lane] = static_cast<std::uint32_t>(probe_powers[round]);
      all[probes].high_powers[lane] = static_cast<std::uint32_t>(probe_powers[round] >> 32);
      all[probes].rounds[lane] = round;
      all[probes].ones[lane] = 1;
      all[probes].low_five_bits[lane] = 31;
    }
  }
  return all;
}();

template <cell_policy Cell>
class eight_cells {
 public:
  template <built_in_scattered Layout>
  [[gnu::always_inline]] BLOOMERY_AVX2 eight_cells(const Layout& layout, digest hashed)
      : count_(layout.probes) {
    const probe_lanes& with = lanes_by_probes[count_];
    vec cells = in_window(with, hashed.value ^ Layout::state_salt, layout.window_cells);
    if constexpr (std::same_as<Layout, layout::partitioned>)
      cells += load(with.rounds.data()) * layout.stride;
    if (layout.regions != 1) {
      const word first = detail::scale(hashed.value, layout.regions) * layout.region_cells;
      first_ = first / half_cells;
      cells += static_cast<std::uint32_t>(first % half_cells);
    }
    places_ = cells / half_cells;
    ones_ = load(with.ones.data()) << (cells * Cell::bits & load(with.low_five_bits.data()));
  }

  /// Returns the half word that the places count from.
  [[gnu::always_inline]] BLOOMERY_AVX2 std::size_t store(scattered_spots& spots) const {
    std::memcpy(spots.places.data(), &places_, sizeof places_);
    std::memcpy(spots.ones.data(), &ones_, sizeof ones_);
    asm("" : "+m"(spots));  // As `spilled`.
    return first_;
  }

  [[gnu::always_inline]] BLOOMERY_AVX2 bool all_occupied(const word* words) const {
    scattered_spots spots;
    std::memcpy(spots.places.data(), &places_, sizeof places_);
    asm("" : "+m"(spots.places));
    return all_occupied(gather(words, spots));
  }

  /// False, with nothing done, if a counter has reached eight: all lanes may name that one.
  [[gnu::always_inline]] BLOOMERY_AVX2 bool try_raise(word* words, bool& were_occupied) const {
    scattered_spots spots;
    half_word* const halves = reinterpret_cast<half_word*>(words) + store(spots);
    const vec found = gather(words, spots);
    were_occupied = all_occupied(found);
    if (_mm256_testz_si256(__m256i(found), __m256i(ones_ * Cell::high)) == 0) return false;
#pragma GCC unroll 8
    for (std::size_t at = 0; at < scattered_spots::most; ++at) {
      halves[spots.places[at]] += spots.ones[at];
      if (at + 1 == count_) break;
    }
    return true;
  }

  /// One after another, since two lanes may name one counter.
  [[gnu::always_inline]] BLOOMERY_AVX2 bool lower_if_occupied(word* words) const {
    scattered_spots spots;
    half_word* const halves = reinterpret_cast<half_word*>(words) + store(spots);
    if (!all_occupied(gather(words, spots))) return false;
#pragma GCC unroll 8
    for (std::size_t at = 0; at < scattered_spots::most; ++at) {
      const std::uint32_t full = spots.ones[at] * std::uint32_t{Cell::max};
      const std::uint32_t value = halves[spots.places[at]] & full;
      if (value != 0 && value != full) [[likely]]
        halves[spots.places[at]] -= spots.ones[at];
      if (at + 1 == count_) break;
    }
    return true;
  }

 private:
  using vec [[gnu::vector_size(32)]] = std::uint32_t;
  static constexpr std::uint32_t half_cells = 32 / Cell::bits;

  [[gnu::always_inline]] BLOOMERY_AVX2 static vec load(const std::uint32_t* from) {
    return vec(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(from)));
  }

  /// The cell that each step from `start` picks in a window. Only a state's top half counts: it is
  /// that of the product of the low halves, plus the two cross products.
  [[gnu::always_inline]] BLOOMERY_AVX2 static vec in_window(const probe_lanes& with, word start,
                                                            std::uint32_t window) {
    const vec low = vec{} + static_cast<std::uint32_t>(start);
    const vec high = vec{} + static_cast<std::uint32_t>(start >> 32);
    const vec powers = load(with.low_powers.data());
    const vec states =
        top_of_products(powers, low) + powers * high + load(with.high_powers.data()) * low;
    return top_of_products(states, vec{} + window);
  }

  /// All lanes of `factor` are the same.
  [[gnu::always_inline]] BLOOMERY_AVX2 static vec top_of_products(vec values, vec factor) {
    const __m256i even = _mm256_mul_epu32(__m256i(values), __m256i(factor));
    const __m256i odd = _mm256_mul_epu32(_mm256_srli_epi64(__m256i(values), 32), __m256i(factor));
    return vec(_mm256_blend_epi32(_mm256_srli_epi64(even, 32), odd, 0b10101010));
  }

  // Plain loads, which were faster than the gather instruction.
  [[gnu::always_inline]] BLOOMERY_AVX2 vec gather(const word* words,
                                                  const scattered_spots& spots) const {
    const half_word* const from = reinterpret_cast<const half_word*>(words) + first_;
    const auto& at = spots.places;
    return vec{from[at[0]], from[at[1]], from[at[2]], from[at[3]],
               from[at[4]], from[at[5]], from[at[6]], from[at[7]]};
  }

  [[gnu::always_inline]] BLOOMERY_AVX2 bool all_occupied(vec found) const {
    if constexpr (counting_cell<Cell>) {
      return _mm256_movemask_epi8(__m256i((found & (ones_ * Cell::max)) == 0)) == 0;
    } else {
      return _mm256_testc_si256(__m256i(found), __m256i(ones_)) != 0;
    }
  }

  std::uint32_t count_;
  std::size_t first_ = 0;
  vec places_;
  vec ones_;  ///< The lowest bit of each cell.
};

}  // namespace bloomery::kernel::avx2

// One key's probe in the classic or the partitioned layout, with up to eight cells at once: each
// cell has a 32-bit lane of an AVX2 vector. The cells are loaded in *half words* of 32 bits.
// policy/scattered_layout.hpp describes the generator that picks them, and its windows.
#pragma once

#include <immintrin.h>

#include <algorithm>
#include <array>
#include <climits>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "bloomery/detail/kernel/entry_points.hpp"
#include "primitives.hpp"
#include "probe_constants.hpp"

namespace bloomery::kernel::avx2 {

[[gnu::always_inline]] BLOOMERY_AVX2 inline __m256i load_vector(const void* from) {
  return _mm256_loadu_si256(static_cast<const __m256i*>(from));
}

template <built_in_scattered Layout, cell_policy Cell, std::uint32_t Probes>
class vector_probe {
 public:
  /// Locates the cells of `hashed`. Only `set`, `insert` and `erase` write to `words`.
  [[gnu::always_inline]] BLOOMERY_AVX2 vector_probe(const Layout& layout, const word* words,
                                                    digest hashed)
      : halves_(reinterpret_cast<half_word*>(const_cast<word*>(words))) {
    // Hides the constants from GCC, which would build each uniform vector from a scalar.
    asm("" : "+r"(constants_));
    cells_ = in_window(hashed.value ^ Layout::state_salt, layout.window_cells);
    if constexpr (std::same_as<Layout, layout::partitioned>)
      cells_ += load(constants_->rounds) * layout.stride;
    // The branch hint favours small filters, since a large one waits for memory anyway.
    if (layout.regions != 1) [[unlikely]] {
      const word first = detail::scale(hashed.value, layout.regions) * layout.region_cells;
      halves_ += first / cells_per_half;
      cells_ += static_cast<std::uint32_t>(first % cells_per_half);
    }
    indexes_ = as_pairs(cells_ / cells_per_half);
  }

  [[gnu::always_inline]] BLOOMERY_AVX2 bool all_occupied() const {
    if constexpr (counting_cell<Cell>) {
      return !any((gather() & in_cells(constants_->full_counters)) == 0);
    } else {
      return _mm256_testc_si256(__m256i(gather()), __m256i(in_cells(constants_->ones))) != 0;
    }
  }

  /// Sets the key's bits. It writes single bytes, so that one word holds the masks of all eight.
  [[gnu::always_inline]] BLOOMERY_AVX2 void set() const {
    const pairs indexes = as_pairs(cells_ / CHAR_BIT);
    const vec ones = load(constants_->ones) << (cells_ & load(constants_->low_three_bits));
    const __m256i packed = _mm256_permutevar8x32_epi32(
        _mm256_shuffle_epi8(__m256i(ones), __m256i(load(constants_->low_bytes))),
        _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    auto masks = word(_mm_cvtsi128_si64(_mm256_castsi256_si128(packed)));
    auto* const bytes = reinterpret_cast<std::uint8_t*>(halves_);
#pragma GCC unroll 8
    for (std::uint32_t lane = 0; lane < Probes; ++lane, masks = opaque(masks >> CHAR_BIT))
      bytes[lane_of(indexes[lane / 2], lane)] |= static_cast<std::uint8_t>(masks);
  }

  /// Raises the key's counters, and returns true if one was zero. A plain addition is safe only
  /// below eight, since all eight lanes may name one counter. A key with a higher counter goes to
  /// `slow_insert`.
  template <std::predicate SlowInsert>
  [[gnu::always_inline]] BLOOMERY_AVX2 bool insert(SlowInsert slow_insert) const {
    const vec at_top = gather() >> shifts() << (32 - Cell::bits);
    if (_mm256_movemask_ps(__m256(at_top)) != 0) [[unlikely]]
      return slow_insert();
    update(std::plus{});
    return any(at_top == 0);
  }

  /// Lowers the key's counters, or returns false with nothing done if one is zero. A plain
  /// subtraction is wrong for a counter that is full, or that two lanes name. Such keys go to
  /// `slow_erase`.
  template <std::predicate SlowErase>
  [[gnu::always_inline]] BLOOMERY_AVX2 bool erase(SlowErase slow_erase) const {
    const vec full = in_cells(constants_->full_counters);
    const vec counters = gather() & full;
    if (any(counters == 0)) return false;
    if (any((counters == full) | may_collide())) [[unlikely]]
      return slow_erase();
    update(std::minus{});
    return true;
  }

 private:
  using vec [[gnu::vector_size(32)]] = std::uint32_t;
  using flags [[gnu::vector_size(32)]] = std::int32_t;
  /// The lanes of a vector in scalar registers, two to a word. A move out of a vector costs more
  /// than the shift that splits a word: lane by lane, an insert was a fifth slower.
  using pairs = std::array<word, probe_constants::count / 2>;

  static constexpr std::uint32_t cells_per_half = 32 / Cell::bits;
  static constexpr probe_constants constants{Probes};

  [[gnu::always_inline]] BLOOMERY_AVX2 static vec load(const probe_constants::lanes& from) {
    return vec(load_vector(from.data()));
  }

  [[gnu::always_inline]] BLOOMERY_AVX2 static bool any(flags set) {
    return _mm256_movemask_epi8(__m256i(set)) != 0;
  }

  /// Hides where `value` came from, so that the compiler does not extract each half from the vector
  /// by itself.
  [[gnu::always_inline]] static word opaque(word value) {
    asm("" : "+r"(value));
    return value;
  }

  [[gnu::always_inline]] BLOOMERY_AVX2 static pairs as_pairs(vec lanes) {
    using four_words [[gnu::vector_size(32)]] = word;
    const auto all = four_words(lanes);
    return {opaque(all[0]), opaque(all[1]), opaque(all[2]), opaque(all[3])};
  }

  [[gnu::always_inline]] static std::uint32_t lane_of(word pair, std::uint32_t lane) {
    return static_cast<std::uint32_t>(pair >> lane % 2 * 32);
  }

  /// Returns the cell that each step of the generator from the state `start` picks in a window of
  /// `window` cells. Only a state's top half matters, which is the top half of the product of the
  /// low halves, plus the two cross products.
  [[gnu::always_inline]] BLOOMERY_AVX2 vec in_window(word start, std::uint32_t window) const {
    const auto halves = vec(_mm256_set1_epi64x(std::int64_t(start)));
    const auto swapped = vec(_mm256_shuffle_epi32(__m256i(halves), 0b10110001));
    const auto& wide = constants_->wide_low_powers;
    const auto states = __m256i(
        load(constants_->cross_powers[0]) * halves + load(constants_->cross_powers[1]) * swapped +
        top_of_products(load_vector(wide[0].data()), load_vector(wide[1].data()), halves));
    return top_of_products(states, _mm256_srli_epi64(states, 32), vec{} + window);
  }

  /// Multiplies the low half of each word of `a` and `b` by that of `factor`, whose words are all
  /// the same. Every four lanes of the result have the top halves of two products from `a`, and
  /// then of two from `b`.
  [[gnu::always_inline]] BLOOMERY_AVX2 static vec top_of_products(__m256i a, __m256i b,
                                                                  vec factor) {
    return vec(_mm256_shuffle_ps(__m256(_mm256_mul_epu32(a, __m256i(factor))),
                                 __m256(_mm256_mul_epu32(b, __m256i(factor))), 0b11011101));
  }

  /// Returns the position of each lane's cell in its half word.
  [[gnu::always_inline]] BLOOMERY_AVX2 vec shifts() const {
    return cells_ * Cell::bits & load(constants_->low_five_bits);
  }

  /// Returns `values`, shifted to the position of each lane's cell.
  [[gnu::always_inline]] BLOOMERY_AVX2 vec in_cells(const probe_constants::lanes& values) const {
    return load(values) << shifts();
  }

  /// Loads the half words of `Count` lanes from lane `First` on, repeated across the vector.
  /// Broadcasts and blends were faster than both inserts into lanes and the gather instruction.
  template <std::uint32_t First = 0, std::uint32_t Count = probe_constants::count>
  [[gnu::always_inline]] BLOOMERY_AVX2 vec gather() const {
    if constexpr (Count == 1 || First + 1 >= Probes) {
      constexpr std::uint32_t lane = std::min(First, Probes - 1);
      return vec{} + halves_[lane_of(indexes_[lane / 2], lane)];
    } else {
      constexpr int upper_lanes = Count == 2 ? 0b10101010 : Count == 4 ? 0b11001100 : 0b11110000;
      const vec lower = gather<First, Count / 2>();
      const vec upper = gather<First + Count / 2, Count / 2>();
      return vec(_mm256_blend_epi32(__m256i(lower), __m256i(upper), upper_lanes));
    }
  }

  /// Replaces each probe's half word by `change(half word, lowest bit of the probe's counter)`.
  /// The probes go one after another, since two counters may lie in one half word.
  template <std::invocable<std::uint32_t, std::uint32_t> Change>
  [[gnu::always_inline]] BLOOMERY_AVX2 void update(Change change) const {
    const pairs ones = as_pairs(in_cells(constants_->ones));
    // Splitting the indexes again is cheaper than saving registers for the addresses of `gather`.
    const pairs indexes{opaque(indexes_[0]), opaque(indexes_[1]), opaque(indexes_[2]),
                        opaque(indexes_[3])};
#pragma GCC unroll 8
    for (std::uint32_t lane = 0; lane < Probes; ++lane) {
      half_word& cells = halves_[lane_of(indexes[lane / 2], lane)];
      cells = change(cells, lane_of(ones[lane / 2], lane));
    }
  }

  /// Sets some flag of the result if two probes name one cell. Only the cells' low 16 bits are
  /// compared, so that two comparisons cover all 28 pairs. That raises a false alarm for one key in
  /// 2,000.
  [[gnu::always_inline]] BLOOMERY_AVX2 flags may_collide() const {
    if constexpr (std::same_as<Layout, layout::partitioned>) return flags{};
    const __m256i low_bits_first = _mm256_set1_epi64x(0x0d0c090805040100);
    const __m256i all =
        _mm256_permute4x64_epi64(_mm256_shuffle_epi8(__m256i(cells_), low_bits_first), 0b10001000);
    const __m256i closer = _mm256_shuffle_epi8(all, load_vector(constants_->rotations[0].data()));
    const __m256i further = _mm256_shuffle_epi8(all, load_vector(constants_->rotations[1].data()));
    return flags(_mm256_cmpeq_epi16(all, closer) | _mm256_cmpeq_epi16(all, further));
  }

  const probe_constants* constants_ = &constants;
  half_word* halves_;  ///< The half word in which the key's region begins.
  vec cells_;          ///< Each probe's cell, counted from `halves_`.
  pairs indexes_;      ///< Each probe's half word, counted from `halves_`.
};

}  // namespace bloomery::kernel::avx2

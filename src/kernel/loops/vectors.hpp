// Vectors of words, built on one instruction set's primitives. The other loops take this as `V`.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "bloomery/digest.hpp"
#include "bloomery/mix.hpp"
#include "bloomery/policy/cell.hpp"

namespace bloomery::kernel::BLOOMERY_CPU {

/// The prefetch distance, in cache lines. At 32 the memory was not kept busy, and more than 64
/// gained nothing.
inline constexpr std::size_t prefetch_lines = 64;

/// Prefetches into the second-level cache, which can have four times as many misses outstanding as
/// the first. No other hint was faster.
[[gnu::always_inline]] inline void prefetch_line(const word* address) {
  __builtin_prefetch(address, 0, 2);
}

/// `Primitives` has the type `vec`, with the arithmetic of a word in each lane, and functions that
/// return:
///
/// - `low_product(a, b)`: the low 32 bits of each lane, times `b`.
/// - `gather(words, index)`: the word that each lane indexes.
/// - `bytes_of(pattern, first)`: the pattern's bytes from `first` on, which are below 64, one in
///   each lane.
/// - `signs(a)`: a mask of the highest bit of each lane.
/// - `compress(a, kept)`: first the lanes whose bit is set in `kept`, then any of `a`'s lanes.
/// - `count<Cell>(a)`: the number of occupied cells in each lane.
///
/// Some instruction sets also have:
///
/// - `vector_probe<Layout, Cell, Probes>`: the probe of all of one key's scattered cells at once.
/// - `all_overlap(a, b)`: whether the two have a set bit in common in every lane.
template <class Primitives>
struct vectors : Primitives {
  using vec = typename Primitives::vec;
  // NOLINTNEXTLINE(bugprone-sizeof-expression): the portable vector is a single word.
  static constexpr std::size_t width = sizeof(vec) / sizeof(word);

  BLOOMERY_KERNEL static vec load(const void* source) {
    vec value;
    std::memcpy(&value, source, sizeof value);
    return value;
  }

  /// Loads no more than `count` words. Lanes past them are zero.
  BLOOMERY_KERNEL static vec load(const void* source, std::size_t count) {
    if (count >= width) [[likely]] {
      return load(source);
    }
    word padded[width] = {};
    std::memcpy(padded, source, count * sizeof(word));
    return load(padded);
  }

  BLOOMERY_KERNEL static void store(void* target, vec value) {
    std::memcpy(target, &value, sizeof value);
  }

  /// Returns whether any bit of `value` is set.
  BLOOMERY_KERNEL static bool any(vec value) {
    word lanes[width];
    store(lanes, value);
    word any_bits = 0;
    for (const word lane : lanes) any_bits |= lane;
    return any_bits != 0;
  }

  BLOOMERY_KERNEL static bool all_signs(vec value) {
    return Primitives::signs(value) == first_lanes(width);
  }

  /// Stores the lanes whose bit is set in `kept`, and returns their number. It writes a whole
  /// vector.
  BLOOMERY_KERNEL static std::size_t store_kept(void* target, vec value, unsigned kept) {
    store(target, Primitives::compress(value, kept));
    return static_cast<std::size_t>(std::popcount(kept));
  }

  /// Returns a mask of the first `count` lanes, or of all lanes if there are fewer.
  BLOOMERY_KERNEL static unsigned first_lanes(std::size_t count) {
    return (1U << std::min(count, width)) - 1;
  }

  /// Returns 0, 1, 2 and so on.
  BLOOMERY_KERNEL static vec lane_numbers() {
    static constexpr word numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
    return load(numbers);
  }

  // The rest are the functions of mix.hpp, applied to each lane.

  BLOOMERY_KERNEL static vec fold_halves(vec x) { return x ^ (x >> 32); }

  BLOOMERY_KERNEL static vec scale(vec x, std::uint32_t count) {
    if constexpr (width == 1) {
      return detail::scale(x, count);
    } else {
      return (Primitives::low_product(x >> 32, count) +
              (Primitives::low_product(x, count) >> 32)) >>
             32;
    }
  }

  BLOOMERY_KERNEL static vec scale_small(vec x, std::uint32_t count) {
    return Primitives::low_product(x >> 32, count) >> 32;
  }

  BLOOMERY_KERNEL static vec mix(vec x, seed salt) {
    x ^= x >> detail::premix_shift;
    return fold_halves(fold_halves((x * detail::golden_ratio) ^ salt.value) *
                       detail::mix_multiplier);
  }
};

}  // namespace bloomery::kernel::BLOOMERY_CPU

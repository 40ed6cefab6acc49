// Vectors of words, over one instruction set's primitives.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "bloomery/digest.hpp"
#include "bloomery/mix.hpp"
#include "bloomery/policy/cell.hpp"

namespace bloomery::kernel::BLOOMERY_CPU {

/// How far ahead of their use lines are fetched; at 32 the memory was not kept busy, and more
/// gained nothing.
inline constexpr std::size_t lines_ahead = 64;

/// Into the second-level cache, which can wait for four times as many lines as the first. No other
/// hint was quicker.
[[gnu::always_inline]] inline void fetch_line(const word* address) {
  __builtin_prefetch(address, 0, 2);
}

/// `Primitives` gives `vec`, which has the arithmetic of a word in each lane, and:
///
/// - `low_product(a, b)`: the low 32 bits of each lane, times `b`.
/// - `gather(words, index)`: the word that each lane indexes.
/// - `bytes_of(pattern, first)`: the bytes from `first` on, which are below 64, one to a lane.
/// - `signs(a)`: the highest bit of each lane.
/// - `compress(a, kept)`: the lanes whose bit is set, first; then any of `a`'s lanes.
/// - `count<Cell>(a)`: the occupied cells of each lane.
///
/// Only some also give:
///
/// - `eight_cells<Layout, Cell, Probes>`: the probe of one key's scattered cells.
/// - `all_overlap(a, b)`: whether the two have a set bit in common in every lane.
template <class Primitives>
struct vectors : Primitives {
  using vec = typename Primitives::vec;
  // NOLINTNEXTLINE(bugprone-sizeof-expression): the portable vector is a single word.
  static constexpr std::size_t width = sizeof(vec) / sizeof(word);

  BLOOMERY_KERNEL static vec load(const void* from) {
    vec value;
    std::memcpy(&value, from, sizeof value);
    return value;
  }

  /// Reads no more than `count` words; lanes past them are zero.
  BLOOMERY_KERNEL static vec load(const void* from, std::size_t count) {
    if (count >= width) [[likely]] {
      return load(from);
    }
    word padded[width] = {};
    std::memcpy(padded, from, count * sizeof(word));
    return load(padded);
  }

  BLOOMERY_KERNEL static void store(void* to, vec value) { std::memcpy(to, &value, sizeof value); }

  /// Whether a bit is set.
  BLOOMERY_KERNEL static bool any(vec value) {
    word lanes[width];
    store(lanes, value);
    word all = 0;
    for (const word lane : lanes) all |= lane;
    return all != 0;
  }

  BLOOMERY_KERNEL static bool all_signs(vec value) {
    return Primitives::signs(value) == first_lanes(width);
  }

  /// Stores the `kept` lanes and returns how many they are. It writes a whole vector.
  BLOOMERY_KERNEL static std::size_t store_kept(void* to, vec value, unsigned kept) {
    store(to, Primitives::compress(value, kept));
    return static_cast<std::size_t>(std::popcount(kept));
  }

  /// A bit for each lane that `count` more elements reach.
  BLOOMERY_KERNEL static unsigned first_lanes(std::size_t count) {
    return (1U << std::min(count, width)) - 1;
  }

  /// 0, 1, 2 and so on.
  BLOOMERY_KERNEL static vec lane_numbers() {
    static constexpr word numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
    return load(numbers);
  }

  // The rest is mix.hpp, lane by lane.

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
    x ^= x >> detail::first_shift;
    return fold_halves(fold_halves((x * detail::golden_ratio) ^ salt.value) *
                       detail::mix_multiplier);
  }
};

}  // namespace bloomery::kernel::BLOOMERY_CPU

// Passes over whole arrays: hashing integers, merging, and counting occupied cells.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "bloomery/detail/kernel/entry_points.hpp"

namespace bloomery::kernel::BLOOMERY_CPU {

/// Implements `chunk_calls::mix`.
template <class V>
BLOOMERY_KERNEL void mix_all(integers keys, digest* digests) {
  const auto* const bytes = static_cast<const std::byte*>(keys.values);
  std::size_t index = 0;
  for (; index + V::width <= keys.count; index += V::width) {
    V::store(digests + index, V::mix(V::load(bytes + index * sizeof(word)), keys.salt));
  }
  for (; index < keys.count; ++index) {
    word value = 0;
    std::memcpy(&value, bytes + index * sizeof(word), sizeof value);
    digests[index] = mix(value, keys.salt);
  }
}

/// The top bit of each counter in a word. Two counters without that bit add up to at most 14.
template <cell_policy Cell>
inline constexpr word high_bits =
    counting_cell<Cell> ? cell::counter::lowest_bits* cell::counter::high : 0;

/// Implements `sweeps::merge`, a cache line at a time. It prefetches because the hardware's
/// prefetcher stops at each page boundary.
template <class V, cell_policy Cell>
BLOOMERY_KERNEL std::size_t merge_all(std::span<word> target, std::span<const word> source) {
  constexpr std::size_t line_words = cache_line_bytes / sizeof(word);
  constexpr std::size_t distance = 64 * line_words;
  const bool uncached = target.size_bytes() > cached_bytes;
  std::size_t index = 0;
  for (; index + distance < target.size(); index += line_words) {
    if (uncached) {
      prefetch_line(&target[index + distance]);
      prefetch_line(&source[index + distance]);
    }
    typename V::vec either{};
#pragma GCC unroll 8
    for (std::size_t i = 0; i < line_words; i += V::width)
      either |= V::load(&target[index + i]) | V::load(&source[index + i]);
    if (counting_cell<Cell> && V::any(either & high_bits<Cell>)) break;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < line_words; i += V::width) {
      const typename V::vec target_words = V::load(&target[index + i]);
      const typename V::vec source_words = V::load(&source[index + i]);
      V::store(&target[index + i],
               counting_cell<Cell> ? target_words + source_words : target_words | source_words);
    }
  }
  for (; index < target.size() && ((target[index] | source[index]) & high_bits<Cell>) == 0;
       ++index) {
    target[index] =
        counting_cell<Cell> ? target[index] + source[index] : target[index] | source[index];
  }
  return index;
}

/// Implements `sweeps::count_occupied`.
template <class V, cell_policy Cell>
BLOOMERY_KERNEL std::uint64_t count_occupied(std::span<const word> a, std::span<const word> b) {
  typename V::vec counts{};
  std::size_t index = 0;
  for (; index + V::width <= a.size(); index += V::width) {
    counts += V::template count<Cell>(V::load(&a[index]) | V::load(&b[index]));
  }
  if (const std::size_t remaining = a.size() - index; remaining != 0) {
    counts +=
        V::template count<Cell>(V::load(&a[index], remaining) | V::load(&b[index], remaining));
  }
  word by_lane[V::width];
  V::store(by_lane, counts);
  std::uint64_t total = 0;
  for (const word count : by_lane) total += count;
  return total;
}

}  // namespace bloomery::kernel::BLOOMERY_CPU

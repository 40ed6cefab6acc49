// Passes over whole arrays: hashing integers, merging, and counting occupied cells.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "bloomery/detail/kernel/entry_points.hpp"

namespace bloomery::kernel::BLOOMERY_CPU {

template <class V>
BLOOMERY_KERNEL void mix_all(integers keys, digest* digests) {
  const auto* const bytes = static_cast<const std::byte*>(keys.values);
  std::size_t at = 0;
  for (; at + V::width <= keys.count; at += V::width) {
    V::store(digests + at, V::mix(V::load(bytes + at * sizeof(word)), keys.salt));
  }
  for (; at < keys.count; ++at) {
    word value = 0;
    std::memcpy(&value, bytes + at * sizeof(word), sizeof value);
    digests[at] = mix(value, keys.salt);
  }
}

/// The top bits of counters. Two that lack theirs add up to 14 at most.
template <cell_policy Cell>
inline constexpr word high_bits =
    counting_cell<Cell> ? cell::counter::lowest_bits* cell::counter::high : 0;

/// A line at a time. The hardware's own prefetch stops at each page.
template <class V, cell_policy Cell>
BLOOMERY_KERNEL std::size_t merge_all(std::span<word> into, std::span<const word> from) {
  constexpr std::size_t line = cache_line_bytes / sizeof(word);
  constexpr std::size_t ahead = 64 * line;
  const bool far = into.size_bytes() > cached_bytes;
  std::size_t at = 0;
  for (; at + ahead < into.size(); at += line) {
    if (far) {
      fetch_line(&into[at + ahead]);
      fetch_line(&from[at + ahead]);
    }
    typename V::vec either{};
#pragma GCC unroll 8
    for (std::size_t i = 0; i < line; i += V::width)
      either |= V::load(&into[at + i]) | V::load(&from[at + i]);
    if (counting_cell<Cell> && V::any(either & high_bits<Cell>)) break;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < line; i += V::width) {
      const typename V::vec ours = V::load(&into[at + i]);
      const typename V::vec theirs = V::load(&from[at + i]);
      V::store(&into[at + i], counting_cell<Cell> ? ours + theirs : ours | theirs);
    }
  }
  for (; at < into.size() && ((into[at] | from[at]) & high_bits<Cell>) == 0; ++at) {
    into[at] = counting_cell<Cell> ? into[at] + from[at] : into[at] | from[at];
  }
  return at;
}

template <class V, cell_policy Cell>
BLOOMERY_KERNEL std::uint64_t count_occupied(std::span<const word> a, std::span<const word> b) {
  typename V::vec counts{};
  std::size_t at = 0;
  for (; at + V::width <= a.size(); at += V::width) {
    counts += V::template count<Cell>(V::load(&a[at]) | V::load(&b[at]));
  }
  if (const std::size_t left = a.size() - at; left != 0) {
    counts += V::template count<Cell>(V::load(&a[at], left) | V::load(&b[at], left));
  }
  word by_lane[V::width];
  V::store(by_lane, counts);
  std::uint64_t total = 0;
  for (const word count : by_lane) total += count;
  return total;
}

}  // namespace bloomery::kernel::BLOOMERY_CPU

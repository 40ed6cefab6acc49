// Passes over whole arrays: hashing integers, merging, and counting occupied cells.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "bloomery/kernel/table.hpp"
#include "lanes.hpp"

namespace bloomery::kernel {

template <class V>
BLOOMERY_KERNEL void mix_all(const void* values, std::size_t count, seed salt, digest* digests) {
  const auto* const bytes = static_cast<const std::byte*>(values);
  std::size_t at = 0;
  for (; at + V::width <= count; at += V::width) {
    V::store(digests + at, V::mix(V::load(bytes + at * sizeof(word)), salt));
  }
  for (; at < count; ++at) {
    word value = 0;
    std::memcpy(&value, bytes + at * sizeof(word), sizeof value);
    digests[at] = mix(value, salt);
  }
}

/// The compiler vectorises this one itself.
template <class V, cell_policy Cell>
BLOOMERY_KERNEL void merge_all(std::span<word> into, std::span<const word> from) {
  for (std::size_t at = 0; at < into.size(); ++at) into[at] = Cell::merge(into[at], from[at]);
}

template <class V, cell_policy Cell>
BLOOMERY_KERNEL std::uint64_t count_occupied(std::span<const word> a, std::span<const word> b) {
  typename V::lanes counts{};
  for (std::size_t at = 0; at < a.size(); at += V::width) {
    const auto either = V::load(&a[at], a.size() - at) | V::load(&b[at], a.size() - at);
    counts += V::popcount(V::template occupied<Cell>(either) & Cell::occupied(~word{0}));
  }
  word by_lane[V::width];
  V::store(by_lane, counts);
  std::uint64_t total = 0;
  for (const word count : by_lane) total += count;
  return total;
}

}  // namespace bloomery::kernel

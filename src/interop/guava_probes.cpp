// Batch lookups and inserts in Guava's layout. Both compute and prefetch many cells before they
// touch any, so that the cache misses overlap and no branch depends on a bit's value.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>

#include "bloomery/detail/interop/guava_layout.hpp"

namespace bloomery::detail::interop {
namespace {

/// Prefetches the cell's word, unless the whole filter is small enough to be in cache already.
void prefetch_cell(std::span<const word> words, std::uint64_t cell) noexcept {
  if (words.size_bytes() > kernel::cached_bytes) __builtin_prefetch(&words[cell / word_bits], 0, 2);
}

}  // namespace

// Tests the first probe of every key, then the second probe of the keys that passed, and so on. In
// a filter with half of its bits set, an absent key costs about two probes.
void guava_batches::contains(const guava_layout& layout, std::span<const word> words,
                             std::span<const guava_digest> digests, bool* answers) {
  std::array<std::uint16_t, kernel::chunk_size> candidates;  // Indexes of keys not yet ruled out.
  std::array<std::uint64_t, kernel::chunk_size> cells;
  std::size_t candidate_count = digests.size();
  std::iota(candidates.data(), candidates.data() + candidate_count, std::uint16_t{0});
  for (std::uint32_t probe = 0; probe < layout.probes() && candidate_count != 0; ++probe) {
    for (std::size_t i = 0; i < candidate_count; ++i) {
      cells[i] = layout.cell_of(digests[candidates[i]], probe);
      prefetch_cell(words, cells[i]);
    }
    std::size_t passed = 0;
    for (std::size_t i = 0; i < candidate_count; ++i) {
      candidates[passed] = candidates[i];
      passed += (words[cells[i] / word_bits] >> (cells[i] % word_bits)) & 1;
    }
    candidate_count = passed;
  }
  std::fill_n(answers, digests.size(), false);
  for (std::size_t i = 0; i < candidate_count; ++i) answers[candidates[i]] = true;
}

// Inserts the keys in order, because whether a key is new depends on those before it. Step i sets
// the cells of key i - lookahead, and then computes and prefetches those of key i. In between, a
// key's cells wait in a ring buffer, so that each is computed only once.
void guava_batches::insert(const guava_layout& layout, std::span<word> words,
                           std::span<const guava_digest> digests, bool* answers) {
  std::array<std::uint64_t, kernel::chunk_size / 2> ring;
  const std::size_t probes = layout.probes();
  const std::size_t lookahead = std::min(digests.size(), ring.size() / probes);
  for (std::size_t i = 0, ring_index = 0; i < digests.size() + lookahead; ++i) {
    const std::span cells = std::span(ring).subspan(ring_index * probes, probes);
    if (++ring_index == lookahead) ring_index = 0;
    if (i >= lookahead && answers == nullptr) {
      for (const std::uint64_t cell : cells) set_cell(words.data(), cell);
    } else if (i >= lookahead) {
      word changed = 0;
      for (const std::uint64_t cell : cells) changed |= set_cell(words.data(), cell);
      answers[i - lookahead] = changed != 0;
    }
    if (i >= digests.size()) continue;
    layout.probe(digests[i], [next = cells.data(), words](std::uint64_t cell) mutable {
      prefetch_cell(words, cell);
      *next++ = cell;
      return true;
    });
  }
}

}  // namespace bloomery::detail::interop

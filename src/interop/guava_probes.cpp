// Batches over Guava's layout. They find many cells before they touch any, so that the cache misses
// overlap and no branch depends on a bit.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>

#include "bloomery/detail/interop/guava_layout.hpp"

namespace bloomery::detail::interop {
namespace {

void prefetch_cell(std::span<const word> words, std::uint64_t cell) noexcept {
  if (words.size_bytes() > kernel::cached_bytes) __builtin_prefetch(&words[cell / word_bits], 0, 2);
}

}  // namespace

// One probe for every key, then the next for those that passed: an absent key costs about two.
void guava_batches::contains(const guava_layout& probing, std::span<const word> words,
                             std::span<const guava_digest> digests, bool* answers) {
  std::array<std::uint16_t, kernel::chunk_size> survivors;
  std::array<std::uint64_t, kernel::chunk_size> cells;
  std::size_t count = digests.size();
  std::iota(survivors.data(), survivors.data() + count, std::uint16_t{0});
  for (std::uint32_t round = 0; round < probing.probes() && count != 0; ++round) {
    for (std::size_t at = 0; at < count; ++at) {
      cells[at] = probing.cell_of(digests[survivors[at]], round);
      prefetch_cell(words, cells[at]);
    }
    std::size_t kept = 0;
    for (std::size_t at = 0; at < count; ++at) {
      survivors[kept] = survivors[at];
      kept += (words[cells[at] / word_bits] >> (cells[at] % word_bits)) & 1;
    }
    count = kept;
  }
  std::fill_n(answers, digests.size(), false);
  for (std::size_t at = 0; at < count; ++at) answers[survivors[at]] = true;
}

// Key after key, because whether one is new depends on those before it. A key's cells wait in a
// ring from their prefetch to their write, so that each is computed once.
void guava_batches::insert(const guava_layout& probing, std::span<word> words,
                           std::span<const guava_digest> digests, bool* answers) {
  std::array<std::uint64_t, kernel::chunk_size / 2> ring;
  const std::size_t probes = probing.probes();
  const std::size_t ahead = std::min(digests.size(), ring.size() / probes);
  for (std::size_t at = 0, slot = 0; at < digests.size() + ahead; ++at) {
    const std::span cells = std::span(ring).subspan(slot * probes, probes);
    if (++slot == ahead) slot = 0;
    if (at >= ahead && answers == nullptr) {
      for (const std::uint64_t cell : cells) set_cell(words.data(), cell);
    } else if (at >= ahead) {
      word changed = 0;
      for (const std::uint64_t cell : cells) changed |= set_cell(words.data(), cell);
      answers[at - ahead] = changed != 0;
    }
    if (at >= digests.size()) continue;
    probing.probe(digests[at], [next = cells.data(), words](std::uint64_t cell) mutable {
      prefetch_cell(words, cell);
      *next++ = cell;
      return true;
    });
  }
}

}  // namespace bloomery::detail::interop

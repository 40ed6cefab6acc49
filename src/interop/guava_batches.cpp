// Lookups of many keys in Guava's layout. They find many cells before they touch any, so that the
// cache misses overlap and no branch depends on a bit.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>

#include "bloomery/interop/guava.hpp"

namespace bloomery::detail::interop {

// One probe for every key, then the next for those that passed: an absent key costs about two.
void guava_slice::contains(std::span<const guava_digest> digests, bool* answers) const {
  const guava_layout probing = layout();
  const std::span<const word> bits = words();
  const bool fetches = bits.size_bytes() > kernel::cached_bytes;
  std::array<std::uint16_t, kernel::chunk_size> survivors;
  std::array<std::uint64_t, kernel::chunk_size> cells;
  std::size_t count = vacant() ? 0 : digests.size();
  std::iota(survivors.data(), survivors.data() + count, std::uint16_t{0});
  for (std::uint32_t round = 0; round < shape().probes && count != 0; ++round) {
    for (std::size_t at = 0; at < count; ++at) {
      cells[at] = probing.cell_of(digests[survivors[at]], round);
      if (fetches) __builtin_prefetch(&bits[cells[at] / word_bits], 0, 2);
    }
    std::size_t kept = 0;
    for (std::size_t at = 0; at < count; ++at) {
      survivors[kept] = survivors[at];
      kept += (bits[cells[at] / word_bits] >> (cells[at] % word_bits)) & 1;
    }
    count = kept;
  }
  std::fill_n(answers, digests.size(), false);
  for (std::size_t at = 0; at < count; ++at) answers[survivors[at]] = true;
}

}  // namespace bloomery::detail::interop

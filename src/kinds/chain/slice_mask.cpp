// Adds one slice's answers for a chunk to the slice masks of the chunk's digests.
#include "bloomery/detail/chain/slice_mask.hpp"

#include <bit>

#include "bloomery/detail/pack_flags.hpp"

namespace bloomery::detail {

void add_to_masks(std::span<slice_mask> masks, std::span<const bool> matches,
                  slice_mask slice) noexcept {
  // Most answers are false, so this packs eight into a byte and visits only the set bits.
  for (std::size_t first = 0; first < matches.size(); first += 8) {
    for (word bits = pack_flags(matches.subspan(first)); bits != 0; bits &= bits - 1) {
      masks[first + static_cast<std::size_t>(std::countr_zero(bits))] |= slice;
    }
  }
}

}  // namespace bloomery::detail

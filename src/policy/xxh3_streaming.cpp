// XXH3 of several pieces, through xxHash's streaming API. It has its own file because `g++ -Og`
// cannot compile that API with xxHash's forced inlining, which makes the one-shot `xxh3` faster.
#define XXH_NO_INLINE_HINTS 1
#include <xxhash.h>

#include "bloomery/detail/xxh3.hpp"

namespace bloomery::detail {

std::uint64_t xxh3_of_pieces(const std::function<std::span<const std::byte>()>& next_piece,
                             std::uint64_t seed_value) {
  XXH3_state_t state{};
  XXH3_64bits_reset_withSeed(&state, seed_value);
  for (std::span<const std::byte> piece = next_piece(); !piece.empty(); piece = next_piece()) {
    XXH3_64bits_update(&state, piece.data(), piece.size());
  }
  return XXH3_64bits_digest(&state);
}

}  // namespace bloomery::detail

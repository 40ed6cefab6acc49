// XXH3 of one buffer. xxHash is compiled in from its header.
#include <xxhash.h>

#include "bloomery/detail/xxh3.hpp"

namespace bloomery::detail {

std::uint64_t xxh3(std::span<const std::byte> bytes, std::uint64_t seed_value) noexcept {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed_value);
}

}  // namespace bloomery::detail

// Packs an array of `bool` into bits.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>

namespace bloomery::detail {

/// Returns the first eight flags, or all if there are fewer, as a bit mask with `flags[0]` lowest.
[[nodiscard]] inline std::uint64_t pack_flags(std::span<const bool> flags) noexcept {
  std::uint64_t bytes = 0;
  if (flags.size() >= sizeof bytes) [[likely]] {
    std::memcpy(&bytes, flags.data(), sizeof bytes);
  } else {
    std::memcpy(&bytes, flags.data(), flags.size());
  }
  // The multiplication gathers the lowest bit of each byte into the top byte.
  return (bytes * 0x0102040810204080) >> 56;
}

}  // namespace bloomery::detail

// Hashes a string in lower case without allocating: it is converted piece by piece on the stack.
#include "bloomery/policy/ignore_case.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "bloomery/detail/xxh3.hpp"

namespace bloomery {

digest ignore_case_hasher::hash_lowercase(std::span<const std::byte> bytes, seed salt) {
  std::array<std::byte, 1024> lowercase;
  const auto next_piece = [&] {
    const std::span<const std::byte> piece = bytes.first(std::min(bytes.size(), lowercase.size()));
    std::transform(piece.begin(), piece.end(), lowercase.begin(), [](std::byte byte) {
      return byte >= std::byte{'A'} && byte <= std::byte{'Z'} ? byte | std::byte{'a' - 'A'} : byte;
    });
    bytes = bytes.subspan(piece.size());
    return std::span<const std::byte>(lowercase.data(), piece.size());
  };
  if (bytes.size() <= lowercase.size()) return {detail::xxh3(next_piece(), salt.value)};
  return {detail::xxh3_of_pieces(std::cref(next_piece), salt.value)};
}

}  // namespace bloomery

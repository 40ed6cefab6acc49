#include "bloomery/policy/ignore_case.hpp"

#include <algorithm>
#include <array>
#include <functional>

namespace bloomery {

digest ignore_case_hasher::of_bytes(std::span<const std::byte> bytes, seed salt) {
  std::array<std::byte, 1024> lowered;
  const auto next = [&] {
    const std::span<const std::byte> piece = bytes.first(std::min(bytes.size(), lowered.size()));
    std::transform(piece.begin(), piece.end(), lowered.begin(), [](std::byte each) {
      return each >= std::byte{'A'} && each <= std::byte{'Z'} ? each | std::byte{'a' - 'A'} : each;
    });
    bytes = bytes.subspan(piece.size());
    return std::span<const std::byte>(lowered.data(), piece.size());
  };
  if (bytes.size() <= lowered.size()) return {detail::xxh3(next(), salt.value)};
  return {detail::xxh3_of_pieces(std::cref(next), salt.value)};
}

}  // namespace bloomery

// The calls into libmurmurhash and xxHash.
#include <murmurhash.h>
#include <xxhash.h>

#include <array>
#include <stdexcept>
#include <utility>

#include "bloomery/interop/guava.hpp"
#include "bloomery/interop/parquet.hpp"

namespace bloomery::interop {

guava_digest guava_hasher::murmur3(std::span<const std::byte> bytes) {
  if (!std::in_range<unsigned>(bytes.size())) {
    detail::fail<std::length_error>("a key of ", bytes.size(), " bytes is past Murmur3's 4 GiB");
  }
  std::array<std::uint64_t, 2> halves;
  lmmh_x64_128(bytes.data(), static_cast<unsigned>(bytes.size()), 0, halves.data());
  return {.low = halves[0], .high = halves[1]};
}

digest parquet_hasher::xxh64(std::span<const std::byte> bytes) noexcept {
  return {XXH64(bytes.data(), bytes.size(), 0)};
}

[[gnu::flatten]] digest parquet_hasher::xxh64(std::uint32_t value) noexcept {
  return {XXH64(&value, sizeof value, 0)};
}

[[gnu::flatten]] digest parquet_hasher::xxh64(std::uint64_t value) noexcept {
  return {XXH64(&value, sizeof value, 0)};
}

}  // namespace bloomery::interop

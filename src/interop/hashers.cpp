// The hashes of the two formats, mostly by calls into libmurmurhash and xxHash.
#include <murmurhash.h>
#include <xxhash.h>

#include <array>
#include <bit>
#include <stdexcept>
#include <utility>

#include "bloomery/interop/guava.hpp"
#include "bloomery/interop/parquet.hpp"

namespace bloomery::detail::interop {
namespace {

using namespace xxh64_primes;

/// Modulo 2^64. Each of Newton's steps doubles the bits that are right, which begin as three.
consteval std::uint64_t inverse(std::uint64_t odd) {
  std::uint64_t guess = odd;
  for (int step = 0; step < 5; ++step) guess *= 2 - odd * guess;
  return guess;
}

std::uint64_t before_final_mix(digest hashed) {
  std::uint64_t state = (hashed.value ^ (hashed.value >> 32)) * inverse(prime_3);
  state = (state ^ (state >> 29) ^ (state >> 58)) * inverse(prime_2);
  return state ^ (state >> 33);
}

/// MurmurHash3's `fmix64`.
std::uint64_t murmur_final_mix(std::uint64_t state) {
  state = (state ^ (state >> 33)) * 0xff51afd7ed558ccd;
  state = (state ^ (state >> 33)) * 0xc4ceb9fe1a85ec53;
  return state ^ (state >> 33);
}

}  // namespace

guava_digest guava_hasher::murmur3(std::span<const std::byte> bytes) {
  if (!std::in_range<unsigned>(bytes.size())) {
    detail::fail<std::length_error>("a key of ", bytes.size(), " bytes is past Murmur3's 4 GiB");
  }
  std::array<std::uint64_t, 2> halves;
  lmmh_x64_128(bytes.data(), static_cast<unsigned>(bytes.size()), 0, halves.data());
  return {.low = halves[0], .high = halves[1]};
}

// So short a key is all tail, and reaches only the first of the two halves.
guava_digest guava_hasher::murmur3(std::uint64_t value, std::size_t size_bytes) noexcept {
  const std::uint64_t tail = std::rotl(value * 0x87c37b91114253d5, 31) * 0x4cf5ad432745937f;
  const std::uint64_t sum = (tail ^ size_bytes) + size_bytes;
  const std::uint64_t first = murmur_final_mix(sum);
  const std::uint64_t second = murmur_final_mix(sum + size_bytes);
  return {.low = first + second, .high = first + 2 * second};
}

digest parquet_hasher::xxh64(std::span<const std::byte> bytes) noexcept {
  return {XXH64(bytes.data(), bytes.size(), 0)};
}

template <class Number>
std::optional<Number> parquet_hasher::number_of(digest hashed) noexcept {
  const std::uint64_t state = before_final_mix(hashed);
  constexpr std::uint64_t start = prime_5 + sizeof(Number);
  if constexpr (sizeof(Number) == 8) {
    const std::uint64_t round = std::rotr((state - prime_4) * inverse(prime_1), 27) ^ start;
    return std::bit_cast<Number>(std::rotr(round * inverse(prime_1), 31) * inverse(prime_2));
  } else {
    const std::uint64_t bits =
        (std::rotr((state - prime_3) * inverse(prime_2), 23) ^ start) * inverse(prime_1);
    if (!std::in_range<std::uint32_t>(bits)) return std::nullopt;
    return std::bit_cast<Number>(static_cast<std::uint32_t>(bits));
  }
}

template std::optional<float> parquet_hasher::number_of(digest) noexcept;
template std::optional<double> parquet_hasher::number_of(digest) noexcept;

}  // namespace bloomery::detail::interop

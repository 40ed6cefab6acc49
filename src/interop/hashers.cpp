// Guava's MurmurHash3 and Parquet's XXH64. Strings go to libmurmurhash and xxHash. MurmurHash3 of
// one number, and the inverse of XXH64, are written out here.
#include <murmurhash.h>
#include <xxhash.h>

#include <array>
#include <bit>
#include <stdexcept>
#include <utility>

#include "bloomery/detail/interop/guava_hasher.hpp"
#include "bloomery/detail/interop/parquet_hasher.hpp"
#include "bloomery/error.hpp"

namespace bloomery::detail::interop {
namespace {

using namespace xxh64_primes;

/// Returns the multiplicative inverse of `odd` modulo 2^64, by Newton's method. The first guess is
/// right in its low three bits, and each step doubles that number.
consteval std::uint64_t inverse(std::uint64_t odd) {
  std::uint64_t guess = odd;
  for (int step = 0; step < 5; ++step) guess *= 2 - odd * guess;
  return guess;
}

/// Returns XXH64's state before its final mix.
std::uint64_t undo_xxh64_avalanche(digest hashed) {
  std::uint64_t state = (hashed.value ^ (hashed.value >> 32)) * inverse(prime_3);
  state = (state ^ (state >> 29) ^ (state >> 58)) * inverse(prime_2);
  return state ^ (state >> 33);
}

/// MurmurHash3's final mix.
std::uint64_t murmur3_fmix64(std::uint64_t state) {
  state = (state ^ (state >> 33)) * 0xff51afd7ed558ccd;
  state = (state ^ (state >> 33)) * 0xc4ceb9fe1a85ec53;
  return state ^ (state >> 33);
}

}  // namespace

guava_digest guava_hasher::murmur3(std::span<const std::byte> bytes) {
  if (!std::in_range<unsigned>(bytes.size())) {
    detail::fail<std::length_error>("a key of ", bytes.size(),
                                    " bytes exceeds Murmur3's limit of 4 GiB");
  }
  std::array<std::uint64_t, 2> halves;
  lmmh_x64_128(bytes.data(), static_cast<unsigned>(bytes.size()), 0, halves.data());
  return {.low = halves[0], .high = halves[1]};
}

// A key of at most 8 bytes has no 16-byte block, and its tail is mixed only into h1. So before the
// finalization h1 is the mixed tail and h2 is 0, in the names of the reference implementation.
guava_digest guava_hasher::murmur3(std::uint64_t value, std::size_t size_bytes) noexcept {
  const std::uint64_t tail = std::rotl(value * 0x87c37b91114253d5, 31) * 0x4cf5ad432745937f;
  const std::uint64_t sum = (tail ^ size_bytes) + size_bytes;
  const std::uint64_t h1 = murmur3_fmix64(sum);
  const std::uint64_t h2 = murmur3_fmix64(sum + size_bytes);
  return {.low = h1 + h2, .high = h1 + 2 * h2};
}

digest parquet_hasher::xxh64(std::span<const std::byte> bytes) noexcept {
  return {XXH64(bytes.data(), bytes.size(), 0)};
}

// Undoes the steps of the inline `xxh64` in parquet_hasher.hpp, from the last to the first.
template <class Number>
std::optional<Number> parquet_hasher::invert(digest hashed) noexcept {
  const std::uint64_t state = undo_xxh64_avalanche(hashed);
  constexpr std::uint64_t initial_state = prime_5 + sizeof(Number);
  if constexpr (sizeof(Number) == 8) {
    const std::uint64_t mixed = std::rotr((state - prime_4) * inverse(prime_1), 27) ^ initial_state;
    return std::bit_cast<Number>(std::rotr(mixed * inverse(prime_1), 31) * inverse(prime_2));
  } else {
    const std::uint64_t bits =
        (std::rotr((state - prime_3) * inverse(prime_2), 23) ^ initial_state) * inverse(prime_1);
    if (!std::in_range<std::uint32_t>(bits)) return std::nullopt;
    return std::bit_cast<Number>(static_cast<std::uint32_t>(bits));
  }
}

template std::optional<float> parquet_hasher::invert(digest) noexcept;
template std::optional<double> parquet_hasher::invert(digest) noexcept;

}  // namespace bloomery::detail::interop

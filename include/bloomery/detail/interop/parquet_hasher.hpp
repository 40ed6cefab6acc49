// Hashes a key as Parquet's Bloom filter does: XXH64, with seed 0, of the value's PLAIN encoding.
// For a number, that encoding is its 4 or 8 little-endian bytes.
#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>

#include "bloomery/detail/interop/unseeded_hasher.hpp"
#include "bloomery/detail/key_numbers.hpp"
#include "bloomery/digest.hpp"
#include "bloomery/policy/key.hpp"

namespace bloomery::detail::interop {

/// A key type that matches one of Parquet's physical types: bytes, FLOAT, DOUBLE, INT32 (to which
/// narrower integers are widened) or INT64. BOOLEAN columns have no filter.
template <class Key>
concept parquet_key = string_key<Key> || one_of<Key, float, double> ||
    (std::integral<Key> && !std::same_as<Key, bool> && sizeof(Key) <= 8);

/// PRIME64_1 to PRIME64_5 of the XXH64 specification.
namespace xxh64_primes {
inline constexpr std::uint64_t prime_1 = 0x9e3779b185ebca87;
inline constexpr std::uint64_t prime_2 = 0xc2b2ae3d27d4eb4f;
inline constexpr std::uint64_t prime_3 = 0x165667b19e3779f9;
inline constexpr std::uint64_t prime_4 = 0x85ebca77c2b2ae63;
inline constexpr std::uint64_t prime_5 = 0x27d4eb2f165667c5;
}  // namespace xxh64_primes

class parquet_hasher : public unseeded_hasher {
 public:
  static constexpr std::string_view name = "parquet-xxh64";

  /// Returns the XXH64 of the key's PLAIN encoding, without the length prefix of a BYTE_ARRAY.
  /// Throws `std::invalid_argument` unless `salt` is 0.
  template <parquet_key Key>
  digest operator()(const Key& key, seed salt) const {
    check_zero_seed(salt);
    using plain_encoding = std::conditional_t<sizeof(Key) == 8, std::uint64_t, std::uint32_t>;
    if constexpr (std::floating_point<Key>) {
      return xxh64(std::bit_cast<plain_encoding>(key));
    } else if constexpr (std::integral<Key>) {
      return xxh64(static_cast<plain_encoding>(key_word(key)));
    } else {
      return xxh64(key_bytes(key));
    }
  }

  /// Returns the `float` or `double` whose digest is `hashed`, since XXH64 is invertible on 4 or 8
  /// bytes. Returns no value if no `float` has that digest. `Number` is not constrained by a
  /// concept, which some compilers would put into the name of the exported symbol.
  template <class Number>
  [[nodiscard]] static std::optional<Number> invert(digest hashed) noexcept;

 private:
  static digest xxh64(std::span<const std::byte> bytes) noexcept;

  /// Returns the XXH64 of a little-endian number. Inline, since a call would cost as much as
  /// probing the filter.
  template <one_of<std::uint32_t, std::uint64_t> Number>
  static digest xxh64(Number value) noexcept {
    using namespace xxh64_primes;
    std::uint64_t state = prime_5 + sizeof value;
    if constexpr (sizeof value == 8) {
      state ^= std::rotl(value * prime_2, 31) * prime_1;
      state = std::rotl(state, 27) * prime_1 + prime_4;
    } else {
      state = std::rotl(state ^ (value * prime_1), 23) * prime_2 + prime_3;
    }
    // The specification's final mix, or avalanche.
    state = (state ^ (state >> 33)) * prime_2;
    state = (state ^ (state >> 29)) * prime_3;
    return {state ^ (state >> 32)};
  }
};

}  // namespace bloomery::detail::interop

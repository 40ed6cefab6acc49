// Hashes a key as Guava's Bloom filter does: MurmurHash3 of the bytes that a `Funnel`, Guava's
// serializer of keys, writes.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

#include "bloomery/detail/interop/unseeded_hasher.hpp"
#include "bloomery/detail/key_conversion.hpp"
#include "bloomery/digest.hpp"
#include "bloomery/policy/key.hpp"

namespace bloomery::detail::interop {

/// A key type that matches one of Guava's funnels: bytes or UTF-8, UTF-16, `int` or `long`.
template <class Key>
concept guava_key = string_key<Key> || std::convertible_to<const Key&, std::u16string_view> ||
    (std::integral<Key> && (sizeof(Key) == 4 || sizeof(Key) == 8));

/// The two halves of a key's MurmurHash3 x64_128.
struct guava_digest {
  std::uint64_t low;
  std::uint64_t high;
  friend constexpr bool operator==(guava_digest, guava_digest) = default;
};

class guava_hasher : public unseeded_hasher {
 public:
  static constexpr std::string_view name = "guava-murmur3-128";

  /// Returns the MurmurHash3 x64_128 of the key's bytes, with numbers and UTF-16 in little-endian
  /// order. Throws `std::invalid_argument` unless `salt` is 0, and `std::length_error` for a key of
  /// 4 GiB or more.
  template <guava_key Key>
  guava_digest operator()(const Key& key, seed salt) const {
    check_zero_seed(salt);
    const guava_digest hashed = hash_key(key);
    std::uint64_t low = hashed.low;
    std::uint64_t high = hashed.high;
    // Keeps the halves in general registers. GCC would store them and reload them as one vector,
    // which defeats store forwarding and stalls until both stores have retired.
    asm("" : "+r"(low), "+r"(high));
    return {.low = low, .high = high};
  }

 private:
  template <guava_key Key>
  static guava_digest hash_key(const Key& key) {
    if constexpr (std::integral<Key>) {
      return murmur3(static_cast<std::make_unsigned_t<Key>>(key), sizeof key);
    } else if constexpr (string_key<Key>) {
      return murmur3(key_bytes(key));
    } else {
      return with_converted_key<std::u16string_view>(
          key, [](std::u16string_view units) { return murmur3(std::as_bytes(std::span(units))); });
    }
  }

  static guava_digest murmur3(std::span<const std::byte> bytes);
  /// Returns the MurmurHash3 of a little-endian number of 4 or 8 bytes, without a loop over them.
  static guava_digest murmur3(std::uint64_t value, std::size_t size_bytes) noexcept;
};

}  // namespace bloomery::detail::interop

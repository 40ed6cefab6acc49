// Filters that Guava's `BloomFilter.readFrom` accepts and `writeTo` produces, bit for bit.
#pragma once

#include "bloomery/version.hpp"  // IWYU pragma: export

#if __cplusplus >= 202002L  // Or the one error above would drown in others.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "bloomery/detail/interop/foreign_filter.hpp"
#include "bloomery/detail/interop/guava_layout.hpp"

namespace bloomery {
namespace detail::interop {

/// The key types that stand for one of Guava's funnels, as docs/interop.md lists them.
template <class Key>
concept guava_key = string_key<Key> || std::convertible_to<const Key&, std::u16string_view> ||
    (std::integral<Key> && (sizeof(Key) == 4 || sizeof(Key) == 8));

/// MurmurHash3 x64_128 of the bytes that the key's funnel gives. Throws `std::length_error` for a
/// key of 4 GiB or more.
class guava_hasher : public unseeded_hasher {
 public:
  static constexpr std::string_view name = "guava-murmur3-128";

  template <guava_key Key>
  guava_digest operator()(const Key& key, seed salt) const {
    refuse(salt);
    const guava_digest hashed = digest_of(key);
    std::uint64_t low = hashed.low;
    std::uint64_t high = hashed.high;
    // GCC would store the halves and load them as one vector, which stalls until both have retired.
    asm("" : "+r"(low), "+r"(high));
    return {.low = low, .high = high};
  }

 private:
  template <guava_key Key>
  static guava_digest digest_of(const Key& key) {
    if constexpr (std::integral<Key>) {
      return murmur3(static_cast<std::make_unsigned_t<Key>>(key), sizeof key);
    } else if constexpr (string_key<Key>) {
      return murmur3(key_bytes(key));
    } else {
      return with_key<std::u16string_view>(
          key, [](std::u16string_view units) { return murmur3(std::as_bytes(std::span(units))); });
    }
  }

  static guava_digest murmur3(std::span<const std::byte> bytes);
  /// The same hash of a little-endian number of 4 or 8 bytes, with no loop over them.
  static guava_digest murmur3(std::uint64_t value, std::size_t size_bytes) noexcept;
};

/// The stream of `writeTo`, which is not Java's object serialization.
///
///   offset  bytes  field
///        0      1  strategy
///        1      1  probes, from 1
///        2      4  W, the number of words: signed, big-endian, from 1
///        6     8W  the words, each big-endian
struct guava_slice : slice<guava_layout, cell::bit> {
  using hasher = guava_hasher;

  [[nodiscard]] static slice make(const geometry& wanted, guava_strategy strategy);
  [[nodiscard]] static slice read(const byte_source& source, extent part);
  [[nodiscard]] std::vector<std::byte> header() const;
  void write_words(const byte_sink& sink) const;
};

}  // namespace detail::interop

/// `Key` must stand for the funnel of the Java side. A stream does not record its funnel, so
/// nothing can check that, and with another key type the stored keys test absent.
///
/// It is sized as Guava sizes it, so the same keys and parameters give the same bytes.
template <detail::interop::guava_key Key>
class guava_filter : public detail::interop::foreign_filter<Key, detail::interop::guava_slice> {
  using base = detail::interop::foreign_filter<Key, detail::interop::guava_slice>;

 public:
  using base::base;

  /// For a filter that is to be merged with an old one. Throws `std::invalid_argument` for a bad
  /// value and `std::length_error` past 16 GiB.
  guava_filter(const geometry& wanted, guava_strategy strategy)
      : base(detail::interop::guava_slice::make(wanted, strategy)) {}

  [[nodiscard]] guava_strategy strategy() const noexcept {
    return this->cells().layout().strategy();
  }
};

}  // namespace bloomery

#endif

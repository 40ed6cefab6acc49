// The filter of one column chunk of a Parquet file, with its Thrift header, bit for bit.
#pragma once

#include "bloomery/version.hpp"  // IWYU pragma: export

#if __cplusplus >= 202002L  // Or the one error above would drown in others.

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "bloomery/detail/interop/foreign_filter.hpp"
#include "bloomery/detail/interop/parquet_layout.hpp"

namespace bloomery {
namespace detail::interop {

/// The key types that stand for one of Parquet's physical types, as docs/interop.md lists them.
/// BOOLEAN has no filter.
template <class Key>
concept parquet_key = string_key<Key> || one_of<Key, float, double> ||
    (std::integral<Key> && !std::same_as<Key, bool> && sizeof(Key) <= 8);

/// From the XXH64 specification.
namespace xxh64_primes {
inline constexpr std::uint64_t prime_1 = 0x9e3779b185ebca87;
inline constexpr std::uint64_t prime_2 = 0xc2b2ae3d27d4eb4f;
inline constexpr std::uint64_t prime_3 = 0x165667b19e3779f9;
inline constexpr std::uint64_t prime_4 = 0x85ebca77c2b2ae63;
inline constexpr std::uint64_t prime_5 = 0x27d4eb2f165667c5;
}  // namespace xxh64_primes

/// XXH64 of the key's plain encoding, less the length that precedes a BYTE_ARRAY.
class parquet_hasher : public unseeded_hasher {
 public:
  static constexpr std::string_view name = "parquet-xxh64";

  template <parquet_key Key>
  digest operator()(const Key& key, seed salt) const {
    refuse(salt);
    using plain = std::conditional_t<sizeof(Key) == 8, std::uint64_t, std::uint32_t>;
    if constexpr (std::floating_point<Key>) {
      return xxh64(std::bit_cast<plain>(key));
    } else if constexpr (std::integral<Key>) {
      return xxh64(static_cast<plain>(key_word(key)));
    } else {
      return xxh64(key_bytes(key));
    }
  }

  /// The key of a digest: XXH64 of one number can be undone. None if no such key has the digest.
  /// `Number` is `float` or `double`. It has no concept, which some compilers would put in the
  /// name of the library's symbol.
  template <class Number>
  [[nodiscard]] static std::optional<Number> number_of(digest hashed) noexcept;

 private:
  static digest xxh64(std::span<const std::byte> bytes) noexcept;

  /// The same hash of a little-endian number. It is inlined, since a call costs as much as a probe.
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
    state = (state ^ (state >> 33)) * prime_2;
    state = (state ^ (state >> 29)) * prime_3;
    return {state ^ (state >> 32)};
  }
};

/// A `BloomFilterHeader` in Thrift's compact protocol, and then the blocks.
///
///   bytes         field
///   15 <varint>   1, the bytes of the blocks: a positive multiple of 32
///   1c 1c 00 00   2, the algorithm: BLOCK
///   1c 1c 00 00   3, the hash: XXHASH
///   1c 1c 00 00   4, the compression: UNCOMPRESSED
///   00            the end of the header
///
/// That is what is written. Fields are read in any order and form, and unknown ones are skipped.
struct parquet_slice : slice<parquet_layout, cell::bit> {
  using hasher = parquet_hasher;

  [[nodiscard]] static slice read(const byte_source& source, extent part);
  [[nodiscard]] std::vector<std::byte> header() const;
  /// Little-endian words of 64 bits are the same bytes as the little-endian lanes in them.
  void write_words(const byte_sink& sink) const { sink(std::as_bytes(words())); }
};

/// Parquet hashes the bits of a number, so its two zeros, which are equal, set different cells, and
/// so does each of the many NaNs. An insert sets those of the number that it is given, as any
/// writer does. A lookup tries both zeros, and can rule out no NaN.
template <parquet_key Number>
struct either_zero_slice : parquet_slice {
  [[nodiscard]] bool contains(digest hashed) const {
    return slice::contains(hashed) || has_equal(hashed);
  }

  bool insert(digest hashed) {
    const bool was_new = !contains(hashed);
    slice::insert(hashed);
    return was_new;
  }

  void contains(std::span<const digest> digests, bool* answers) const {
    slice::contains(digests, answers);
    for (std::size_t at = 0; at < digests.size(); ++at) answers[at] |= has_equal(digests[at]);
  }

  void insert(std::span<const digest> digests, bool* answers) {
    if (answers == nullptr) return slice::insert(digests, answers);
    prefetching(*this, digests, answers, [this](digest hashed) { return insert(hashed); });
  }

 private:
  /// An equal number with other bits may have been inserted.
  [[nodiscard]] bool has_equal(digest hashed) const {
    const std::optional<Number> number = parquet_hasher::number_of<Number>(hashed);
    if (!number || unallocated()) return false;
    // By the bits, since -ffast-math assumes that there is no NaN and only one zero.
    using bits_type = std::conditional_t<sizeof(Number) == 8, std::uint64_t, std::uint32_t>;
    constexpr bits_type sign = ~(~bits_type{0} >> 1);
    constexpr bits_type fraction = (bits_type{1} << (std::numeric_limits<Number>::digits - 1)) - 1;
    constexpr bits_type infinity = ~sign & ~fraction;
    const auto bits = std::bit_cast<bits_type>(*number);
    return (bits & ~sign) > infinity ||
           ((bits & ~sign) == 0 && slice::contains(parquet_hasher{}(bits ^ sign, seed{})));
  }
};

template <parquet_key Key>
using parquet_core =
    std::conditional_t<std::floating_point<Key>, either_zero_slice<Key>, parquet_slice>;

}  // namespace detail::interop

/// `Key` must stand for the column's physical type. A stored filter does not record it, so nothing
/// can check that, and with another key type the stored values test absent.
///
/// A capacity and an error rate give a power of two of at most 128 MiB that meets the rate.
template <detail::interop::parquet_key Key>
using parquet_filter = detail::interop::foreign_filter<Key, detail::interop::parquet_core<Key>>;

}  // namespace bloomery

#endif

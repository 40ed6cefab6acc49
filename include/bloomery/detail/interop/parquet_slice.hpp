// The core of `parquet_filter`: a bit array in Parquet's layout, its serialized form, and the rules
// for floating-point keys.
#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

#include "bloomery/detail/interop/parquet_hasher.hpp"
#include "bloomery/detail/interop/parquet_layout.hpp"
#include "bloomery/image.hpp"
#include "bloomery/slice.hpp"

namespace bloomery::detail::interop {

/// A `foreign_slice` (see foreign_filter.hpp) for Parquet's serialized form: a `BloomFilterHeader`
/// in Thrift's compact protocol, and then the bitset. The header is written as
///
///   bytes         field id and name
///   15 <varint>   1, numBytes: the size of the bitset, a positive multiple of 32
///   1c 1c 00 00   2, algorithm: BLOCK
///   1c 1c 00 00   3, hash: XXHASH
///   1c 1c 00 00   4, compression: UNCOMPRESSED
///   00            the end of the struct
///
/// `read` accepts the fields in any order and any valid encoding, and skips unknown ones.
struct parquet_slice : slice<parquet_layout, cell::bit> {
  using hasher = parquet_hasher;

  [[nodiscard]] static slice read(const byte_source& source, extent part);
  [[nodiscard]] std::vector<std::byte> header() const;
  /// Needs no conversion: a little-endian 64-bit word is two little-endian 32-bit lanes.
  void write_words(const byte_sink& sink) const;
};

/// The core for FLOAT and DOUBLE columns. Parquet hashes a number's bit pattern, so 0.0 and -0.0
/// set different cells although they are equal, and each of the many NaNs has cells of its own. An
/// insert sets the cells of the exact bit pattern, as every Parquet writer does. To avoid false
/// negatives, a lookup of a zero tries both zeros, and every NaN tests present in a filter that has
/// cells.
template <parquet_key Number>
struct parquet_float_slice : parquet_slice {
  [[nodiscard]] bool contains(digest hashed) const {
    return slice::contains(hashed) || may_contain_equivalent(hashed);
  }

  /// Returns whether the number tested absent before.
  bool insert(digest hashed) {
    const bool was_new = !contains(hashed);
    slice::insert(hashed);
    return was_new;
  }

  void contains(std::span<const digest> digests, bool* answers) const {
    slice::contains(digests, answers);
    for (std::size_t i = 0; i < digests.size(); ++i) {
      answers[i] |= may_contain_equivalent(digests[i]);
    }
  }

  /// Sets `answers[i]` to whether `digests[i]` was new, unless `answers` is null.
  void insert(std::span<const digest> digests, bool* answers) {
    if (answers == nullptr) return slice::insert(digests, answers);
    prefetching(*this, digests, answers, [this](digest hashed) { return insert(hashed); });
  }

 private:
  /// Returns whether `hashed` is the digest of a NaN, or of a zero whose opposite tests present. A
  /// core sees only digests, so this recovers the number by inverting the hash.
  [[nodiscard]] bool may_contain_equivalent(digest hashed) const {
    const std::optional<Number> number = parquet_hasher::invert<Number>(hashed);
    if (!number || unallocated()) return false;
    // Tests the bit pattern, since -ffast-math assumes that there is no NaN and only one zero.
    using bits_type = std::conditional_t<sizeof(Number) == 8, std::uint64_t, std::uint32_t>;
    constexpr bits_type sign = ~(~bits_type{0} >> 1);
    constexpr bits_type fraction = (bits_type{1} << (std::numeric_limits<Number>::digits - 1)) - 1;
    constexpr bits_type infinity = ~sign & ~fraction;
    const auto bits = std::bit_cast<bits_type>(*number);
    const bits_type magnitude = bits & ~sign;
    return magnitude > infinity ||
           (magnitude == 0 && slice::contains(parquet_hasher{}(bits ^ sign, seed{})));
  }
};

template <parquet_key Key>
using parquet_core =
    std::conditional_t<std::floating_point<Key>, parquet_float_slice<Key>, parquet_slice>;

}  // namespace bloomery::detail::interop

// The core of `guava_filter`: a bit array in Guava's layout, and its serialized form.
#pragma once

#include <cstddef>
#include <vector>

#include "bloomery/detail/interop/guava_hasher.hpp"
#include "bloomery/detail/interop/guava_layout.hpp"
#include "bloomery/image.hpp"
#include "bloomery/slice.hpp"

namespace bloomery::detail::interop {

/// A `foreign_slice` (see foreign_filter.hpp) for the stream of `BloomFilter.writeTo`. Java's
/// object serialization of a filter is a different format.
///
///   offset  bytes  field
///        0      1  the strategy's ordinal
///        1      1  the number of probes (Guava's `numHashFunctions`): unsigned, at least 1
///        2      4  n, the number of 64-bit words: signed, big-endian, at least 1
///        6     8n  the words, each big-endian
struct guava_slice : slice<guava_layout, cell::bit> {
  using hasher = guava_hasher;

  /// Returns an empty slice with at least the `requested` cells. Throws as `guava_layout::fit`
  /// does, and `std::invalid_argument` for an unknown strategy.
  [[nodiscard]] static slice create(const geometry& requested, guava_strategy strategy);

  [[nodiscard]] static slice read(const byte_source& source, extent part);
  [[nodiscard]] std::vector<std::byte> header() const;
  void write_words(const byte_sink& sink) const;
};

}  // namespace bloomery::detail::interop

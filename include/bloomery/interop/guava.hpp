// `guava_filter`: the Bloom filter of Java's Guava library, bit for bit. It loads what
// `BloomFilter.writeTo` writes, and saves what `BloomFilter.readFrom` reads. Link
// bloomery::interop.
#pragma once

#include "bloomery/version.hpp"  // IWYU pragma: export

#if __cplusplus >= 202002L  // Otherwise version.hpp's one error would be buried in others.

#include "bloomery/detail/interop/foreign_filter.hpp"
#include "bloomery/detail/interop/guava_hasher.hpp"
#include "bloomery/detail/interop/guava_slice.hpp"
#include "bloomery/interop/guava_strategy.hpp"  // IWYU pragma: export

namespace bloomery {

/// A classic Bloom filter with Guava's hash, probe sequence and sizing, so that the same keys,
/// capacity and false-positive rate give the same bytes as in Java. `foreign_filter` has the
/// constructors and operations that it has in common with `parquet_filter`.
///
/// `Key` must match the Java side's `Funnel`, which turns a key into bytes; docs/interop.md has the
/// table. The stream does not record its funnel, so a wrong `Key` is not detected, and gives false
/// negatives.
template <detail::interop::guava_key Key>
class guava_filter : public detail::interop::foreign_filter<Key, detail::interop::guava_slice> {
  using base = detail::interop::foreign_filter<Key, detail::interop::guava_slice>;

 public:
  using base::base;

  /// Makes an empty filter with the given strategy, which is needed to merge with a filter that has
  /// the older strategy. Throws `std::invalid_argument` for a bad geometry or strategy, and
  /// `std::length_error` past 16 GiB.
  guava_filter(const geometry& requested, guava_strategy strategy)
      : base(detail::interop::guava_slice::create(requested, strategy)) {}

  [[nodiscard]] guava_strategy strategy() const noexcept {
    return this->cells().layout().strategy();
  }
};

}  // namespace bloomery

#endif

// `parquet_filter`: the split block Bloom filter of one column chunk of a Parquet file, bit for
// bit, with its Thrift header. Link bloomery::interop.
#pragma once

#include "bloomery/version.hpp"  // IWYU pragma: export

#if __cplusplus >= 202002L  // Otherwise version.hpp's one error would be buried in others.

#include "bloomery/detail/interop/foreign_filter.hpp"
#include "bloomery/detail/interop/parquet_hasher.hpp"
#include "bloomery/detail/interop/parquet_slice.hpp"

namespace bloomery {

/// A blocked Bloom filter with Parquet's hash and bit positions. `foreign_filter` has its
/// constructors and operations. For a capacity and a false-positive rate, its size is the smallest
/// power of two that meets the rate, up to 128 MiB.
///
/// `Key` must match the column's physical type; docs/interop.md has the table. A stored filter does
/// not record that type, so a wrong `Key` is not detected, and gives false negatives.
template <detail::interop::parquet_key Key>
using parquet_filter = detail::interop::foreign_filter<Key, detail::interop::parquet_core<Key>>;

}  // namespace bloomery

#endif

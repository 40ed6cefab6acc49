// Inserts a very large batch region by region, as a radix partition does. All of a key's probes lie
// in one *region*, a part of the slice that is small enough for the cache. So a cache line is
// fetched once for many probes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "bloomery/detail/fixed/region_buckets.hpp"
#include "bloomery/detail/kernel/entry_points.hpp"

namespace bloomery::detail {

/// Buffers digests in a bucket for each region, and inserts a bucket once it is full. If
/// `region_buckets` decides to have none, `add` inserts at once.
template <class Slice>
class region_sorter {
 public:
  region_sorter(Slice& target, std::size_t key_count)
      : target_(target), buckets_(target.shape(), target.words().size_bytes(), key_count) {}
  region_sorter(const region_sorter&) = delete;
  region_sorter& operator=(const region_sorter&) = delete;

  /// Inserts the digests that are still buffered.
  ~region_sorter() {
    for (std::size_t region = 0; region < buckets_.count(); ++region) flush(region);
  }

  void add(std::span<const digest> chunk) {
    if (buckets_.count() == 0) return target_.insert(chunk, nullptr);
    for (const digest hashed : chunk) {
      const std::size_t region = scale(hashed.value, buckets_.count());
      if (buckets_.push(region, hashed)) flush(region);
    }
  }

 private:
  void flush(std::size_t region) {
    const std::span<const digest> bucket = buckets_.take(region);
    for (std::size_t i = 0; i < bucket.size(); i += kernel::chunk_size)
      target_.insert(bucket.subspan(i, std::min(kernel::chunk_size, bucket.size() - i)), nullptr);
  }

  Slice& target_;
  region_buckets buckets_;
};

}  // namespace bloomery::detail

// Inserts a very large batch region by region, as a radix partition does. All of a key's probes lie
// in one *region*, a part of the slice that is small enough for the cache. So a cache line is
// fetched once for many probes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "bloomery/detail/kernel/entry_points.hpp"
#include "bloomery/policy/allocator.hpp"

namespace bloomery::detail {

/// Buffers digests in a bucket for each region, and inserts a bucket once it is full. The buckets
/// take at most a quarter of the slice's size. If the batch would not gain by them, or if there is
/// no memory for them, `add` inserts at once.
template <class Slice>
class region_sorter {
 public:
  /// Throws `std::invalid_argument` for a bad BLOOMERY_KERNEL, which the inserts in the destructor
  /// would otherwise do.
  region_sorter(Slice& cells, std::size_t key_count) : cells_(cells) {
    kernel::choose_cpu();
    // A smaller slice is in the last-level cache, and a smaller batch seldom probes a line twice.
    constexpr std::size_t min_bytes = std::size_t{16} << 20;
    const std::size_t bytes = cells.words().size_bytes();
    const std::size_t probes = key_count * cells.layout().probes;
    if (bytes < min_bytes || probes < 2 * bytes / cache_line_bytes) return;

    const std::size_t regions = cells.layout().regions;
    const std::size_t max_capacity = bytes / sizeof(digest) / 4 / regions;
    // Digests' worth of memory in each bucket's share that is set aside for rounding, for
    // `bucket_sizes_` and for the prefetch past the last bucket.
    constexpr std::size_t overhead = 3 * digests_per_line;
    if (max_capacity <= 2 * overhead) return;
    // Sizes the buckets so that each fills a whole number of times, `rounds`, if its region gets
    // 1/32 more keys than the average.
    const std::size_t region_keys = key_count / regions + key_count / regions / 32 + 1;
    const std::size_t rounds = divide_up(region_keys, max_capacity - overhead);
    // An odd number of lines, so that the buckets' ends do not compete for one set of the cache.
    bucket_capacity_ = (region_keys / rounds / digests_per_line | 1) * digests_per_line;
    const bool has_memory = try_allocating([&] {
      buckets_.resize(bucket_capacity_ * regions + digests_per_line);
      bucket_sizes_.resize(regions);
    });
    if (!has_memory) bucket_sizes_.clear();
  }
  region_sorter(const region_sorter&) = delete;
  region_sorter& operator=(const region_sorter&) = delete;

  /// Inserts the digests that are still buffered.
  ~region_sorter() {
    for (std::size_t region = 0; region < bucket_sizes_.size(); ++region) flush(region);
  }

  void add(std::span<const digest> chunk) {
    if (bucket_sizes_.empty()) return cells_.insert(chunk, nullptr);
    for (const digest hashed : chunk) {
      const std::size_t region = scale(hashed.value, bucket_sizes_.size());
      digest* const slot = &buckets_[region * bucket_capacity_ + bucket_sizes_[region]];
      *slot = hashed;
      __builtin_prefetch(slot + digests_per_line, 1, 2);
      if (++bucket_sizes_[region] == bucket_capacity_) flush(region);
    }
  }

 private:
  static constexpr std::size_t digests_per_line = cache_line_bytes / sizeof(digest);

  void flush(std::size_t region) {
    const std::span bucket(&buckets_[region * bucket_capacity_],
                           std::exchange(bucket_sizes_[region], 0));
    for (std::size_t i = 0; i < bucket.size(); i += kernel::chunk_size)
      cells_.insert(bucket.subspan(i, std::min(kernel::chunk_size, bucket.size() - i)), nullptr);
  }

  Slice& cells_;
  std::size_t bucket_capacity_ = 0;
  std::vector<digest, aligned_allocator<digest>> buckets_;  ///< One after another.
  std::vector<std::size_t> bucket_sizes_;                   ///< Empty if nothing is buffered.
};

}  // namespace bloomery::detail

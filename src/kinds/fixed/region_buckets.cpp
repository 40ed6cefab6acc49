// Decides whether a batch gains by being sorted into regions, and sizes and allocates the buckets.
#include "bloomery/detail/fixed/region_buckets.hpp"

#include "bloomery/detail/kernel/entry_points.hpp"

namespace bloomery::detail {

region_buckets::region_buckets(const geometry& shape, std::size_t slice_bytes,
                               std::size_t key_count) {
  kernel::choose_cpu();
  // A smaller slice is in the last-level cache, and a smaller batch seldom probes a line twice.
  constexpr std::size_t min_bytes = std::size_t{16} << 20;
  const std::size_t probes = key_count * shape.probes;
  if (slice_bytes < min_bytes || probes < 2 * slice_bytes / cache_line_bytes) return;

  const std::size_t regions = shape.regions;
  const std::size_t max_capacity = slice_bytes / sizeof(digest) / 4 / regions;
  // Digests' worth of memory in each bucket's share that is set aside for rounding, for
  // `sizes_` and for the prefetch past the last bucket.
  constexpr std::size_t overhead = 3 * digests_per_line;
  if (max_capacity <= 2 * overhead) return;
  // Sizes the buckets so that each fills a whole number of times, `rounds`, if its region gets
  // 1/32 more keys than the average.
  const std::size_t region_keys = key_count / regions + key_count / regions / 32 + 1;
  const std::size_t rounds = divide_up(region_keys, max_capacity - overhead);
  // An odd number of lines, so that the buckets' ends do not compete for one set of the cache.
  capacity_ = (region_keys / rounds / digests_per_line | 1) * digests_per_line;
  const bool has_memory = try_allocating([&] {
    digests_.resize(capacity_ * regions + digests_per_line);
    sizes_.resize(regions);
  });
  if (!has_memory) sizes_.clear();
}

region_buckets::~region_buckets() = default;

}  // namespace bloomery::detail

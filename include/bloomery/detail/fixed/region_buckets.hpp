// The buffers of a `region_sorter`: one bucket of digests for each region of a slice.
#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "bloomery/digest.hpp"
#include "bloomery/geometry.hpp"
#include "bloomery/policy/allocator.hpp"

namespace bloomery::detail {

/// The buckets take at most a quarter of the slice's size. There are none if a batch of `key_count`
/// would not gain by them, or if there is no memory for them.
class region_buckets {
 public:
  /// Throws `std::invalid_argument` for a bad BLOOMERY_KERNEL, which the inserts in the sorter's
  /// destructor would otherwise do.
  region_buckets(const geometry& shape, std::size_t slice_bytes, std::size_t key_count);
  region_buckets(const region_buckets&) = delete;
  region_buckets& operator=(const region_buckets&) = delete;
  ~region_buckets();

  [[nodiscard]] std::size_t count() const noexcept { return sizes_.size(); }

  /// Appends a digest to the bucket of `region`, and returns true if that is now full.
  [[nodiscard]] bool push(std::size_t region, digest hashed) noexcept {
    digest* const slot = &digests_[region * capacity_ + sizes_[region]];
    *slot = hashed;
    __builtin_prefetch(slot + digests_per_line, 1, 2);
    return ++sizes_[region] == capacity_;
  }

  /// Empties the bucket of `region`, and returns its digests. They stay until its next `push`.
  [[nodiscard]] std::span<const digest> take(std::size_t region) noexcept {
    return {&digests_[region * capacity_], std::exchange(sizes_[region], 0)};
  }

 private:
  static constexpr std::size_t digests_per_line = cache_line_bytes / sizeof(digest);

  std::size_t capacity_ = 0;                                ///< Of each bucket.
  std::vector<digest, aligned_allocator<digest>> digests_;  ///< One bucket after another.
  std::vector<std::size_t> sizes_;
};

}  // namespace bloomery::detail

// Inserts a very large batch region by region. All of a key's probes lie in one region, which fits
// the cache, so a line is fetched once for many probes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "bloomery/detail/kernel/entry_points.hpp"
#include "bloomery/policy/allocator.hpp"

namespace bloomery::detail {

/// It takes at most a quarter of the slice's size. If the batch would not gain by that, or the
/// memory cannot be had, `add` inserts at once.
template <class Slice>
class region_sorter {
 public:
  region_sorter(Slice& cells, std::size_t keys) noexcept : cells_(cells) {
    // A smaller filter is in the last-level cache, and fewer keys seldom meet in a line.
    constexpr std::size_t least_bytes = std::size_t{16} << 20;
    const std::size_t bytes = cells.words().size_bytes();
    if (bytes < least_bytes || keys * cells.layout().probes < 2 * bytes / cache_line_bytes) return;

    const std::size_t regions = cells.layout().regions;
    const std::size_t most = bytes / sizeof(digest) / 4 / regions;
    constexpr std::size_t spare = 3 * line_digests;  // For rounding, `waiting_` and the prefetch.
    if (most <= 2 * spare) return;
    // Rounds of equal size, with room for a region's share to be uneven.
    const std::size_t share = keys / regions + keys / regions / 32 + 1;
    // An odd number of lines, so that the regions' ends do not crowd into one set of the cache.
    room_ = (share / divide_up(share, most - spare) / line_digests | 1) * line_digests;
    const bool has_memory = try_allocating([&] {
      digests_.resize(room_ * regions + line_digests);
      waiting_.resize(regions);
    });
    if (!has_memory) waiting_.clear();
  }
  region_sorter(const region_sorter&) = delete;
  region_sorter& operator=(const region_sorter&) = delete;

  /// Inserts what still waits.
  ~region_sorter() {
    for (std::size_t region = 0; region < waiting_.size(); ++region) drain(region);
  }

  void add(std::span<const digest> chunk) {
    if (waiting_.empty()) return cells_.insert(chunk, nullptr);
    for (const digest hashed : chunk) {
      const std::size_t region = scale(hashed.value, waiting_.size());
      digest* const place = &digests_[region * room_ + waiting_[region]];
      *place = hashed;
      __builtin_prefetch(place + line_digests, 1, 2);
      if (++waiting_[region] == room_) drain(region);
    }
  }

 private:
  static constexpr std::size_t line_digests = cache_line_bytes / sizeof(digest);

  void drain(std::size_t region) {
    const std::span all(&digests_[region * room_], std::exchange(waiting_[region], 0));
    for (std::size_t at = 0; at < all.size(); at += kernel::chunk_size)
      cells_.insert(all.subspan(at, std::min(kernel::chunk_size, all.size() - at)), nullptr);
  }

  Slice& cells_;
  // Each region has `room_` of the digests, and `waiting_` tells how many of those are in use.
  std::size_t room_ = 0;
  std::vector<digest, aligned_allocator<digest>> digests_;
  std::vector<std::size_t> waiting_;
};

}  // namespace bloomery::detail

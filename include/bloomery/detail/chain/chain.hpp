// The base of every core that is a sequence of Bloom filters, or *chain of slices*. It has the
// settings, lookups and estimates. Each derived class decides where inserts go:
//
//   chain
//     rotating_chain        window filter: reuses a fixed number of slices
//     growing_chain         adds a slice when the newest is full
//       expiring_chain      expiring filter: also drops slices by age
//       mergeable_chain     scalable filter: also merges
//         counting_chain    scalable counting filter: also erases
//
// A slice's *load* says how full it is, and its *error budget* is the part of the filter's
// false-positive rate that it may spend; sized_slice.hpp has both. A *chunk* is a batch of at most
// `kernel::chunk_size` digests.
#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "bloomery/descriptor.hpp"
#include "bloomery/detail/chain/concurrent_slice_list.hpp"
#include "bloomery/detail/chain/distinct_keys.hpp"
#include "bloomery/detail/chain/slice_list.hpp"
#include "bloomery/detail/chain/slice_search.hpp"
#include "bloomery/detail/fixed/copyable_sync.hpp"
#include "bloomery/detail/propagation.hpp"

namespace bloomery::detail {

/// The `Expiry` of a chain whose slices have no time to live.
struct never_expires {
  static std::size_t expired_slices() noexcept { return 0; }
};

/// A digest tests present if any *live* slice matches it. All slices are live except the oldest
/// `Expiry::expired_slices()`. A chain without slices is *unallocated*: it holds no key, and its
/// first insert allocates.
template <class Slice, class Expiry = never_expires>
class chain {
 public:
  using slice_type = Slice;
  using layout_type = typename Slice::layout_type;
  using cell_type = typename Slice::cell_type;
  using access_type = typename Slice::access_type;
  using allocator_type = typename Slice::allocator_type;
  using digest_type = digest;
  static constexpr bool writable = Slice::writable;
  static constexpr bool erasable = Slice::erasable;
  /// True if another thread's merge may give an unallocated chain slices and new settings.
  static constexpr bool allocates_concurrently = Slice::allocates_concurrently;

  chain() = default;

  /// Takes the settings from a valid descriptor, and no slices: the caller `append`s those.
  chain(const descriptor& description, const allocator_type& allocator)
      : growth_(description.growth),
        window_(description.window),
        capacity_(description.capacity),
        error_rate_(description.error_rate),
        allocator_(allocator) {}

  void append(sized_slice<Slice> newest) { slices_.push_back(std::move(newest)); }

  /// Returns a span of all slices, oldest first. In a concurrent chain, two calls may return
  /// different slices.
  [[nodiscard]] auto slices() const noexcept { return slices_.items(); }

  [[nodiscard]] bool unallocated() const noexcept { return slices().empty(); }

  /// Returns a lock that keeps other threads from allocating the chain. If the chain has slices
  /// already, nothing is locked.
  [[nodiscard]] auto lock_allocation() const {
    std::unique_lock lock(slices_mutex_, std::defer_lock);
    if (unallocated()) lock.lock();
    return lock;
  }

  // The settings that the filter was constructed with.

  [[nodiscard]] std::uint64_t capacity() const noexcept { return read_setting(capacity_); }
  [[nodiscard]] double error_rate() const noexcept { return read_setting(error_rate_); }
  [[nodiscard]] growth_options growth() const noexcept { return read_setting(growth_); }
  [[nodiscard]] const window_options& window() const noexcept { return window_; }
  [[nodiscard]] allocator_type get_allocator() const noexcept { return read_setting(allocator_); }

  [[nodiscard]] bool contains(digest hashed) const { return any_contains(live_slices(), hashed); }

  void contains(std::span<const digest> digests, bool* answers) const {
    digest_selection absent(digests);
    absent.remove_matches(live_slices());
    absent.write_answers(false, answers);
  }

  void prefetch(digest hashed) const {
    for (const sized_slice<Slice>& slice : slices()) slice.cells.prefetch(hashed);
  }

  [[nodiscard]] std::uint64_t size_bytes() const noexcept {
    std::uint64_t total = 0;
    for (const sized_slice<Slice>& slice : slices()) total += slice.cells.size_bytes();
    return total;
  }

  /// Returns all memory that the chain takes outside this object.
  [[nodiscard]] std::uint64_t heap_bytes() const {
    const std::scoped_lock lock(slices_mutex_);
    return slices_.heap_bytes();
  }

  /// Appends the cells of each live slice to `result`, and returns it.
  [[nodiscard]] std::vector<slice_cells> live_cells(std::vector<slice_cells> result = {}) const {
    for (const sized_slice<Slice>& slice : live_slices()) {
      result.push_back({slice.cells.shape(), slice.cells.words()});
    }
    return result;
  }

  [[nodiscard]] double estimated_size() const {
    return estimate_distinct_keys<cell_type, access_type>(live_cells());
  }

  /// Returns the occupancy of each slice. An expired slice is reported as empty.
  [[nodiscard]] std::vector<occupancy_stats> occupancy() const {
    std::vector<occupancy_stats> result(expiry_.expired_slices());
    for (const sized_slice<Slice>& slice : slices().subspan(result.size())) {
      result.push_back(slice.cells.occupancy().front());
    }
    return result;
  }

  [[nodiscard]] double estimated_error_rate() const {
    return combined(occupancy()).estimated_error_rate;
  }

  /// Fills `result` with the chain's settings and slices, and returns it.
  [[nodiscard]] descriptor describe(descriptor result = {}) const {
    result = describe_settings(std::move(result));
    for (const sized_slice<Slice>& slice : slices()) result.slices.push_back(slice.describe());
    return result;
  }

 protected:
  /// Fills `result` with the chain's settings but not its slices, and returns it.
  [[nodiscard]] descriptor describe_settings(descriptor result = {}) const {
    const auto lock = lock_allocation();
    result.cell_bits = cell_type::bits;
    result.capacity = capacity_;
    result.error_rate = error_rate_;
    result.growth = growth_;
    result.window = window_;
    return result;
  }

  void append_empty(const slice_descriptor& planned) { slices_.push_empty(planned, allocator_); }

  /// Replaces all slices by one empty slice. Changes nothing if the allocation fails.
  void reset(const slice_descriptor& planned) { slices_.reset(planned, allocator_); }

  growth_options growth_;
  window_options window_;
  [[no_unique_address]] Expiry expiry_;
  /// Locked while a concurrent chain adds or drops slices. Lookups do not take it.
  [[no_unique_address]] mutable optional_mutex<access_type::concurrent> slices_mutex_;

 private:
  [[nodiscard]] auto live_slices() const { return slices().subspan(expiry_.expired_slices()); }

  /// Copies a setting without a data race. A merge can change the settings, but only while the
  /// chain is unallocated.
  template <class Setting>
  [[nodiscard]] Setting read_setting(const Setting& setting) const noexcept {
    const auto lock = lock_allocation();
    return setting;
  }

  std::uint64_t capacity_ = default_capacity;
  double error_rate_ = default_error_rate;
  [[no_unique_address]] internal_allocator<allocator_type> allocator_;

 protected:
  /// The last member, so that an assignment publishes the slices to other threads only after it has
  /// written the settings.
  std::conditional_t<access_type::concurrent, concurrent_slice_list<Slice>, slice_list<Slice>>
      slices_;
};

/// Returns a copy of `other` as a `Chain`, whose storage and access policies may differ. Other
/// threads may go on writing to a concurrent `other`.
template <class Chain, class Other>
[[nodiscard]] Chain copy_chain(const Other& other,
                               const typename Chain::allocator_type& allocator) {
  const auto slices = other.slices();
  Chain copy(other.describe(), allocator);
  for (const auto& slice : slices) {
    copy.append(sized_slice<typename Chain::slice_type>::copy_of(slice, allocator));
  }
  return copy;
}

/// Copies a chain into memory from `allocator`. `allocator_aware_core`, in detail/propagation.hpp,
/// finds this function by argument-dependent lookup.
template <class Chain>
requires requires(const Chain& other) { other.slices(); }
[[nodiscard]] Chain copy_with(const Chain& other, const typename Chain::allocator_type& allocator) {
  return copy_chain<Chain>(other, allocator);
}

}  // namespace bloomery::detail

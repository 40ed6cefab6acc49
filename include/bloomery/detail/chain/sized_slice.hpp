// One element of a chain: a slice, the capacity and error budget that it was sized for, and how
// full it is.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <utility>

#include "bloomery/descriptor.hpp"
#include "bloomery/slice.hpp"

namespace bloomery::detail {

/// A blocked slice of built-in cells that can have a `kernel::chain_link`, which points at its
/// words so that one call of a kernel can search a whole chain. Excludes concurrent slices, because
/// vector loads are not atomic. Excludes a user's storage, which may move its words and leave the
/// link dangling.
template <class Slice>
concept linkable_slice =
    std::same_as<typename Slice::layout_type, layout::blocked> &&
    kernel::built_in_cell<typename Slice::cell_type> && !Slice::access_type::concurrent &&
    (std::same_as<typename Slice::storage_type, storage::view> ||
     !std::same_as<typename Slice::allocator_type, no_allocator>);

/// A slice, and its `kernel::chain_link` if it is a `linkable_slice`.
template <class Slice>
struct linked_slice {
  linked_slice(Slice slice) : cells(std::move(slice)) {}

  Slice cells;
};

template <linkable_slice Slice>
struct linked_slice<Slice> {
  linked_slice(Slice slice)
      : cells(std::move(slice)),
        link(cells.storage().words().data(), cells.layout(), Slice::cell_type::bits) {}
  // A copy has its words at a new address, and needs a new link. A move keeps the address.
  linked_slice(const linked_slice& other) : linked_slice(other.cells) {}
  linked_slice(linked_slice&&) noexcept = default;
  linked_slice& operator=(const linked_slice& other) { return *this = linked_slice(other); }
  linked_slice& operator=(linked_slice&&) noexcept = default;
  ~linked_slice() = default;

  Slice cells;
  kernel::chain_link link;
};

template <class Slice>
struct sized_slice : linked_slice<Slice> {
  using access = typename Slice::access_type;
  using allocator_type = typename Slice::allocator_type;

  /// The number of keys that the slice was sized for.
  std::uint64_t capacity;
  /// The slice's error budget: the false-positive rate that it may reach with `capacity` keys.
  double error_rate;
  /// How full the slice is: new keys in a scalable or expiring filter, occupied cells in a scalable
  /// counting filter, and inserts in a window filter. Concurrent writers contend for the load, so a
  /// concurrent slice keeps it on a cache line apart from what lookups read.
  alignas(access::concurrent ? cache_line_bytes : sizeof(word)) word load;
  /// A counting chain caches `cell_budget()` here, since it is slow to compute. Zero until then.
  std::uint64_t cached_cell_budget = 0;

  [[nodiscard]] static sized_slice empty(const slice_descriptor& planned,
                                         const allocator_type& allocator) {
    return {Slice(planned.shape, allocator), planned.capacity, planned.error_rate, 0};
  }

  /// Copies `other`, to which threads may be writing. The load is read after the cells, so that it
  /// counts every key in the copy.
  template <class Other>
  [[nodiscard]] static sized_slice copy_of(const sized_slice<Other>& other,
                                           const allocator_type& allocator) {
    return {Slice(other.cells, allocator), other.capacity, other.error_rate, other.describe().load};
  }

  [[nodiscard]] slice_descriptor describe() const {
    return {this->cells.shape(), capacity, error_rate, access::load(load)};
  }

  /// Returns the expected number of occupied cells when the slice has spent its error budget.
  [[nodiscard]] std::uint64_t cell_budget() const {
    return static_cast<std::uint64_t>(
        occupancy_for_keys(this->cells.shape(), static_cast<double>(capacity)));
  }

  void set_load(word value) noexcept {
    access::update(load, [value](word) { return value; });
  }

  /// Adds `keys` to the load and returns true, unless that would pass the capacity. A writer
  /// reserves before it inserts, so that racing threads cannot overfill the slice.
  bool try_reserve(std::uint64_t keys) {
    const auto fits = [&](word old_load) { return old_load + keys <= capacity; };
    return fits(access::update(
        load, [&](word old_load) { return fits(old_load) ? old_load + keys : old_load; }));
  }

  /// Gives back a reservation that was not used. The load stops at zero, because another thread's
  /// `clear` may have reset it since.
  void release(std::uint64_t keys) {
    access::update(load, [keys](word old_load) { return old_load - std::min(old_load, keys); });
  }
};

}  // namespace bloomery::detail

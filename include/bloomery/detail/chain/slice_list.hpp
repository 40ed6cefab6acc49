// The container for the slices of a chain that has one writer at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

#include "bloomery/descriptor.hpp"
#include "bloomery/detail/chain/sized_slice.hpp"

namespace bloomery::detail {

/// A vector of slices, oldest first. A call that fails to allocate changes nothing.
template <class Slice>
class slice_list {
  using item = sized_slice<Slice>;
  using allocator_type = typename Slice::allocator_type;

 public:
  [[nodiscard]] std::span<item> items() noexcept { return items_; }
  [[nodiscard]] std::span<const item> items() const noexcept { return items_; }

  [[nodiscard]] std::uint64_t heap_bytes() const noexcept {
    std::uint64_t total = items_.capacity() * sizeof(item);
    for (const item& slice : items_) total += slice.cells.heap_bytes();
    return total;
  }

  void push_back(item newest) { items_.push_back(std::move(newest)); }

  void push_empty(const slice_descriptor& planned, const allocator_type& allocator) {
    push_back(item::empty(planned, allocator));
  }

  /// Replaces all slices by `count` empty ones.
  void reset(const slice_descriptor& planned, const allocator_type& allocator,
             std::size_t count = 1) {
    if (count > 1 && heap_storage<typename Slice::storage_type>) {
      // Fails at once if the total is too large, and not after zeroing the first slices.
      check_heap_can_allocate(count * size_bytes(planned.shape, Slice::cell_type::bits));
    }
    slice_list replacement;
    while (count-- != 0) replacement.push_empty(planned, allocator);
    *this = std::move(replacement);
  }

  /// Moves `slices` in before the oldest slice.
  void prepend(std::span<item> slices) {
    items_.reserve(items_.size() + slices.size());
    items_.insert(items_.begin(), std::make_move_iterator(slices.begin()),
                  std::make_move_iterator(slices.end()));
  }

  void remove(std::size_t index) noexcept { items_.erase(items_.begin() + std::ptrdiff_t(index)); }

 private:
  std::vector<item> items_;
};

}  // namespace bloomery::detail

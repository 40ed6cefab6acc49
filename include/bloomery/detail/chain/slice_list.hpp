// A chain's slices, and their list.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

#include "bloomery/descriptor.hpp"
#include "bloomery/slice.hpp"

namespace bloomery::detail {

/// Slices that a kernel can search many of in one call. Vector loads are not atomic, and a user's
/// own storage may move its words at any time, which would leave a `chain_link` dangling.
template <class Slice>
concept linkable_slice =
    std::same_as<typename Slice::layout_type, layout::blocked> &&
    kernel::built_in_cell<typename Slice::cell_type> && !Slice::access_type::concurrent &&
    (std::same_as<typename Slice::storage_type, storage::view> ||
     !std::same_as<typename Slice::allocator_type, no_allocator>);

/// A slice of a chain, and its `kernel::chain_link` if it can have one.
template <class Slice>
struct linked_slice {
  linked_slice(Slice made) : cells(std::move(made)) {}

  Slice cells;
};

template <linkable_slice Slice>
struct linked_slice<Slice> {
  linked_slice(Slice made)
      : cells(std::move(made)),
        link(cells.storage().words().data(), cells.layout(), Slice::cell_type::bits) {}
  // Only a copy has its words at another address.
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

  std::uint64_t capacity;
  double error_rate;
  /// See `slice_descriptor::load`. Writers contend for it, so it has a cache line to itself.
  alignas(access::concurrent ? cache_line_bytes : sizeof(word)) word load;
  /// A counting chain's `cell_budget`, once it has asked: it is slow to work out.
  std::uint64_t known_budget = 0;

  [[nodiscard]] static sized_slice empty(const slice_descriptor& planned,
                                         const allocator_type& allocator) {
    return {Slice(planned.shape, allocator), planned.capacity, planned.error_rate, 0};
  }

  /// The load is read after the cells, so that it covers every key in them.
  template <class Other>
  [[nodiscard]] static sized_slice copy_of(const sized_slice<Other>& other,
                                           const allocator_type& allocator) {
    return {Slice(other.cells, allocator), other.capacity, other.error_rate, other.describe().load};
  }

  void set_load(word value) noexcept {
    access::update(load, [value](word) { return value; });
  }

  [[nodiscard]] slice_descriptor describe() const {
    return {this->cells.shape(), capacity, error_rate, access::load(load)};
  }
};

/// The slices of a chain that one thread changes at a time, oldest first.
template <class Slice>
class slice_list {
  using item = sized_slice<Slice>;

 public:
  [[nodiscard]] std::span<item> items() noexcept { return items_; }
  [[nodiscard]] std::span<const item> items() const noexcept { return items_; }

  void push_back(item newest) { items_.push_back(std::move(newest)); }

  void push_empty(const slice_descriptor& planned,
                  const typename Slice::allocator_type& allocator) {
    push_back(item::empty(planned, allocator));
  }

  /// Puts `count` empty slices in place of all that it has, or changes nothing.
  void restart(std::size_t count, const slice_descriptor& planned,
               const typename Slice::allocator_type& allocator) {
    if (count > 1 && heap_storage<typename Slice::storage_type>) {
      check_heap_has(count * size_bytes(planned.shape, Slice::cell_type::bits));
    }
    slice_list fresh;
    while (count-- != 0) fresh.push_empty(planned, allocator);
    *this = std::move(fresh);
  }

  /// Moves from `more`, or changes nothing.
  void prepend(std::span<item> more) {
    items_.reserve(items_.size() + more.size());
    items_.insert(items_.begin(), std::make_move_iterator(more.begin()),
                  std::make_move_iterator(more.end()));
  }

  void remove(std::size_t index) noexcept { items_.erase(items_.begin() + std::ptrdiff_t(index)); }

 private:
  std::vector<item> items_;
};

}  // namespace bloomery::detail

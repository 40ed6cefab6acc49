// A chain's slices, and their list, which can grow while other threads read it.
#pragma once

#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "bloomery/descriptor.hpp"
#include "bloomery/slice.hpp"

namespace bloomery::detail {

template <class Slice>
struct sized_slice {
  using access = typename Slice::access_type;
  using allocator_type = typename Slice::allocator_type;

  Slice cells;
  std::uint64_t capacity;
  double error_rate;
  /// See `slice_descriptor::load`. Writers contend for it, so it has a cache line to itself.
  alignas(access::concurrent ? cache_line_bytes : sizeof(word)) word load;
  /// A counting chain's `cell_budget`, once it has asked: it is slow to work out.
  std::uint64_t known_budget = 0;

  /// The load is read after the cells, so that it covers every key in them.
  template <class Other>
  [[nodiscard]] static sized_slice copy_of(const sized_slice<Other>& other,
                                           const allocator_type& allocator) {
    return {Slice(other.cells, allocator), other.capacity, other.error_rate, other.describe().load};
  }

  [[nodiscard]] slice_descriptor describe() const {
    return {cells.shape(), capacity, error_rate, access::load(load)};
  }
};

/// Readers take no lock. A concurrent list sets room aside for the longest chain, so a slice never
/// moves, and a new one is counted only once it is whole. Only `append` may run beside them.
template <class Slice>
class slice_list {
  using item = sized_slice<Slice>;

 public:
  slice_list() = default;
  slice_list(const slice_list& other) {
    for (const item& each : other.items_) append(items_.size(), [&] { return each; });
  }
  slice_list(slice_list&& other) noexcept { *this = std::move(other); }
  slice_list& operator=(const slice_list& other) { return *this = slice_list(other); }
  slice_list& operator=(slice_list&& other) noexcept {
    items_ = std::move(other.items_);
    other.publish();
    publish();
    return *this;
  }
  ~slice_list() = default;

  [[nodiscard]] std::span<item> items() const noexcept {
    if constexpr (!Slice::access_type::concurrent) return {first_, items_.size()};
    const std::size_t count = count_.load(std::memory_order_acquire);
    return {count == 0 ? nullptr : first_, count};
  }

  /// Appends `make()`, unless another thread has added to the `seen` slices first.
  template <std::invocable Make>
  void append(std::size_t seen, Make make) {
    const std::scoped_lock lock(growth_);
    if (items_.size() != seen) return;
    if (Slice::access_type::concurrent) items_.reserve(max_slices);
    items_.push_back(make());
    publish();
  }

  void remove(std::size_t index) noexcept {
    items_.erase(items_.begin() + std::ptrdiff_t(index));
    publish();
  }

  void reserve(std::size_t count) {
    items_.reserve(count);
    publish();
  }

  /// Moves from `more`, for which room has been reserved.
  void prepend(std::span<item> more) noexcept {
    items_.insert(items_.begin(), std::make_move_iterator(more.begin()),
                  std::make_move_iterator(more.end()));
    publish();
  }

 private:
  void publish() noexcept {
    if (first_ != items_.data()) first_ = items_.data();  // Never while there are readers.
    count_.store(items_.size(), std::memory_order_release);
  }

  std::vector<item> items_;
  item* first_ = nullptr;
  std::atomic<std::size_t> count_ = 0;
  std::mutex growth_;
};

}  // namespace bloomery::detail

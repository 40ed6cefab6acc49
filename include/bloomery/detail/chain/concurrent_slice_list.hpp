// The container for the slices of a chain that grows, merges and is cleared while other threads
// use it.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <list>
#include <memory>
#include <span>
#include <utility>

#include "bloomery/detail/chain/pointer_span.hpp"
#include "bloomery/detail/chain/sized_slice.hpp"

namespace bloomery::detail {

/// A sequence of slices, oldest first. `items` is lock-free, and a caller that changes the sequence
/// holds the chain's mutex. A call that fails to allocate changes nothing.
///
/// Readers see a fixed array of atomic pointers, and an atomic range of the slots that are in use.
/// They use no hazard pointers or epochs, so a writer cannot know when the last reader has left a
/// slice. No slice is therefore freed before the list is. A slice that `reset` drops is *retired*,
/// and is reused when a slice of the same size is next needed.
template <class Slice>
class concurrent_slice_list {
  using item = sized_slice<Slice>;
  using allocator_type = typename Slice::allocator_type;

 public:
  concurrent_slice_list() = default;
  concurrent_slice_list(const concurrent_slice_list& other) {
    for (const item& slice : other.items()) push_back(slice);
  }
  concurrent_slice_list(concurrent_slice_list&& other) noexcept { *this = std::move(other); }
  concurrent_slice_list& operator=(const concurrent_slice_list& other) {
    return *this = concurrent_slice_list(other);
  }
  /// Other threads may be reading this list only if it is empty. The release store publishes the
  /// new slices to them.
  concurrent_slice_list& operator=(concurrent_slice_list&& other) noexcept {
    const slot_range range = other.used_slots_.exchange({});
    active_ = std::exchange(other.active_, {});
    retired_ = std::exchange(other.retired_, {});
    slots_ = std::exchange(other.slots_, nullptr);
    used_slots_.store(range, std::memory_order_release);
    return *this;
  }
  ~concurrent_slice_list() = default;

  [[nodiscard]] pointer_span<item> items() noexcept { return current_span<item>(); }
  [[nodiscard]] pointer_span<const item> items() const noexcept {
    return current_span<const item>();
  }

  /// Counts the retired slices too. The caller holds the chain's mutex.
  [[nodiscard]] std::uint64_t heap_bytes() const noexcept {
    constexpr std::size_t node_bytes = round_up(2 * sizeof(void*), alignof(item)) + sizeof(item);
    std::uint64_t total = slots_ ? sizeof(slot_array) : 0;
    for (const std::list<item>* const slices : {&active_, &retired_}) {
      for (const item& slice : *slices) total += node_bytes + slice.cells.heap_bytes();
    }
    return total;
  }

  void push_back(item newest) {
    allocate_slots();
    publish_as_newest(active_.emplace_back(std::move(newest)));
  }

  void push_empty(const slice_descriptor& planned, const allocator_type& allocator) {
    const auto retired = find_same_size(retired_, planned);
    if (retired == retired_.end()) return push_back(item::empty(planned, allocator));
    publish_as_newest(reuse(retired));
  }

  /// Replaces all slices by one empty slice, and retires the others.
  void reset(const slice_descriptor& planned, const allocator_type& allocator) {
    // What can fail comes first.
    allocate_slots();
    if (find_same_size(active_, planned) == active_.end() &&
        find_same_size(retired_, planned) == retired_.end()) {
      retired_.push_back(item::empty(planned, allocator));
    }
    retired_.splice(retired_.begin(), active_);
    publish(middle_slot, reuse(find_same_size(retired_, planned)), {middle_slot, middle_slot + 1});
    if constexpr (std::same_as<typename Slice::storage_type, storage::owned<>>) {
      // The addresses stay valid for late readers, but the memory goes back to the system.
      for (item& slice : retired_) release_pages(std::as_writable_bytes(slice.cells.words()));
    }
  }

  /// Moves `slices` in before the oldest slice. The list must not be empty.
  void prepend(std::span<item> slices) {
    std::list<item> incoming(std::make_move_iterator(slices.begin()),
                             std::make_move_iterator(slices.end()));
    while (!incoming.empty()) {
      const auto retired = find_same_size(retired_, incoming.back().describe());
      if (retired == retired_.end()) {
        active_.splice(active_.end(), incoming, std::prev(incoming.end()));
      } else {
        // Copies into the retired slice, or each round of merge and clear would take more memory.
        item& reused = reuse(retired);
        reused.cells.merge(incoming.back().cells);
        reused.set_load(incoming.back().load);
        incoming.pop_back();
      }
      const slot_range range = used_slots_.load();
      publish(range.first - 1, active_.back(), {range.first - 1, range.end});
    }
  }

 private:
  /// The slots from `first` up to `end`. Both are zero in an empty list. The alignment lets Clang
  /// load the range atomically in one instruction.
  struct alignas(std::uint64_t) slot_range {
    std::uint32_t first = 0;
    std::uint32_t end = 0;
  };
  /// Growth fills the slots upward from here and merges fill them downward, so no pointer ever has
  /// to move.
  static constexpr std::uint32_t middle_slot = max_slices;
  using slot_array = std::array<std::atomic<item*>, 2 * max_slices>;
  using list_iterator = typename std::list<item>::iterator;

  template <class Item>
  [[nodiscard]] pointer_span<Item> current_span() const noexcept {
    const slot_range range = used_slots_.load(std::memory_order_acquire);  // Pairs with `publish`.
    if (range.end == 0) [[unlikely]]
      return {};
    return {slots_->data() + range.first, slots_->data() + range.end};
  }

  [[nodiscard]] static list_iterator find_same_size(std::list<item>& slices,
                                                    const slice_descriptor& planned) {
    return std::ranges::find_if(slices, [&](const item& slice) {
      return slice.cells.shape() == planned.shape && slice.capacity == planned.capacity &&
             slice.error_rate == planned.error_rate;
    });
  }

  /// Clears a retired slice and moves it to the end of `active_`. The caller publishes it.
  item& reuse(list_iterator retired) noexcept {
    retired->cells.clear();
    retired->set_load(0);
    active_.splice(active_.end(), retired_, retired);
    return *retired;
  }

  void allocate_slots() {
    if (!slots_) slots_ = std::make_unique<slot_array>();
  }

  void publish_as_newest(item& slice) noexcept {
    slot_range range = used_slots_.load();
    if (range.end == 0) range = {middle_slot, middle_slot};
    publish(range.end, slice, {range.first, range.end + 1});
  }

  /// Points `slot` at `slice`, and then makes `new_range` the slots in use. The slot needs a
  /// release store of its own, since a reader that loaded an older range can reach a slot that is
  /// being reused.
  void publish(std::uint32_t slot, item& slice, slot_range new_range) noexcept {
    (*slots_)[slot].store(&slice, std::memory_order_release);
    used_slots_.store(new_range, std::memory_order_release);
  }

  /// Owns the slices that the used slots point to. This list is not sorted by age: only the slots
  /// are.
  std::list<item> active_;
  std::list<item> retired_;
  std::unique_ptr<slot_array> slots_;
  std::atomic<slot_range> used_slots_{slot_range{}};
};

}  // namespace bloomery::detail

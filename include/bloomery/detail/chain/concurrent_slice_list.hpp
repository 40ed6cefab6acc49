// The slices of a chain that grows, merges and is cleared while other threads use it.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <span>
#include <utility>

#include "bloomery/detail/chain/pointer_span.hpp"
#include "bloomery/detail/chain/slice_list.hpp"

namespace bloomery::detail {

/// As `slice_list`. Whoever changes it holds the chain's mutex.
///
/// Lookups and inserts take no lock and announce nothing, so there is no telling when the last of
/// them has left a slice. A slice therefore lives as long as the list. One that `restart` drops is
/// *retired*, and serves again when a slice of its size is next needed.
template <class Slice>
class concurrent_slice_list {
  using item = sized_slice<Slice>;
  using allocator_type = typename Slice::allocator_type;

 public:
  concurrent_slice_list() = default;
  concurrent_slice_list(const concurrent_slice_list& other) {
    for (const item& each : other.items()) push_back(each);
  }
  concurrent_slice_list(concurrent_slice_list&& other) noexcept { *this = std::move(other); }
  concurrent_slice_list& operator=(const concurrent_slice_list& other) {
    return *this = concurrent_slice_list(other);
  }
  /// Threads may be using this list if it is empty.
  concurrent_slice_list& operator=(concurrent_slice_list&& other) noexcept {
    const slot_range taken = other.in_use_.exchange({});
    live_ = std::exchange(other.live_, {});
    retired_ = std::exchange(other.retired_, {});
    slots_ = std::exchange(other.slots_, nullptr);
    in_use_.store(taken, std::memory_order_release);
    return *this;
  }
  ~concurrent_slice_list() = default;

  [[nodiscard]] pointer_span<item> items() noexcept { return view<item>(); }
  [[nodiscard]] pointer_span<const item> items() const noexcept { return view<const item>(); }

  void push_back(item newest) {
    make_slots();
    append(live_.emplace_back(std::move(newest)));
  }

  void push_empty(const slice_descriptor& planned, const allocator_type& allocator) {
    const auto spare = find(retired_, planned);
    if (spare == retired_.end()) return push_back(item::empty(planned, allocator));
    append(revive(spare));
  }

  /// Leaves one empty slice, or changes nothing.
  void restart(std::size_t /*count*/, const slice_descriptor& planned,
               const allocator_type& allocator) {
    make_slots();
    if (find(live_, planned) == live_.end() && find(retired_, planned) == retired_.end()) {
      retired_.push_back(item::empty(planned, allocator));
    }
    retired_.splice(retired_.begin(), live_);
    publish(middle, revive(find(retired_, planned)), {middle, middle + 1});
    if constexpr (std::same_as<typename Slice::storage_type, storage::owned<>>) {
      for (item& each : retired_) release_pages(std::as_writable_bytes(each.cells.words()));
    }
  }

  /// Moves from `more`, or changes nothing. There has to be a slice.
  void prepend(std::span<item> more) {
    std::list<item> added(std::make_move_iterator(more.begin()),
                          std::make_move_iterator(more.end()));
    while (!added.empty()) {
      if (const auto spare = find(retired_, added.back().describe()); spare == retired_.end()) {
        live_.splice(live_.end(), added, std::prev(added.end()));
      } else {
        item& same_size = revive(spare);
        same_size.cells.merge(added.back().cells);
        same_size.set_load(added.back().load);
        added.pop_back();
      }
      const slot_range now = in_use_.load();
      publish(now.first - 1, live_.back(), {now.first - 1, now.end});
    }
  }

 private:
  /// Aligned, so that Clang loads it in one instruction.
  struct alignas(std::uint64_t) slot_range {
    std::uint32_t first = 0;
    std::uint32_t end = 0;
  };
  /// Growth fills the slots from here upward, and merges downward, so no pointer has to move.
  static constexpr std::uint32_t middle = max_slices;
  using slot_array = std::array<std::atomic<item*>, 2 * max_slices>;
  using place = typename std::list<item>::iterator;

  template <class Item>
  [[nodiscard]] pointer_span<Item> view() const noexcept {
    const slot_range now = in_use_.load(std::memory_order_acquire);
    if (now.end == 0) [[unlikely]]
      return {};
    return {slots_->data() + now.first, slots_->data() + now.end};
  }

  [[nodiscard]] static place find(std::list<item>& among, const slice_descriptor& planned) {
    return std::ranges::find_if(among, [&](const item& each) {
      return each.cells.shape() == planned.shape && each.capacity == planned.capacity &&
             each.error_rate == planned.error_rate;
    });
  }

  /// Makes a retired slice the last of the live ones, and empties it.
  item& revive(place spare) noexcept {
    spare->cells.clear();
    spare->set_load(0);
    live_.splice(live_.end(), retired_, spare);
    return *spare;
  }

  void make_slots() {
    if (!slots_) slots_ = std::make_unique<slot_array>();
  }

  void append(item& newest) noexcept {
    slot_range now = in_use_.load();
    if (now.end == 0) now = {middle, middle};
    publish(now.end, newest, {now.first, now.end + 1});
  }

  void publish(std::uint32_t slot, item& added, slot_range all) noexcept {
    (*slots_)[slot].store(&added, std::memory_order_release);
    in_use_.store(all, std::memory_order_release);
  }

  std::list<item> live_;  ///< In no order.
  std::list<item> retired_;
  std::unique_ptr<slot_array> slots_;
  std::atomic<slot_range> in_use_{slot_range{}};
};

}  // namespace bloomery::detail

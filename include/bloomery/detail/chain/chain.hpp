// What all chains of slices share: lookups, estimates and the stored form.
#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "bloomery/descriptor.hpp"
#include "bloomery/detail/chain/concurrent_slice_list.hpp"
#include "bloomery/detail/chain/slice_list.hpp"
#include "bloomery/detail/chain/unmatched.hpp"

namespace bloomery::detail {

/// A slice's words, whatever its storage and access.
struct slice_cells {
  geometry shape;
  std::span<const word> words;
};

/// The distinct keys in some slices. Those of one geometry are judged together, so that a key in
/// several of them counts once.
template <cell_policy Cell, access_policy Access>
[[nodiscard]] double distinct_keys(std::vector<slice_cells> slices) {
  double total = 0;
  for (auto first = slices.begin(); first != slices.end();) {
    const geometry shape = first->shape;
    std::vector<std::span<const word>> group;
    const auto last = std::partition(first, slices.end(),
                                     [&](const slice_cells& each) { return each.shape == shape; });
    for (; first != last; ++first) group.push_back(first->words);
    // Laid over each other, many slices leave too few clear cells to judge by.
    constexpr std::uint64_t enough_clear_cells = 16;
    const std::uint64_t together = occupied_in_any<Cell, Access>(group);
    if (together + enough_clear_cells <= shape.cells) {
      total += keys_for_occupancy(shape, together);
      continue;
    }
    for (const std::span<const word>& each : group)
      total += keys_for_occupancy(shape, occupied_in_any<Cell, Access>({&each, 1}));
  }
  return total;
}

/// For slices that count as long as they are there.
struct ageless {
  static std::size_t dead() noexcept { return 0; }
};

/// A key is in a chain if it is in any slice but the oldest `Ageing::dead()`. One without slices is
/// empty, and makes them when a key comes.
template <class Slice, class Ageing = ageless>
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
  /// Another thread's merge may give it its first slices, and with them other settings.
  static constexpr bool allocates_concurrently = Slice::allocates_concurrently;

  chain() = default;

  /// With all of a valid descriptor but its slices, which are for the caller to `adopt`.
  chain(const descriptor& made, const allocator_type& allocator)
      : growth_(made.growth),
        window_(made.window),
        capacity_(made.capacity),
        error_rate_(made.error_rate),
        allocator_(allocator) {}

  /// Replaces all slices by empty ones of the sizes that the chain's `plan` put in `planned`.
  void start(const descriptor& planned) { restart(planned.slices.size(), planned.slices.front()); }

  void adopt(sized_slice<Slice> newest) { list_.push_back(std::move(newest)); }

  /// Oldest first. Those of a concurrent chain may be others at the next call.
  [[nodiscard]] auto slices() const noexcept { return list_.items(); }

  [[nodiscard]] bool unallocated() const noexcept { return slices().empty(); }
  /// While the result lives, an unallocated chain gets no slices from another thread.
  [[nodiscard]] auto lock_allocation() const {
    std::unique_lock held(changing_list_, std::defer_lock);
    if (unallocated()) held.lock();
    return held;
  }

  [[nodiscard]] std::uint64_t capacity() const noexcept { return steady(capacity_); }
  [[nodiscard]] double error_rate() const noexcept { return steady(error_rate_); }
  [[nodiscard]] growth_options growth() const noexcept { return steady(growth_); }
  [[nodiscard]] const window_options& window() const noexcept { return window_; }
  [[nodiscard]] allocator_type get_allocator() const noexcept { return steady(allocator_); }

  [[nodiscard]] bool contains(digest hashed) const { return any_contains(living(), hashed); }

  void contains(std::span<const digest> digests, bool* answers) const {
    unmatched absent(digests);
    absent.drop_matches(living());
    absent.answer(false, answers);
  }

  void prefetch(digest hashed) const {
    for (const sized_slice<Slice>& each : slices()) each.cells.prefetch(hashed);
  }

  [[nodiscard]] std::uint64_t size_bytes() const noexcept {
    std::uint64_t total = 0;
    for (const sized_slice<Slice>& each : slices()) total += each.cells.size_bytes();
    return total;
  }

  /// `others`, and then the cells of the slices that count.
  [[nodiscard]] std::vector<slice_cells> all_cells(std::vector<slice_cells> others = {}) const {
    for (const sized_slice<Slice>& each : living())
      others.push_back({each.cells.shape(), each.cells.words()});
    return others;
  }

  [[nodiscard]] double estimated_size() const {
    return distinct_keys<cell_type, access_type>(all_cells());
  }

  /// A dead slice shows as empty.
  [[nodiscard]] std::vector<occupancy_stats> occupancy() const {
    std::vector<occupancy_stats> result(times_.dead());
    for (const sized_slice<Slice>& each : slices().subspan(result.size()))
      result.push_back(each.cells.occupancy().front());
    return result;
  }

  [[nodiscard]] double estimated_error_rate() const {
    return combined(occupancy()).estimated_error_rate;
  }

  /// `result` with the fields that the chain decides.
  [[nodiscard]] descriptor describe(descriptor result = {}) const {
    result = settings(std::move(result));
    for (const sized_slice<Slice>& each : slices()) result.slices.push_back(each.describe());
    return result;
  }

 protected:
  /// As `describe`, without the slices.
  [[nodiscard]] descriptor settings(descriptor result = {}) const {
    const auto held = lock_allocation();
    result.cell_bits = cell_type::bits;
    result.capacity = capacity_;
    result.error_rate = error_rate_;
    result.growth = growth_;
    result.window = window_;
    return result;
  }

  void add_empty(const slice_descriptor& planned) { list_.push_empty(planned, allocator_); }

  /// Puts `count` empty slices in place of all that it has, or changes nothing.
  void restart(std::size_t count, const slice_descriptor& planned) {
    list_.restart(count, planned, allocator_);
  }

  growth_options growth_;
  window_options window_;
  [[no_unique_address]] Ageing times_;
  /// Held while slices are added or dropped.
  [[no_unique_address]] mutable optional_mutex<access_type::concurrent> changing_list_;

 private:
  [[nodiscard]] auto living() const { return slices().subspan(times_.dead()); }

  /// A copy of a setting, which a merge changes only while the chain is unallocated.
  template <class Setting>
  [[nodiscard]] Setting steady(const Setting& member) const noexcept {
    const auto held = lock_allocation();
    return member;
  }

  std::uint64_t capacity_ = default_capacity;
  double error_rate_ = default_error_rate;
  [[no_unique_address]] carried_if_needed<allocator_type> allocator_;

 protected:
  /// Last, so that an assignment shows other threads the slices only after the settings.
  std::conditional_t<access_type::concurrent, concurrent_slice_list<Slice>, slice_list<Slice>>
      list_;
};

/// A `Chain` with the slices of a twin. Safe while threads write to a concurrent `other`.
template <class Chain, class Other>
[[nodiscard]] Chain copy_chain(const Other& other,
                               const typename Chain::allocator_type& allocator) {
  const auto slices = other.slices();
  Chain copy(other.describe(), allocator);
  for (const auto& each : slices)
    copy.adopt(sized_slice<typename Chain::slice_type>::copy_of(each, allocator));
  return copy;
}

template <class Chain>
requires requires(const Chain& other) { other.slices(); }
[[nodiscard]] Chain copy_with(const Chain& other, const typename Chain::allocator_type& allocator) {
  return copy_chain<Chain>(other, allocator);
}

}  // namespace bloomery::detail

// Keeps a fixed-size filter that was made without a capacity from filling up unnoticed.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <utility>

#include "bloomery/error.hpp"
#include "bloomery/geometry.hpp"
#include "bloomery/policy/access.hpp"

namespace bloomery::detail {

/// It goes by the occupied cells and not by a count of keys, so that it stays right through erases,
/// merges and reloads.
template <access_policy Access>
class default_limit {
 public:
  bool applies = false;
  /// False only while a log is replayed.
  bool enforced = true;

  /// Throws `std::length_error` if `hashed` is new to `cells`, and those hold too many keys.
  template <class Slice>
  void check(const Slice& cells, typename Slice::digest_type hashed) {
    const auto count_down = [](word left) { return left - (left != 0 ? 1 : 0); };
    if (Access::update(unchecked_inserts_, count_down) != 0) return;
    if (cells.contains(hashed) || !enforced) return;
    const word room = room_with<Slice>(cells.shape(), cells.occupied_cells());
    Access::update(unchecked_inserts_, [room](word) { return room; });
  }

  /// The same, if `cells` would hold too many with those of `other`.
  template <class Slice, class Other>
  void check_merge(const Slice& cells, const Other& other) {
    static_cast<void>(room_with<Slice>(cells.shape(), cells.occupied_cells_with(other)));
    Access::update(unchecked_inserts_, [](word) { return word{0}; });
  }

 private:
  /// The cells tell the number of keys with a standard deviation of about 8. With six of those to
  /// spare, chance refuses no key within the capacity.
  static constexpr double most_keys = default_capacity + 50;

  /// The inserts that are sure to fit once so many cells are occupied. Throws if it is full.
  template <class Slice>
  [[nodiscard]] static word room_with(const geometry& shape, std::uint64_t occupied) {
    const auto most = static_cast<std::uint64_t>(occupancy_for_keys(shape, most_keys));
    if (occupied < most) return (most - occupied) / shape.probes;
    if (Slice::layout_type::error_rate(shape, keys_for_occupancy(shape, occupied)) <=
        default_error_rate) {
      return 0;
    }
    fail<std::length_error>("the filter was made without a capacity, and is full after the ",
                            default_capacity,
                            " keys that it got room for: construct it with a capacity, or use a "
                            "scalable_filter or a compact_filter, which grow");
  }

  /// So many inserts cannot reach the limit, and so need not count the cells.
  word unchecked_inserts_ = 0;
};

/// A flag that is false in an object that has been moved from.
class cleared_by_move {
 public:
  cleared_by_move() = default;
  explicit cleared_by_move(bool value) noexcept : value_(value) {}
  cleared_by_move(const cleared_by_move&) = default;
  cleared_by_move(cleared_by_move&& other) noexcept : value_(std::exchange(other.value_, false)) {}
  cleared_by_move& operator=(const cleared_by_move&) = default;
  cleared_by_move& operator=(cleared_by_move&& other) noexcept {
    value_ = other.value_;
    other.value_ = false;  // Also in a move to itself, which may cost a storage its words.
    return *this;
  }
  ~cleared_by_move() = default;

  explicit operator bool() const noexcept { return value_; }

 private:
  bool value_ = false;
};

}  // namespace bloomery::detail

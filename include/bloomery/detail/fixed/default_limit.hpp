// The limit of `default_capacity` keys on a fixed-size filter that was constructed without a
// capacity, whose slice is called *unsized*. The limit keeps the filter from overfilling unnoticed.
#pragma once

#include <cstdint>

#include "bloomery/detail/occupancy.hpp"
#include "bloomery/geometry.hpp"
#include "bloomery/policy/access.hpp"

namespace bloomery::detail {

/// Returns how many more inserts are sure to stay within the limit, in a slice with
/// `occupied_cells`. Throws `std::length_error` if the slice is *full*: it has reached the limit,
/// and its estimated false-positive rate is above `default_error_rate`.
[[nodiscard]] word inserts_below_default_limit(const geometry& shape, std::uint64_t occupied_cells,
                                               error_model model);

/// The limit goes by the occupied cells and not by a count of keys, so that it stays right through
/// erases, merges and reloads.
template <access_policy Access>
class default_limit {
 public:
  /// True if the slice is unsized.
  bool applies = false;
  /// False only while a log is replayed.
  bool enforced = true;

  /// Throws `std::length_error` if `hashed` is new to the slice `cells`, and that slice is full.
  template <class Slice>
  void check_insert(const Slice& cells, typename Slice::digest_type hashed, error_model model) {
    const auto count_down = [](word remaining) { return remaining - (remaining != 0 ? 1 : 0); };
    if (Access::update(unchecked_inserts_, count_down) != 0) return;
    if (cells.contains(hashed) || !enforced) return;
    set_unchecked(inserts_below_default_limit(cells.shape(), cells.occupied_cells(), model));
  }

  /// Throws `std::length_error` if a merge that leaves `occupied_cells` would overfill the slice.
  void check_merge(const geometry& shape, std::uint64_t occupied_cells, error_model model) {
    static_cast<void>(inserts_below_default_limit(shape, occupied_cells, model));
    set_unchecked(0);
  }

 private:
  void set_unchecked(word inserts) noexcept {
    Access::update(unchecked_inserts_, [inserts](word) { return inserts; });
  }

  /// The number of further inserts that cannot pass the limit, and so need not count occupied
  /// cells.
  word unchecked_inserts_ = 0;
};

}  // namespace bloomery::detail

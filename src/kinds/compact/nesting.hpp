// Counting the entries of a table that have no longer one within them, as `innermost` does for a
// list.
#pragma once

#include <cstdint>

#include "table.hpp"

namespace bloomery::detail::compact {

/// Counts the slots that stand for no such entry, from pairs of neighbours in ascending order.
class nesting_counter {
 public:
  explicit nesting_counter(const table& in) noexcept : in_(in) {}

  /// `higher` is the next slot of the same quotient.
  void weigh(item lower, word higher) noexcept;

  /// Second slots, and entries that have a neighbour within them.
  [[nodiscard]] std::uint64_t uncounted() const noexcept { return uncounted_; }

 private:
  const table& in_;
  std::uint64_t uncounted_ = 0;
  word last_outer_ = 0;  ///< It may have a neighbour within it on each side.
};

/// Safe on a damaged table.
[[nodiscard]] std::uint64_t count_innermost(const table& in);

}  // namespace bloomery::detail::compact

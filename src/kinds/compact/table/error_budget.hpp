// The error budget: how each table of a compact filter accounts for its part of the false-positive
// rate.
//
// The unit is one digest out of 2^64. An entry costs its coverage, the number of digests that it
// matches, and an erase gives that back. The limits of all tables add up to at most the requested
// rate, unless a merge has raised them. hash_table.hpp has a glossary of the terms.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "table_geometry.hpp"

namespace bloomery::detail::compact {

/// One table's budget, as it is stored in the table's header.
struct error_budget {
  word spent = 0;         ///< The total coverage of the table's entries.
  word limit = 0;         ///< The most that inserts may raise `spent` to.
  word merge_excess = 0;  ///< The part of `limit` above the requested rate that a merge added.

  [[nodiscard]] word remaining() const noexcept { return limit - spent; }

  /// Returns the limit that applies to a table of 16-bit lanes, which is 63/64 of `limit`. Such a
  /// table cannot make its entries longer, and wider lanes would double its memory, so it may spend
  /// nearly all of its budget. The last sixty-fourth is a reserve that pays for any further growth
  /// in wider lanes.
  [[nodiscard]] word lanes16_limit() const noexcept { return limit - limit / 64; }

  /// Returns the coverage that new entries may still add to a table of `format`.
  [[nodiscard]] word remaining_for(line_format format) const noexcept {
    if (format != line_format::lanes16) return remaining();
    return lanes16_limit() - std::min(spent, lanes16_limit());
  }
};

/// Converts a number of digests to its fraction of all 2^64.
[[nodiscard]] inline double rate_of(word coverage) noexcept {
  return std::ldexp(static_cast<double>(coverage), -int{word_bits});
}

/// Converts a false-positive rate to the limit for a whole filter. A rate above 1/32 is treated as
/// 1/32. Shorter entries would soon run out of fingerprint bits as the filter grows, and storing
/// them in the side list would cost more than the few bits saved.
[[nodiscard]] inline word budget_limit_for(double error_rate) noexcept {
  return static_cast<word>(std::ldexp(std::min(error_rate, 1.0 / 32), word_bits));
}

/// Returns the most budget that is kept free for new entries in a filter that a merge has taken
/// near or past its requested rate.
[[nodiscard]] inline word headroom_after_merge(double error_rate) noexcept {
  return budget_limit_for(error_rate) / 4;
}

/// Lowers the limit of a table at `depth` by as much of its merge excess as erases have made
/// unnecessary. So a merged filter returns to its requested rate as the merged keys leave.
[[nodiscard]] inline error_budget without_unneeded_excess(error_budget budget, unsigned depth,
                                                          double error_rate) noexcept {
  const word needed = budget.spent + (headroom_after_merge(error_rate) >> depth);
  const word unneeded =
      std::min(budget.merge_excess, budget.limit - std::min(budget.limit, needed));
  return {budget.spent, budget.limit - unneeded, budget.merge_excess - unneeded};
}

/// Returns the share of `total.merge_excess` that belongs to a table with this `limit`. Shares are
/// in proportion to the limits, and are rounded up.
[[nodiscard]] inline word excess_share(error_budget total, word limit) noexcept {
  if (total.merge_excess == 0) return 0;
  return static_cast<word>((double_word{total.merge_excess} * limit + total.limit - 1) /
                           total.limit);
}

/// Divides a table's budget between its lower and upper halves. `lower_spent` is the coverage of
/// the entries in the lower half. Each half gets half of what remains.
[[nodiscard]] inline std::array<error_budget, 2> split_budget(error_budget total,
                                                              word lower_spent) noexcept {
  const word lower_limit = lower_spent + total.remaining() / 2;
  const word lower_excess = excess_share(total, lower_limit);
  return {
      {{lower_spent, lower_limit, lower_excess},
       {total.spent - lower_spent, total.limit - lower_limit, total.merge_excess - lower_excess}}};
}

}  // namespace bloomery::detail::compact

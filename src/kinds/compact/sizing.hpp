// How large a table is, and how long its new entries are.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "table.hpp"

namespace bloomery::detail::compact {

/// A concurrent filter has a stripe, with a lock, for each value of a digest's first bits. More
/// would leave a batch too few keys in each to fetch ahead for. A plain filter is one stripe.
inline constexpr unsigned stripe_bits = 6;

[[nodiscard]] inline unsigned stripe_depth(const compact_policy& policy) noexcept {
  return policy.concurrent ? stripe_bits : 0;
}

/// A table that is rebuilt from its entries is split if it would have more slots. That bounds the
/// pause and the memory that rebuilding one takes.
inline constexpr std::uint64_t max_table_slots = 100'000;

/// A step of growth gives this much more room. The small step bounds the memory of a filter of few
/// tables, which all grow at once. Many tables are put out of step, so that the filter's memory is
/// their mean. Their steps can be larger, and so fewer.
inline constexpr double small_step = 1.09;
inline constexpr double large_step = 1.19;
/// The step of a filter for speed. Whole quotients for each line round it up to at most 7/6.
inline constexpr double lanes_step = 1.11;

/// A table shrinks once a quarter of the slots that it was built with are free again, so that no
/// change back and forth rebuilds it each time.
[[nodiscard]] constexpr std::uint32_t shrink_mark(std::uint32_t used) noexcept {
  return used - used / 4;
}

/// The error rate as a mass. High rates are held far lower than asked: their entries would soon be
/// elders, which cost more than the few bits that they save.
[[nodiscard]] word budget_for(double error_rate) noexcept;

/// What a filter that a merge has taken past its rate may still add.
[[nodiscard]] inline word slack_on_loan(double error_rate) noexcept {
  return budget_for(error_rate) / 4;
}

/// The account of a table at `depth`, after what erases have given back has paid off its loan.
[[nodiscard]] inline rate_account repaid(rate_account rate, unsigned depth,
                                         double error_rate) noexcept {
  const word needed = rate.mass + (slack_on_loan(error_rate) >> depth);
  const word payment = std::min(rate.loan, rate.limit - std::min(rate.limit, needed));
  return {rate.mass, rate.limit - payment, rate.loan - payment};
}

/// The part of `whole`'s loan that goes with so much of its limit.
[[nodiscard]] inline word part_of_loan(rate_account whole, word limit) noexcept {
  return whole.loan == 0
             ? 0
             : static_cast<word>((double_word{whole.loan} * limit + whole.limit - 1) / whole.limit);
}

/// The accounts of a table's halves, which share its slack equally.
[[nodiscard]] inline std::array<rate_account, 2> halves_of(rate_account whole,
                                                           word lower_mass) noexcept {
  const word limit = lower_mass + whole.slack() / 2;
  const word loan = part_of_loan(whole, limit);
  return {{{lower_mass, limit, loan},
           {whole.mass - lower_mass, whole.limit - limit, whole.loan - loan}}};
}

/// The mass that a full table may have. The first takes half of all, since a filter that was sized
/// in advance needs no other. Later ones spread what is left over the doublings to come.
[[nodiscard]] constexpr word first_allowance(word slack) noexcept { return slack / 2; }
[[nodiscard]] word later_allowance(word slack, std::uint64_t keys,
                                   std::uint64_t first_keys) noexcept;

/// The allowance falls during a doubling, but entries keep the length that they began it with.
[[nodiscard]] constexpr word stretched(word allowance) noexcept {
  return allowance + allowance / 4;
}

/// No table's new entries may take more of the slack than this, or its successors would have none.
[[nodiscard]] constexpr word most_to_spend(word slack) noexcept { return slack - slack / 4; }

/// From this error rate on, a full table of 16-bit lanes is within the budget.
inline constexpr double least_rate_for_lanes16 = 1.0 / 512;

[[nodiscard]] inline bool prefers_lanes16(const compact_settings& settings) noexcept {
  return settings.goal == optimize_for::speed && settings.error_rate >= least_rate_for_lanes16;
}

/// The least length at which so many entries stay within `allowance`, if digests are that long.
[[nodiscard]] unsigned length_for(std::uint64_t keys, word allowance) noexcept;

/// A table's part of `keys` keys: what it is sized for, and what chance may bring it.
struct key_share {
  std::uint64_t planned;
  std::uint64_t most;
};
[[nodiscard]] key_share share_of(std::uint64_t keys, unsigned depth) noexcept;

/// The least depth at which `slots` slots in all make tables that are not too large.
[[nodiscard]] unsigned depth_for(std::uint64_t slots) noexcept;

/// The smallest table for so many slots of the same format, quotients and width as those of
/// `shape`.
[[nodiscard]] table_shape resized(table_shape shape, std::uint64_t slots) noexcept;

/// The most keys for which a table that grows has as many quotients as for `keys`. Its quotients
/// and the length of its entries change together, so that it is built anew once in a doubling.
[[nodiscard]] std::uint64_t end_of_doubling(std::uint64_t keys, line_format format) noexcept;

/// A packed table on its way to that many, for so many entries of at least `length` bits.
[[nodiscard]] table_shape growing_shape_for(unsigned depth, std::uint64_t keys,
                                            unsigned length) noexcept;

/// The smallest packed table for so many entries of at least `length` bits.
[[nodiscard]] table_shape shape_for(unsigned depth, std::uint64_t keys, unsigned length) noexcept;

/// The same with lanes, if they are wide enough. Lanes of 32 bits count in what the entries leave.
[[nodiscard]] std::optional<table_shape> lane_shape_for(line_format format, unsigned depth,
                                                        std::uint64_t keys,
                                                        unsigned length) noexcept;

/// Throws `std::invalid_argument` or `std::length_error` unless a filter can begin like this.
void check_first_size(std::uint64_t capacity, double error_rate);

/// The bytes of an empty filter that has room for its reserved keys.
[[nodiscard]] std::uint64_t first_size_bytes(const compact_settings& settings);

/// A filter whose tables are all full, with so many keys and so much of its error budget left.
struct growth_point {
  std::uint64_t keys;
  word slack;
};

/// Where a filter of tables like this one would be once they have filled their room.
[[nodiscard]] growth_point when_full(const table& of) noexcept;

/// From `start`, a filter that was made for `first_keys` grows to hold at least so many.
[[nodiscard]] std::uint64_t reach_from(growth_point start, std::uint64_t first_keys,
                                       const compact_settings& settings, unsigned least_depth);

/// A new filter takes at least so many keys, each once, before it refuses one.
[[nodiscard]] std::uint64_t reach_of_growth(const compact_settings& settings,
                                            unsigned least_depth = 0);

}  // namespace bloomery::detail::compact

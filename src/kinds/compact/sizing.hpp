// The sizing rules of the compact filter: how large a table is, how long its new entries are, and
// how far a filter can grow. The stored bytes depend on these rules.
//
// An entry's *length* is the number of digest bits that it keeps, and each further bit halves its
// cost in the error budget. The *reserved keys* are `compact_settings::reserved`: the number of
// keys that the filter keeps space for. A *doubling* is a table's growth from one doubling of its
// quotients to the next.
//
// An *allowance* is an amount of error budget that sets the length of a table's new entries. They
// are made so long that all keys for which the table is planned would, at that length, cost at most
// the allowance. A table that already has some of those keys spends only a part of it.
//
// table/hash_table.hpp has a glossary of the other terms.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "bloomery/detail/compact/compact_settings.hpp"
#include "table/digest_set.hpp"
#include "table/hash_table.hpp"

namespace bloomery::detail::compact {

/// A table that is rebuilt from its entries is split if it would have more slots than this. That
/// bounds the pause and the extra memory of a rebuild.
inline constexpr std::uint64_t max_table_slots = 100'000;

/// Returns the limit that takes the place of `max_table_slots` for a table at `depth`. A digest set
/// has smaller tables until it has many. Its slots are so wide that the buffers of a resize would
/// otherwise not fit the CPU's cache, which costs a sixth of the time to grow to ten million keys.
[[nodiscard]] std::uint64_t max_slots_at(unsigned depth, const compact_settings& settings) noexcept;

/// The factors by which one growth step raises a table's capacity. The small step bounds the memory
/// of a filter with few tables, which all grow at about the same time. Many tables are staggered,
/// so that the filter's memory follows their mean. Their steps can be larger, and so fewer.
inline constexpr double small_step = 1.09;
inline constexpr double large_step = 1.19;
/// The growth step for `optimize_for::speed`. A line of lanes has a whole number of quotients, so a
/// table can have only certain sizes. Rounding up to one of those makes the real step as large as
/// 7/6.
inline constexpr double lanes_step = 1.11;

/// Returns the `shrink_at` of a table that is built with `used` slots. A quarter of them must be
/// freed first, so that alternating inserts and erases do not rebuild the table each time.
[[nodiscard]] constexpr std::uint32_t shrink_threshold(std::uint32_t used) noexcept {
  return used - used / 4;
}

/// Returns the allowance of a table that is sized for its share of the reserved keys. It is as much
/// as half of the remaining budget, since a filter that was sized in advance may never grow. The
/// other half pays for any growth.
[[nodiscard]] constexpr word first_allowance(word remaining) noexcept { return remaining / 2; }
/// Returns the allowance of a filter that has grown from `first_keys` to `keys` keys. It spreads
/// the remaining budget over the doublings to come.
[[nodiscard]] word later_allowance(word remaining, std::uint64_t keys,
                                   std::uint64_t first_keys) noexcept;

/// Returns an allowance plus a quarter. The allowance falls as a doubling spends budget, and the
/// extra quarter lets new entries keep the length that was chosen when the doubling began.
[[nodiscard]] constexpr word with_tolerance(word allowance) noexcept {
  return allowance + allowance / 4;
}

/// Returns the most that a new table is planned to spend on new entries. The last quarter is left
/// for the tables that will replace it. Tables of 16-bit lanes use `error_budget::lanes16_limit`
/// instead.
[[nodiscard]] constexpr word max_spend(word remaining) noexcept {
  return remaining - remaining / 4;
}

/// From this false-positive rate up, a full table of 16-bit lanes is within its budget.
inline constexpr double min_rate_for_lanes16 = 1.0 / 512;

/// No lane holds a whole digest, so a digest set is packed whatever it is optimized for.
[[nodiscard]] inline bool prefers_lanes(const compact_settings& settings) noexcept {
  return settings.goal == optimize_for::speed && !settings.is_digest_set();
}

[[nodiscard]] inline bool prefers_lanes16(const compact_settings& settings) noexcept {
  return prefers_lanes(settings) && settings.error_rate >= min_rate_for_lanes16;
}

/// Returns the format of the filter's tables if they have no lanes.
[[nodiscard]] inline line_format packed_format_for(const compact_settings& settings) noexcept {
  return settings.is_digest_set() ? line_format::digest_set : line_format::packed;
}

/// Returns the least depth of a filter's tables, given the depth of its stripes.
[[nodiscard]] inline unsigned min_table_depth(const compact_settings& settings,
                                              unsigned stripes_depth) noexcept {
  return std::max(stripes_depth, settings.is_digest_set() ? min_set_depth : 0);
}

/// Returns the least length at which `keys` entries cost at most `allowance`, clamped to the range
/// from `min_entry_length` to `max_entry_length`.
[[nodiscard]] unsigned length_for(std::uint64_t keys, word allowance) noexcept;

/// The number of keys, or of slots, that one table is sized for.
struct key_estimate {
  std::uint64_t planned;      ///< The number that the table's lines are sized for.
  std::uint64_t upper_bound;  ///< The number that must fit without growth, using the stash too.
};
/// Returns one table's share of `keys` keys at `depth`. The upper bound is five standard deviations
/// above the mean.
[[nodiscard]] key_estimate keys_per_table(std::uint64_t keys, unsigned depth) noexcept;

/// Returns the least depth at which a filter of `slots` slots has at most `max_table_slots` in a
/// table, or `max_depth` if that is less.
[[nodiscard]] unsigned depth_for(std::uint64_t slots) noexcept;

/// Keeps the format, quotient bits and slot width of `shape`, and chooses its lines, group size,
/// list space and slot capacity so that it holds `slots` slots.
[[nodiscard]] table_geometry with_lines_for(table_geometry shape, std::uint64_t slots) noexcept;

/// Returns the number of keys at which a growing table that now has `keys` keys will double its
/// quotients. New entries get longer at the same time, so that one rebuild makes both changes.
[[nodiscard]] std::uint64_t end_of_doubling(std::uint64_t keys, line_format format) noexcept;

// In the next two, `format` has no lanes. The entries of a digest set always have the full length.

/// Returns a packed geometry for a growing table that now has `keys` entries of at least `length`
/// bits. It has enough quotients to grow until `end_of_doubling`.
[[nodiscard]] table_geometry growing_packed_shape_for(line_format format, unsigned depth,
                                                      std::uint64_t keys, unsigned length) noexcept;

/// Returns the smallest packed geometry for `keys` entries of at least `length` bits.
[[nodiscard]] table_geometry smallest_packed_shape_for(line_format format, unsigned depth,
                                                       std::uint64_t keys,
                                                       unsigned length) noexcept;

/// Returns a geometry of lanes for `keys` entries of at least `length` bits, or nothing if the
/// lanes are too narrow. In 32-bit lanes, the bits that the fingerprint leaves are count bits.
[[nodiscard]] std::optional<table_geometry> lane_shape_for(line_format format, unsigned depth,
                                                           std::uint64_t keys,
                                                           unsigned length) noexcept;

/// Throws `std::invalid_argument` if the capacity is zero, or if the rate is out of range or too
/// low for 64-bit digests at that capacity. Throws `std::length_error` for a capacity above 2^40.
void check_capacity_and_rate(std::uint64_t capacity, double error_rate);

/// Returns the size of the tables that have space for the reserved keys. `min_depth` is the depth
/// of the filter's stripes.
[[nodiscard]] std::uint64_t first_size_bytes(const compact_settings& settings,
                                             unsigned min_depth = 0);

/// Throws `std::length_error` if `bytes` is past the memory cap, unless `policy` waives the cap.
void check_memory_cap(const compact_settings& settings, const compact_policy& policy,
                      std::uint64_t bytes);

/// Checks, without allocating, that a filter can have space for its reserved keys. Throws as
/// `check_memory_cap` does, and `std::bad_alloc` if `policy` uses the heap and the heap is too
/// small.
void check_reserved_memory(const compact_settings& settings, const compact_policy& policy);

/// A moment in a filter's growth at which all of its tables are full.
struct growth_point {
  std::uint64_t keys;
  word remaining;  ///< The error budget that the whole filter has left.
};

/// Extrapolates from one table to a whole filter of such tables, once they are full.
[[nodiscard]] growth_point point_when_full(const hash_table& table) noexcept;

/// Returns a lower bound on the keys that a filter can grow to hold from `start`, within its error
/// budget and memory cap. `first_keys` is the number of keys that the filter was first sized for,
/// and `min_depth` is the depth of its stripes.
[[nodiscard]] std::uint64_t max_capacity_from(growth_point start, std::uint64_t first_keys,
                                              const compact_settings& settings, unsigned min_depth);

/// Returns a lower bound on the distinct keys that a new filter takes before it refuses one.
[[nodiscard]] std::uint64_t max_capacity_when_new(const compact_settings& settings,
                                                  unsigned min_depth = 0);

}  // namespace bloomery::detail::compact

// Building new hash tables: choosing their number, line format, capacity and entry length, within
// the error budget.
//
// `build` (table_builder.cpp) works from a list of entries, and handles every case. `resize`
// (resize.cpp) is a shortcut that copies the slots of one old table as they are.
//
// sizing.hpp defines an *allowance*, and table/hash_table.hpp has a glossary of the other terms.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "../sizing.hpp"
#include "entry_stats.hpp"

namespace bloomery::detail::compact {

/// The end of the error messages for digests that cluster.
inline constexpr const char* clustering_advice =
    "call reserve before keys come in the order of their digests, and split keys among filters "
    "with shard_of";

/// Why tables are built. That decides how many free slots they get, and how long new entries are.
enum class build_purpose {
  /// No more slots than the entries and the reserved keys need.
  fit,
  /// As `fit`, for the entries of an array. The capacity is that of a table which was built empty
  /// and then given those entries, so their truncation does not count against it.
  from_array,
  /// The slots of `fit`, but new entries are longer than `min_length` only if the error budget
  /// forces that. This is for splitting a table among stripes, and for converting a stored filter
  /// of release 1.1.
  convert,
  /// The entry length of `convert`, with some free slots. The old table had no space for a repeat,
  /// or none in its lists.
  add_space,
  /// One growth step more, with entries long enough for the growth to come.
  grow,
  /// Some free slots above the entries that erases have left.
  shrink,
};

/// The options for one rebuild, and the functions that carry it out.
struct table_builder {
  const compact_policy& policy;
  /// Every table gets at least its share of `settings.reserved` keys.
  compact_settings settings;
  build_purpose purpose = build_purpose::fit;
  /// New entries get at least this many bits. Unless `may_truncate` is set, no existing entry may
  /// be longer.
  unsigned min_length = min_entry_length;
  /// Whether existing entries are truncated to the length that the new table needs, which saves
  /// memory and spends error budget.
  bool may_truncate = false;

  /// Appends to `out` tables that cover `range`, hold `entries`, and divide `budget` among them.
  /// May overwrite `entries`. Throws `std::length_error` if they cluster too tightly for any table.
  void build(digest_range range, std::span<entry> entries, error_budget budget,
             table_list& out) const;

  /// Copies the slots of `old` into one new table, or into two for its halves. Returns no table if
  /// that is impossible, or if `build` would give better tables.
  [[nodiscard]] table_list resize(const hash_table& old) const;

  /// Returns how many slots a new table for `range` should have if `used` slots are in use.
  [[nodiscard]] key_estimate target_slots(std::uint64_t used, digest_range range) const noexcept;

 private:
  // For both ways of building.

  /// Tells whether `keys` is more than the range's share of the reserved keys.
  [[nodiscard]] bool is_past_reserved(std::uint64_t keys, digest_range range) const noexcept;
  /// Returns the allowance, out of `budget`, that sets the length of new entries in a table for
  /// `keys` keys.
  [[nodiscard]] word allowance(digest_range range, std::uint64_t keys,
                               error_budget budget) const noexcept;
  /// Returns a geometry for `keys` entries that are long enough for the allowance, and have at
  /// least `required_length` bits. Returns nothing if the lanes of `format` are too narrow. A
  /// packed geometry always exists, and has no count bits yet.
  [[nodiscard]] std::optional<table_geometry> shape_in_format(
      line_format format, digest_range range, std::uint64_t keys, error_budget budget,
      unsigned required_length = 0) const noexcept;
  /// Returns the slot capacity that the error budget pays for, in a table that has `used` slots in
  /// use and is sized for `planned`.
  [[nodiscard]] word affordable_slots(digest_range range, table_geometry shape, std::uint64_t used,
                                      std::uint64_t planned, error_budget budget) const noexcept;
  /// Gives `shape` the lines for `target_slots(used)`. Its slot capacity is as much as those lines
  /// hold and the error budget pays for, and at least that target.
  [[nodiscard]] table_geometry with_capacity(digest_range range, table_geometry shape,
                                             std::uint64_t used,
                                             error_budget budget) const noexcept;
  /// Tells whether the counts and the error budget allow a table of 16-bit lanes.
  [[nodiscard]] bool suits_lanes16(digest_range range, table_geometry shape, slot_usage usage,
                                   error_budget budget) const noexcept;
  /// Stores the error budget and the shrink threshold in the header of a finished table.
  void set_budget(const hash_table& table, error_budget budget) const noexcept;

  // For `build`.

  /// The contents of a table to be built, after any truncation.
  struct table_plan {
    table_geometry shape;  ///< Only the format and the widths of the fields are final.
    std::span<entry> entries;
    error_budget budget;
    entry_stats stats;
  };
  /// Chooses the line format and the widths, and truncates the entries if that is allowed. A filter
  /// for speed gets the narrowest lanes that hold the entries and their counts within the budget,
  /// and packed lines if no lanes do.
  [[nodiscard]] table_plan plan_table(digest_range range, std::span<entry> entries,
                                      error_budget budget) const;
  /// Builds the two halves of `range` separately.
  void split(digest_range range, std::span<entry> entries, error_budget budget,
             table_list& out) const;

  // For `resize`.

  /// The totals of an old table, or of one half of it.
  struct table_part {
    digest_range range;
    slot_usage usage;
    std::uint64_t inserts;
    error_budget budget;
  };
  /// Returns the quotient bits and the unchanged slot width for the replacement of `part`, or
  /// nothing if `part` should be rebuilt from its entries. The caller sizes the lines.
  [[nodiscard]] std::optional<table_geometry> resized_shape(const hash_table& old,
                                                            table_part part) const noexcept;
  /// Copies the slots of `part` into a new table. Returns nothing if `resized_shape` does, or if
  /// the slots leave the new table too little space.
  [[nodiscard]] std::optional<hash_table> resize_part(const hash_table& old, table_part part) const;
};

}  // namespace bloomery::detail::compact

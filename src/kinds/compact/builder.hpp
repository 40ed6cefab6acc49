// Making tables for a list of entries: as large as they need to be, and as many.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "census.hpp"
#include "sizing.hpp"

namespace bloomery::detail::compact {

inline constexpr const char* cure_for_crowds =
    "call reserve before keys come in the order of their digests, and split keys among filters "
    "with shard_of";

/// Takes a region of release 1.1 from the front of `words`, and appends tables that have the same
/// entries and the same part of the error rate. Throws `format_error`.
void convert_region(std::span<word>& words, compact_settings settings, const compact_policy& policy,
                    table_list& out);

/// What a caller wants of new tables.
struct builder {
  enum class purpose {
    fit,   ///< They have no more room than their entries and the reserved keys need.
    keep,  ///< The same, and new entries are no longer than `length` if the rate allows it at all.
    repair,  ///< The same length, but some room: the old table had none for counts or crowds.
    grow,
    shrink,
  };

  const compact_policy& policy;
  /// No table is too small for its part of the reserved keys.
  compact_settings settings;
  purpose why = purpose::fit;
  /// New entries have at least this many bits. If it is left as it is, nothing has to be kept, and
  /// old entries that are longer than new ones are cut.
  unsigned length = least_length;

  /// Appends tables that make up `range`, and share out `rate`. It may change `entries`. Throws
  /// `std::length_error` if the entries crowd together too closely for any table.
  void build(digest_range range, std::span<entry> entries, rate_account rate,
             table_list& out) const;

  /// The same slots in other lines. The list is empty if `build` would make better tables.
  [[nodiscard]] table_list recut(const table& old) const;

  /// The slots to make room for in a table that has so many.
  [[nodiscard]] key_share room_for(std::uint64_t used, digest_range range) const noexcept;

 private:
  [[nodiscard]] bool cuts_entries() const noexcept { return length == least_length; }
  [[nodiscard]] bool is_past_reserved(std::uint64_t keys, digest_range range) const noexcept;
  [[nodiscard]] word allowance(digest_range range, std::uint64_t keys,
                               rate_account rate) const noexcept;
  /// With entries of at least `least` bits. A packed one always exists, and has no bits for counts.
  [[nodiscard]] std::optional<table_shape> plan(line_format format, digest_range range,
                                                std::uint64_t keys, rate_account rate,
                                                unsigned least = 0) const noexcept;

  /// The slots that the error rate pays for, in a table of `shape` that has `used` of them.
  [[nodiscard]] word affordable_slots(digest_range range, table_shape shape, std::uint64_t used,
                                      std::uint64_t planned, rate_account rate) const noexcept;
  /// With lines for the room that so many slots call for, and as much more room as those lines hold
  /// and the error rate pays for.
  [[nodiscard]] table_shape with_room(digest_range range, table_shape shape, std::uint64_t used,
                                      rate_account rate) const noexcept;
  [[nodiscard]] bool suits_lanes16(digest_range range, table_shape shape, slot_counts held,
                                   rate_account rate) const noexcept;

  struct choice {
    table_shape shape;
    std::optional<census> counted;  ///< If the choice took one.
  };
  /// A filter for speed gets the narrowest lanes that hold the entries and their counts at the
  /// error rate. If none do, its table is packed too.
  [[nodiscard]] choice choose(digest_range range, std::span<const entry> entries,
                              rate_account rate) const;
  /// A table, or half of it.
  struct table_part {
    digest_range range;
    slot_counts held;
    std::uint64_t inserts;
    rate_account rate;
  };
  /// That of a successor with slots of the same width, if it should have those. It has no lines
  /// yet.
  [[nodiscard]] std::optional<table_shape> kept_shape(const table& old,
                                                      table_part part) const noexcept;
  [[nodiscard]] std::optional<table> recut_part(const table& old, table_part part) const;

  void split(digest_range range, std::span<entry> entries, rate_account rate,
             table_list& out) const;
  void finish(const table& made, rate_account rate) const noexcept;
};

}  // namespace bloomery::detail::compact

// Making tables for a list of entries: as large as they need to be, and as many.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "sizing.hpp"

namespace bloomery::detail::compact {

inline constexpr const char* cure_for_crowds =
    "call reserve before keys come in the order of their digests, and split keys among filters "
    "with shard_of";

/// Those that lie in `range`. If a table is damaged they mean nothing, but the call is safe.
[[nodiscard]] entry_list entries_of(const table& in, digest_range range = {});
[[nodiscard]] entry_list entries_of(std::span<const table> tables, digest_range range);

/// A copy that is safe to change. Throws `format_error` unless every word is as it should be.
[[nodiscard]] table checked_copy(const table& stored, const compact_policy& policy);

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
  /// New entries have at least this many bits. Any that are longer than they need be are cut.
  unsigned length = least_length;

  /// Appends tables that make up `range`, and share out `rate`. It may change `entries`. Throws
  /// `std::length_error` if the entries crowd together too closely for any table.
  void build(digest_range range, std::span<entry> entries, rate_account rate,
             table_list& out) const;

  /// The same slots in another number of lines, unless a table built from the entries is better.
  [[nodiscard]] std::optional<table> recut(const table& old) const;

  /// The slots to make room for in a table that has so many.
  [[nodiscard]] key_share room_for(std::uint64_t used, digest_range range) const noexcept;

 private:
  [[nodiscard]] bool is_past_reserved(std::uint64_t keys, digest_range range) const noexcept;
  [[nodiscard]] word allowance(digest_range range, std::uint64_t keys,
                               rate_account rate) const noexcept;
  /// With entries of at least `least` bits, and no bits for counts.
  [[nodiscard]] table_shape plan(digest_range range, std::uint64_t keys, rate_account rate,
                                 unsigned least = 0) const noexcept;
  /// The slots that a table of `shape` may fill: those that are `wanted`, and as many more as its
  /// lines hold and its allowance pays for.
  [[nodiscard]] std::uint32_t affordable_room(digest_range range, table_shape shape,
                                              key_share wanted, rate_account rate) const noexcept;
  void split(digest_range range, std::span<entry> entries, rate_account rate,
             table_list& out) const;
  void finish(const table& made, rate_account rate) const noexcept;
};

}  // namespace bloomery::detail::compact

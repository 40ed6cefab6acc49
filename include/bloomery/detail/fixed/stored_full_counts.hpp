// The stored form of a counting filter's counts of 15 or more: "Counts past 15" in docs/formats.md.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "bloomery/descriptor.hpp"
#include "bloomery/digest.hpp"

namespace bloomery::detail {

/// The counts are at the front of a counting filter's `descriptor::parameters`. They take no bytes
/// if no slice has any. kernel/full_counts.hpp describes an entry.
struct stored_full_counts {
  std::vector<std::vector<word>> slices;  ///< The entries of each slice's `full_count_map`.
  std::span<const std::byte> rest{};      ///< The parameters that follow the counts.

  /// Parses the counts in `stored`, if it has any. Throws `format_error` if their list is cut
  /// short, or is present but has no entry.
  [[nodiscard]] static stored_full_counts of(const descriptor& stored);
  /// Throws `format_error` if `stored` has other parameters, which no fixed-size filter has.
  static void check_nothing_follows(const descriptor& stored);
  /// Returns `stored` without the counts, for Redis, which keeps none. Counters at 15 then stay
  /// there for good.
  [[nodiscard]] static descriptor removed_from(descriptor stored);

  /// Appends the counts to the parameters of `result`.
  void describe(descriptor& result) const;
};

}  // namespace bloomery::detail

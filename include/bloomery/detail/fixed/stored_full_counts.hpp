// The stored form of a counting filter's counts of 15 or more: "Counts past 15" in docs/formats.md.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "bloomery/descriptor.hpp"
#include "bloomery/digest.hpp"

namespace bloomery::detail {

/// The front of a counting filter's `descriptor::parameters`. It is left out if no slice has an
/// entry.
struct stored_full_counts {
  std::vector<std::vector<word>> slices;  ///< The entries of each slice's `full_count_map`.
  std::span<const std::byte> rest{};      ///< The parameters that follow the counts.

  /// Parses the counts in `stored`. Throws `format_error` if they are cut short, or all empty.
  [[nodiscard]] static stored_full_counts of(const descriptor& stored);
  /// Throws `format_error` if any parameters follow the counts. A fixed-size filter has none.
  static void check_nothing_follows(const descriptor& stored);
  /// Returns `stored` without the counts, so that its full counters are stuck. Redis needs that.
  [[nodiscard]] static descriptor removed_from(descriptor stored);

  /// Appends the counts to the parameters of `result`.
  void describe(descriptor& result) const;
};

}  // namespace bloomery::detail

// The settings that a user chooses for a compact filter, and their place in a descriptor.
#pragma once

#include <cstdint>

#include "bloomery/descriptor.hpp"
#include "bloomery/optimize_for.hpp"

namespace bloomery::detail {

struct compact_settings {
  std::uint64_t first_capacity = default_capacity;
  double error_rate = default_error_rate;
  growth_options growth{};  ///< Only `max_bytes` may differ from its default.
  optimize_for goal = optimize_for::memory;
  /// The number of keys that the filter keeps space for, however few it holds. `reserve` raises
  /// this number, `shrink_to_fit` sets it to zero, and `clear` resets it to `first_capacity`.
  std::uint64_t reserved = first_capacity;

  /// Reads the settings from a descriptor. Throws `format_error` if they are invalid.
  [[nodiscard]] static compact_settings of(const descriptor& stored);
  /// Tells whether the sections of a descriptor that `of` accepts hold *regions*, the data
  /// structure that release 1.1 stored in place of tables.
  [[nodiscard]] static bool has_legacy_regions(const descriptor& stored);
  /// Writes the capacity and the rate into `result`, and appends the rest to its parameters.
  void describe(descriptor& result) const;

  /// Throws `std::invalid_argument` unless `value` is one of the enumerators.
  static void check_goal(optimize_for value);
  /// Throws `std::invalid_argument` for a value that is out of range, which includes a rate too low
  /// for 64-bit digests at `first_capacity`. Throws `std::length_error` for a capacity above 2^40.
  void check_values() const;
  /// Throws as `check_values` does, and `std::length_error` if space for the reserved keys would
  /// pass `max_bytes`.
  void check() const;
  /// Throws `std::bad_alloc` if the heap is too small for the reserved keys.
  void check_heap() const;

  friend bool operator==(const compact_settings&, const compact_settings&) = default;
};

}  // namespace bloomery::detail

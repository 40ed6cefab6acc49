// The settings that a user chooses for a compact filter, and their place in a descriptor.
#pragma once

#include <cstdint>

#include "bloomery/descriptor.hpp"
#include "bloomery/optimize_for.hpp"

namespace bloomery::detail {

/// What the sections of a stored compact filter hold. Only release 1.1 stored *regions*.
enum class compact_sections { tables, entry_array, regions };

/// A compact filter counts the inserts of fingerprints, unless it is a *digest set*, which keeps
/// each whole digest once. The command's `dedup` makes those.
enum class compact_mode : std::uint8_t { counting, digest_set };

struct compact_settings {
  std::uint64_t first_capacity = default_capacity;
  double error_rate = default_error_rate;
  std::uint64_t max_bytes = growth_options{}.max_bytes;
  optimize_for goal = optimize_for::memory;
  compact_mode mode = compact_mode::counting;
  /// The number of keys that the filter keeps space for, however few it holds. `reserve` raises
  /// this number, `shrink_to_fit` sets it to zero, and `clear` resets it to `first_capacity`.
  std::uint64_t reserved = first_capacity;

  [[nodiscard]] bool is_digest_set() const noexcept { return mode == compact_mode::digest_set; }

  /// Returns the settings of a new filter, in which a capacity of zero is taken as one. Throws
  /// `std::invalid_argument` for a value that is out of range, which includes a rate too low for
  /// 64-bit digests at that capacity. Throws `std::length_error` for a capacity above 2^40.
  [[nodiscard]] static compact_settings of(std::uint64_t first_capacity, double error_rate,
                                           optimize_for goal, const growth_options& growth);
  /// Reads the settings from a descriptor. Throws `format_error` if they are invalid.
  [[nodiscard]] static compact_settings of(const descriptor& stored);
  /// Tells what the sections hold, given a descriptor that `of` accepts.
  [[nodiscard]] static compact_sections sections_of(const descriptor& stored);
  /// Writes the capacity and the rate into `result`, and the rest into its parameters.
  void describe(descriptor& result, compact_sections sections = compact_sections::tables) const;

  /// Throws `std::invalid_argument` unless `value` is one of the enumerators.
  static void check_goal(optimize_for value);
  /// Throws `std::length_error` if space for the reserved keys would pass `max_bytes`.
  void check_cap() const;
  /// Throws `std::bad_alloc` if the heap is too small for the reserved keys.
  void check_heap() const;

  friend bool operator==(const compact_settings&, const compact_settings&) = default;
};

}  // namespace bloomery::detail

// The sizing of a static filter, and the fields that it stores in its descriptor. layer.hpp defines
// slot, group, layer and fingerprint.
#pragma once

#include <cstdint>

#include "bloomery/descriptor.hpp"

namespace bloomery::detail {

struct static_settings {
  std::uint64_t distinct_keys = 0;
  double error_rate = default_error_rate;  ///< The requested false-positive rate.
  /// The width of a slot, and so of a key's fingerprint. 7 is what the default rate needs.
  unsigned slot_bits = 7;
  std::uint64_t size_bytes = 0;  ///< The length of all layers.

  /// Chooses the narrowest slots that meet `error_rate` with `keys` distinct keys, and estimates
  /// `size_bytes`. Throws `std::invalid_argument` for a rate that is out of range or that 64-bit
  /// digests cannot give, and `std::length_error` for more than 10^11 keys.
  [[nodiscard]] static static_settings plan(std::uint64_t keys, double error_rate);

  /// Reads the settings from a descriptor. Throws `format_error` if its fields are not valid.
  [[nodiscard]] static static_settings of(const descriptor& stored);
  /// Writes the settings to `result`, whose parameters must be empty.
  void describe(descriptor& result) const;

  /// Returns the chance that an absent key tests present: either its fingerprint matches, or its
  /// digest is that of one of the keys.
  [[nodiscard]] double exact_error_rate() const noexcept;
};

namespace ribbons {

/// Returns the number of groups that a layer needs for `keys` keys.
[[nodiscard]] std::uint64_t groups_for_keys(std::uint64_t keys) noexcept;

}  // namespace ribbons
}  // namespace bloomery::detail

// The choice between the two forms of a compact filter.
#pragma once

#include <cstdint>
#include <string_view>

namespace bloomery {

/// Trades memory for speed. Both forms give the same guarantees, and docs/sizing.md compares their
/// sizes.
enum class optimize_for : std::uint8_t {
  memory,  ///< Fingerprints are bit-packed. This is the default.
  speed,   ///< Fingerprints sit in 16-bit or 32-bit SIMD lanes, which are compared all at once.
};

namespace detail {

/// Returns the name of a form, as error messages and the command spell it.
[[nodiscard]] constexpr std::string_view name_of(optimize_for goal) noexcept {
  return goal == optimize_for::speed ? "speed" : "memory";
}

/// A filter type that offers the choice of `optimize_for`.
template <class Filter>
concept has_forms = requires(const Filter& filter) {
  filter.optimized_for();
};

}  // namespace detail
}  // namespace bloomery

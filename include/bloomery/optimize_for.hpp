// The choice between the two forms of a compact filter.
#pragma once

#include <cstdint>
#include <string_view>

namespace bloomery {

/// Both forms give the same guarantees. docs/sizing.md compares their sizes.
enum class optimize_for : std::uint8_t {
  memory,  ///< Slots are packed to the bit.
  speed,   ///< Slots have 16 or 32 bits, so vector instructions work on a whole cache line at once.
};

namespace detail {

/// The word that messages and the command use.
[[nodiscard]] constexpr std::string_view name_of(optimize_for goal) noexcept {
  return goal == optimize_for::speed ? "speed" : "memory";
}

/// A filter that comes in both forms.
template <class Filter>
concept has_forms = requires(const Filter& filter) {
  filter.optimized_for();
};

}  // namespace detail
}  // namespace bloomery

// The choice between the two forms of a compact filter.
#pragma once

#include <cstdint>

namespace bloomery {

/// Both forms give the same guarantees. docs/sizing.md compares their sizes.
enum class optimize_for : std::uint8_t {
  memory,  ///< Slots are packed to the bit.
  speed,   ///< Slots have 16 or 32 bits, so vector instructions work on a whole cache line at once.
};

}  // namespace bloomery

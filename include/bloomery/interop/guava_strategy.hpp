// The two ways in which Guava turns a key's hash into bit positions.
#pragma once

#include <cstdint>

namespace bloomery {

/// Guava's `BloomFilterStrategies`, with the ordinals that its stream stores. Both use double
/// hashing over MurmurHash3.
enum class guava_strategy : std::uint8_t {
  /// In 32-bit arithmetic, so it reaches only the first 2^31 bits. Guava still reads such filters,
  /// but no longer creates them.
  murmur128_mitz_32 = 0,
  /// In 64-bit arithmetic. Guava creates only such filters, and it is the default here.
  murmur128_mitz_64 = 1,
};

}  // namespace bloomery

// The base class of the Guava and Parquet hashers.
#pragma once

#include <stdexcept>

#include "bloomery/digest.hpp"
#include "bloomery/error.hpp"
#include "bloomery/policy/key.hpp"

namespace bloomery::detail::interop {

/// Both formats fix their hash's seed at 0, and hash a number as 4 or 8 bytes, depending on its
/// type.
struct unseeded_hasher {
  /// Whether an argument of type `Other` can be hashed without first converting it to the filter's
  /// `Key`. Only strings can, since a 32-bit 1 and a 64-bit 1 hash differently.
  template <class Key, class Other>
  static constexpr bool same_key = (string_key<Key> && string_key<Other>);

 protected:
  static void check_zero_seed(seed salt) {
    if (salt == seed{}) return;
    fail<std::invalid_argument>("this format has no seed, so it must be 0, not ", salt.value);
  }
};

}  // namespace bloomery::detail::interop

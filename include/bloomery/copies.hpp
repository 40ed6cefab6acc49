// The argument type that makes `insert` add a key several times.
#pragma once

#include <cstdint>

namespace bloomery {

/// `insert(key, copies{n})` inserts the key n times.
struct copies {
  std::uint64_t count;
};

}  // namespace bloomery

// The optional libraries that this build of the command has.
#pragma once

#include <stdexcept>

namespace bloomery::cli {

inline constexpr bool has_interop = BLOOMERY_CLI_INTEROP != 0;
inline constexpr bool has_redis = BLOOMERY_CLI_REDIS != 0;

[[noreturn]] inline void lack_interop() {
  throw std::runtime_error(
      "this build lacks Guava's and Parquet's formats; -DBLOOMERY_INTEROP=ON adds them");
}

[[noreturn]] inline void lack_redis() {
  throw std::runtime_error("this build lacks Redis; -DBLOOMERY_REDIS=ON adds it");
}

}  // namespace bloomery::cli

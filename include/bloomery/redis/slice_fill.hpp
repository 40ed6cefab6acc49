// What `shared_filter::fill` reports about one slice.
#pragma once

#include <cstdint>

#include "bloomery/detail/occupancy.hpp"
#include "bloomery/geometry.hpp"

namespace bloomery::redis {

/// The base class has `occupied_cells`, `estimated_size` and `estimated_error_rate`.
struct slice_fill : detail::occupancy_stats {
  geometry shape{};
  /// The number of Redis keys that hold the slice's cells.
  std::uint64_t shards = 0;
};

}  // namespace bloomery::redis

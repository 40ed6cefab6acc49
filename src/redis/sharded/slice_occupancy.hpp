// Measures how full one slice in Redis is.
#pragma once

#include "../session/shard_set.hpp"
#include "bloomery/detail/fixed/crowding.hpp"

namespace bloomery::redis {

/// Counts the occupied cells of `shards`, and estimates the keys and the false-positive rate with
/// the layout's error `model`. Servers count bits themselves, but counters have to be fetched.
///
/// Throws `missing_shard` if a shard that it fetches is gone. A missing shard of bits that is only
/// counted passes for an empty one.
[[nodiscard]] detail::occupancy_stats measure_occupancy(router& servers, const shard_set& shards,
                                                        const geometry& shape,
                                                        detail::error_model model);

}  // namespace bloomery::redis

// Measures how full a Bloom filter in Redis is.
#pragma once

#include "../session/shard_set.hpp"
#include "bloomery/detail/fixed/crowding.hpp"
#include "bloomery/filter_stats.hpp"

namespace bloomery::redis {

/// Counts the occupied cells of `shards`, and estimates the keys and the false-positive rate with
/// the layout's error `model`. Servers count bits themselves, but counters have to be fetched.
///
/// Throws `missing_shard` if a shard that it fetches is gone. A missing shard of bits that is only
/// counted passes for an empty one.
[[nodiscard]] detail::occupancy_stats measure_occupancy(router& servers, const shard_set& shards,
                                                        const geometry& shape,
                                                        detail::error_model model);

/// Returns the stats of the Bloom filter `stored`, whose slices together have this `occupancy`. The
/// size is that of the cells on the servers.
[[nodiscard]] filter_stats stats_of(const descriptor& stored,
                                    const detail::occupancy_stats& occupancy);

}  // namespace bloomery::redis

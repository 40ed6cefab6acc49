// Whole runs of `bloomery dedup` with a state in Redis.
#pragma once

#include "redis/servers.hpp"

namespace bloomery::bench {

/// Compares them with the same runs on a state in a file.
void compare_dedup(const test::redis_server& server);

}  // namespace bloomery::bench

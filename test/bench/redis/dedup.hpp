// Whole runs of `bloomery dedup` with a state in Redis.
#pragma once

#include "redis/servers.hpp"

namespace bloomery::bench {

/// Compares the command with that of release 1.2, whose path is in BLOOMERY_EARLIER_COMMAND.
void compare_dedup(const test::redis_server& server);

}  // namespace bloomery::bench

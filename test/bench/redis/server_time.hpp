// How busy a benchmark keeps its server.
#pragma once

#include "redis/servers.hpp"

namespace bloomery::bench {

/// Returns the CPU time that the server has used so far.
inline double cpu_seconds_of(const test::redis_server& server) {
  return server.statistic("used_cpu_user") + server.statistic("used_cpu_sys");
}

}  // namespace bloomery::bench

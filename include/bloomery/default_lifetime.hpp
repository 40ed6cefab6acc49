// default_lifetime: how long an expiring filter keeps a key unless it is told otherwise.
#pragma once

#include <chrono>

namespace bloomery {

/// The time to live of each key in an expiring filter that is constructed without a lifetime.
inline constexpr std::chrono::milliseconds default_lifetime = std::chrono::hours(24);

}  // namespace bloomery

// error_rate_bound: the highest false-positive rate of a scalable filter, from its descriptor.
#pragma once

#include "bloomery/descriptor.hpp"

namespace bloomery {

/// Returns the false-positive rate that the scalable filter described by `chain` stays under,
/// however far it grows. That is the requested rate, plus the planned rate of each slice that came
/// from another filter: by a merge, or as the fixed-size filter that the chain began as.
[[nodiscard]] double error_rate_bound(const descriptor& chain);

}  // namespace bloomery

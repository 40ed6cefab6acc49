// The estimate of the keys that two filters have in common, which is the same for every kind.
#pragma once

#include <algorithm>

namespace bloomery::detail {

/// Estimates the number of distinct keys that are in both filters, by inclusion and exclusion.
template <class Filter, class Other>
[[nodiscard]] double estimate_intersection(const Filter& a, const Other& b) {
  const double in_either = a.estimated_union_size(b);
  return std::max(0.0, a.estimated_size() + b.estimated_size() - in_either);
}

}  // namespace bloomery::detail

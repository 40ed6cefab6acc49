// Rounding a planned size up to a number with many divisors, so that `fold` has many factors by
// which it can shrink the filter.
#pragma once

#include <cstdint>

namespace bloomery::layout {

/// Rounds `places` (see `fold_plan`) up to an even number with no prime factor above 13, but leaves
/// numbers up to 16 unchanged. In a large filter this adds up to about 0.5% to a count of cells,
/// and under 2% to a count of blocks.
[[nodiscard]] std::uint64_t round_up_to_foldable(std::uint64_t places);

}  // namespace bloomery::layout

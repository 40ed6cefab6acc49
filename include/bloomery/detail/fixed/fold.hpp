// Folds a slice into a smaller one, without its keys, by merging neighbouring cells.
#pragma once

#include <cstdint>
#include <utility>

#include "bloomery/geometry.hpp"
#include "bloomery/slice.hpp"

namespace bloomery::detail {

/// Shrinks the slice `cells` by the largest factor that keeps its estimated false-positive rate
/// within `error_rate`. Returns the factor, which is 1 if the slice stays as it is.
template <class Slice>
std::uint64_t fold_slice(Slice& cells, double error_rate) {
  using layout_type = typename Slice::layout_type;
  if (cells.unallocated()) return 1;
  const fold_plan plan = layout_type::folding(cells.shape());
  const double keys = cells.estimated_size();
  // Tries the smallest result first. `fold_plan` says what a place is.
  for (std::uint64_t folded_places = 1; folded_places <= plan.places / 2; ++folded_places) {
    if (plan.places % folded_places != 0) continue;
    const std::uint64_t factor = plan.places / folded_places;
    geometry smaller = cells.shape();
    smaller.cells /= factor;
    if (layout_type::error_rate(smaller, keys) > error_rate) continue;
    Slice folded(smaller, cells.get_allocator());
    folded.merge_remapped(cells, [&](std::uint64_t cell) {
      return cell / plan.place_cells / factor * plan.place_cells + cell % plan.place_cells;
    });
    // The model gave the expected rate, but these particular keys may have come out worse.
    if (folded.estimated_error_rate() > error_rate) continue;
    cells = std::move(folded);
    return factor;
  }
  return 1;
}

}  // namespace bloomery::detail

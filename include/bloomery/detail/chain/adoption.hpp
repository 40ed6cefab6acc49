// How a scalable filter *adopts* a fixed-size filter as its first slice, so that a filter can grow
// on without its keys. chain.hpp defines load and error budget.
//
// The adopted slice takes new keys up to its old capacity, and has the whole requested rate as its
// error budget, or its present rate if it is overfull. The usual growth schedule follows, which
// adds at most the requested rate once more. From then on the adopted slice is like one that a
// merge has imported (see mergeable_chain.hpp). Only its budget marks it in the stored form.
#pragma once

#include "bloomery/descriptor.hpp"
#include "bloomery/detail/occupancy.hpp"

namespace bloomery::detail {

/// Returns the descriptor of the chain that adopts `fixed`, the only slice of a fixed-size filter
/// with this `occupancy`. The result has the settings and that slice, and no names. If `fixed` has
/// no cells, the result has no slice.
///
/// A filter that was constructed from a geometry records no capacity or rate. It gets those at
/// which half of its cells are set, where a Bloom filter makes the best use of its memory.
[[nodiscard]] descriptor plan_adoption(slice_descriptor fixed, unsigned cell_bits,
                                       const occupancy_stats& occupancy, error_model model);

/// Throws `format_error` unless the fixed-size filter `stored` has the layout and the cell of the
/// scalable filter `expected`. The message names the type that does open it.
void check_adoptable(const descriptor& stored, const descriptor& expected);

}  // namespace bloomery::detail

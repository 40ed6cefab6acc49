// The fields of a descriptor that are the same for every type of fixed-size filter.
#pragma once

#include <span>
#include <vector>

#include "bloomery/descriptor.hpp"

namespace bloomery::detail {

/// Returns `type`, which has the filter's kind, policies and hasher, completed with the seed, the
/// one slice, and that slice's counts from 15 up. If the slice has no cells, the result lists none,
/// and keeps only its capacity and error rate.
[[nodiscard]] descriptor describe_fixed(descriptor type, seed salt,
                                        const slice_descriptor& only_slice,
                                        std::span<const word> full_count_entries = {});

/// Returns the counts from 15 up that a fixed-size filter's descriptor holds. Throws `format_error`
/// if they are damaged, or if there are other parameters.
[[nodiscard]] std::vector<word> full_counts_of_fixed(const descriptor& stored);

}  // namespace bloomery::detail

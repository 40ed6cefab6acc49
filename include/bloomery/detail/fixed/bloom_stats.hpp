// The `filter_stats` of Bloom filters, from what their occupied cells show.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "bloomery/descriptor.hpp"
#include "bloomery/detail/occupancy.hpp"
#include "bloomery/filter_stats.hpp"

namespace bloomery::detail {

/// Returns `filter_stats::kind` for a Bloom filter whose descriptor has this `stored_kind`, layout
/// and cell. A fixed-size filter of bits is named after its layout.
[[nodiscard]] std::string bloom_kind_name(std::string_view stored_kind, std::string_view layout,
                                          unsigned cell_bits);

/// Returns the most keys that the estimate of a fixed-size filter shows, unless it is overfull.
[[nodiscard]] double max_estimate_within(std::uint64_t capacity);

/// Returns the stats of a fixed-size filter whose only slice is `sizing`.
[[nodiscard]] filter_stats fixed_size_stats(std::string kind, const slice_descriptor& sizing,
                                            const occupancy_stats& occupancy,
                                            std::uint64_t size_bytes);

}  // namespace bloomery::detail

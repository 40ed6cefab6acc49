// Names the kinds of Bloom filter, and judges whether a fixed-size one is overfull.
#include "bloomery/detail/fixed/bloom_stats.hpp"

#include <cmath>
#include <utility>

#include "bloomery/policy/scattered_layout.hpp"

namespace bloomery::detail {

std::string bloom_kind_name(std::string_view stored_kind, std::string_view layout,
                            unsigned cell_bits) {
  const bool counts = cell_bits > 1;
  if (stored_kind != "fixed") return std::string(stored_kind) + (counts ? "-counting" : "");
  if (counts) return "counting";
  return std::string(layout == layout::classic::name ? "standard" : layout);
}

// The standard deviation of the estimate is below the square root of the number of keys. With a
// margin of three deviations, a filter that is exactly full does not count as overfull.
double max_estimate_within(std::uint64_t capacity) {
  const auto keys = static_cast<double>(capacity);
  return keys + 3 * std::sqrt(keys);
}

filter_stats fixed_size_stats(std::string kind, const slice_descriptor& sizing,
                              const occupancy_stats& occupancy, std::uint64_t size_bytes) {
  // Where no capacity is recorded, the fill decides. A Bloom filter of the optimal size has about
  // half of its cells set.
  const bool overfull = sizing.capacity != 0
                            ? occupancy.estimated_size > max_estimate_within(sizing.capacity)
                            : occupancy.occupied_cells * 3 > sizing.shape.cells * 2;
  return {.kind = std::move(kind),
          .keys = whole_keys(occupancy.estimated_size),
          .capacity = sizing.capacity,
          .error_rate = sizing.error_rate,
          .current_error_rate = occupancy.estimated_error_rate,
          .size_bytes = size_bytes,
          .overfull = overfull};
}

}  // namespace bloomery::detail

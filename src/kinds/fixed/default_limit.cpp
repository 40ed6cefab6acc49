// Decides from its occupied cells whether a filter that was given no capacity is full.
#include "bloomery/detail/fixed/default_limit.hpp"

#include <stdexcept>

#include "bloomery/error.hpp"

namespace bloomery::detail {

word inserts_below_default_limit(const geometry& shape, std::uint64_t occupied_cells,
                                 error_model model) {
  // The occupancy tells the number of keys with a standard deviation of about 8. With a margin of
  // six deviations, a key within the capacity is practically never refused.
  constexpr double max_keys = default_capacity + 50;
  const auto max_occupied = static_cast<std::uint64_t>(occupancy_for_keys(shape, max_keys));
  if (occupied_cells < max_occupied) return (max_occupied - occupied_cells) / shape.probes;
  if (model(shape, keys_for_occupancy(shape, occupied_cells)) <= default_error_rate) return 0;
  fail<std::length_error>("the filter was made without a capacity, and is full after the default ",
                          default_capacity,
                          " keys: construct it with a capacity, or use a scalable_filter or a "
                          "compact_filter, which grow");
}

}  // namespace bloomery::detail

// Works out the error budget and the load of an adopted slice, which adoption.hpp defines.
#include "bloomery/detail/chain/adoption.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "bloomery/detail/chain/growth.hpp"
#include "bloomery/error.hpp"

namespace bloomery::detail {
namespace {

/// Returns the nearest rate that a descriptor can hold, which is above 0 and below 1.
double storable_rate(double rate) {
  return std::clamp(rate, std::numeric_limits<double>::min(), std::nextafter(1.0, 0.0));
}

/// Gives a slice that records no capacity and rate those that its geometry is optimal for.
void infer_target(slice_descriptor& slice, error_model model) {
  if (slice.shape.cells == 0) {
    slice.capacity = default_capacity;
    slice.error_rate = default_error_rate;
    return;
  }
  const double keys =
      static_cast<double>(slice.shape.cells) * std::numbers::ln2 / slice.shape.probes;
  slice.capacity = std::max<std::uint64_t>(static_cast<std::uint64_t>(keys), 1);
  slice.error_rate = storable_rate(model(slice.shape, static_cast<double>(slice.capacity)));
}

/// Returns the load of an adopted slice of bits, whose error budget is still the requested rate.
std::uint64_t load_in_keys(const slice_descriptor& slice, const occupancy_stats& occupancy) {
  // Skewed digests can spend the budget before the capacity is reached.
  if (occupancy.estimated_error_rate >= slice.error_rate) return slice.capacity;
  // A fixed-size filter was not sized for the keys that a chain skips, so they count as taken.
  const auto keys = static_cast<std::uint64_t>(std::ceil(occupancy.estimated_size));
  return std::min(slice.capacity, keys + skipped_keys(slice));
}

}  // namespace

descriptor plan_adoption(slice_descriptor fixed, unsigned cell_bits,
                         const occupancy_stats& occupancy, error_model model) {
  if (fixed.capacity == 0) infer_target(fixed, model);
  descriptor chain{.capacity = fixed.capacity, .error_rate = fixed.error_rate};
  if (fixed.shape.cells == 0) return chain;
  // Only a damaged file claims more keys than this, and the descriptor of a chain may not.
  fixed.capacity = std::min(fixed.capacity, fixed.shape.cells * word_bits);
  fixed.load = cell_bits > 1 ? occupancy.occupied_cells : load_in_keys(fixed, occupancy);
  fixed.error_rate = storable_rate(std::max(fixed.error_rate, occupancy.estimated_error_rate));
  chain.slices = {fixed};
  return chain;
}

void check_adoptable(const descriptor& stored, const descriptor& expected) {
  if (stored.layout == expected.layout && stored.cell_bits == expected.cell_bits) return;
  fail<format_error>("the stored filter is ", with_article(kind_name(stored)), " filter, not ",
                     with_article(kind_name(expected)), " filter; to let it grow, open it as a ",
                     has_counters(stored) ? "scalable_counting_filter" : "scalable_filter",
                     "<Key, layout::", stored.layout, '>');
}

}  // namespace bloomery::detail

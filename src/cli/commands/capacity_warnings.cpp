// Judges from a filter's occupancy whether it is over its capacity, and words the warnings.
#include "capacity_warnings.hpp"

#include <cmath>

#include "../terminal/console.hpp"
#include "../terminal/quantities.hpp"

namespace bloomery::cli {

std::optional<std::uint64_t> warn_if_overfull(const detail::digest_filter& filter,
                                              const std::string& name) {
  if (!filter.can().fills_up()) return std::nullopt;
  const descriptor description = filter.describe();
  if (description.slices.empty()) return std::nullopt;
  // Enough inserts to pay for reading every cell again.
  const std::uint64_t min_keys_between_checks = 1 + filter.size_bytes() / 256;
  const detail::filter_occupancy occupancy = filter.occupancy();
  std::string evidence;
  if (description.capacity != 0) {
    // The standard deviation of `estimated_size` is below the square root of the number of keys. A
    // margin of three deviations keeps a filter that is exactly full from getting a warning.
    const auto capacity = static_cast<double>(description.capacity);
    const double keys_left = capacity + 3 * std::sqrt(capacity) - occupancy.whole.estimated_size;
    if (keys_left >= 0) return min_keys_between_checks + static_cast<std::uint64_t>(keys_left / 2);
    evidence = detail::text("it was made for ", description.capacity, " keys at ",
                            format_rate(description.error_rate));
  } else {
    // No capacity is recorded. A Bloom filter of the optimal size has about half of its cells set.
    const std::uint64_t occupied = occupancy.slices.front().occupied_cells;
    const std::uint64_t cells = description.slices.front().shape.cells;
    if (occupied * 3 <= cells * 2) return min_keys_between_checks;
    evidence = detail::text(occupied * 100 / cells, "% of its cells are set");
  }

  const std::string present_rate = format_rate(occupancy.whole.estimated_error_rate);
  const auto saturated =
      detail::value_of<std::uint64_t>("saturated_counters", detail::report_of(filter));
  if (saturated * 100 > occupancy.whole.occupied_cells) {
    warn(name, " has ", saturated, " counters stuck at 15, and its error rate is now ",
         present_rate,
         ": they stick in a file that processes share, in Redis and in files of earlier releases; "
         "build it again, or use --kind compact");
  } else {
    warn(name, " is over capacity: ", evidence, ", and its error rate is now ", present_rate);
  }
  return std::nullopt;
}

void warn_if_growth_ends_early(const detail::filter_request& request) {
  constexpr std::uint64_t enough_keys = 1'000'000'000;
  const detail::registered_kind& kind = detail::kind_of(request);
  const auto max_capacity =
      detail::value_of<std::uint64_t>("max_capacity", kind.report(kind.plan(request).description));
  if (max_capacity != 0 && max_capacity < enough_keys) {
    warn("at an error rate of ", format_rate(request.error_rate), " the filter cannot grow past ",
         max_capacity, " keys");
  }
}

}  // namespace bloomery::cli

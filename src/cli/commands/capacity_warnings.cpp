// Judges from a filter's occupancy whether it is over its capacity, and words the warnings.
#include "capacity_warnings.hpp"

#include <algorithm>

#include "../terminal/console.hpp"
#include "../terminal/quantities.hpp"
#include "bloomery/detail/fixed/bloom_stats.hpp"

namespace bloomery::cli {

std::string_view advice_to_grow(const detail::digest_filter& filter) {
  const bool is_native_file = dynamic_cast<const detail::local_filter*>(&filter) != nullptr;
  return is_native_file ? "; 'bloomery grow' lets it take more keys" : "";
}

std::optional<std::uint64_t> warn_if_overfull(const detail::digest_filter& filter,
                                              const std::string& name) {
  if (!filter.can().fills_up()) return std::nullopt;
  const descriptor description = filter.describe();
  if (description.slices.empty()) return std::nullopt;
  // Enough inserts to pay for reading every cell again.
  const std::uint64_t min_keys_between_checks = 1 + filter.size_bytes() / 256;
  const detail::filter_occupancy occupancy = filter.occupancy();
  const filter_stats& stats = occupancy.whole;
  if (!stats.overfull) {
    const double keys_left =
        detail::max_estimate_within(stats.capacity) - static_cast<double>(stats.keys);
    return min_keys_between_checks + static_cast<std::uint64_t>(std::max(keys_left, 0.0) / 2);
  }

  const std::uint64_t occupied = occupancy.slices.front().occupied_cells;
  const std::string evidence =
      stats.capacity != 0 ? detail::text("it was made for ", stats.capacity, " keys at ",
                                         format_rate(stats.error_rate))
                          : detail::text(occupied * 100 / description.slices.front().shape.cells,
                                         "% of its cells are set");
  const std::string present_rate = format_rate(stats.current_error_rate);
  const auto saturated =
      detail::value_of<std::uint64_t>("saturated_counters", detail::report_of(filter));
  if (saturated * 100 > occupied) {
    warn(name, " has ", saturated, " counters stuck at 15, and its error rate is now ",
         present_rate,
         ": they stick in a file that processes share, in Redis and in files of earlier releases; "
         "build it again, or use --kind compact");
  } else {
    warn(name, " is over capacity: ", evidence, ", and its error rate is now ", present_rate,
         advice_to_grow(filter));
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

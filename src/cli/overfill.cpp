#include "overfill.hpp"

#include <cmath>

#include "bloomery/core/error.hpp"
#include "console.hpp"

namespace bloomery::cli {

void warn_if_overfull(const filter_handle& filter, const std::string& name) {
  const descriptor made = filter.describe();
  if (detail::stored_kind(made) != detail::fixed_kind::name || made.slices.empty()) return;
  const survey found = filter.take_survey();
  std::string excess;
  if (made.capacity != 0) {
    // The estimate's standard deviation is under the square root, so a filter that is just full
    // does not warn.
    const auto capacity = static_cast<double>(made.capacity);
    if (found.whole.estimated_size <= capacity + 3 * std::sqrt(capacity)) return;
    excess =
        detail::text("it was made for ", made.capacity, " keys at ", rate_text(made.error_rate));
  } else {
    // With no record of the intent, go by the fill: a filter of the best size is about half full.
    const std::uint64_t occupied = found.slices.front().occupied_cells;
    const std::uint64_t cells = made.slices.front().shape.cells;
    if (occupied * 3 <= cells * 2) return;
    excess = detail::text(occupied * 100 / cells, "% of its cells are set");
  }
  const auto stuck = found.fact<std::uint64_t>("saturated_counters");
  if (stuck * 100 > found.whole.occupied_cells) {
    return complain(detail::text("warning: ", name, " has ", stuck,
                                 " counters stuck at 15, and its error rate is now ",
                                 rate_text(found.whole.estimated_error_rate),
                                 ": repeated keys wear them out, as do far too many keys; --kind "
                                 "compact has neither limit"));
  }
  complain(detail::text("warning: ", name, " is over capacity: ", excess,
                        ", and its error rate is now ",
                        rate_text(found.whole.estimated_error_rate)));
}

void warn_if_growth_ends_early(const descriptor& made) {
  constexpr std::uint64_t plenty = 1'000'000'000;
  if (const std::uint64_t most = detail::max_capacity_of(made).value_or(plenty); most < plenty) {
    complain(detail::text("warning: at an error rate of ", rate_text(made.error_rate),
                          " the filter cannot grow past ", most, " keys"));
  }
}

}  // namespace bloomery::cli

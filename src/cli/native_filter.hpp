// Filters in Bloomery's own format.
#pragma once

#include <string>

#include "bloomery/filter/any_filter.hpp"
#include "filter_handle.hpp"

namespace bloomery::cli {

/// Lines can be its keys.
using line_filter = any_filter<std::string>;
/// It may have been saved with any key type and hasher.
using whole_filter = any_filter<digest>;

template <detail::one_of<line_filter, whole_filter> Filter>
class native_filter final : public adapter<Filter> {
  using adapter<Filter>::filter;

 public:
  using adapter<Filter>::adapter;

  [[nodiscard]] descriptor describe() const override { return filter().describe(); }

  [[nodiscard]] survey take_survey() const override {
    const detail::erased_filter& held = detail::core_access::of(filter()).read();
    survey found{{}, held.survey(), held.report()};
    found.whole = {detail::combined(found.slices).occupied_cells, held.estimated_size(),
                   held.estimated_error_rate()};
    return found;
  }
};

[[nodiscard]] inline native_filter<line_filter> make_native(const descriptor& recipe) {
  return native_filter<line_filter>(line_filter(detail::preset_name(recipe), recipe.capacity,
                                                recipe.error_rate, recipe.hash_seed));
}

}  // namespace bloomery::cli

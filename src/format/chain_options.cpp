// The range checks of `growth_options` and `window_options`.
#include "bloomery/chain_options.hpp"

#include <cstdint>
#include <stdexcept>

#include "bloomery/error.hpp"

namespace bloomery {

void check_options(const growth_options& options) {
  constexpr double max_growth_factor = 1024;
  // The conditions are negated as a whole so that they refuse NaN too.
  if (!(options.growth_factor >= 1 && options.growth_factor <= max_growth_factor)) {
    detail::fail<std::invalid_argument>("the growth factor must be from 1 to ", max_growth_factor,
                                        ", not ", options.growth_factor);
  }
  if (!(options.tightening_ratio > 0 && options.tightening_ratio < 1)) {
    detail::fail<std::invalid_argument>("the tightening ratio must be above 0 and below 1, not ",
                                        options.tightening_ratio);
  }
}

void check_options(const window_options& options) {
  constexpr std::uint32_t max_generations = 64;
  if (options.generations < 2 || options.generations > max_generations) {
    detail::fail<std::invalid_argument>("generations must be from 2 to ", max_generations, ", not ",
                                        options.generations);
  }
}

}  // namespace bloomery

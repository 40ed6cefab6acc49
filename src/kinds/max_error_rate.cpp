// The check that a merge leaves an acceptable false-positive rate.
#include "bloomery/max_error_rate.hpp"

#include <stdexcept>

#include "bloomery/error.hpp"

namespace bloomery {

void detail::check_merged_rate(double merged_rate, double highest_requested_rate,
                               std::optional<max_error_rate> rate_limit) {
  if (rate_limit && !(rate_limit->value > 0 && rate_limit->value <= 1)) {
    fail<std::invalid_argument>("max_error_rate must be above 0 and at most 1, not ",
                                rate_limit->value);
  }
  const double limit = rate_limit ? rate_limit->value : 2 * highest_requested_rate;
  if (merged_rate <= limit) return;
  fail<std::length_error>("the merged filter would reach an error rate of ", merged_rate,
                          ", past the limit of ", limit,
                          ": give each part the total capacity when you make it, or accept the "
                          "rate with max_error_rate");
}

}  // namespace bloomery

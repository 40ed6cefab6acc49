// How far a merge may raise the false-positive rate of a filter that grows.
#pragma once

#include <optional>

namespace bloomery {

/// The highest false-positive rate that a merged filter may have, above 0 and at most 1. If `merge`
/// is given none, the limit is twice the highest rate that was requested for any of the filters.
/// `max_error_rate{}` accepts every rate.
struct max_error_rate {
  double value = 1;
};

namespace detail {

/// Throws `std::length_error` if `merged_rate` is above `rate_limit`, or above twice
/// `highest_requested_rate` if `rate_limit` is empty. Throws `std::invalid_argument` if
/// `rate_limit` is out of range.
void check_merged_rate(double merged_rate, double highest_requested_rate,
                       std::optional<max_error_rate> rate_limit);

}  // namespace detail
}  // namespace bloomery

// Rounds the numbers of a `filter_stats`, and turns them into text.
#include "bloomery/filter_stats.hpp"

#include <cmath>
#include <iomanip>
#include <ostream>

#include "bloomery/error.hpp"

namespace bloomery {

std::uint64_t detail::whole_keys(double estimate) noexcept {
  return static_cast<std::uint64_t>(std::llround(estimate));
}

std::string detail::format_rate(double rate) {
  constexpr double min_rate_as_percentage = 1e-4;
  return rate == 0 || rate >= min_rate_as_percentage ? text(std::setprecision(3), rate * 100, '%')
                                                     : text(std::setprecision(3), rate);
}

std::string to_string(const filter_stats& stats) {
  using detail::format_rate, detail::text;
  const bool records_target = stats.error_rate != 0;
  return text(stats.kind, " filter: ", stats.keys, stats.keys == 1 ? " key" : " keys",
              records_target ? text(", capacity ", stats.capacity) : "", ", error rate ",
              format_rate(stats.current_error_rate),
              records_target ? text(" (target ", format_rate(stats.error_rate), ')') : "", ", ",
              stats.size_bytes, " bytes", stats.overfull ? ", overfull" : "");
}

std::ostream& operator<<(std::ostream& out, const filter_stats& stats) {
  return out << to_string(stats);
}

}  // namespace bloomery

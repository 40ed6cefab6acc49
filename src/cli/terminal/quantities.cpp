// Chooses the unit and precision in which a size or a rate is shown.
#include "quantities.hpp"

#include <array>
#include <cstddef>
#include <iomanip>

#include "bloomery/error.hpp"

namespace bloomery::cli {

std::string format_bytes(std::uint64_t bytes) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB"};
  auto size = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; size >= 1024 && unit + 1 < units.size(); ++unit) size /= 1024;
  return detail::text(std::fixed, std::setprecision(unit == 0 ? 0 : 1), size, ' ', units[unit]);
}

std::string format_rate(double rate) {
  constexpr double min_rate_as_percentage = 1e-4;
  return rate == 0 || rate >= min_rate_as_percentage
             ? detail::text(std::setprecision(3), rate * 100, '%')
             : detail::text(std::setprecision(3), rate);
}

}  // namespace bloomery::cli

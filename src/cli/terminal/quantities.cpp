// Chooses the unit and precision in which a size is shown.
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

}  // namespace bloomery::cli

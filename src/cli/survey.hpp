// What the cells of a filter tell about its keys.
#pragma once

#include <cstdint>
#include <vector>

namespace bloomery::cli {

struct estimates {
  double keys = 0;
  double error_rate = 0;
};

struct slice_survey {
  std::uint64_t occupied_cells = 0;
  estimates now;
};

struct survey {
  estimates now;
  std::vector<slice_survey> slices;  ///< One for each slice of the descriptor.
};

/// Of one of the library's filters or slices.
template <class Cells>
[[nodiscard]] estimates estimates_of(const Cells& cells) {
  return {cells.estimated_size(), cells.estimated_error_rate()};
}

}  // namespace bloomery::cli

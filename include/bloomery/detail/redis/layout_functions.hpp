// A layout policy as function pointers, so that the code for Redis need not be a template.
#pragma once

#include <cstdint>
#include <vector>

#include "bloomery/descriptor.hpp"
#include "bloomery/slice.hpp"

namespace bloomery::detail {

/// All members are null for a filter that has no layout.
struct layout_functions {
  /// Appends the index of each cell that the digest probes.
  void (*locate)(const geometry& shape, digest hashed, std::vector<std::uint64_t>& cells) = nullptr;
  /// Throws `format_error` unless the layout can have this geometry.
  void (*check_stored)(const geometry& shape) = nullptr;
  double (*error_rate)(const geometry& shape, double keys) = nullptr;
  planner plan = nullptr;

  template <layout_policy Layout, cell_policy Cell>
  [[nodiscard]] static layout_functions of() noexcept {
    const auto append_cells = [](const geometry& shape, digest hashed,
                                 std::vector<std::uint64_t>& cells) {
      Layout(shape).probe(hashed, [&cells](std::uint64_t cell) {
        cells.push_back(cell);
        return true;
      });
    };
    return {append_cells, slice<Layout, Cell>::check_stored, Layout::error_rate, Layout::plan};
  }
};

}  // namespace bloomery::detail

// The kinds of filter by the names that the command gives them, and the types behind the names.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bloomery/core/descriptor.hpp"
#include "bloomery/core/error.hpp"
#include "bloomery/policy/blocked_layout.hpp"
#include "bloomery/policy/cell.hpp"
#include "bloomery/policy/scattered_layout.hpp"

namespace bloomery::cli {

struct named_kind {
  std::string_view name;
  filter_kind kind;
  std::string_view layout;
  std::uint8_t cell_bits;
};

/// Each has the layout that the library's alias of that name has by default.
inline constexpr std::array<named_kind, 7> kinds{{
    {"standard", filter_kind::fixed, layout::classic::name, cell::bit::bits},
    {"partitioned", filter_kind::fixed, layout::partitioned::name, cell::bit::bits},
    {"blocked", filter_kind::fixed, layout::blocked::name, cell::bit::bits},
    {"counting", filter_kind::fixed, layout::classic::name, cell::counter::bits},
    {"scalable", filter_kind::scalable, layout::blocked::name, cell::bit::bits},
    {"scalable-counting", filter_kind::scalable, layout::blocked::name, cell::counter::bits},
    {"window", filter_kind::window, layout::blocked::name, cell::bit::bits},
}};

/// What a new filter is to be: a descriptor without slices. `kind` is the name of one of `kinds`.
[[nodiscard]] descriptor recipe_for(std::string_view kind, std::uint64_t capacity,
                                    double error_rate, seed salt = {});

/// The name of the nearest of `kinds`; for Guava's and Parquet's filters, that of their layout.
[[nodiscard]] std::string name_of_kind(const descriptor& description);

/// The slices that a filter made from `recipe` starts with. It allocates no cells.
[[nodiscard]] std::vector<slice_descriptor> planned_slices(const descriptor& recipe);

/// The keys that a filter can grow to hold; none if it does not grow.
[[nodiscard]] std::optional<std::uint64_t> growth_limit(const descriptor& description);

/// The memory that the cells of all slices take.
[[nodiscard]] std::uint64_t total_bytes(const descriptor& description);

/// Calls `visit` with a value of the filter's layout policy and one of its cell policy.
template <class Visit>
auto with_policies(const descriptor& description, Visit visit) {
  const auto with_cell = [&](layout_policy auto walk) {
    return description.cell_bits == cell::bit::bits ? visit(walk, cell::bit{})
                                                    : visit(walk, cell::counter{});
  };
  if (description.layout == layout::classic::name) return with_cell(layout::classic{});
  if (description.layout == layout::partitioned::name) return with_cell(layout::partitioned{});
  if (description.layout == layout::blocked::name) return with_cell(layout::blocked{});
  detail::fail<format_error>("the layout ", description.layout, " is not one of Bloomery's own");
}

}  // namespace bloomery::cli

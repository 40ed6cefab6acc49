#include "kinds.hpp"

#include <algorithm>

#include "bloomery/filter/growth.hpp"
#include "bloomery/policy/hasher.hpp"

namespace bloomery::cli {

descriptor recipe_for(std::string_view kind, std::uint64_t capacity, double error_rate, seed salt) {
  const named_kind& named = *std::ranges::find(kinds, kind, &named_kind::name);
  return {.kind = named.kind,
          .cell_bits = named.cell_bits,
          .layout = std::string(named.layout),
          .hashing = identity_of<default_hasher, std::string>(),
          .hash_seed = salt,
          .capacity = capacity,
          .error_rate = error_rate};
}

std::string name_of_kind(const descriptor& description) {
  const bool named_by_layout =
      description.kind == filter_kind::fixed && description.cell_bits == cell::bit::bits;
  for (const named_kind& each : kinds) {
    if (each.kind == description.kind && each.cell_bits == description.cell_bits &&
        (each.layout == description.layout || !named_by_layout)) {
      return std::string(each.name);
    }
  }
  return description.layout;
}

std::vector<slice_descriptor> planned_slices(const descriptor& recipe) {
  const planner plan = with_policies(
      recipe,
      []<layout_policy Layout>(Layout, cell_policy auto) -> planner { return Layout::plan; });
  if (recipe.kind == filter_kind::scalable) return {next_slice(recipe, plan)};
  slice_descriptor each{.capacity = recipe.capacity, .error_rate = recipe.error_rate};
  std::uint32_t count = 1;
  if (recipe.kind == filter_kind::window) {
    count = recipe.window.generations;
    each.capacity = detail::divide_up(each.capacity, count - 1);
    each.error_rate /= count;
  }
  each.shape = plan(each.capacity, each.error_rate, recipe.cell_bits);
  return {count, each};
}

std::optional<std::uint64_t> growth_limit(const descriptor& description) {
  if (description.kind != filter_kind::scalable) return std::nullopt;
  return with_policies(description, [&]<layout_policy Layout>(Layout, cell_policy auto) {
    return max_capacity(description, Layout::plan);
  });
}

std::uint64_t total_bytes(const descriptor& description) {
  std::uint64_t total = 0;
  for (const slice_descriptor& each : description.slices) {
    total += size_bytes(each.shape, description.cell_bits);
  }
  return total;
}

}  // namespace bloomery::cli

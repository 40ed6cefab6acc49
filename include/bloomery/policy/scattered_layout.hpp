// The classic and the partitioned layout: each probe picks a cell of its own.
#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>

#include "bloomery/core/digest.hpp"
#include "bloomery/core/geometry.hpp"
#include "bloomery/core/mix.hpp"
#include "bloomery/policy/layout.hpp"

namespace bloomery::layout {

/// The probe sequence that both layouts share. The digest picks a region; then each step of a
/// multiplicative generator picks one of `window_cells`, and the window moves on by `stride`.
/// Unlike `h1 + i * h2`, two keys that share some probes are no likelier to share the rest.
struct scattered {
  using digest_type = digest;

  std::uint32_t probes = 0;
  std::uint32_t regions = 0;
  std::uint32_t region_cells = 0;
  std::uint32_t window_cells = 0;
  std::uint32_t stride = 0;

  template <std::predicate<std::uint64_t> Visit>
  bool probe(digest hashed, Visit visit) const {
    const scattered walk = *this;  // A copy stays in registers while `visit` writes to memory.
    std::uint64_t first = detail::scale(hashed.value, walk.regions) * walk.region_cells;
    std::uint64_t state = hashed.value ^ detail::golden_ratio;  // A zero would stay zero.
    for (std::uint32_t left = walk.probes; left != 0; --left, first += walk.stride) {
      state *= detail::probe_multiplier;
      if (!visit(first + detail::scale_small(state, walk.window_cells))) return false;
    }
    return true;
  }
};

/// Every probe ranges over the key's whole region: the textbook filter, and the smallest.
struct classic : scattered {
  static constexpr std::string_view name = "classic";

  classic() = default;
  explicit classic(const geometry& shape) noexcept;

  [[nodiscard]] static geometry fit(geometry shape, unsigned cell_bits = 1);
  [[nodiscard]] static geometry plan(std::uint64_t capacity, double rate, unsigned cell_bits = 1);
  [[nodiscard]] static double error_rate(const geometry& shape, double keys);
  [[nodiscard]] static fold_plan folding(const geometry& shape) noexcept;
};

/// Every probe has its own part of the key's region, so no two probes of a key coincide.
struct partitioned : scattered {
  static constexpr std::string_view name = "partitioned";

  partitioned() = default;
  explicit partitioned(const geometry& shape) noexcept;

  [[nodiscard]] static geometry fit(geometry shape, unsigned cell_bits = 1);
  [[nodiscard]] static geometry plan(std::uint64_t capacity, double rate, unsigned cell_bits = 1);
  [[nodiscard]] static double error_rate(const geometry& shape, double keys);
  [[nodiscard]] static fold_plan folding(const geometry& shape) noexcept;
};

}  // namespace bloomery::layout

#include "bloomery/filter/growth.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "bloomery/core/error.hpp"

namespace bloomery {
namespace {

using detail::fail;

/// A chain counts only the keys that test absent, and those set more cells than the average key.
/// So a slice is sized for the false positives that it turns away as well.
geometry plan_slice(const slice_descriptor& slice, unsigned cell_bits, planner plan) {
  const auto turned_away =
      static_cast<std::uint64_t>(static_cast<double>(slice.capacity) / 2 *
                                 std::min(1.0, slice.error_rate / (1 - slice.error_rate)));
  return plan(std::max(slice.capacity, slice.capacity + turned_away), slice.error_rate, cell_bits);
}

slice_descriptor first_slice(const descriptor& chain, planner plan) {
  slice_descriptor first{.capacity = chain.capacity,
                         .error_rate = chain.error_rate * (1 - chain.growth.tightening_ratio)};
  // So that a size past the limit is reported as the caller gave it.
  static_cast<void>(plan(chain.capacity, chain.error_rate, chain.cell_bits));
  first.shape = plan_slice(first, chain.cell_bits, plan);
  check_chain_size(1, size_bytes(first.shape, chain.cell_bits), chain.growth);
  return first;
}

}  // namespace

slice_descriptor next_slice(const descriptor& chain, planner plan) {
  if (chain.slices.empty()) return first_slice(chain, plan);
  std::uint64_t used = 0;
  for (const slice_descriptor& each : chain.slices) used += size_bytes(each.shape, chain.cell_bits);

  const slice_descriptor& last = chain.slices.back();
  const double grown = std::ceil(static_cast<double>(last.capacity) * chain.growth.growth_factor);
  slice_descriptor next{.capacity = static_cast<std::uint64_t>(grown),
                        .error_rate = last.error_rate * chain.growth.tightening_ratio};
  for (;; next.capacity /= 2) {
    try {
      next.shape = plan_slice(next, chain.cell_bits, plan);
    } catch (const std::invalid_argument& out_of_reach) {
      fail<std::length_error>("the filter cannot grow past ", chain.slices.size(),
                              " slices: ", out_of_reach.what());
    }
    const std::uint64_t total = used + size_bytes(next.shape, chain.cell_bits);
    // Slices much smaller than the first would only slow every lookup down.
    if (total <= chain.growth.max_bytes || next.capacity / 2 < chain.capacity) {
      check_chain_size(chain.slices.size() + 1, total, chain.growth);
      return next;
    }
  }
}

double error_rate_bound(const descriptor& chain) {
  if (chain.slices.empty()) return chain.error_rate;
  const double ratio = chain.growth.tightening_ratio;
  double bound = chain.slices.back().error_rate * ratio / (1 - ratio);  // The slices to come.
  for (const slice_descriptor& each : chain.slices) bound += each.error_rate;
  // Without a merge the series adds up to the rate asked for, but for rounding.
  constexpr double rounding = 1e-9;
  return bound < chain.error_rate * (1 + rounding) ? chain.error_rate : std::min(bound, 1.0);
}

void check_chain_size(std::size_t slices, std::uint64_t bytes, const growth_options& growth) {
  if (slices > max_slices) {
    fail<std::length_error>("the filter cannot grow past ", max_slices, " slices");
  }
  if (bytes > growth.max_bytes) {
    fail<std::length_error>("the filter would take ", bytes, " bytes, past its memory cap of ",
                            growth.max_bytes);
  }
}

}  // namespace bloomery

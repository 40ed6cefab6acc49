#include "bloomery/detail/chain/growth.hpp"

#include <algorithm>
#include <cmath>
#include <concepts>
#include <stdexcept>

#include "../../policy/sizing.hpp"
#include "bloomery/error.hpp"

namespace bloomery {
namespace {

using detail::check_chain_size;
using detail::fail;
using detail::planner;

/// What `plan` gives for one slice of a chain. If it throws, the error speaks of the capacity and
/// the rate that the user gave, and not of that slice's share.
template <std::invocable Plan>
geometry as_share_of(std::uint64_t capacity, double error_rate, Plan plan) {
  try {
    return plan();
  } catch (const std::invalid_argument&) {
    fail<std::invalid_argument>("an error rate of ", error_rate,
                                " is out of reach for a capacity of ", capacity,
                                ": 64-bit digests do not allow the share of it that a slice gets");
  } catch (const std::length_error&) {
    fail<std::length_error>("a capacity of ", capacity, " at an error rate of ", error_rate,
                            " is past the limit of 256 GiB for one slice");
  }
}

/// Throws what `plan` would, so that the error names the capacity and the rate that the user gave.
void check_plannable(std::uint64_t capacity, double error_rate, unsigned cell_bits, planner plan) {
  // No rate takes so few keys past the limit of one slice, and planning would double their time.
  constexpr std::uint64_t surely_fit = 1U << 20;
  if (capacity > surely_fit) static_cast<void>(plan(capacity, error_rate, cell_bits));
  check_target(capacity, error_rate);
  layout::check_within_reach(capacity, error_rate);
}

/// A chain counts only the keys that test absent, and those set more cells than the average key.
/// So a slice is sized for the false positives that it turns away as well.
geometry plan_slice(const slice_descriptor& slice, unsigned cell_bits, planner plan) {
  const auto turned_away =
      static_cast<std::uint64_t>(static_cast<double>(slice.capacity) / 2 *
                                 std::min(1.0, slice.error_rate / (1 - slice.error_rate)));
  return plan(std::max(slice.capacity, slice.capacity + turned_away), slice.error_rate, cell_bits);
}

slice_descriptor first_slice(const descriptor& chain, planner plan, double share) {
  slice_descriptor first{
      .capacity = chain.capacity,
      .error_rate = chain.error_rate * (1 - chain.growth.tightening_ratio) * share};
  check_plannable(chain.capacity, chain.error_rate, chain.cell_bits, plan);
  first.shape = as_share_of(chain.capacity, chain.error_rate,
                            [&] { return plan_slice(first, chain.cell_bits, plan); });
  check_chain_size(1, size_bytes(first.shape, chain.cell_bits), chain.growth);
  return first;
}

std::uint64_t capacity_of(const descriptor& chain) {
  std::uint64_t total = 0;
  for (const slice_descriptor& each : chain.slices) total += each.capacity;
  return total;
}

}  // namespace

std::uint64_t detail::reach_of_growth(descriptor chain, planner plan) {
  try {
    for (;;) chain.slices.push_back(next_slice(chain, plan));
  } catch (const std::length_error&) {
    return capacity_of(chain);
  }
}

slice_descriptor detail::next_slice(const descriptor& chain, planner plan, double share) {
  if (chain.slices.empty()) return first_slice(chain, plan, share);
  const std::uint64_t used = size_bytes(chain);

  const slice_descriptor& last = chain.slices.back();
  const double grown = std::ceil(static_cast<double>(last.capacity) * chain.growth.growth_factor);
  slice_descriptor next{.capacity = static_cast<std::uint64_t>(grown),
                        .error_rate = last.error_rate * chain.growth.tightening_ratio};
  const auto cannot_grow = [&](const char* reason) {
    fail<std::length_error>("the filter cannot grow past ", capacity_of(chain),
                            " keys at an error rate of ", chain.error_rate, ": ", reason);
  };
  for (;; next.capacity /= 2) {
    try {
      next.shape = plan_slice(next, chain.cell_bits, plan);
    } catch (const std::invalid_argument&) {
      cannot_grow("more are out of reach for 64-bit digests; a higher rate grows further");
    } catch (const std::length_error&) {
      cannot_grow("the next slice would be past the limit of 256 GiB");
    }
    const std::uint64_t total = used + size_bytes(next.shape, chain.cell_bits);
    // Slices much smaller than the first would only slow every lookup down.
    if (total <= chain.growth.max_bytes || next.capacity / 2 < chain.capacity) {
      check_chain_size(chain.slices.size() + 1, total, chain.growth);
      return next;
    }
  }
}

slice_descriptor detail::generation_slice(std::uint64_t capacity, double error_rate,
                                          const window_options& window, planner plan) {
  check_plannable(capacity, error_rate, 1, plan);  // A window is no larger than one slice may be.
  slice_descriptor each{.capacity = generation_inserts(capacity, window),
                        .error_rate = error_rate / window.generations};
  each.shape =
      as_share_of(capacity, error_rate, [&] { return plan(each.capacity, each.error_rate, 1); });
  return each;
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

void detail::check_chain_size(std::size_t slices, std::uint64_t bytes,
                              const growth_options& growth) {
  if (slices > max_slices) {
    fail<std::length_error>("the filter cannot grow past ", max_slices, " slices");
  }
  if (bytes > growth.max_bytes) {
    fail<std::length_error>("the filter would take ", bytes, " bytes, past its memory cap of ",
                            growth.max_bytes);
  }
}

}  // namespace bloomery

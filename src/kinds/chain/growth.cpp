// Computes the capacity, error budget and geometry of each slice of a scalable or window filter.
// chain.hpp defines error budget and load.
#include "bloomery/detail/chain/growth.hpp"

#include <algorithm>
#include <cmath>
#include <concepts>
#include <stdexcept>

#include "../../policy/sizing.hpp"
#include "bloomery/error.hpp"
#include "bloomery/error_rate_bound.hpp"

namespace bloomery {
namespace {

using detail::check_chain_size;
using detail::fail;
using detail::planner;

/// Returns `plan_geometry()`, which sizes one slice. If that throws, the error is reworded to quote
/// the `capacity` and `error_rate` that the user asked for, and not the slice's part of them.
template <std::invocable PlanGeometry>
geometry plan_quoting_request(std::uint64_t capacity, double error_rate,
                              PlanGeometry plan_geometry) {
  try {
    return plan_geometry();
  } catch (const std::invalid_argument&) {
    fail<std::invalid_argument>("an error rate of ", error_rate,
                                " is out of reach for a capacity of ", capacity,
                                ": each slice needs a lower rate than 64-bit digests allow");
  } catch (const std::length_error&) {
    fail<std::length_error>("a capacity of ", capacity, " at an error rate of ", error_rate,
                            " is past the limit of 256 GiB for one slice");
  }
}

/// Throws what `plan` would throw for one slice of the whole capacity and rate, so that a request
/// that is impossible in any filter gets the usual message.
void check_plannable(std::uint64_t capacity, double error_rate, unsigned cell_bits, planner plan) {
  // Up to this capacity no rate passes the size limit of a slice, and calling `plan` here would
  // double the time that a small filter takes to construct.
  constexpr std::uint64_t max_capacity_that_always_fits = 1U << 20;
  if (capacity > max_capacity_that_always_fits) {
    static_cast<void>(plan(capacity, error_rate, cell_bits));
  }
  check_target(capacity, error_rate);
  layout::check_rate_achievable(capacity, error_rate);
}

/// Returns the geometry for a slice of a growing chain. Its load counts only the keys that tested
/// absent, and those set more cells than the average key. So the slice is sized for its capacity
/// plus the false positives that it is expected to skip while it fills.
geometry plan_growing_slice(const slice_descriptor& slice, unsigned cell_bits, planner plan) {
  // `std::max` guards against overflow of the sum.
  return plan(std::max(slice.capacity, slice.capacity + detail::skipped_keys(slice)),
              slice.error_rate, cell_bits);
}

/// The relative error that rounding can leave in a sum or product of error budgets.
constexpr double budget_rounding = 1e-9;

/// Returns the error budget of the first slice of a scalable filter's growth schedule.
double first_budget(const descriptor& chain) {
  return chain.error_rate * (1 - chain.growth.tightening_ratio);
}

/// Tells whether `slice` has a larger error budget than any slice of the growth schedule, as an
/// adopted slice has.
bool precedes_schedule(const slice_descriptor& slice, const descriptor& chain) {
  return slice.error_rate > first_budget(chain) * (1 + budget_rounding);
}

/// Returns the capacity and the error budget of the slice that follows the newest in `chain`.
slice_descriptor next_in_schedule(const descriptor& chain) {
  const slice_descriptor& newest = chain.slices.back();
  if (precedes_schedule(newest, chain)) {
    return {.capacity = chain.capacity, .error_rate = first_budget(chain)};
  }
  const double grown_capacity =
      std::ceil(static_cast<double>(newest.capacity) * chain.growth.growth_factor);
  return {.capacity = static_cast<std::uint64_t>(grown_capacity),
          .error_rate = newest.error_rate * chain.growth.tightening_ratio};
}

slice_descriptor first_slice(const descriptor& chain, planner plan, double rate_share) {
  slice_descriptor first{.capacity = chain.capacity,
                         .error_rate = first_budget(chain) * rate_share};
  check_plannable(chain.capacity, chain.error_rate, chain.cell_bits, plan);
  first.shape = plan_quoting_request(chain.capacity, chain.error_rate, [&] {
    return plan_growing_slice(first, chain.cell_bits, plan);
  });
  check_chain_size(1, size_bytes(first.shape, chain.cell_bits), chain.growth);
  return first;
}

std::uint64_t total_slice_capacity(const descriptor& chain) {
  std::uint64_t total = 0;
  for (const slice_descriptor& slice : chain.slices) total += slice.capacity;
  return total;
}

}  // namespace

slice_descriptor detail::next_slice(const descriptor& chain, planner plan, double rate_share) {
  if (chain.slices.empty()) return first_slice(chain, plan, rate_share);
  const std::uint64_t used_bytes = size_bytes(chain);

  slice_descriptor next = next_in_schedule(chain);
  const auto fail_to_grow = [&](const char* reason) {
    fail<std::length_error>("the filter cannot grow past ", total_slice_capacity(chain),
                            " keys at an error rate of ", chain.error_rate, ": ", reason);
  };
  for (;; next.capacity /= 2) {
    try {
      next.shape = plan_growing_slice(next, chain.cell_bits, plan);
    } catch (const std::invalid_argument&) {
      fail_to_grow("more keys are out of reach for 64-bit digests, unless the rate is higher");
    } catch (const std::length_error&) {
      fail_to_grow("the next slice would be past the limit of 256 GiB");
    }
    const std::uint64_t total_bytes = used_bytes + size_bytes(next.shape, chain.cell_bits);
    // Halving stops at the first slice's capacity: smaller slices would only slow every lookup.
    if (total_bytes <= chain.growth.max_bytes || next.capacity / 2 < chain.capacity) {
      check_chain_size(chain.slices.size() + 1, total_bytes, chain.growth);
      return next;
    }
  }
}

std::uint64_t detail::skipped_keys(const slice_descriptor& slice) noexcept {
  return static_cast<std::uint64_t>(static_cast<double>(slice.capacity) / 2 *
                                    std::min(1.0, slice.error_rate / (1 - slice.error_rate)));
}

std::uint64_t detail::present_capacity(const descriptor& stored) noexcept {
  return stored.kind == filter_kind::scalable ? total_slice_capacity(stored) : stored.capacity;
}

std::uint64_t detail::max_scalable_capacity(descriptor chain, planner plan) {
  try {
    for (;;) chain.slices.push_back(next_slice(chain, plan));
  } catch (const std::length_error&) {
    return total_slice_capacity(chain);
  }
}

void detail::check_chain_size(std::size_t slice_count, std::uint64_t total_bytes,
                              const growth_options& growth) {
  if (slice_count > max_slices) {
    fail<std::length_error>("the filter cannot grow past ", max_slices, " slices");
  }
  if (total_bytes > growth.max_bytes) {
    fail<std::length_error>("the filter would take ", total_bytes,
                            " bytes, past its memory cap of ", growth.max_bytes);
  }
}

slice_descriptor detail::generation_slice(std::uint64_t capacity, double error_rate,
                                          const window_options& window, planner plan) {
  constexpr unsigned cell_bits = 1;
  // A window filter's capacity has the same limit as that of a single slice.
  check_plannable(capacity, error_rate, cell_bits, plan);
  slice_descriptor generation{.capacity = inserts_per_generation(capacity, window),
                              .error_rate = error_rate / window.generations};
  generation.shape = plan_quoting_request(capacity, error_rate, [&] {
    return plan(generation.capacity, generation.error_rate, cell_bits);
  });
  return generation;
}

double error_rate_bound(const descriptor& chain) {
  if (chain.slices.empty()) return chain.error_rate;
  // The error budgets of all future slices are a geometric series.
  double bound = next_in_schedule(chain).error_rate / (1 - chain.growth.tightening_ratio);
  double before_schedule = 0;
  for (const slice_descriptor& slice : chain.slices) {
    (precedes_schedule(slice, chain) ? before_schedule : bound) += slice.error_rate;
  }
  // Without a merge the schedule adds up to the requested rate, except for rounding.
  if (bound < chain.error_rate * (1 + budget_rounding)) bound = chain.error_rate;
  return std::min(bound + before_schedule, 1.0);
}

}  // namespace bloomery

// Sizes the slices of a chain: the growth schedule of a scalable filter (Almeida, Baquero, Preguica
// and Hutchison, "Scalable Bloom Filters"), and the generations of a window filter.
//
// A `planner` is a layout's `plan`, which turns a capacity and a false-positive rate into a
// geometry.
#pragma once

#include <cstddef>
#include <cstdint>

#include "bloomery/descriptor.hpp"
#include "bloomery/error_rate_bound.hpp"
#include "bloomery/policy/layout.hpp"

namespace bloomery::detail {

/// Returns the slice that the scalable filter `chain` adds next, or its first if it has none.
///
/// The *error budget* of slice i, the false-positive rate that it may reach, is (1 - r) r^i P,
/// where P is the filter's false-positive rate and r is the tightening ratio. So the budgets of any
/// number of slices add up to less than P. A chain that is one of several in a filter passes the
/// fraction of P that it may spend as `rate_share`.
///
/// If the newest slice is *adopted* (see adoption.hpp), this schedule begins after it.
///
/// Near the memory cap, `growth_options::max_bytes`, the capacity is halved until the slice fits,
/// but not below that of the first slice. Throws `std::length_error` if the chain cannot grow, and
/// `std::invalid_argument` if 64-bit digests cannot give the first slice its rate.
[[nodiscard]] slice_descriptor next_slice(const descriptor& chain, planner plan,
                                          double rate_share = 1);

/// Returns the number of keys that a slice of a growing chain is expected to skip while it fills,
/// because they are false positives. Its load does not count them.
[[nodiscard]] std::uint64_t skipped_keys(const slice_descriptor& slice) noexcept;

/// Returns what `capacity()` returns on the Bloom filter `stored`. For a scalable filter, that is
/// the total of its slices.
[[nodiscard]] std::uint64_t present_capacity(const descriptor& stored) noexcept;

/// Returns the number of keys that the scalable filter `chain` can grow to hold: the total capacity
/// of its slices when `next_slice` first throws.
[[nodiscard]] std::uint64_t max_scalable_capacity(descriptor chain, planner plan);

/// Throws `std::length_error` if `slice_count` is past `max_slices`, or `total_bytes` is past the
/// memory cap in `growth`.
void check_chain_size(std::size_t slice_count, std::uint64_t total_bytes,
                      const growth_options& growth);

/// Returns the number of inserts that fill one generation of a window filter. The newest generation
/// is empty just after a rotation, so the others together have to hold `capacity` inserts.
[[nodiscard]] inline std::uint64_t inserts_per_generation(std::uint64_t capacity,
                                                          const window_options& window) noexcept {
  return divide_up(capacity, window.generations - 1);
}

/// Returns the size of each slice, or generation, of a window filter. The generations split
/// `error_rate` equally. Throws `std::invalid_argument` for a rate that is out of reach, and
/// `std::length_error` past the size limit.
[[nodiscard]] slice_descriptor generation_slice(std::uint64_t capacity, double error_rate,
                                                const window_options& window, planner plan);

}  // namespace bloomery::detail

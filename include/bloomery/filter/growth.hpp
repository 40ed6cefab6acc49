// The schedule by which a scalable filter adds slices (Almeida, Baquero, Preguica and Hutchison).
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "bloomery/core/descriptor.hpp"

namespace bloomery {

/// A layout's `plan`.
using planner = geometry (*)(std::uint64_t capacity, double error_rate, unsigned cell_bits);

/// The slice that follows those of the scalable filter `chain`.
///
/// Slice i gets the share (1 - r) r^i of the error rate, where r is the tightening ratio, so that
/// the shares of any number of slices add up to less than the whole. Near the memory cap a slice is
/// halved until it fits. Throws `std::length_error` if the chain cannot grow.
[[nodiscard]] slice_descriptor next_slice(const descriptor& chain, planner plan);

/// The rate that the scalable filter `chain` stays under however far it grows: the one it was
/// asked for, and more once it has taken in another filter's slices.
[[nodiscard]] double error_rate_bound(const descriptor& chain);

/// The keys that the scalable filter `chain` can grow to hold before an insert is refused.
[[nodiscard]] std::uint64_t max_capacity(descriptor chain, planner plan);

/// Throws `std::length_error` if `slices` slices of `bytes` in all are past the limits.
void check_chain_size(std::size_t slices, std::uint64_t bytes, const growth_options& growth);

namespace detail {

/// What `plan` gives for one slice of a chain. If it throws, the error speaks of the capacity and
/// the rate that the user gave, and not of that slice's share.
geometry as_share_of(std::uint64_t capacity, double error_rate,
                     const std::function<geometry()>& plan);

}  // namespace detail

}  // namespace bloomery

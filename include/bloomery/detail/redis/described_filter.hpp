// The queries that a Bloom filter in Redis can answer from its descriptor alone.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

#include "bloomery/descriptor.hpp"
#include "bloomery/detail/chain/expiry.hpp"
#include "bloomery/detail/chain/growth.hpp"
#include "bloomery/stored_filter.hpp"

namespace bloomery::detail {

/// Stands in for a Bloom filter of the type `Local` whose cells are elsewhere. Each member returns
/// what the member of `Local` with the same name would, and is used only if `Local` has that
/// member.
template <stored_filter Local>
struct described_filter {
  descriptor description;

  [[nodiscard]] std::uint64_t capacity() const noexcept { return present_capacity(description); }

  [[nodiscard]] std::uint64_t max_capacity() const {
    return max_scalable_capacity(description, Local::layout_type::plan);
  }

  [[nodiscard]] double error_rate() const noexcept { return description.error_rate; }
  [[nodiscard]] double error_rate_bound() const { return bloomery::error_rate_bound(description); }
  [[nodiscard]] growth_options growth() const noexcept { return description.growth; }
  [[nodiscard]] geometry shape() const noexcept { return description.slices.front().shape; }
  [[nodiscard]] std::size_t slice_count() const noexcept { return description.slices.size(); }
  [[nodiscard]] std::chrono::milliseconds lifetime() const {
    return expiry::of(description).lifetime;
  }
};

}  // namespace bloomery::detail

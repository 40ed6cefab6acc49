// The members of a filter that a wrapper forwards, each as a function object.
//
// `call::capacity{}(filter)` is `filter.capacity()`, and is well formed only if the filter has that
// member. As objects, calls can be passed to a wrapper, which decides how to make them: on its own
// filter, on a copy under a lock, or through a virtual function. forwarding_filter.hpp turns them
// back into members.
//
// `name` identifies the call in the registry of kinds and in error messages. `result` is what the
// call returns through `any_filter`.
#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "bloomery/copies.hpp"
#include "bloomery/descriptor.hpp"
#include "bloomery/filter_stats.hpp"
#include "bloomery/optimize_for.hpp"

namespace bloomery::detail::call {

// Queries, which leave the filter as it is.

struct capacity {
  static constexpr std::string_view name = "capacity";
  using result = std::uint64_t;
  auto operator()(const auto& filter) const -> decltype(filter.capacity()) {
    return filter.capacity();
  }
};

struct max_capacity {
  static constexpr std::string_view name = "max_capacity";
  using result = std::uint64_t;
  auto operator()(const auto& filter) const -> decltype(filter.max_capacity()) {
    return filter.max_capacity();
  }
};

struct size {
  static constexpr std::string_view name = "size";
  using result = std::uint64_t;
  auto operator()(const auto& filter) const -> decltype(filter.size()) { return filter.size(); }
};

struct error_rate {
  static constexpr std::string_view name = "error_rate";
  using result = double;
  auto operator()(const auto& filter) const -> decltype(filter.error_rate()) {
    return filter.error_rate();
  }
};

struct error_rate_bound {
  static constexpr std::string_view name = "error_rate_bound";
  using result = double;
  auto operator()(const auto& filter) const -> decltype(filter.error_rate_bound()) {
    return filter.error_rate_bound();
  }
};

struct growth {
  static constexpr std::string_view name = "growth";
  using result = growth_options;
  auto operator()(const auto& filter) const -> decltype(filter.growth()) { return filter.growth(); }
};

struct shape {
  static constexpr std::string_view name = "shape";
  using result = geometry;
  auto operator()(const auto& filter) const -> decltype(filter.shape()) { return filter.shape(); }
};

struct slice_count {
  static constexpr std::string_view name = "slice_count";
  using result = std::uint64_t;
  auto operator()(const auto& filter) const -> decltype(filter.slice_count()) {
    return filter.slice_count();
  }
};

struct pending_erases {
  static constexpr std::string_view name = "pending_erases";
  using result = std::uint64_t;
  auto operator()(const auto& filter) const -> decltype(filter.pending_erases()) {
    return filter.pending_erases();
  }
};

struct saturated_counters {
  static constexpr std::string_view name = "saturated_counters";
  using result = std::uint64_t;
  auto operator()(const auto& filter) const -> decltype(filter.saturated_counters()) {
    return filter.saturated_counters();
  }
};

struct stats {
  static constexpr std::string_view name = "stats";
  using result = filter_stats;
  auto operator()(const auto& filter) const -> decltype(filter.stats()) { return filter.stats(); }
};

struct generations {
  static constexpr std::string_view name = "generations";
  using result = std::uint64_t;
  auto operator()(const auto& filter) const -> decltype(filter.generations()) {
    return filter.generations();
  }
};

struct horizon {
  static constexpr std::string_view name = "horizon";
  using result = std::uint64_t;
  auto operator()(const auto& filter) const -> decltype(filter.horizon()) {
    return filter.horizon();
  }
};

struct lifetime {
  static constexpr std::string_view name = "lifetime";
  using result = std::chrono::milliseconds;
  auto operator()(const auto& filter) const -> decltype(filter.lifetime()) {
    return filter.lifetime();
  }
};

struct count_many {
  static constexpr std::string_view name = "count_many";
  using result = std::vector<std::uint64_t>;

  std::span<const digest> digests;

  auto operator()(const auto& filter) const -> decltype(filter.count_many(digests)) {
    return filter.count_many(digests);
  }
};

// Queries that are not in `any_query`. `any_filter` answers each by other means, or lacks it.

struct count {
  digest hashed;

  auto operator()(const auto& filter) const -> decltype(filter.count(hashed)) {
    return filter.count(hashed);
  }
};

struct describe {
  auto operator()(const auto& filter) const -> decltype(filter.describe()) {
    return filter.describe();
  }
};

struct optimized_for {
  auto operator()(const auto& filter) const -> decltype(filter.optimized_for()) {
    return filter.optimized_for();
  }
};

struct bits {
  auto operator()(const auto& filter) const -> decltype(filter.bits()) { return filter.bits(); }
};

struct to_bits {
  static constexpr std::string_view name = "to_bits";
  auto operator()(const auto& filter) const -> decltype(filter.to_bits()) {
    return filter.to_bits();
  }
};

struct kind {
  auto operator()(const auto& filter) const -> decltype(filter.kind()) { return filter.kind(); }
};

struct can_erase {
  auto operator()(const auto& filter) const -> decltype(filter.can_erase()) {
    return filter.can_erase();
  }
};

// Modifications.

struct insert_copies {
  static constexpr std::string_view name = "inserting copies";
  using result = bool;

  digest hashed;
  copies times;

  auto operator()(auto& filter) const -> decltype(filter.insert(hashed, times)) {
    return filter.insert(hashed, times);
  }
};

struct advance {
  static constexpr std::string_view name = "advance";
  using result = void;
  auto operator()(auto& filter) const -> decltype(filter.advance()) { return filter.advance(); }
};

struct reserve {
  static constexpr std::string_view name = "reserve";
  using result = void;

  std::uint64_t keys;

  auto operator()(auto& filter) const -> decltype(filter.reserve(keys)) {
    return filter.reserve(keys);
  }
};

struct shrink_to_fit {
  static constexpr std::string_view name = "shrink_to_fit";
  using result = void;
  auto operator()(auto& filter) const -> decltype(filter.shrink_to_fit()) {
    return filter.shrink_to_fit();
  }
};

struct optimize {
  static constexpr std::string_view name = "optimize";
  using result = void;

  optimize_for goal;

  auto operator()(auto& filter) const -> decltype(filter.optimize(goal)) {
    return filter.optimize(goal);
  }
};

struct retry_pending_erases {
  static constexpr std::string_view name = "retry_pending_erases";
  using result = void;
  auto operator()(auto& filter) const -> decltype(filter.retry_pending_erases()) {
    return filter.retry_pending_erases();
  }
};

struct fold {
  static constexpr std::string_view name = "fold";
  using result = std::uint64_t;

  double target_rate;

  auto operator()(auto& filter) const -> decltype(filter.fold(target_rate)) {
    return filter.fold(target_rate);
  }
};

}  // namespace bloomery::detail::call

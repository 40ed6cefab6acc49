// Helpers for the tests of the compact filter: running a case in both forms, and measuring a
// filter's memory and false-positive rate.
#pragma once

#include <array>
#include <concepts>
#include <memory_resource>

#include <boost/test/unit_test.hpp>

#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/variants.hpp"

namespace bloomery::test {

using filter_type = compact_filter<key>;
using pooled_filter = compact_filter<key, default_hasher, std::pmr::polymorphic_allocator<word>>;

inline constexpr std::array both_goals{optimize_for::memory, optimize_for::speed};

/// Runs a test once for each form of filter.
template <std::invocable<optimize_for> Test>
void for_both_goals(Test run) {
  for (const optimize_for goal : both_goals) {
    BOOST_TEST_INFO_SCOPE("optimized for " << (goal == optimize_for::speed ? "speed" : "memory"));
    run(goal);
  }
}

/// Defines a test case that runs in both forms. Its body sees the form as `goal`, and `for_memory`
/// is true if that is `optimize_for::memory`.
#define BLOOMERY_TEST_BOTH_GOALS(name)                                                         \
  void name##_for(optimize_for goal, bool for_memory);                                         \
  BOOST_AUTO_TEST_CASE(name) {                                                                 \
    for_both_goals([](optimize_for goal) { name##_for(goal, goal == optimize_for::memory); }); \
  }                                                                                            \
  void name##_for(optimize_for goal, [[maybe_unused]] bool for_memory)

/// Returns a filter that has grown twentyfold to hold `random_keys(count)`.
inline filter_type filled_for(optimize_for goal, std::size_t count, double error_rate = 0.01) {
  filter_type filter(std::max<std::size_t>(1, count / 20), error_rate, goal);
  filter.insert_many(random_keys(count));
  return filter;
}

inline double bits_per_key(const filter_type& filter) {
  return 8 * static_cast<double>(filter.size_bytes()) / static_cast<double>(filter.size());
}

/// Checks that the estimated false-positive rate is within the bound. The estimate is exact, so the
/// measured rate must agree with it from both sides.
inline void check_rate(const filter_type& filter, std::size_t queries = 200'000) {
  const double rate = filter.estimated_error_rate();
  BOOST_CHECK_LE(rate, filter.error_rate_bound());
  const std::size_t measured = false_positives(filter, queries);
  BOOST_CHECK_LE(measured, most_false_positives(queries, rate));
  BOOST_CHECK_GE(static_cast<double>(most_false_positives(measured, 1) + 20),
                 0.9 * rate * static_cast<double>(queries));
}

/// A memory resource whose allocations throw `std::runtime_error` while `fails` is set.
struct failing_resource : std::pmr::memory_resource {
  bool fails = false;

  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    if (fails) throw std::runtime_error("the pool is closed");
    return std::pmr::new_delete_resource()->allocate(bytes, alignment);
  }
  void do_deallocate(void* memory, std::size_t bytes, std::size_t alignment) override {
    std::pmr::new_delete_resource()->deallocate(memory, bytes, alignment);
  }
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
    return this == &other;
  }
};

}  // namespace bloomery::test

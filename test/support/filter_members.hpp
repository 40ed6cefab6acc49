// Every member that the reference gives any filter, and a check that a wrapper has those of the
// filter that it wraps.
#pragma once

#include <cmath>
#include <concepts>
#include <set>
#include <string_view>
#include <type_traits>
#include <vector>

#include <boost/test/unit_test.hpp>

#include "bloomery/bloomery.hpp"
#include "support/keys.hpp"

namespace bloomery::test {

// A member's arguments may use `other`, a filter of the same type, and `parts`, a vector of those.
#define BLOOMERY_TEST_MEMBER(member, ...)                                                        \
  visit(#member, #member "(" #__VA_ARGS__ ")",                                                   \
        [](auto& filter, [[maybe_unused]] const auto& other, [[maybe_unused]] const auto& parts) \
            -> decltype(filter.member(__VA_ARGS__)) { return filter.member(__VA_ARGS__); })

/// Calls `visit(name, spelling, call)` for each member. `call(filter, other, parts)` is well formed
/// only if `filter` has the member.
template <class Visit>
void for_each_member(Visit visit) {
  BLOOMERY_TEST_MEMBER(may_contain, absent);
  BLOOMERY_TEST_MEMBER(may_contain_many, random_keys(50));
  BLOOMERY_TEST_MEMBER(prefetch, absent);
  BLOOMERY_TEST_MEMBER(digest_of, absent);
  BLOOMERY_TEST_MEMBER(hash_seed, );
  BLOOMERY_TEST_MEMBER(get_allocator, );
  BLOOMERY_TEST_MEMBER(size_bytes, );
  BLOOMERY_TEST_MEMBER(stats, );
  BLOOMERY_TEST_MEMBER(capacity, );
  BLOOMERY_TEST_MEMBER(max_capacity, );
  BLOOMERY_TEST_MEMBER(size, );
  BLOOMERY_TEST_MEMBER(error_rate, );
  BLOOMERY_TEST_MEMBER(error_rate_bound, );
  BLOOMERY_TEST_MEMBER(growth, );
  BLOOMERY_TEST_MEMBER(optimized_for, );
  BLOOMERY_TEST_MEMBER(shape, );
  BLOOMERY_TEST_MEMBER(slice_count, );
  BLOOMERY_TEST_MEMBER(pending_erases, );
  BLOOMERY_TEST_MEMBER(saturated_counters, );
  BLOOMERY_TEST_MEMBER(generations, );
  BLOOMERY_TEST_MEMBER(horizon, );
  BLOOMERY_TEST_MEMBER(lifetime, );
  BLOOMERY_TEST_MEMBER(bits, );
  BLOOMERY_TEST_MEMBER(to_bits, );
  BLOOMERY_TEST_MEMBER(count, absent);
  BLOOMERY_TEST_MEMBER(count_many, random_keys(50));
  BLOOMERY_TEST_MEMBER(estimated_size, );
  BLOOMERY_TEST_MEMBER(estimated_error_rate, );
  BLOOMERY_TEST_MEMBER(estimated_union_size, other);
  BLOOMERY_TEST_MEMBER(estimated_intersection_size, other);
  BLOOMERY_TEST_MEMBER(insert, absent);
  BLOOMERY_TEST_MEMBER(insert, absent, copies{3});
  BLOOMERY_TEST_MEMBER(insert_many, random_keys(50));
  BLOOMERY_TEST_MEMBER(erase, random_key(0));
  BLOOMERY_TEST_MEMBER(erase_many, random_keys(10, 1));
  BLOOMERY_TEST_MEMBER(advance, );
  BLOOMERY_TEST_MEMBER(retry_pending_erases, );
  BLOOMERY_TEST_MEMBER(intersect, other);
  BLOOMERY_TEST_MEMBER(merge, other);
  BLOOMERY_TEST_MEMBER(merge, other, max_error_rate{});
  BLOOMERY_TEST_MEMBER(merge, parts, max_error_rate{});
  BLOOMERY_TEST_MEMBER(shrink_to_fit, );
  BLOOMERY_TEST_MEMBER(reserve, 5000);
  BLOOMERY_TEST_MEMBER(optimize, optimize_for::speed);
  // These two come last, since the others need a filter of the first size that has keys.
  BLOOMERY_TEST_MEMBER(fold, 0.5);
  BLOOMERY_TEST_MEMBER(clear, );
}

#undef BLOOMERY_TEST_MEMBER

using member_names = std::set<std::string_view>;

template <class Expected, class Actual>
bool same_result(const Expected& expected, const Actual& actual) {
  if constexpr (std::floating_point<Expected>) {
    return std::abs(expected - actual) <= 1e-9 * expected;
  } else if constexpr (std::same_as<Expected, filter_stats>) {
    // A wrapper's bookkeeping differs, and the cells are what `size_bytes()` is tried for.
    return expected.kind == actual.kind && expected.keys == actual.keys &&
           expected.capacity == actual.capacity && expected.error_rate == actual.error_rate &&
           same_result(expected.current_error_rate, actual.current_error_rate) &&
           expected.overfull == actual.overfull;
  } else if constexpr (stored_filter<Expected>) {
    return saved_bytes(expected) == saved_bytes(actual);
  } else if constexpr (std::same_as<Actual, detail::no_allocator>) {
    return true;  // Mapped cells come from no allocator.
  } else {
    return expected == actual;
  }
}

/// Checks that `wrapper` has each member that `filter` has, with the same result, except exactly
/// those in `left_out`. Both start with the same keys, and so does each one's `other`.
template <class Filter, class Wrapper, class Other>
void check_has_members_of(Filter filter, Wrapper& wrapper, const Other& other,
                          const member_names& left_out) {
  const Filter original = filter;
  const std::vector<Filter> parts{original, original};
  const std::vector<Other> other_parts{other, other};
  for_each_member([&]<class Call>(std::string_view name, std::string_view spelling, Call call) {
    if constexpr (std::invocable<Call, Filter&, const Filter&, const std::vector<Filter>&>) {
      BOOST_TEST_INFO_SCOPE(spelling);
      constexpr bool wrapper_has_it =
          std::invocable<Call, Wrapper&, const Other&, const std::vector<Other>&>;
      BOOST_CHECK_EQUAL(wrapper_has_it, !left_out.contains(name));
      if constexpr (wrapper_has_it) {
        if constexpr (std::is_void_v<decltype(call(filter, original, parts))>) {
          call(filter, original, parts);
          call(wrapper, other, other_parts);
        } else {
          BOOST_CHECK(
              same_result(call(filter, original, parts), call(wrapper, other, other_parts)));
        }
        BOOST_CHECK(same_result(filter.estimated_size(), wrapper.estimated_size()));
        BOOST_CHECK_EQUAL(filter.capacity(), wrapper.capacity());
      }
    }
  });
}

}  // namespace bloomery::test

// Every variant of filter. One line here puts a new one through all of the contract suites.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <sstream>
#include <string>
#include <tuple>
#include <vector>

#include <boost/mp11/algorithm.hpp>
#include <boost/test/unit_test.hpp>

#include "bloomery/bloomery.hpp"
#include "bloomery/file.hpp"
#include "support/clock.hpp"
#include "support/keys.hpp"

namespace bloomery::test {

using key = std::uint64_t;

using variants = std::tuple<                         //
    standard_filter<key>,                            //
    partitioned_filter<key>,                         //
    blocked_filter<key>,                             //
    counting_filter<key>,                            //
    counting_filter<key, layout::partitioned>,       //
    counting_filter<key, layout::blocked>,           //
    scalable_filter<key>,                            //
    scalable_filter<key, layout::classic>,           //
    scalable_filter<key, layout::partitioned>,       //
    scalable_counting_filter<key>,                   //
    scalable_counting_filter<key, layout::classic>,  //
    window_filter<key>,                              //
    expiring_filter<key, still_clock>,               //
    concurrent_filter<key>,                          //
    concurrent_counting_filter<key>,                 //
    concurrent_scalable_filter<key>,                 //
    compact_filter<key>,                             //
    concurrent_compact_filter<key>>;

template <class Filter>
concept erases = requires(Filter filter) {
  filter.erase(key{});
};
template <class Filter>
concept merges = requires(Filter filter) {
  filter.merge(filter);
};
template <class Filter>
concept fixed_size = requires(Filter filter) {
  filter.shape();
};
template <class Filter>
concept grows = requires(Filter filter) {
  filter.growth();
};

// A test runs on the variants that it concerns, and on no other.
template <class Filter>
using is_erasing = std::bool_constant<erases<Filter>>;
template <class Filter>
using is_merging = std::bool_constant<merges<Filter>>;
template <class Filter>
using is_growing = std::bool_constant<grows<Filter>>;
using erasing_variants = boost::mp11::mp_copy_if<variants, is_erasing>;
using merging_variants = boost::mp11::mp_copy_if<variants, is_merging>;
using growing_variants = boost::mp11::mp_copy_if<variants, is_growing>;

/// Makes filters of one type and, if that has two forms, of one form.
template <class Filter>
struct maker {
  optimize_for goal = optimize_for::memory;

  /// `more` is what may follow the rate in the constructor.
  template <class... More>
  Filter operator()(std::uint64_t capacity, double error_rate, const More&... more) const {
    if constexpr (detail::has_forms<Filter>) {
      if (goal != optimize_for::memory) return Filter(capacity, error_rate, goal, more...);
    }
    return Filter(capacity, error_rate, more...);
  }

  /// Empty, and meant for `count` keys. One that can grow has to, to hold them.
  Filter for_keys(std::uint64_t count, double error_rate = 0.01, seed salt = {}) const {
    return (*this)(grows<Filter> ? std::max<std::uint64_t>(1, count / 20) : count, error_rate,
                   salt);
  }

  /// Holding `random_keys(count)`.
  Filter filled(std::size_t count, double error_rate = 0.01, seed salt = {}) const {
    Filter filter = for_keys(count, error_rate, salt);
    filter.insert_many(random_keys(count));
    return filter;
  }
};

/// Runs `check` with a maker for each form that the type has.
template <class Filter, std::invocable<const maker<Filter>&> Check>
void in_each_form(Check check) {
  check(maker<Filter>());
  if constexpr (detail::has_forms<Filter>) {
    BOOST_TEST_INFO_SCOPE("optimized for speed");
    check(maker<Filter>{optimize_for::speed});
  }
}

template <class Filter>
Filter filter_for(std::uint64_t count, double error_rate = 0.01, seed salt = {}) {
  return maker<Filter>().for_keys(count, error_rate, salt);
}

template <class Filter>
Filter filled(std::size_t count, double error_rate = 0.01, seed salt = {}) {
  return maker<Filter>().filled(count, error_rate, salt);
}

template <class Filter, class Key>
bool holds_all(const Filter& filter, const std::vector<Key>& keys) {
  return filter.may_contain_many(keys).all();
}

template <class Filter>
std::size_t false_positives(const Filter& filter, std::size_t queries) {
  return filter.may_contain_many(random_keys(queries, absent)).count();
}

template <class Filter>
std::string saved(const Filter& filter) {
  std::ostringstream out;
  save(filter, out);
  return out.str();
}

}  // namespace bloomery::test

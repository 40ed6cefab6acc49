// Batches that are large enough to be sorted by region.
#include <algorithm>
#include <memory>
#include <stdexcept>

#include <boost/test/unit_test.hpp>

#include "bloomery/counting_filter.hpp"
#include "bloomery/partitioned_filter.hpp"
#include "bloomery/standard_filter.hpp"
#include "support/heap.hpp"
#include "support/keys.hpp"
#include "support/variants.hpp"

namespace bloomery::test {
namespace {

using sorting_kinds =
    std::tuple<standard_filter<key>, partitioned_filter<key>, counting_filter<key>>;

template <class Filter>
Filter of_17_mebibytes() {
  return Filter(
      geometry{.cells = (std::uint64_t{17} << 23) / Filter::cell_type::bits, .probes = 7});
}

/// More than the scratch holds, with repeats near and far, and one key that floods its region.
std::vector<key> many_keys() {
  std::vector<key> keys = random_keys(700'000);
  for (std::size_t at = 9; at < keys.size(); at += 5) {
    keys[at] = at % 3 == 0 ? keys[at - 3] : at % 3 == 1 ? keys[at / 2] : 7;
  }
  return keys;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(large_batches)

BOOST_AUTO_TEST_CASE_TEMPLATE(have_the_words_and_answers_of_the_loop, Filter, sorting_kinds) {
  const std::vector<key> keys = many_keys();
  const auto answers = std::make_unique<bool[]>(keys.size());
  Filter looped = of_17_mebibytes<Filter>();
  std::vector<bool> expected;
  expected.reserve(keys.size());
  for (const key each : keys) expected.push_back(looped.insert(each));

  Filter sorted = of_17_mebibytes<Filter>();
  {
    const heap_watch heap;
    sorted.insert_many(keys);
    BOOST_CHECK_GT(heap.peak_bytes(), 1'000'000U);
    BOOST_CHECK_LE(heap.peak_bytes(), sorted.size_bytes() / 4);
  }
  BOOST_CHECK(sorted == looped);

  sorted.clear();
  sorted.insert_many(keys, {answers.get(), keys.size()});
  BOOST_CHECK(sorted == looped);
  BOOST_CHECK(std::equal(expected.begin(), expected.end(), answers.get()));

  const heap_watch heap;
  sorted.may_contain_many(keys, {answers.get(), keys.size()});
  BOOST_CHECK_EQUAL(heap.peak_bytes(), 0U);
}

BOOST_AUTO_TEST_CASE(do_without_scratch_that_cannot_be_had) {
  const std::vector<key> keys = many_keys();
  auto expected = of_17_mebibytes<standard_filter<key>>();
  expected.insert_many(keys);
  for (const std::size_t granted : {0U, 1U}) {
    auto filter = of_17_mebibytes<standard_filter<key>>();
    {
      const heap_watch heap;
      heap_watch::fail_after(granted);
      filter.insert_many(keys);
    }
    BOOST_CHECK(filter == expected);
  }
}

BOOST_AUTO_TEST_CASE(keep_the_keys_that_came_before_an_exception) {
  struct failing {
    struct iterator {
      using value_type = key;
      using difference_type = std::ptrdiff_t;
      key at;
      key operator*() const { return at < 10'240 ? at : throw std::runtime_error("no more"); }
      iterator& operator++() {
        ++at;
        return *this;
      }
      iterator operator++(int) { return {at++}; }
      bool operator==(const iterator&) const = default;
    };
    [[nodiscard]] iterator begin() const { return {0}; }
    [[nodiscard]] iterator end() const { return {size()}; }
    [[nodiscard]] std::size_t size() const { return 500'000; }
  };
  auto filter = of_17_mebibytes<standard_filter<key>>();
  BOOST_CHECK_THROW(filter.insert_many(failing{}), std::runtime_error);
  BOOST_CHECK(filter.may_contain_many(sequential_keys(10'240)).all());
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

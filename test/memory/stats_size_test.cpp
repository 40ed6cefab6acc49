// `stats().size_bytes` against the heap, and the memory that it takes to let a filter grow on.
#include <boost/test/unit_test.hpp>

#include "support/heap.hpp"
#include "support/variants.hpp"

namespace bloomery::test {

BOOST_AUTO_TEST_SUITE(memory_in_stats)

// The stats leave out what the allocator adds to align each block of cells.
BOOST_AUTO_TEST_CASE_TEMPLATE(stats_count_the_object_and_its_heap, Filter, variants) {
  for (const std::size_t count : {5U, 30'000U}) {
    const std::vector<key> keys = random_keys(count);
    const heap_watch heap;
    auto filter = filter_for<Filter>(count);
    filter.insert_many(keys);
    const std::size_t real = sizeof filter + heap.live_bytes();
    const std::size_t blocks = filter.describe().slices.size() + 1;
    BOOST_CHECK_LE(filter.stats().size_bytes, real);
    BOOST_CHECK_GE(filter.stats().size_bytes + blocks * 2 * cache_line_bytes, real);
  }
}

using adopting_variants =
    std::tuple<scalable_filter<key>, scalable_counting_filter<key, layout::classic>,
               concurrent_scalable_filter<key>>;

BOOST_AUTO_TEST_CASE_TEMPLATE(growing_on_copies_no_cell_and_a_failure_loses_no_key, Filter,
                              adopting_variants) {
  const std::vector<key> keys = random_keys(4000);
  typename Filter::fixed_type fixed(keys, 0.01);
  const word* const cells = fixed.slice_words().front().data();
  for (std::size_t allowed = 0;; ++allowed) {
    try {
      const heap_watch heap;
      heap_watch::fail_after(allowed);
      // NOLINTNEXTLINE(bugprone-use-after-move): a failure leaves it as it was.
      const Filter grown(std::move(fixed));
      heap_watch::fail_after(1000);
      BOOST_CHECK_EQUAL(grown.slice_words().front().data(), cells);
      BOOST_CHECK(holds_all(grown, keys));
      BOOST_CHECK_GT(allowed, 0U);
      return;
    } catch (const std::bad_alloc&) {
      BOOST_REQUIRE(holds_all(fixed, keys));
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

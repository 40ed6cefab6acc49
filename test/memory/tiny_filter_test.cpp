// All the memory of a compact filter, from one key to millions: its object and its heap.
#include <memory_resource>

#include <boost/serialization/vector.hpp>
#include <boost/test/unit_test.hpp>

#include "support/archives.hpp"
#include "support/files.hpp"
#include "support/heap.hpp"
#include "support/variants.hpp"

namespace bloomery::test {
namespace {

using compact_variants = std::tuple<compact_filter<key>, concurrent_compact_filter<key>>;

template <class Filter>
std::uint64_t heap_bytes_of(const Filter& filter) {
  return detail::core_access::of(filter).heap_bytes();
}

/// Checks the filter that `make` returns, after it has been given five keys. The limit leaves space
/// for what malloc adds to each block.
template <class Filter, std::invocable Make>
void check_tiny(Make make) {
  const heap_watch heap;
  Filter filter = make();
  for (key k = 0; k < 5; ++k) filter.insert(k);
  const std::size_t bytes = sizeof filter + heap.live_bytes();
  BOOST_CHECK_LE(bytes, Filter::access_type::concurrent ? 1000U - 3 * 16 : 330U - 2 * 16);
  BOOST_CHECK_LT(saved_size(filter), 500U);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(tiny_filters)

BOOST_AUTO_TEST_CASE_TEMPLATE(five_keys_take_330_or_1000_bytes, Filter, compact_variants) {
  check_tiny<Filter>([] { return Filter(); });
  in_each_form<Filter>([](const maker<Filter>& make) {
    for (const std::uint64_t capacity : {1U, 5U, 8U, 16U, 100U, 1000U}) {
      check_tiny<Filter>([&] { return make(capacity, 0.01); });
      check_tiny<Filter>([&] { return load<Filter>(saved_bytes(make(capacity, 1e-9))); });
    }
  });
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_filter_that_has_grown_is_tiny_again, Filter, compact_variants) {
  constexpr bool is_concurrent = Filter::access_type::concurrent;
  const std::uint64_t tiny = heap_bytes_of(Filter(5, 0.01));
  in_each_form<Filter>([&](const maker<Filter>& make) {
    for (const std::size_t keys : {30U, 5000U}) {
      Filter cleared = make(1000, 0.01);
      cleared.insert_many(random_keys(keys));
      Filter erased = cleared;
      cleared.clear();
      erased.erase_many(random_keys(keys - 5));
      if (is_concurrent) erased.shrink_to_fit();
      // A concurrent filter keeps the locks of its stripes, and a copy of it does not.
      for (const Filter* const filter : {&cleared, &erased}) {
        BOOST_CHECK_LE(heap_bytes_of(*filter), is_concurrent ? 14'000 : tiny);
        BOOST_CHECK_EQUAL(heap_bytes_of(Filter(*filter)), tiny);
      }
    }
  });
}

BOOST_AUTO_TEST_CASE_TEMPLATE(memory_follows_the_keys_with_no_step_past_twice, Filter,
                              compact_variants) {
  in_each_form<Filter>([](const maker<Filter>& make) {
    for (const auto& [capacity, rate, keys] :
         {std::tuple(1U, 0.01, 2'000'000U), std::tuple(1024U, 0.01, 10'000U),
          std::tuple(100U, 1e-6, 10'000U)}) {
      double largest_step = 0;
      double most_per_key = 0;
      const heap_watch heap;
      Filter filter = make(capacity, rate);
      auto before = static_cast<double>(sizeof filter + heap.live_bytes());
      for (key k = 1; k <= keys; ++k) {
        filter.insert(k);
        const auto now = static_cast<double>(sizeof filter + heap.live_bytes());
        largest_step = std::max(largest_step, now / before);
        most_per_key = std::max(most_per_key, (now - 1000) / static_cast<double>(k));
        before = now;
      }
      BOOST_CHECK_LE(largest_step, 2);
      BOOST_CHECK_LE(most_per_key, 32);
    }
  });
}

using counted_variants = boost::mp11::mp_push_back<
    compact_variants, compact_filter<key, default_hasher, std::allocator<word>>,
    compact_filter<key, default_hasher, std::pmr::polymorphic_allocator<word>>>;

BOOST_AUTO_TEST_CASE_TEMPLATE(heap_bytes_is_what_the_heap_has_handed_out, Filter,
                              counted_variants) {
  const std::vector<key> keys = random_keys(250'000);
  for (const std::size_t count : {0U, 5U, 200U, 3000U, 250'000U}) {
    std::vector<std::pair<std::uint64_t, std::uint64_t>> reported_and_real;
    reported_and_real.reserve(4);
    {
      const heap_watch heap;
      Filter filter;
      const auto note = [&] {
        reported_and_real.emplace_back(heap_bytes_of(filter), heap.live_bytes());
      };
      note();
      filter.insert_many(std::span(keys).first(count));
      note();
      filter.erase_many(std::span(keys).first(count / 2));
      note();
      filter.clear();
      note();
    }
    for (const auto& [reported, real] : reported_and_real) BOOST_CHECK_EQUAL(reported, real);
  }
}

BOOST_AUTO_TEST_CASE(the_heap_bytes_of_a_view_include_the_words_that_it_refers_to) {
  for (const std::size_t count : {5U, 250'000U}) {
    const std::string stored = saved(filled<compact_filter<key>>(count));
    const heap_watch heap;
    const auto view = map<compact_filter<key>>(bytes_of(stored));
    const std::size_t real = heap.live_bytes();
    BOOST_CHECK_EQUAL(heap_bytes_of(view), real + view.size_bytes());
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(many_tiny_filters_load_from_an_archive_into_their_own_size, Filter,
                              compact_variants) {
  std::vector<Filter> tenants(2000);
  for (std::size_t i = 0; i < tenants.size(); ++i) tenants[i].insert_many(random_keys(5, 5 * i));
  const std::string archive = binary_archive::write(0, tenants);
  BOOST_CHECK_LT(archive.size(), 450 * tenants.size());
  std::vector<Filter> loaded;
  const heap_watch heap;
  binary_archive::read(0, archive, loaded);
  const std::size_t peak = heap.peak_bytes();
  BOOST_CHECK(loaded == tenants);
  const std::size_t each = sizeof(Filter) + heap_bytes_of(tenants[0]);
  BOOST_CHECK_LT(peak, each * tenants.size() + archive.size() + 100'000);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

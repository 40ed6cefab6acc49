// Tests what `guava_filter` and `parquet_filter` both guarantee.
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <system_error>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "bloomery/bloomery.hpp"
#include "bloomery/interop/guava.hpp"
#include "bloomery/interop/parquet.hpp"
#include "support.hpp"
#include "support/keys.hpp"

namespace bloomery::test {
namespace {

using formats = std::tuple<guava_filter<std::uint64_t>, parquet_filter<std::uint64_t>>;

template <detail::interop::interop_filter Filter>
Filter filter_with(const std::vector<std::uint64_t>& keys, std::uint64_t capacity = 1000) {
  Filter filter(capacity, 0.01);
  filter.insert_many(keys);
  return filter;
}

/// Checks that batch calls give the same answers and bits as a loop over single keys. Keys repeat,
/// some within one chunk, and their count is no multiple of the chunk size.
template <detail::interop::interop_filter Filter>
void check_batches_match_single_keys(const Filter& empty) {
  std::vector<std::uint64_t> keys = random_keys(2501);
  for (std::size_t i = 0; i < 1200; ++i) keys[2 * i + 1] = keys[i];
  const std::vector<std::uint64_t> queries = random_keys(5003);
  const auto was_new = std::make_unique<bool[]>(keys.size());
  Filter single = empty;
  Filter with_answers = empty;
  Filter without_answers = empty;
  with_answers.insert_many(keys, std::span(was_new.get(), keys.size()));
  without_answers.insert_many(keys);
  const boost::dynamic_bitset<> present = without_answers.may_contain_many(queries);

  std::size_t differences = 0;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (single.insert(keys[i]) != was_new[i]) ++differences;
  }
  for (std::size_t i = 0; i < queries.size(); ++i) {
    if (single.may_contain(queries[i]) != present[i]) ++differences;
  }
  BOOST_TEST(differences == 0U);
  BOOST_CHECK(with_answers == single);
  BOOST_CHECK(without_answers == single);
  BOOST_CHECK(without_answers.may_contain_many(keys).all());
}

BOOST_AUTO_TEST_SUITE(contract)

BOOST_AUTO_TEST_CASE_TEMPLATE(an_unallocated_filter_merges_with_any, Filter, formats) {
  const auto other = filter_with<Filter>(random_keys(100), 5000);
  Filter merged;
  merged.merge(other);
  merged.merge(Filter());
  BOOST_CHECK(merged == other);
}

BOOST_AUTO_TEST_CASE(batches_match_single_keys_under_every_kernel) {
  const std::string_view original_kernel = kernel_name();
  for (const std::string_view name : supported_kernels()) {
    BOOST_TEST_MESSAGE("kernel " << name);
    use_kernel(name);
    // One block, an odd number of blocks, and a filter so large that batches prefetch.
    for (const std::uint64_t cells : {256U, 256U * 61, 256U * 40'001}) {
      check_batches_match_single_keys(parquet_filter<std::uint64_t>(geometry{.cells = cells}));
      for (const std::uint32_t probes : {1U, 7U, 255U}) {
        for (const guava_strategy strategy :
             {guava_strategy::murmur128_mitz_32, guava_strategy::murmur128_mitz_64}) {
          check_batches_match_single_keys(guava_filter<std::uint64_t>({cells, probes}, strategy));
        }
      }
    }
  }
  use_kernel(original_kernel);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(files_streams_and_spans_hold_the_same_bytes, Filter, formats) {
  const auto filter = filter_with<Filter>(random_keys(1000), 500'000);  // Many I/O buffers long.
  const std::string bytes = saved(filter);
  BOOST_TEST(saved_size(filter) == bytes.size());

  const scratch_directory directory;
  save(filter, directory / "filter");
  BOOST_CHECK(contents_of(directory / "filter") == bytes);
  BOOST_CHECK(load<Filter>(directory / "filter") == filter);

  std::string buffer(bytes.size(), '?');
  const std::span<std::byte> destination = std::as_writable_bytes(std::span(buffer));
  check_throws<std::length_error>([&] { return save(filter, destination.subspan(1)); }, {"room"});
  BOOST_TEST(buffer.find_first_not_of('?') == std::string::npos);
  BOOST_TEST(save(filter, destination) == bytes.size());
  BOOST_CHECK(buffer == bytes);
  BOOST_CHECK(load<Filter>(destination) == filter);

  check_throws<std::system_error>([&] { save(Filter(), directory / "filter", if_exists::refuse); });
  check_throws<std::system_error>([&] { return load<Filter>(directory / "none"); }, {"none"});
}

BOOST_AUTO_TEST_CASE_TEMPLATE(filters_follow_one_another_in_a_stream, Filter, formats) {
  const auto first = filter_with<Filter>({1, 2, 3});
  const auto second = filter_with<Filter>({4}, 10);
  std::istringstream in(saved(first) + saved(second) + "!");
  BOOST_CHECK(load<Filter>(in) == first);
  BOOST_CHECK(load<Filter>(in) == second);
  BOOST_TEST(in.get() == '!');
}

BOOST_AUTO_TEST_CASE_TEMPLATE(only_an_offset_allows_other_data, Filter, formats) {
  const auto filter = filter_with<Filter>({1, 2, 3});
  const std::string data = "odd" + saved(filter) + "rest";
  const scratch_directory directory;
  set_contents(directory / "data", data);
  BOOST_CHECK(load<Filter>(bytes_of(data), at_offset{3}) == filter);
  BOOST_CHECK(load<Filter>(directory / "data", at_offset{3}) == filter);
  check_throws<format_error>([&] { return load<Filter>(bytes_of(data).subspan(3)); }, {"too long"});
  for (const std::uint64_t offset : {data.size(), data.size() + 1, ~std::size_t{0}}) {
    check_throws<format_error>([&] { return load<Filter>(directory / "data", at_offset{offset}); });
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(every_truncation_is_refused, Filter, formats) {
  const std::string bytes = saved(filter_with<Filter>({1, 2, 3}, 40));
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    check_refused<Filter>(bytes.substr(0, size), "cut short");
  }
}

// With no checksum, some damage gives another valid filter, which must then be safe to use.
BOOST_AUTO_TEST_CASE_TEMPLATE(a_damaged_header_is_refused_or_usable, Filter, formats) {
  const auto filter = filter_with<Filter>({1, 2, 3}, 40);
  const std::string bytes = saved(filter);
  for (std::size_t i = 0; i < bytes.size() - filter.size_bytes(); ++i) {
    for (int value = 0; value < 256; ++value) {
      std::string damaged = bytes;
      damaged[i] = static_cast<char>(value);
      std::istringstream in(damaged);
      try {
        auto loaded = load<Filter>(in);
        loaded.insert(4);
        BOOST_CHECK(loaded.may_contain(4));
        BOOST_CHECK(loaded.size_bytes() < bytes.size());
      } catch (const format_error&) {
        BOOST_CHECK(damaged != bytes);
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(each_format_refuses_the_others) {
  const std::string guava = saved(guava_filter<int>());
  const std::string parquet = saved(parquet_filter<int>());
  std::ostringstream native;
  save(standard_filter<int>(), native);
  check_refused<guava_filter<int>>(parquet, "Guava");
  check_refused<guava_filter<int>>(native.str(), "Guava");
  check_refused<parquet_filter<int>>(guava, "Parquet");
  check_refused<parquet_filter<int>>(native.str(), "Parquet");
}

BOOST_AUTO_TEST_CASE_TEMPLATE(merge_is_the_filter_of_both_sets, Filter, formats) {
  const auto first = filter_with<Filter>(random_keys(600));
  auto both = filter_with<Filter>(random_keys(600, 400));
  both.merge(first);
  BOOST_CHECK(both == filter_with<Filter>(random_keys(1000)));
  BOOST_TEST(std::abs(both.estimated_size() - 1000) < 40);
  both.intersect(first);
  BOOST_CHECK(both == first);
  check_throws<std::invalid_argument>([&] { both.merge(Filter(9000, 0.01)); }, {"cells"});
}

BOOST_AUTO_TEST_CASE_TEMPLATE(the_estimated_rate_is_the_measured_one, Filter, formats) {
  constexpr std::size_t queries = 200'000;
  for (const std::size_t count : {50'000U, 150'000U}) {  // At capacity, and overfull.
    const auto filter = filter_with<Filter>(sequential_keys(count), 50'000);
    const std::size_t false_positives =
        filter.may_contain_many(sequential_keys(queries, absent)).count();
    const double expected = queries * filter.estimated_error_rate();
    // Four standard deviations of the count, and 3% for how one filter differs from the mean.
    BOOST_TEST(std::abs(static_cast<double>(false_positives) - expected) <
               4 * std::sqrt(expected) + 0.03 * expected);
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_filter_from_keys_is_sized_for_them_and_has_stats, Filter, formats) {
  using key_list = std::vector<typename Filter::key_type>;
  BOOST_CHECK(Filter(key_list(), 0.01) == Filter(1, 0.01));
  key_list keys(1000);
  std::iota(keys.begin(), keys.end(), 0);
  const Filter filter(keys, 0.01);
  BOOST_CHECK(filter.shape() == Filter::plan(1000, 0.01));
  BOOST_CHECK(filter.may_contain_many(keys).all());
  const filter_stats now = filter.stats();
  BOOST_CHECK_EQUAL(now.kind, Filter::layout_type::name);
  BOOST_CHECK_CLOSE(static_cast<double>(now.keys), 1000, 5);
  BOOST_CHECK(!now.overfull);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(bad_parameters_are_named, Filter, formats) {
  for (const double rate : {0.0, 1.0, 2.0, -1.0, std::numeric_limits<double>::quiet_NaN()}) {
    check_throws<std::invalid_argument>([&] { return Filter(10, rate); }, {"error rate"});
  }
  check_throws<std::length_error>([] { return Filter(1ULL << 60, 0.01); }, {"capacity"});
  check_throws<std::invalid_argument>([] { return Filter(geometry{0, 8}); }, {"cells"});
  check_throws<std::invalid_argument>([] { return Filter(geometry{256, 256}); }, {"256"});
  check_throws<std::length_error>([] { return Filter(geometry{1ULL << 37, 8}); }, {"limit"});
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_seed_is_refused_and_not_ignored, Filter, formats) {
  static_assert(!std::is_constructible_v<Filter, std::uint64_t, double, seed>);
  static_assert(!std::is_constructible_v<Filter, geometry, seed>);
  check_throws<std::invalid_argument>([] { return typename Filter::hasher{}(1, seed{42}); },
                                      {"seed", "42"});
}

BOOST_AUTO_TEST_CASE_TEMPLATE(an_unallocated_filter_is_empty_and_usable, Filter, formats) {
  static_assert(std::regular<Filter> && std::is_nothrow_move_constructible_v<Filter>);
  Filter filter;
  BOOST_CHECK(filter.may_contain_many({1, 2}).none());
  BOOST_CHECK(saved(filter) == saved(Filter(default_capacity, default_error_rate)));
  filter.insert_many({1, 2});
  BOOST_CHECK(filter == filter_with<Filter>({1, 2}, default_capacity));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace bloomery::test

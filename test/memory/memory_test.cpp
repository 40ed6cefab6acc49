// Peak memory of saving, loading and merging, and the strong exception guarantee when an
// allocation fails.
#include <array>

#include <boost/test/unit_test.hpp>

#include "bloomery/any_filter.hpp"
#include "support/archives.hpp"
#include "support/checks.hpp"
#include "support/compact_tables.hpp"
#include "support/files.hpp"
#include "support/heap.hpp"
#include "support/variants.hpp"

namespace bloomery::test {
namespace {

/// Fails each allocation of `change` in turn. Every failure has to leave the filter as it was.
template <class Filter, std::invocable<Filter&> Change>
void check_all_or_nothing(const Filter& before, Change change) {
  Filter expected = before;
  change(expected);
  for (std::size_t allowed = 0;; ++allowed) {
    Filter filter = before;
    try {
      const heap_watch heap;
      heap_watch::fail_after(allowed);
      change(filter);
    } catch (const std::bad_alloc&) {
      BOOST_REQUIRE(filter == before);
      BOOST_REQUIRE(filter.describe() == before.describe());
      continue;
    }
    BOOST_CHECK(filter == expected);
    BOOST_CHECK_GT(allowed, 0U);
    return;
  }
}

template <std::invocable Action>
std::size_t peak_heap_bytes(Action action) {
  const heap_watch heap;
  static_cast<void>(action());
  return heap.peak_bytes();
}

}  // namespace

BOOST_AUTO_TEST_SUITE(memory)

BOOST_AUTO_TEST_CASE_TEMPLATE(a_failed_allocation_leaves_the_filter_unchanged, Filter, variants) {
  const auto small = filled<Filter>(100);
  const auto large = filled<Filter>(3000, 0.001);
  const std::string stored = saved(large);
  check_all_or_nothing(small, [&](Filter& filter) { filter = large; });
  check_all_or_nothing(small, [&](Filter& filter) { filter = load<Filter>(bytes_of(stored)); });
  check_all_or_nothing(Filter(), [](Filter& filter) { filter.insert(1); });
  if constexpr (fixed_size<Filter>) {
    check_all_or_nothing(large, [](Filter& filter) { filter.fold(0.9); });
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_failed_merge_or_growth_leaves_the_filter_unchanged, Filter,
                              growing_variants) {
  const auto small = filled<Filter>(100);
  const auto large = filled<Filter>(3000, 0.001);
  check_all_or_nothing(small, [&](Filter& filter) { filter.merge(large); });
  Filter full = small;
  key next = absent;
  Filter ahead = small;
  ahead.insert(next);
  while (ahead.size_bytes() == small.size_bytes()) {
    full.insert(next++);
    ahead.insert(next);
  }
  check_all_or_nothing(full, [next](Filter& filter) { filter.insert(next); });
}

using compact_kinds = std::tuple<compact_filter<key>, concurrent_compact_filter<key>>;

BOOST_AUTO_TEST_CASE_TEMPLATE(a_failed_change_between_array_and_tables_changes_nothing, Filter,
                              compact_kinds) {
  const auto tiny = filled<Filter>(5);
  check_all_or_nothing(tiny, [](Filter& filter) { filter.reserve(2000); });
  check_all_or_nothing(tiny, [&](Filter& filter) { filter.merge(tiny); });
  Filter probe = tiny;
  key next = absent;
  while (has_array(probe)) probe.insert(next++);
  Filter full = tiny;
  full.insert_many(sequential_keys(next - 1 - absent, absent));
  check_all_or_nothing(full, [next](Filter& filter) { filter.insert(next - 1); });
  check_all_or_nothing(probe, [](Filter& filter) { filter.clear(); });
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_batch_of_lookups_allocates_nothing, Filter, variants) {
  const auto filter = filled<Filter>(3000);
  const std::vector<key> keys = random_keys(3000);
  std::array<bool, 3000> answers{};
  BOOST_CHECK_EQUAL(peak_heap_bytes([&] { filter.may_contain_many(keys, answers); }), 0U);
}

BOOST_AUTO_TEST_CASE(a_merge_does_not_copy_the_existing_slices) {
  auto sum = filled<scalable_filter<key>>(500'000);
  const auto part = filled<scalable_filter<key>>(1000);
  BOOST_CHECK_LE(peak_heap_bytes([&] { sum.merge(part); }), sum.size_bytes() / 50);
}

BOOST_AUTO_TEST_CASE(loading_peaks_near_the_filters_size) {
  using filter_type = blocked_filter<key>;
  const scratch_directory scratch;
  const filter_type filter(geometry{.cells = 1U << 29, .probes = 8});
  const std::size_t size = filter.size_bytes();
  BOOST_CHECK_LE(peak_heap_bytes([&] { save(filter, scratch / "filter"); }), size / 100);
  BOOST_CHECK_LE(peak_heap_bytes([&] { return load<filter_type>(scratch / "filter"); }),
                 size * 104 / 100);
  BOOST_CHECK_LE(peak_heap_bytes([&] { return map<filter_type>(scratch / "filter"); }), 10'000U);
  std::ifstream stream(scratch / "filter", std::ios::binary);
  BOOST_CHECK_LE(peak_heap_bytes([&] { return load<filter_type>(stream); }), size * 114 / 100);
  BOOST_CHECK_LE(peak_heap_bytes([&] { return filter_type::plan(100'000'000'000, 0.01); }), 0U);
}

BOOST_AUTO_TEST_CASE(a_compact_filter_is_saved_and_loaded_without_a_second_copy) {
  using filter_type = concurrent_compact_filter<key>;
  const scratch_directory scratch;
  const auto filter = filled<filter_type>(1'000'000);
  const std::size_t size = filter.size_bytes();
  BOOST_CHECK_LE(peak_heap_bytes([&] { save(filter, scratch / "filter"); }), size / 25);
  BOOST_CHECK_LE(peak_heap_bytes([&] { return load<filter_type>(scratch / "filter"); }),
                 size * 125 / 100);
}

BOOST_AUTO_TEST_CASE(an_erase_works_without_the_memory_to_shrink) {
  auto filter = filled<compact_filter<key>>(5000);
  const std::uint64_t size = filter.size_bytes();
  for (const key erased : random_keys(4000)) {
    const heap_watch heap;
    heap_watch::fail_after(0);
    filter.erase(erased);
  }
  BOOST_CHECK_EQUAL(filter.size_bytes(), size);
  BOOST_CHECK_EQUAL(filter.size(), 1000U);
  BOOST_CHECK(holds_all(filter, random_keys(1000, 4000)));
}

BOOST_AUTO_TEST_CASE(a_forged_size_costs_memory_only_in_proportion_to_the_bytes_read) {
  using filter_type = standard_filter<key>;
  descriptor forged = filter_type(10, 0.1).describe();
  forged.slices[0].shape = layout::classic::fit({.cells = std::uint64_t{1} << 40, .probes = 7});
  const std::vector<word> words(125'000);
  const std::array slices{std::span<const word>(words)};
  const auto write = [&](const byte_sink& sink) { write_image(forged, slices, sink); };
  std::stringstream stream;
  write_stream(stream, write);
  const std::string bytes = stream.str();

  std::string archive = binary_archive::write(0, filter_type());
  archive.resize(archive.size() - saved_size(filter_type()) - sizeof(std::uint64_t));
  const std::uint64_t claimed = image_size(forged);
  archive.append(reinterpret_cast<const char*>(&claimed), sizeof claimed).append(bytes);

  const auto peak_when_refused = [](auto open) {
    return peak_heap_bytes([&] { check_throws<format_error>(open, {"cut short"}); });
  };
  filter_type target;
  BOOST_CHECK_LE(peak_when_refused([&] { return load<filter_type>(bytes_of(bytes)); }), 10'000U);
  BOOST_CHECK_LE(peak_when_refused([&] { return load<filter_type>(stream); }), 10 * bytes.size());
  BOOST_CHECK_LE(peak_when_refused([&] { binary_archive::read(0, archive, target); }),
                 11 * bytes.size());
}

BOOST_AUTO_TEST_CASE(a_filter_of_many_parts_asks_for_all_of_its_memory_before_it_touches_any) {
  const auto refused_at_once = [](const std::function<void()>& construct) {
    const heap_watch heap;
    heap_watch::limit_to(std::size_t{200} << 20);
    check_throws<std::bad_alloc>(construct);
    BOOST_CHECK_LT(heap.peak_bytes(), 1U << 20);
  };
  refused_at_once([] { const compact_filter<key> filter(100'000'000'000, 0.01); });
  refused_at_once([] { const concurrent_compact_filter<key> filter(1'000'000'000, 0.01); });
  refused_at_once([] { compact_filter<key>(10, 0.01).reserve(1'000'000'000); });
  refused_at_once([] { const window_filter<key> filter(200'000'000, 0.01); });
  refused_at_once([] { const any_filter<key> filter("window", 200'000'000, 0.01); });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

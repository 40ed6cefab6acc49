// Tests that 4-bit counters count on past 15, against an exact multiset.
#include <cmath>
#include <map>
#include <memory_resource>
#include <random>
#include <thread>

#include <boost/test/unit_test.hpp>

#include "bloomery/bloomery.hpp"
#include "support/archives.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/variants.hpp"

namespace bloomery::test {
namespace {

using fixed_counters =
    std::tuple<counting_filter<key>, counting_filter<key, layout::partitioned>,
               counting_filter<key, layout::blocked>, concurrent_counting_filter<key>>;
using all_counters = boost::mp11::mp_push_back<fixed_counters, scalable_counting_filter<key>>;

constexpr std::size_t distinct = 2000;

/// Returns `count` keys from a Zipf distribution: key i of `distinct` comes in proportion to 1 / i.
std::vector<key> zipf_keys(std::size_t count, std::uint64_t stream) {
  std::mt19937_64 random(stream);
  std::vector<key> keys(count);
  for (key& k : keys) {
    const double share = std::ldexp(static_cast<double>(random() >> 11), -53);
    k = random_key(static_cast<std::uint64_t>(std::pow(double{distinct}, share)));
  }
  return keys;
}

template <class Filter>
Filter filled_with(const std::vector<key>& keys, Filter filter = filter_for<Filter>(distinct)) {
  filter.insert_many(keys);
  return filter;
}

/// Checks that each key's count is the minimum of the exact sums in its cells.
template <class Filter>
void check_counts(const Filter& filter, const std::vector<key>& keys) {
  std::map<key, unsigned> copies;
  for (const key k : keys) ++copies[k];
  const typename Filter::layout_type probing(filter.shape());
  std::vector<unsigned> sums(filter.shape().cells);
  for (const auto& key_copies : copies) {
    probing.probe(filter.digest_of(key_copies.first), [&](std::uint64_t cell) {
      sums[cell] += key_copies.second;
      return true;
    });
  }
  std::size_t mismatches = 0;
  for (const key k : random_keys(distinct)) {
    unsigned min_sum = ~0U;
    probing.probe(filter.digest_of(k), [&](std::uint64_t cell) {
      min_sum = std::min(min_sum, sums[cell]);
      return true;
    });
    mismatches += filter.count(k) == min_sum ? 0U : 1U;
  }
  BOOST_CHECK_EQUAL(mismatches, 0U);
  BOOST_CHECK_EQUAL(filter.saturated_counters(), 0U);
}

/// Erases `keys`, which are all that `filter` holds, and checks that nothing is left.
template <class Filter>
void check_drains(Filter filter, const std::vector<key>& keys) {
  std::vector<bool> erased;
  filter.erase_many(keys, erased);
  BOOST_CHECK_EQUAL(std::ranges::count(erased, false), 0);
  if constexpr (grows<Filter>) filter.retry_pending_erases();
  BOOST_CHECK_EQUAL(filter.estimated_size(), 0);
  BOOST_CHECK_EQUAL(filter.size_bytes(), size_bytes(filter.describe()));
  BOOST_CHECK(filter.describe().parameters.empty());
}

std::vector<key> joined(std::vector<key> first, const std::vector<key>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// Returns the saved filter as a release before 1.2 wrote it, without the counts of full counters.
template <class Filter>
std::string with_stuck_counters(const Filter& filter) {
  descriptor description = filter.describe();
  description.parameters.clear();
  std::ostringstream out;
  write_stream(
      out, [&](const byte_sink& sink) { write_image(description, filter.slice_words(), sink); });
  return out.str();
}

}  // namespace

BOOST_AUTO_TEST_SUITE(full_counts)

BOOST_AUTO_TEST_CASE_TEMPLATE(counts_are_exact_on_every_kernel, Filter, fixed_counters) {
  const std::vector<key> kept = zipf_keys(20'000, 1);
  const std::vector<key> transient = zipf_keys(20'000, 2);
  const std::string_view original_kernel = kernel_name();
  for (const std::string_view name : supported_kernels()) {
    use_kernel(name);
    for (const double rate : {0.05, 1e-4}) {
      BOOST_TEST_INFO_SCOPE(name << " at " << rate);
      const Filter expected = filled_with(kept, Filter(distinct, rate));
      check_counts(expected, kept);
      Filter filter(distinct, rate);
      for (const key k : joined(transient, kept)) filter.insert(k);
      check_counts(filter, joined(transient, kept));
      for (const key k : transient) filter.erase(k);
      BOOST_CHECK(filter == expected);
      check_drains(filter, kept);
    }
  }
  use_kernel(original_kernel);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(repeats_never_wear_a_filter_out, Filter, all_counters) {
  for (const auto& [copies, turnovers] : {std::pair(5U, 30U), {50U, 2U}}) {
    Filter filter = filter_for<Filter>(distinct);
    for (std::size_t i = 0; i < (turnovers + 1) * distinct; ++i) {
      for (unsigned copy = 0; copy < copies; ++copy) filter.insert(i);
      for (unsigned copy = 0; copy < copies && i >= distinct; ++copy) filter.erase(i - distinct);
    }
    BOOST_CHECK(holds_all(filter, sequential_keys(distinct, turnovers * distinct)));
    BOOST_CHECK_LE(false_positives(filter, 50'000), most_false_positives(50'000, 0.0115));
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(merges_and_intersections_carry_counts, Filter, fixed_counters) {
  const std::vector<key> first = zipf_keys(20'000, 1);
  const std::vector<key> second = zipf_keys(10'000, 2);
  const std::vector<key> both = joined(first, second);
  const std::string stored = saved(filled_with<Filter>(second));
  auto filter = filled_with<Filter>(first);
  filter.merge(map<Filter>(bytes_of(stored)));
  BOOST_CHECK(filter == filled_with<Filter>(both));
  filter.merge(filter);
  check_counts(filter, joined(both, both));
  filter.intersect(filled_with<Filter>(second));
  BOOST_CHECK(filter == filled_with<Filter>(second));

  const Filter once = filled_with<Filter>(random_keys(distinct));
  filter.intersect(once);
  BOOST_CHECK_EQUAL(filter.size_bytes(), once.size_bytes());
}

BOOST_AUTO_TEST_CASE(merged_chains_carry_counts) {
  using chain = scalable_counting_filter<key>;
  const std::vector<key> first = zipf_keys(20'000, 1);
  const std::vector<key> second = zipf_keys(10'000, 2);
  auto filter = filled_with(first, chain(2 * distinct, 0.01));
  filter.merge(filled_with(second, chain(2 * distinct, 0.01)));
  check_drains(filter, joined(first, second));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(folds_carry_counts, Filter, fixed_counters) {
  const std::vector<key> keys = zipf_keys(20'000, 1);
  auto filter = filled_with(keys, Filter(20 * distinct, 0.01));
  BOOST_CHECK_GT(filter.fold(0.01), 10U);
  check_counts(filter, keys);
  BOOST_CHECK(filter.to_bits() == filled_with(keys, typename Filter::bits_type(filter.shape())));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(copies_files_and_archives_carry_counts, Filter, all_counters) {
  const std::vector<key> keys = zipf_keys(20'000, 1);
  auto filter = filled_with<Filter>(keys);
  const std::string stored = saved(filter);
  BOOST_CHECK_EQUAL(saved_size(filter), stored.size());
  check_drains(load<Filter>(bytes_of(stored)), keys);
  check_drains(Filter(map<Filter>(bytes_of(stored))), keys);
  Filter other;
  binary_archive::read(0, binary_archive::write(0, filter), other);
  check_drains(other, keys);

  other.insert(random_key(1));  // Its counters are full, so the words stay.
  BOOST_CHECK(other != filter);
  other = filter;
  BOOST_CHECK(other == filter);
  other = std::move(filter);
  check_drains(other, keys);
  filter.insert_many(keys);  // NOLINT(bugprone-use-after-move): it is empty and usable.
  check_drains(filter, keys);
  filter.clear();
  BOOST_CHECK(filter.describe().parameters.empty());
}

BOOST_AUTO_TEST_CASE(counts_reach_what_an_unsigned_holds_and_stay_right_past_it) {
  counting_filter<key> filter(100, 0.01);
  filter.insert(1);
  for (int doubling = 0; doubling < 31; ++doubling) filter.merge(filter);
  filter.erase(1);
  BOOST_CHECK_EQUAL(filter.count(1), (1U << 31) - 1);
  for (int doubling = 0; doubling < 40; ++doubling) filter.merge(filter);
  filter.erase(1);
  BOOST_CHECK_EQUAL(filter.count(1), ~0U);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(counters_at_15_in_old_files_stay_stuck, Filter, fixed_counters) {
  const std::vector<key> repeats(40, 1);
  const Filter counted = filled_with<Filter>(repeats);
  const std::string old = with_stuck_counters(counted);
  auto filter = load<Filter>(bytes_of(old));
  BOOST_CHECK_EQUAL(filter.saturated_counters(), filter.shape().probes);
  BOOST_CHECK_EQUAL(filter.bits().count(), 4 * filter.shape().probes);  // No neighbour has a carry.
  filter.insert_many(repeats);
  filter.merge(counted);
  filter.erase_many(std::vector<key>(200, 1));
  BOOST_CHECK_EQUAL(filter.count(1), 15U);
  BOOST_CHECK(saved(filter) == old);
}

BOOST_AUTO_TEST_CASE(wrong_entries_are_refused) {
  const auto filter = filled_with<counting_filter<key>>(std::vector<key>(40, 1));
  const auto refused = [&](std::string_view cause, auto damage) {
    descriptor description = filter.describe();
    damage(description.parameters);
    const auto cells = [&](std::size_t) { return storage::view(filter.slice_words()[0], nullptr); };
    check_throws<format_error>(
        [&] {
          return decltype(filter)::view_type::restore(decode_descriptor(encode(description)),
                                                      cells);
        },
        {cause});
  };
  using bytes = std::vector<std::byte>;
  refused("ends", [](bytes& parameters) { parameters.pop_back(); });
  refused("further parameters", [](bytes& parameters) { parameters.emplace_back(); });
  refused("out of range", [](bytes& parameters) { parameters.back() = std::byte{0xff}; });
  refused("out of range", [](bytes& parameters) { parameters[16] = std::byte{14}; });
  refused("out of order",
          [](bytes& parameters) { std::copy_n(&parameters[16], 8, &parameters[24]); });
}

BOOST_AUTO_TEST_CASE(full_counts_come_from_the_allocator_and_no_key_is_lost_without_them) {
  using pooled =
      counting_filter<key, layout::classic, default_hasher, std::pmr::polymorphic_allocator<word>>;
  const std::vector<key> first = zipf_keys(20'000, 1);
  const std::vector<key> second = zipf_keys(20'000, 2);
  for (const std::size_t arena_bytes : {10'000U, 16'000U, 1'000'000U}) {
    std::vector<std::byte> arena(arena_bytes);
    std::pmr::monotonic_buffer_resource pool(arena.data(), arena_bytes,
                                             std::pmr::null_memory_resource());
    pooled filter(distinct, 0.01, &pool);
    filter.insert_many(joined(first, second));
    BOOST_CHECK_EQUAL(filter.saturated_counters() == 0, arena_bytes == 1'000'000);
    filter.erase_many(first);
    BOOST_CHECK(holds_all(filter, second));
    if (arena_bytes == 1'000'000)
      check_counts(pooled(filter, std::pmr::new_delete_resource()), second);
  }
}

BOOST_AUTO_TEST_CASE(a_batch_that_is_sorted_by_region_counts_too) {
  const std::vector<key> keys = zipf_keys(80'000, 1);
  counting_filter<key> sorted(4'000'000, 0.01);
  counting_filter<key> single = sorted;
  sorted.insert_many(keys);
  for (const key k : keys) single.insert(k);
  BOOST_CHECK(sorted == single);
  BOOST_CHECK_EQUAL(sorted.count(keys[0]), std::ranges::count(keys, keys[0]));
}

BOOST_AUTO_TEST_CASE(processes_cannot_share_a_file_with_counts_and_it_keeps_them) {
  using concurrent = concurrent_counting_filter<key>;
  const scratch_directory folder;
  std::optional logging = attach<counting_filter<key>>(folder / "f", 100, 0.01);
  logging->insert_many(std::vector<key>(20, 7));
  const std::string with_a_log = contents_of(folder / "f");
  logging.reset();
  for (const std::string& contents : {contents_of(folder / "f"), with_a_log}) {
    set_contents(folder / "f", contents);
    check_throws<format_error>([&] { return attach<concurrent>(folder / "f"); },
                               {"15 or more", "counting_filter"});
    BOOST_CHECK_EQUAL(load<concurrent>(folder / "f").count(7), 20U);
  }
  attach<counting_filter<key>>(folder / "f").erase_many(std::vector<key>(6, 7));
  BOOST_CHECK_EQUAL(attach<concurrent>(folder / "f").count(7), 14U);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

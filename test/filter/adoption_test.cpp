// A fixed-size filter that grows on as the first slice of a scalable one, without its keys.
#include <memory_resource>

#include <boost/test/unit_test.hpp>

#include "support/archives.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/variants.hpp"

namespace bloomery::test {
namespace {

using adopting_filters =
    std::tuple<scalable_filter<key, layout::classic>, scalable_filter<key, layout::partitioned>,
               scalable_filter<key>, concurrent_scalable_filter<key>,
               scalable_counting_filter<key, layout::classic>, scalable_counting_filter<key>>;
using classic_chain = scalable_filter<key, layout::classic>;
using counting_classic_chain = scalable_counting_filter<key, layout::classic>;

static_assert(std::same_as<classic_chain::fixed_type, standard_filter<key>>);
static_assert(std::same_as<counting_classic_chain::fixed_type, counting_filter<key>>);
static_assert(std::same_as<concurrent_scalable_filter<key>::fixed_type, concurrent_filter<key>>);
static_assert(!std::convertible_to<standard_filter<key>, classic_chain>);
static_assert(!std::constructible_from<scalable_filter<key>, standard_filter<key>>);
static_assert(!std::constructible_from<classic_chain, counting_filter<key>>);

/// Returns a filter for `capacity` keys at 1%, which holds `random_keys(key_count)`.
template <class Fixed>
Fixed fixed_holding(std::size_t key_count, std::uint64_t capacity) {
  Fixed fixed(capacity, 0.01, seed{7});
  fixed.insert_many(random_keys(key_count));
  return fixed;
}

template <class Filter>
void check_within_bound(const Filter& filter) {
  constexpr std::size_t queries = 100'000;
  BOOST_CHECK_LE(false_positives(filter, queries),
                 most_false_positives(queries, filter.error_rate_bound()));
}

}  // namespace

BOOST_AUTO_TEST_SUITE(adoption)

BOOST_AUTO_TEST_CASE_TEMPLATE(the_cells_are_taken_over_and_used_up_before_the_filter_grows, Chain,
                              adopting_filters) {
  auto fixed = fixed_holding<typename Chain::fixed_type>(2000, 5000);
  const word* const cells = fixed.slice_words().front().data();
  const std::uint64_t bytes = fixed.size_bytes();
  Chain chain(std::move(fixed));
  BOOST_CHECK_EQUAL(chain.slice_words().front().data(), cells);
  BOOST_CHECK_EQUAL(chain.hash_seed().value, 7U);
  BOOST_CHECK_EQUAL(chain.capacity(), 5000U);
  BOOST_CHECK_EQUAL(chain.error_rate(), 0.01);
  BOOST_CHECK_EQUAL(chain.error_rate_bound(), 0.02);

  chain.insert_many(random_keys(4800));
  BOOST_CHECK_EQUAL(chain.size_bytes(), bytes);
  for (const key each : random_keys(400, 4800)) chain.insert(each);
  BOOST_CHECK_EQUAL(chain.slice_count(), 2U);
  BOOST_CHECK_EQUAL(chain.capacity(), 10'000U);

  chain.insert_many(random_keys(200'000));
  BOOST_CHECK(holds_all(chain, random_keys(200'000)));
  BOOST_CHECK_EQUAL(chain.error_rate_bound(), 0.02);
  check_within_bound(chain);

  chain.clear();
  BOOST_CHECK(chain == Chain(5000, 0.01, seed{7}));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(an_overfull_filter_keeps_its_rate_and_gets_no_worse, Chain,
                              adopting_filters) {
  const auto fixed = fixed_holding<typename Chain::fixed_type>(20'000, 10'000);
  const std::size_t errors_before = false_positives(fixed, 100'000);
  Chain chain(fixed);
  BOOST_CHECK_GT(fixed.estimated_error_rate(), 0.1);
  BOOST_CHECK_CLOSE(chain.error_rate_bound(), fixed.estimated_error_rate() + 0.01, 1e-6);
  BOOST_CHECK(!chain.stats().overfull);

  chain.insert_many(random_keys(100'000, 20'000));
  BOOST_CHECK(holds_all(chain, random_keys(120'000)));
  BOOST_CHECK_LE(false_positives(chain, 100'000),
                 errors_before + most_false_positives(100'000, 0.01));
  BOOST_CHECK(load<Chain>(bytes_of(saved(chain))) == chain);
}

BOOST_AUTO_TEST_CASE(a_filter_whose_cells_are_all_set_is_adopted_with_a_bound_of_one) {
  classic_chain chain(fixed_holding<standard_filter<key>>(10'000, 10));
  BOOST_CHECK_EQUAL(chain.error_rate_bound(), 1.0);
  BOOST_CHECK(!chain.insert(absent));
  BOOST_CHECK(load<classic_chain>(bytes_of(saved(chain))) == chain);
}

BOOST_AUTO_TEST_CASE(old_keys_are_erased_and_the_old_slice_goes_with_the_last_of_them) {
  constexpr std::size_t live = 6000;
  auto fixed = fixed_holding<counting_filter<key>>(live, 3000);
  for (int repeat = 0; repeat < 40; ++repeat) fixed.insert(absent - 1);
  counting_classic_chain chain(std::move(fixed));
  for (std::size_t oldest = 0; oldest < 10 * live; ++oldest) {
    chain.insert(random_key(oldest + live));
    BOOST_REQUIRE(chain.erase(random_key(oldest)));
    if (oldest % 1000 == 0) BOOST_REQUIRE(holds_all(chain, random_keys(live, oldest + 1)));
  }
  for (int repeat = 0; repeat < 40; ++repeat) BOOST_REQUIRE(chain.erase(absent - 1));
  chain.retry_pending_erases();
  BOOST_CHECK(holds_all(chain, random_keys(live, 10 * live)));
  BOOST_CHECK_LE(chain.may_contain_many(random_keys(live)).count(),
                 most_false_positives(live, 0.01));
  BOOST_CHECK_EQUAL(chain.error_rate_bound(), 0.01);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_filter_that_nobody_sized_loses_its_limit, Chain, adopting_filters) {
  typename Chain::fixed_type fixed;
  BOOST_CHECK(Chain(fixed) == Chain());
  fixed.insert_many(random_keys(500));
  Chain chain(std::move(fixed));
  for (const key each : random_keys(5000, 500)) chain.insert(each);
  BOOST_CHECK(holds_all(chain, random_keys(5500)));
  BOOST_CHECK_EQUAL(chain.error_rate_bound(), 0.02);
}

BOOST_AUTO_TEST_CASE(a_filter_from_a_geometry_grows_at_the_rate_that_its_probes_suit) {
  standard_filter<key> fixed(geometry{.cells = 100'000, .probes = 7});
  fixed.insert_many(random_keys(5000));
  classic_chain chain(std::move(fixed));
  BOOST_CHECK_CLOSE(chain.error_rate(), 1.0 / 128, 2);
  BOOST_CHECK_CLOSE(static_cast<double>(chain.capacity()), 9900, 2);
  chain.insert_many(random_keys(50'000));
  BOOST_CHECK(holds_all(chain, random_keys(50'000)));
  check_within_bound(chain);
}

BOOST_AUTO_TEST_CASE(a_view_and_a_concurrent_counting_filter_are_copied) {
  const auto fixed = fixed_holding<counting_filter<key>>(1000, 1000);
  const counting_classic_chain expected(fixed);
  const std::vector<std::byte> bytes = saved_bytes(fixed);
  BOOST_CHECK(counting_classic_chain(map<counting_filter<key>>(bytes)) == expected);
  BOOST_CHECK(counting_classic_chain(concurrent_counting_filter<key>(fixed)) == expected);
}

BOOST_AUTO_TEST_CASE(new_slices_come_from_the_old_filters_allocator) {
  using chain_type =
      scalable_filter<key, layout::blocked, default_hasher, std::pmr::polymorphic_allocator<word>>;
  std::pmr::unsynchronized_pool_resource pool;
  chain_type chain(chain_type::fixed_type(random_keys(100), 0.01, &pool));
  chain.insert_many(random_keys(1000));
  BOOST_CHECK(holds_all(chain, random_keys(1000)));
  BOOST_CHECK_EQUAL(chain.get_allocator().resource(), &pool);
}

BOOST_AUTO_TEST_CASE(adopted_filters_merge) {
  classic_chain chain(fixed_holding<standard_filter<key>>(300, 1000));
  standard_filter<key> other(1000, 0.01, seed{7});
  other.insert_many(random_keys(300, 300));
  chain.merge(classic_chain(other));
  BOOST_CHECK_EQUAL(chain.slice_count(), 1U);

  classic_chain grown(other);
  grown.insert_many(random_keys(5000, 600));
  chain.merge(grown, max_error_rate{0.04});
  chain.insert_many(random_keys(20'000));
  BOOST_CHECK(holds_all(chain, random_keys(20'000)));
  check_within_bound(chain);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(files_and_archives_of_the_fixed_filter_open_as_the_constructor_would,
                              Chain, adopting_filters) {
  auto fixed = fixed_holding<typename Chain::fixed_type>(1500, 1000);
  for (int repeat = 0; repeat < 20; ++repeat) fixed.insert(absent - 1);
  const Chain expected(fixed);
  const std::vector<std::byte> bytes = saved_bytes(fixed);
  BOOST_CHECK(load<Chain>(bytes) == expected);
  BOOST_CHECK(map<Chain>(bytes) == expected);

  Chain member;
  std::shared_ptr<Chain> pointer;
  const auto fixed_pointer = std::make_shared<typename Chain::fixed_type>(fixed);
  binary_archive::read(0, binary_archive::write(0, fixed, fixed_pointer), member, pointer);
  BOOST_CHECK(member == expected);
  BOOST_CHECK(*pointer == expected);
}

BOOST_AUTO_TEST_CASE(a_wrong_layout_or_cell_is_refused_with_the_type_that_is_right) {
  const std::vector<std::byte> standard = saved_bytes(standard_filter<key>(10, 0.01));
  const std::vector<std::byte> counting =
      saved_bytes(counting_filter<key, layout::blocked>(10, 0.01));
  check_throws<format_error>([&] { return load<scalable_filter<key>>(standard); },
                             {"a standard filter", " scalable_filter<Key, layout::classic>"});
  check_throws<format_error>([&] { return load<scalable_filter<key>>(counting); },
                             {"scalable_counting_filter<Key, layout::blocked>"});
  check_throws<format_error>(
      [&] { return load<scalable_filter<std::string, layout::classic>>(standard); }, {"string"});
}

BOOST_AUTO_TEST_CASE(attaching_turns_the_file_into_a_scalable_one_with_the_keys_of_its_log) {
  const scratch_directory folder;
  const std::filesystem::path crashed = folder / "crashed";
  {
    auto fixed = attach<counting_filter<key>>(folder / "fixed", 1000, 0.01);
    fixed.insert_many(random_keys(1500));
    fixed.erase_many(random_keys(100));
    std::filesystem::copy_file(folder / "fixed", crashed);
  }
  for (const std::filesystem::path& path : {folder / "fixed", crashed}) {
    auto chain = attach<counting_classic_chain>(path);
    chain.insert_many(random_keys(1500, 1500));
    chain.erase_many(random_keys(100, 100));
    BOOST_CHECK(holds_all(chain, random_keys(2800, 200)));
    // What a reader, or a restart after a crash, finds while the file is attached.
    BOOST_CHECK(read_descriptor(path).kind == filter_kind::scalable);
    BOOST_CHECK(load<counting_classic_chain>(path) == chain.filter());
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

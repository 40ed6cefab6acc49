// `bare_bytes` and `map_bare`: the forms of static and blocked filters that have no file header.
#include "bloomery/bare.hpp"

#include <boost/test/unit_test.hpp>

#include "bloomery/policy/ignore_case.hpp"
#include "bloomery/policy/uuid.hpp"
#include "support/checks.hpp"
#include "support/heap.hpp"
#include "support/variants.hpp"

namespace bloomery::test {
namespace {

using bare_static = static_filter<key>;
using bare_blocked = blocked_filter<key>;

static_assert(has_bare_form<bare_static::view_type>);
static_assert(has_bare_form<concurrent_filter<key>>);
static_assert(!has_bare_form<standard_filter<key>>);
static_assert(!has_bare_form<counting_filter<key, layout::blocked>>);

/// Checks that a bare view of `filter` gives the same answers at each alignment, without
/// allocating.
template <class Filter>
void check_bare_view_matches(const Filter& filter) {
  const std::vector<std::byte> bytes = bare_bytes(filter);
  BOOST_CHECK_LE(bytes.size(), filter.size_bytes() + 8);
  const std::vector<key> queries = random_keys(6000);
  std::array<bool, 6000> expected{};
  filter.may_contain_many(queries, expected);
  for (std::size_t shift = 0; shift < 8; ++shift) {
    std::vector<std::byte> shifted(shift + bytes.size());
    std::ranges::copy(bytes, &shifted[shift]);
    std::array<bool, 6000> batch{};
    std::array<bool, 6000> one_by_one{};
    const heap_watch watch;
    const auto view = map_bare<Filter>(std::span(shifted).subspan(shift), filter.hash_seed());
    view.may_contain_many(queries, batch);
    std::ranges::transform(queries, one_by_one.begin(),
                           [&](key query) { return view.may_contain(query); });
    const std::size_t allocated = watch.peak_bytes();
    BOOST_CHECK_EQUAL(allocated, 0U);
    BOOST_CHECK(batch == expected);
    BOOST_CHECK(one_by_one == expected);
  }
}

/// Returns whether `map_bare` accepts `damaged`, and if so makes some lookups. It maps an exactly
/// sized copy, so that a sanitizer sees any read past the end.
template <class Filter>
bool opens_and_answers(std::span<const std::byte> damaged) {
  const std::vector<std::byte> exact(damaged.begin(), damaged.end());
  try {
    const auto view = map_bare<Filter>(exact);
    const std::vector<key> keys = random_keys(100);
    BOOST_REQUIRE_EQUAL(view.may_contain_many(keys)[0], view.may_contain(keys[0]));
    return true;
  } catch (const format_error&) {
    return false;
  }
}

}  // namespace

BOOST_AUTO_TEST_SUITE(bare_forms)

BOOST_AUTO_TEST_CASE(a_static_filter_gives_the_same_answers_at_any_alignment) {
  for (const std::size_t count : {0U, 1U, 36U, 3000U, 50'000U}) {
    check_bare_view_matches(bare_static(random_keys(count), 0.01));
    check_bare_view_matches(bare_static(random_keys(count), 1e-7, seed{9}));
  }
}

BOOST_AUTO_TEST_CASE(a_blocked_filter_of_any_geometry_gives_the_same_answers_at_any_alignment) {
  check_bare_view_matches(bare_blocked());
  check_bare_view_matches(filled<bare_blocked>(36));
  check_bare_view_matches(filled<bare_blocked>(3000, 1e-7, seed{9}));
  check_bare_view_matches(filled<concurrent_filter<key>>(3000));
  check_bare_view_matches(filled<counting_filter<key, layout::blocked>>(3000).to_bits());
  bare_blocked in_regions(geometry{.cells = 40'000, .probes = 16, .regions = 5});
  in_regions.insert_many(random_keys(3000));
  check_bare_view_matches(in_regions);
}

BOOST_AUTO_TEST_CASE(thirty_six_keys_take_64_bytes) {
  for (std::uint64_t first = 0; first < 36'000; first += 36) {
    const static_filter<std::string> filter(url_keys(36, first), 0.01, seed{first});
    BOOST_REQUIRE_EQUAL(bare_bytes(filter).size(), 64U);
  }
}

BOOST_AUTO_TEST_CASE(another_kind_seed_key_type_or_hasher_is_refused) {
  const std::vector<std::byte> static_bytes = bare_bytes(bare_static({1, 2}, 0.01));
  const std::vector<std::byte> blocked_bytes = bare_bytes(filled<bare_blocked>(36));
  check_throws<format_error>([&] { return map_bare<bare_blocked>(static_bytes); }, {"blocked"});
  check_throws<format_error>([&] { return map_bare<bare_static>(blocked_bytes); }, {"static"});
  check_throws<format_error>([&] { return map_bare<static_filter<std::string>>(static_bytes); },
                             {"key type"});
  const std::vector<std::byte> ignoring_case =
      bare_bytes(static_filter<std::string, ignore_case_hasher>({"A"}, 0.01));
  check_throws<format_error>([&] { return map_bare<static_filter<std::string>>(ignoring_case); },
                             {"hasher"});
  for (std::uint64_t value = 1; value < 100; ++value) {
    const std::vector<std::byte> seeded = bare_bytes(bare_static({1, 2}, 0.01, seed{value}));
    check_throws<format_error>([&] { return map_bare<bare_static>(seeded); }, {"seed 0"});
    check_throws<format_error>([&] { return map_bare<bare_static>(seeded, seed{value + 1}); });
    check_throws<format_error>([&] { return map_bare<bare_static>(static_bytes, seed{value}); });
  }
}

BOOST_AUTO_TEST_CASE(uuids_that_hash_as_in_an_earlier_release_are_still_found) {
  using boost::uuids::uuid;
  struct released_hasher : default_hasher {};
  uuid id{};
  std::iota(id.begin(), id.end(), std::uint8_t{1});
  blocked_filter<uuid, released_hasher> earlier(100, 1e-6);
  earlier.insert(id);
  const auto loaded = load<blocked_filter<uuid>>(saved_bytes(earlier));
  const std::vector<std::byte> bytes = bare_bytes(loaded);
  BOOST_CHECK(loaded.digest_of(id) != blocked_filter<uuid>().digest_of(id));
  BOOST_CHECK(map_bare<blocked_filter<uuid>>(bytes).may_contain(id));
  const std::vector<std::byte> rebuilt =
      bare_bytes(static_filter<uuid>({id}, 1e-6, loaded.hash_seed()));
  BOOST_CHECK(map_bare<static_filter<uuid>>(rebuilt).may_contain(loaded.digest_of(id)));
}

BOOST_AUTO_TEST_CASE(damaged_bytes_are_refused_or_read_within_their_bounds) {
  const auto check_damage = []<class Filter>(const Filter& filter, std::size_t valid_truncations) {
    std::vector<std::byte> bytes = bare_bytes(filter);
    std::size_t opened = 0;
    for (std::size_t size = 0; size < bytes.size(); ++size) {
      opened += opens_and_answers<Filter>(std::span(bytes).first(size)) ? 1U : 0U;
    }
    BOOST_CHECK_EQUAL(opened, valid_truncations);
    for (std::size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
      bytes[bit / 8] ^= std::byte{1} << bit % 8;
      const bool opens = opens_and_answers<Filter>(bytes);
      if (bit >= 10 && bit < 32) BOOST_CHECK(!opens);  // The seed's flag, and the checksum.
      bytes[bit / 8] ^= std::byte{1} << bit % 8;
    }
  };
  check_damage(bare_static(random_keys(36), 0.01), 0);
  check_damage(bare_static(random_keys(1100), 0.3), 0);
  check_damage(bare_static(random_keys(100), 1e-5), 0);
  check_damage(filled<bare_blocked>(90), 1);  // Its first block alone is valid.
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

// Fixed-size filters that were made without a capacity, as a map makes its values.
#include <array>

#include <boost/test/unit_test.hpp>

#include "bloomery/attach.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/variants.hpp"

namespace bloomery::test {
namespace {

using unsized_kinds = std::tuple<standard_filter<key>, blocked_filter<key>, counting_filter<key>,
                                 concurrent_filter<key>>;

/// A blocked filter is rounded up to whole blocks, and so is full later than the others.
constexpr std::size_t most_taken = 1200;

/// Inserts new keys until one is refused, and returns how many it took.
template <class Filter>
std::size_t keys_until_refused(Filter& filter, std::uint64_t first = 0) {
  std::size_t taken = 0;
  check_throws<std::length_error>(
      [&] {
        for (; taken < 5000; ++taken) filter.insert(random_key(first + taken));
      },
      {"without a capacity", "1024", "scalable_filter"});
  return taken;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(unsized)

BOOST_AUTO_TEST_CASE_TEMPLATE(it_takes_its_capacity_and_refuses_new_keys_soon_after, Filter,
                              unsized_kinds) {
  for (std::uint64_t tenant = 0; tenant < 50; ++tenant) {
    Filter filter;
    const std::size_t taken = keys_until_refused(filter, tenant << 20);
    BOOST_REQUIRE_GE(taken, default_capacity);
    BOOST_REQUIRE_LE(taken, most_taken);
    BOOST_REQUIRE_LE(filter.estimated_error_rate(), 0.015);
    BOOST_REQUIRE(holds_all(filter, random_keys(taken, tenant << 20)));
    BOOST_REQUIRE(!filter.insert(random_key(tenant << 20)));  // A repeat is no new key.
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(so_do_its_batches_copies_and_files, Filter, unsized_kinds) {
  Filter batched;
  check_throws<std::length_error>([&] { batched.insert_many(random_keys(20'000)); });
  BOOST_CHECK(holds_all(batched, random_keys(default_capacity)));

  Filter begun;
  begun.insert_many(random_keys(500));
  Filter merged;
  merged.merge(begun);
  for (Filter copy : {begun, merged, load<Filter>(saved_bytes(begun)),
                      Filter(typename Filter::plain_type(begun))}) {
    BOOST_CHECK_LE(keys_until_refused(copy), most_taken);
    copy.clear();
    BOOST_CHECK_GE(keys_until_refused(copy), default_capacity);
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(one_that_was_sized_alike_is_never_refused, Filter, unsized_kinds) {
  auto sized = load<Filter>(saved_bytes(Filter(default_capacity, default_error_rate)));
  Filter moved_to = std::move(sized);
  // NOLINTNEXTLINE(bugprone-use-after-move): it keeps its size.
  for (Filter* const filter : {&sized, &moved_to}) {
    filter->insert_many(random_keys(5000));
    BOOST_CHECK(holds_all(*filter, random_keys(5000)));
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_merge_that_would_overfill_it_is_refused, Filter, unsized_kinds) {
  std::array<Filter, 3> parts;
  for (std::size_t at = 0; at < parts.size(); ++at)
    parts[at].insert_many(random_keys(500, 500 * at));
  parts[0].merge(parts[1]);
  const Filter before = parts[0];
  check_throws<std::length_error>([&] { parts[0].merge(parts[2]); }, {"without a capacity"});
  BOOST_CHECK(parts[0] == before);
  BOOST_CHECK_LE(keys_until_refused(parts[0]), most_taken);
}

BOOST_AUTO_TEST_CASE(erases_make_room_for_as_long_as_keys_come_and_go) {
  counting_filter<key> filter;
  filter.insert_many(random_keys(default_capacity));
  for (std::uint64_t oldest = 0; oldest < 200'000; ++oldest) {
    filter.erase(random_key(oldest));
    filter.insert(random_key(oldest + default_capacity));
  }
  BOOST_CHECK(holds_all(filter, random_keys(default_capacity, 200'000)));
  BOOST_CHECK_LE(keys_until_refused(filter, absent), 110U);
}

BOOST_AUTO_TEST_CASE(an_attached_one_refuses_too_and_its_file_agrees) {
  const scratch_directory scratch;
  save(blocked_filter<key>(), scratch / "filter");
  auto attached = attach<blocked_filter<key>>(scratch / "filter");
  check_throws<std::length_error>([&] { attached.insert_many(random_keys(5000)); });
  BOOST_CHECK(attached == load<blocked_filter<key>>(scratch / "filter"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

// `stats()` on every filter, and the line that `<<` prints.
#include <iomanip>
#include <locale>
#include <sstream>

#include <boost/test/unit_test.hpp>

#include "support/files.hpp"
#include "support/variants.hpp"

namespace bloomery::test {
namespace {

struct grouped_digits : std::numpunct<char> {
  [[nodiscard]] std::string do_grouping() const override { return "\3"; }
  [[nodiscard]] char do_decimal_point() const override { return ';'; }
};

template <class Printable>
std::string printed(const Printable& value) {
  std::ostringstream out;
  out.imbue(std::locale(std::locale::classic(), new grouped_digits));
  out << std::hex << std::setprecision(1) << value;
  return out.str();
}

}  // namespace

BOOST_AUTO_TEST_SUITE(stats)

BOOST_AUTO_TEST_CASE_TEMPLATE(the_stats_agree_with_the_filters_other_members, Filter, variants) {
  in_each_form<Filter>([&](const maker<Filter>& make) {
    Filter filter = make.for_keys(3000);
    filter.insert_many(random_keys(2000));
    filter.insert_many(random_keys(500, 1500));
    const filter_stats now = filter.stats();
    BOOST_CHECK_EQUAL(now.kind, any_filter<key>(filter).kind());
    BOOST_CHECK_CLOSE(static_cast<double>(now.keys), 2000, 5);
    BOOST_CHECK_EQUAL(now.capacity, filter.capacity());
    BOOST_CHECK_EQUAL(now.error_rate, 0.01);
    BOOST_CHECK_EQUAL(now.current_error_rate, filter.estimated_error_rate());
    BOOST_CHECK_GE(now.size_bytes, sizeof filter + filter.size_bytes());
    BOOST_CHECK(!now.overfull);
    BOOST_CHECK_EQUAL(printed(filter), to_string(now));

    const std::vector<std::byte> bytes = saved_bytes(filter);
    BOOST_CHECK_EQUAL(map<Filter>(bytes).stats().keys, now.keys);

    filter.insert_many(random_keys(4000));
    BOOST_CHECK_EQUAL(filter.stats().overfull, fixed_size<Filter>);
  });
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_filter_without_cells_is_only_its_object, Filter, variants) {
  const filter_stats now = Filter().stats();
  BOOST_CHECK_EQUAL(now.keys, 0U);
  BOOST_CHECK_EQUAL(now.current_error_rate, 0);
  BOOST_CHECK_EQUAL(now.size_bytes, sizeof(Filter));
  BOOST_CHECK(!now.overfull);
}

BOOST_AUTO_TEST_CASE(a_filter_that_is_exactly_full_is_not_overfull) {
  for (std::uint64_t capacity = 1; capacity < 20'000; capacity += 1 + capacity / 8) {
    BOOST_TEST_INFO_SCOPE(capacity);
    const std::vector<key> keys = sequential_keys(capacity);
    BOOST_CHECK(!standard_filter<key>(keys, 0.01).stats().overfull);
    BOOST_CHECK(!blocked_filter<key>(keys, 0.1).stats().overfull);
  }
}

BOOST_AUTO_TEST_CASE(a_filter_from_a_geometry_is_overfull_once_two_thirds_of_its_cells_are_set) {
  standard_filter<key> filter(geometry{.cells = 64'000, .probes = 4});
  filter.insert_many(random_keys(17'000));
  BOOST_CHECK_EQUAL(filter.stats().capacity, 0U);
  BOOST_CHECK(!filter.stats().overfull);
  filter.insert_many(random_keys(18'200));
  BOOST_CHECK(filter.stats().overfull);
}

BOOST_AUTO_TEST_CASE(the_line_is_the_same_in_any_locale_and_state_of_the_stream) {
  BOOST_CHECK_EQUAL(printed(filter_stats{"standard", 1520, 1000, 0.01, 0.059, 1352, true}),
                    "standard filter: 1520 keys, capacity 1000, error rate 5.9% (target 1%), "
                    "1352 bytes, overfull");
  BOOST_CHECK_EQUAL(printed(filter_stats{"guava", 1, 0, 0, 2.5e-7, 200, false}),
                    "guava filter: 1 key, error rate 2.5e-07, 200 bytes");
}

BOOST_AUTO_TEST_CASE(wrappers_print_the_filter_that_they_hold) {
  const scratch_directory folder;
  auto attached = attach<compact_filter<key>>(folder / "compact", 100, 0.01);
  attached.insert(1);
  BOOST_CHECK_EQUAL(printed(attached), printed(attached.filter()));
  BOOST_CHECK(
      printed(any_filter<key>("window", {1, 2}, 1e-6)).starts_with("window filter: 2 keys"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

// An attached filter and `any_filter` have the members of the filter that they wrap.
#include <boost/test/unit_test.hpp>

#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/filter_members.hpp"
#include "support/variants.hpp"

namespace bloomery::test {
namespace {

/// One of each class template and cell.
using wrapped_variants =
    std::tuple<standard_filter<key>, counting_filter<key>, scalable_filter<key>,
               scalable_counting_filter<key>, window_filter<key>, expiring_filter<key, still_clock>,
               compact_filter<key>>;

}  // namespace

BOOST_AUTO_TEST_SUITE(wrappers)

BOOST_AUTO_TEST_CASE_TEMPLATE(a_logged_filter_has_every_member, Filter, wrapped_variants) {
  const scratch_directory scratch;
  const Filter filter = filled<Filter>(600, 0.01, seed{3});
  save(filter, scratch / "filter");
  auto attached = attach<Filter>(scratch / "filter");
  BOOST_CHECK(attached.filter() == filter);
  check_has_members_of(filter, attached, filter, {});
}

BOOST_AUTO_TEST_CASE(a_mapped_filter_lacks_only_what_needs_the_heap) {
  const scratch_directory scratch;
  using filter_type = concurrent_counting_filter<key>;
  const auto filter = filled<filter_type>(600, 0.01, seed{3});
  save(filter, scratch / "filter");
  auto attached = attach<filter_type>(scratch / "filter");
  BOOST_CHECK(attached.filter() == filter);
  check_has_members_of(filter, attached, filter, {"fold", "bits"});
}

// The types of `bits()` and of the allocator depend on the filter's.
BOOST_AUTO_TEST_CASE_TEMPLATE(any_filter_has_every_member, Filter, wrapped_variants) {
  const Filter filter = filled<Filter>(600, 0.01, seed{3});
  const any_filter<key> original(filter);
  any_filter<key> any = original;
  check_has_members_of(filter, any, original, {"bits", "get_allocator"});

  const scratch_directory scratch;
  save(filter, scratch / "filter");
  auto attached = attach<any_filter<key>>(scratch / "filter");
  BOOST_CHECK_EQUAL(attached.kind(), original.kind());
  BOOST_CHECK_EQUAL(attached.can_erase(), erases<Filter>);
  check_has_members_of(filter, attached, original, {"bits", "get_allocator"});
}

BOOST_AUTO_TEST_CASE(any_filter_has_the_members_of_a_static_filter) {
  const static_filter<key> filter(random_keys(600), 0.01);
  any_filter<key> any(filter);
  check_has_members_of(filter, any, any, {"get_allocator"});
}

BOOST_AUTO_TEST_CASE(a_member_that_the_kind_lacks_names_the_kinds_that_have_it) {
  const scratch_directory scratch;
  any_filter<key> any("standard", 100, 0.01);
  save(any, scratch / "filter");
  auto attached = attach<any_filter<key>>(scratch / "filter");
  const auto check_refusals = [](auto& filter) {
    using std::invalid_argument;
    check_throws<invalid_argument>(
        [&] { return filter.max_capacity(); },
        {"a standard filter", "max_capacity", "scalable, scalable-counting and compact kinds do"});
    check_throws<invalid_argument>([&] { return filter.to_bits(); }, {"the counting kind does"});
    check_throws<invalid_argument>([&] { filter.advance(); }, {"advance", "the window kind does"});
    check_throws<invalid_argument>([&] { filter.insert(1, copies{2}); }, {"the compact kind does"});
    check_throws<invalid_argument>([&] { filter.reserve(9); }, {"reserve", "compact"});
    check_throws<invalid_argument>([&] { filter.erase(1); }, {"does not erase"});
    BOOST_CHECK(!filter.may_contain(1));
  };
  check_refusals(any);
  check_refusals(attached);
  BOOST_CHECK(load<any_filter<key>>(scratch / "filter") == any);
}

BOOST_AUTO_TEST_CASE(a_merge_of_several_any_filters_changes_nothing_if_one_does_not_fit) {
  using any = any_filter<key>;
  const std::vector<any> parts{any(), any(filled<standard_filter<key>>(50, 0.01, seed{6})),
                               any("blocked", 50, 0.01)};
  any sum;
  check_throws<format_error>([&] { sum.merge(parts); }, {"blocked"});
  BOOST_CHECK(sum == any());
  sum.merge(std::span(parts).first(2));
  BOOST_CHECK(sum == parts[1]);
  BOOST_CHECK(holds_all(sum, random_keys(50)));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

// Every filter variant, attached: after each change, its file loads as a filter that got the same
// changes in memory.
#include <boost/test/unit_test.hpp>

#include "bloomery/any_filter.hpp"
#include "bloomery/attach.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/variants.hpp"

namespace bloomery::test {

BOOST_AUTO_TEST_SUITE(attaching)

BOOST_AUTO_TEST_CASE_TEMPLATE(the_file_has_every_change, Filter, variants) {
  in_each_form<Filter>([&](const maker<Filter>& make) {
    const scratch_directory scratch;
    const std::filesystem::path path = scratch / "filter";
    Filter expected = make.for_keys(600);
    save(expected, path);
    {
      auto attached = attach<Filter>(path);
      const auto change = [](auto& filter) {
        filter.insert(absent);
        filter.clear();
        filter.insert_many(random_keys(500));
        if constexpr (erases<Filter>) filter.erase_many(random_keys(100));
        return filter.insert(random_key(500));
      };
      BOOST_CHECK_EQUAL(change(attached), change(expected));
      BOOST_CHECK(holds_all(attached, random_keys(401, 100)));
      BOOST_CHECK(load<Filter>(path) == expected);
      BOOST_CHECK(map<Filter>(path) == expected);
      BOOST_CHECK(holds_all(load<any_filter<key>>(path), random_keys(401, 100)));
      BOOST_CHECK(saved(attached) == saved(expected));
      check_throws<std::system_error>([&] { save(expected, path); }, {"attached"});
    }
    BOOST_CHECK(contents_of(path) == saved(expected));
  });
}

BOOST_AUTO_TEST_CASE(any_filter_replays_every_operation_and_can_be_attached) {
  const scratch_directory scratch;
  auto window = attach<window_filter<key>>(scratch / "window", 100, 0.01);
  window.insert(1);
  window.advance();
  BOOST_CHECK(saved(load<any_filter<key>>(scratch / "window")) == saved(window));

  auto compact = attach<compact_filter<key>>(scratch / "compact", 100, 0.01);
  compact.insert(1, copies{3});
  set_contents(scratch / "crashed", contents_of(scratch / "compact"));
  auto any = attach<any_filter<key>>(scratch / "crashed");
  any.optimize(optimize_for::speed);
  BOOST_CHECK(any.erase(1));
  BOOST_CHECK(load<compact_filter<key>>(scratch / "crashed").optimized_for() ==
              optimize_for::speed);
  BOOST_CHECK_EQUAL(load<compact_filter<key>>(scratch / "crashed").count(1), 2U);
}

using compact_variants = std::tuple<compact_filter<key>, concurrent_compact_filter<key>>;

BOOST_AUTO_TEST_CASE_TEMPLATE(a_file_keeps_its_form_until_it_is_optimized, Filter,
                              compact_variants) {
  using enum optimize_for;
  const scratch_directory scratch;
  const std::filesystem::path path = scratch / "filter";
  Filter expected(100, 0.01, speed, seed{5});
  const auto change_both_and_compare = [&](attached_filter<Filter>& attached, auto change) {
    change(attached);
    change(expected);
    BOOST_CHECK(attached.optimized_for() == expected.optimized_for());
    BOOST_CHECK(load<Filter>(path) == expected);
  };
  {
    auto created = attach<Filter>(path, 100, 0.01, speed, seed{5});
    // The log of these inserts outgrows the filter, which forces a checkpoint.
    change_both_and_compare(created, [](auto& filter) { filter.insert_many(random_keys(30'000)); });
  }
  auto attached = attach<Filter>(path, 100, 0.01, memory);
  BOOST_CHECK(attached.optimized_for() == speed);
  change_both_and_compare(attached, [](auto& filter) { filter.insert(absent, copies{3}); });
  const std::string with_log = contents_of(path);
  attached.optimize(speed);
  BOOST_CHECK(contents_of(path) == with_log);
  check_throws<std::invalid_argument>([&] { attached.optimize(optimize_for{7}); }, {"not 7"});
  for (const optimize_for goal : {memory, speed}) {
    change_both_and_compare(attached, [&](auto& filter) {
      filter.optimize(goal);
      filter.erase(absent);
    });
    BOOST_CHECK(map<Filter>(path).optimized_for() == goal);
  }
  BOOST_CHECK(holds_all(attached, random_keys(30'000)));
  BOOST_CHECK_EQUAL(attached.size(), 30'001U);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

// `bloomery grow`, which turns the file of a fixed-size filter into that of a scalable one.
#include <nlohmann/json.hpp>

#include "bloomery/bloomery.hpp"
#include "shell.hpp"
#include "support/checks.hpp"
#include "support/keys.hpp"

namespace bloomery::test {

BOOST_FIXTURE_TEST_SUITE(growing, shell)

BOOST_AUTO_TEST_CASE(each_fixed_kind_keeps_its_keys_and_stays_under_twice_its_rate) {
  for (const std::string kind : {"standard", "partitioned", "blocked", "counting"}) {
    BOOST_TEST_CONTEXT(kind) {
      ok({"create", kind, "--kind", kind, "--capacity=2000", "--seed=7"});
      ok({"add", kind}, lines(1500));
      check_has(ok({"grow", kind}), {"now a scalable", "stays under 2%"});
      ok({"add", kind}, lines(40'000, 1500));
      BOOST_TEST(found(kind, lines(41'500)) == 41'500U);
      BOOST_TEST(found(kind, lines(20'000, 1'000'000)) <= most_false_positives(20'000, 0.02));
    }
  }
  BOOST_TEST(run({"remove", "counting"}, lines(1500)).status == 0);  // A few erases are pending.
  BOOST_TEST(found("counting", lines(1500)) < 100U);
  BOOST_TEST(found("counting", lines(40'000, 1500)) == 40'000U);
}

BOOST_AUTO_TEST_CASE(the_file_is_the_one_that_the_library_makes) {
  standard_filter<std::uint64_t> fixed(random_keys(500), 0.001, seed{3});
  save(fixed, here / "f");
  ok({"grow", "f"});
  const scalable_filter<std::uint64_t, layout::classic> expected(std::move(fixed));
  save(expected, here / "expected");
  BOOST_CHECK(contents_of(here / "f") == contents_of(here / "expected"));
}

BOOST_AUTO_TEST_CASE(an_overfull_filter_reports_the_rate_that_it_keeps) {
  ok({"create", "f", "--kind=standard", "--capacity=1000"});
  check_has(run({"add", "f"}, lines(2000)).error, {"over capacity", "bloomery grow"});
  const auto before = nlohmann::json::parse(ok({"info", "--json", "f"}));
  BOOST_TEST(before["overfull"].get<bool>());
  ok({"grow", "f"});
  ok({"add", "f"}, lines(10'000, 2000));
  const auto after = nlohmann::json::parse(ok({"info", "--json", "f"}));
  BOOST_TEST(!after["overfull"].get<bool>());
  BOOST_TEST(after["current_capacity"].get<int>() > 10'000);
  BOOST_TEST(after["total_bytes"].get<int>() > after["size_bytes"].get<int>());
  BOOST_CHECK_CLOSE(after["error_rate_bound"].get<double>(),
                    before["current_error_rate"].get<double>() + 0.01, 0.1);
}

BOOST_AUTO_TEST_CASE(the_keys_in_a_log_are_kept) {
  std::string with_log;
  {
    auto attached = attach<standard_filter<std::string>>(here / "live", 1000, 0.01);
    attached.insert_many(url_keys(800));
    attached.sync();
    refused({"grow", "live"}, {"live"});
    with_log = contents_of(here / "live");
  }
  set_contents(here / "f", with_log);
  ok({"grow", "f"});
  BOOST_TEST(found("f", lines(800)) == 800U);
}

BOOST_AUTO_TEST_CASE(a_full_state_of_dedup_goes_on) {
  ok({"create", "s", "--kind=blocked", "--capacity=1000", "--error-rate=1e-6"});
  const outcome first = run({"dedup", "--state=s"}, lines(5000));
  check_has(first.error, {"s is full"});
  ok({"grow", "s"});
  BOOST_CHECK(first.out + ok({"dedup", "--state=s", "--error-rate=3e-6"}, lines(5000)) ==
              lines(5000));
}

BOOST_AUTO_TEST_CASE(any_other_kind_stays_as_it_is) {
  ok({"create", "scalable"});
  ok({"create", "compact", "--kind=compact"});
  ok({"create", "window", "--kind=window", "--capacity=100"});
  ok({"build", "static"}, lines(10));
  const auto all_files = [&] {
    return contents_of(here / "scalable") + contents_of(here / "compact") +
           contents_of(here / "window") + contents_of(here / "static");
  };
  const std::string before = all_files();
  check_has(ok({"grow", "scalable"}), {"a scalable filter grows already"});
  check_has(ok({"grow", "compact"}), {"a compact filter grows already"});
  refused({"grow", "window"}, {"a window filter, which cannot grow", "create a larger one"});
  refused({"grow", "static"}, {"a static filter, which cannot grow", "build it again"});
  refused({"grow", "missing"}, {"missing", "No such file"});
  BOOST_CHECK(all_files() == before);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

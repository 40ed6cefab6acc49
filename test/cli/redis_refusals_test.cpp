// What the command refuses to do to a filter in Redis, because keys would be lost.
#include "redis/servers.hpp"
#include "shell.hpp"
#include "support/keys.hpp"

namespace bloomery::test {
namespace {

struct shell_with_filter_url : shell {
  redis_server server;
  std::string url = server.url("f");
};

boost::test_tools::assertion_result can_start_server(boost::unit_test::test_unit_id /*suite*/) {
  return redis_server_installed();
}

BOOST_FIXTURE_TEST_SUITE(shared_refusals, shell_with_filter_url,
                         *boost::unit_test::precondition(can_start_server))

BOOST_AUTO_TEST_CASE(remove_asks_about_each_batch_before_it_erases) {
  for (const char* const kind : {"--kind=counting", "--kind=compact"}) {
    ok({"create", url, kind, "--capacity=2k", "--force"});
    ok({"add", url}, lines(2000) + "a\nb\nb\n");
    refused({"remove", url}, {"nothing was removed", "--allow-absent"}, lines(100'000, absent));
    refused({"remove", url}, {"'z' is not in", "nothing was removed"}, "a\nz\n");
    BOOST_TEST(found(url, lines(2000) + "a\nb\n") == 2002U);
    ok({"remove", url}, "b\nb\n");
    check_has(run({"remove", url, "--allow-absent"}, "z\na\n").error,
              {"did not hold 1 of the keys"});
    BOOST_TEST(found(url, "a\nb\n") == 0U);
  }
}

BOOST_AUTO_TEST_CASE(keys_that_are_listed_too_often_take_no_other_key_with_them) {
  for (const char* const kind : {"--kind=counting", "--kind=compact"}) {
    ok({"create", url, kind, "--capacity=4k", "--error-rate=10%", "--force"});
    ok({"add", url}, lines(4000));
    refused({"remove", url}, {"more often than it was added", "500 of the keys had been removed"},
            lines(500) + lines(500));
    BOOST_TEST(found(url, lines(3500, 500)) == 3500U);
  }
}

BOOST_AUTO_TEST_CASE(an_empty_filter_is_neither_pushed_nor_pulled_over_keys) {
  const std::string empty_url = server.url("empty");
  for (const char* const kind : {"--kind=scalable", "--kind=compact"}) {
    for (const char* const name : {"empty", "f"}) ok({"create", name, kind, "--force"});
    ok({"add", "f"}, "a\n");
    ok({"push", "f", url});
    ok({"push", "empty", empty_url});
    ok({"pull", empty_url, "empty"});
    refused({"push", "empty", url}, {"empty has no keys", "--allow-empty"});
    refused({"pull", empty_url, "f"}, {"f is unchanged", "--allow-empty"});
    BOOST_TEST(found(url, "a\n") + found("f", "a\n") == 2U);
    ok({"push", "empty", url, "--allow-empty"});
    ok({"pull", empty_url, "f", "--allow-empty"});
    BOOST_TEST(found(url, "a\n") + found("f", "a\n") == 0U);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace bloomery::test

// The command on a filter in Redis whose name was evicted while its shards stay.
#include "redis/servers.hpp"
#include "shell.hpp"

namespace bloomery::test {
namespace {

boost::test_tools::assertion_result can_start_redis(boost::unit_test::test_unit_id /*suite*/) {
  return redis_server_installed();
}

BOOST_FIXTURE_TEST_SUITE(orphans, shell, *boost::unit_test::precondition(can_start_redis))

BOOST_AUTO_TEST_CASE(a_state_that_has_lost_its_name_does_not_start_anew_until_it_is_dropped) {
  const redis_server server;
  const std::string url = server.url("f");
  for (const char* const option : {"--error-rate=1e-6", "--optimize-for=speed", "--ttl=1h"}) {
    BOOST_TEST_CONTEXT(option) {
      BOOST_TEST(ok({"dedup", "--state", url, option}, "a\n") == "a\n");
      server.call({"DEL", "bloomery:f"});
      refused({"dedup", "--state", url, option}, {"shards remain", "drop it"}, "a\n");
      refused({"create", url, option}, {"shards remain"});
      refused({"add", url}, {"no such filter"}, "a\n");
      ok({"drop", url});
      BOOST_TEST(server.ask({"DBSIZE"}) == "0");
    }
  }
}

BOOST_AUTO_TEST_CASE(a_forced_create_deletes_the_shards_of_a_lost_name) {
  const redis_server server;
  ok({"create", server.url("f"), "--kind=compact"});
  server.call({"DEL", "bloomery:f"});
  ok({"create", server.url("f"), "--force", "--kind=blocked", "--capacity=10"});
  BOOST_TEST(server.ask({"DBSIZE"}) == "2");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace bloomery::test

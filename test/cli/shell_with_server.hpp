// The fixture of the end-to-end tests that need a Redis server.
#pragma once

#include "redis/servers.hpp"
#include "shell.hpp"

namespace bloomery::test {

struct shell_with_server : shell {
  redis_server server;
  std::string url = server.url("f");
};

inline boost::test_tools::assertion_result has_server(boost::unit_test::test_unit_id /*suite*/) {
  boost::test_tools::assertion_result installed = redis_server_installed();
  if (!installed) BOOST_TEST_MESSAGE("Skipped: the command on Redis; redis-server is missing");
  return installed;
}

}  // namespace bloomery::test

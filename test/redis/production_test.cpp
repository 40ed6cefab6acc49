// Servers as they are run in production: behind TLS, with least privilege, and failing over.
#include <csignal>
#include <cstdlib>
#include <future>
#include <iterator>

#include "common.hpp"

namespace bloomery::test {
namespace {

using namespace std::chrono_literals;

struct with_tls {
  redis_server server{redis_server::mode::single, redis_server::tls::also};

  [[nodiscard]] static std::string file(const std::string& name) { return certificates() / name; }
  static void show(const redis_server& node, const std::string& name) {
    node.call({"CONFIG", "SET", "tls-cert-file", file(name + ".pem"), "tls-key-file",
               file(name + ".key")});
  }
  static void check_told(errc code, const redis::address& where, std::string_view part) {
    const std::string message = check_fails(code, [&] { return redis::drop(where); });
    BOOST_CHECK_MESSAGE(has(message, part), message);
  }
};

BOOST_FIXTURE_TEST_SUITE(tls, with_tls)

BOOST_AUTO_TEST_CASE(large_transfers_and_batches_go_through_and_outlast_a_restart) {
  const redis::address where(server.tls_url("f"), patient);
  counting_filter<key> local(2'000'000, 0.01);
  local.insert_many(random_keys(1000));
  redis::push(local, where);
  auto shared = shared_counters::open(where);
  BOOST_CHECK(inserted(shared, random_keys(5000)) == inserted(local, random_keys(5000)));
  server.call({"SAVE"});
  server.restart();
  BOOST_CHECK(shared.count(random_key(0)) == 2);
  BOOST_CHECK(pulled<shared_counters>(where) == local);
}

BOOST_AUTO_TEST_CASE(the_certificate_and_its_name_are_verified) {
  const redis::address by_system("rediss://127.0.0.1:" + server.tls_port() + "/f", patient);
  check_told(errc::refused, by_system, "not trusted");
  ::setenv("SSL_CERT_FILE", file("ca.pem").c_str(), 1);
  BOOST_CHECK_NO_THROW(redis::drop(by_system));
  ::unsetenv("SSL_CERT_FILE");
  show(server, "stranger");
  check_told(errc::refused, {server.tls_url("f"), patient}, "not for the host name 127.0.0.1");
  check_throws<std::invalid_argument>([&] { return redis::drop(server.tls_url("f") + ".missing"); },
                                      {"ca.pem.missing", "No such file"});
}

BOOST_AUTO_TEST_CASE(a_client_certificate_is_shown) {
  server.call({"CONFIG", "SET", "tls-auth-clients", "yes"});
  check_told(errc::refused, {server.tls_url("f"), patient}, "certificate");
  const std::string with_cert = server.tls_url("f") + "&cert=" + file("client.pem");
  shared_bits::create({with_cert + "&key=" + file("client.key"), patient}, 10, 0.01).insert(1);
  const redis::address by_options("redis://127.0.0.1:" + server.tls_port() + "/f",
                                  {.timeout = 1min,
                                   .tls = true,
                                   .cacert = file("ca.pem"),
                                   .cert = file("client.pem"),
                                   .key = file("client.key")});
  BOOST_CHECK(shared_bits::open(by_options).may_contain(1));
  for (const char* const other : {"ca.key", "edwards.key"}) {
    check_throws<std::invalid_argument>(
        [&] { return redis::drop(with_cert + "&key=" + file(other)); },
        {other, "does not fit", "client.pem"});
  }
}

BOOST_AUTO_TEST_CASE(a_port_of_the_other_sort_or_a_silent_one_is_an_error_within_the_deadline) {
  check_told(errc::unreachable, {"redis://127.0.0.1:" + server.tls_port() + "/f", hasty},
             "use rediss://");
  check_throws<std::system_error>(
      [&] {
        return redis::drop({"rediss://127.0.0.1:" + server.port() + "/f", hasty});
      },
      {"use redis://"});
  server.process().signal(SIGSTOP);
  check_told(errc::unreachable, {server.tls_url("f"), hasty}, "deadline during the TLS handshake");
}

BOOST_AUTO_TEST_CASE(the_nodes_of_a_cluster_may_show_the_name_in_the_url) {
  const redis_cluster cluster(redis_server::tls::also);
  for (const redis_server& node : cluster.nodes) show(node, "named");
  std::string url = cluster.nodes[0].tls_url("f");
  check_told(errc::refused, {url, patient}, "not for the host name");
  auto shared = shared_bits::create({url.replace(url.find("127.0.0.1"), 9, "localhost"), patient},
                                    many_shards);
  shared.insert_many(random_keys(1000));
  BOOST_CHECK(shared.may_contain_many(random_keys(1000)).all());
  for (const redis_server& node : cluster.nodes) BOOST_CHECK(!node.shard_keys("f").empty());
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(production)

BOOST_AUTO_TEST_CASE(after_a_failover_behind_one_address_each_change_is_made_once) {
  const redis_server old_primary;
  const redis_server successor;
  auto shared = shared_counters::create({old_primary.url("f"), patient}, 100, 0.01);
  auto hurried = shared_counters::open({old_primary.url("f"), hasty});
  shared.insert_many({1, 2});
  successor.follow(old_primary);
  old_primary.call({"FAILOVER"});
  wait_until("the failover", [&] {
    const std::string info = old_primary.ask({"INFO", "replication"});
    return has(info, "role:slave") && has(info, "no-failover");
  });
  BOOST_CHECK(has(check_fails(errc::refused, [&] { return hurried.insert(1); }), "READONLY"));

  // The address moves to the successor. The old primary keeps the connections that it has.
  auto changes =
      std::async(std::launch::async, [&] { return shared.erase(2) && !shared.insert(1); });
  old_primary.call({"CONFIG", "SET", "port", "0"});
  successor.call({"CONFIG", "SET", "port", old_primary.port()});
  BOOST_CHECK(changes.get());
  BOOST_CHECK(shared.count(1) == 2);
  BOOST_CHECK(!shared.may_contain(2));
}

BOOST_FIXTURE_TEST_CASE(no_command_has_more_arguments_than_elasticache_serverless_takes,
                        with_server) {
  server.call({"CONFIG", "SET", "slowlog-log-slower-than", "0"});
  const std::vector<key> keys = random_keys(200);
  for (const double rate : {1e-6, 1e-12}) {
    redis::standard_filter<key>::create(where, 1000, rate, {}, redis::if_taken::replace)
        .insert_many(keys);
    auto counters = shared_counters::create(where, 1000, rate, {}, redis::if_taken::replace);
    counters.insert_many(keys);
    BOOST_CHECK(counters.may_contain_many(keys).all());
    int most = 0;
    for (const std::string& each : server.call({"SLOWLOG", "GET", "128"})) {
      // The log shows 31 arguments, and the number of the others.
      if (each.ends_with("more arguments)")) most = std::max(most, 31 + std::stoi(each.substr(5)));
    }
    BOOST_CHECK_GT(most, 3000);
    BOOST_CHECK_LE(most, 3999);
  }
}

BOOST_AUTO_TEST_CASE(the_manuals_acl_rule_allows_all_calls_and_nothing_else) {
  const std::string manual = contents_of(BLOOMERY_REDIS_MANUAL);
  const std::size_t start = manual.find("ACL SETUSER");
  std::istringstream rule(manual.substr(start, manual.find("```", start) - start));
  const std::vector<std::string> words(std::istream_iterator<std::string>(rule), {});
  const redis_cluster cluster;
  for (const redis_server& node : cluster.nodes) node.call(words);
  const auto at = [&](const std::string& name, const redis::client_options& options = patient) {
    return redis::address(cluster.nodes[0].url(name, "crawler:PASSWORD@"), options);
  };
  const redis::address where = at("seen");
  shared_expiring::create(where, 10, 0.01, 400ms);
  wait_until("a generation to be sealed", [&, shared = shared_expiring::open(where)]() mutable {
    shared.insert(1);
    return shared.slice_count() > 1;
  });
  redis::push(compact_filter<key>(10, 0.01), where, if_exists::replace, 1h);
  shared_compact::open(where).erase_many(random_keys(120'000));  // Enough for a snapshot.
  BOOST_CHECK_EQUAL(shared_compact::open(where).size(), 0U);
  redis::push(scalable_filter<key>(10, 0.01), where, if_exists::replace, 1h);
  shared_chain::open(where).insert_many(random_keys(100));
  BOOST_CHECK(shared_chain::open(where).estimated_size() > 90);
  BOOST_CHECK(redis::expire(where, std::nullopt));
  auto shared = shared_counters::create(where, many_shards, {}, redis::if_taken::replace);
  const std::vector<key> keys = random_keys(1000);
  shared.insert_many(keys);

  const redis_server primary;
  const redis_server replica;
  replica.follow(primary);
  primary.call(words);
  shared_bits::create({primary.url("seen", "crawler:PASSWORD@"), patient}, 10, 0.01).insert(1);
  BOOST_CHECK_GT(primary.statistic("cmdstat_wait:calls"), 0);

  const redis_server& from = cluster.nodes[0];
  cluster.migrate(from.shard_keys("seen").at(0), from, cluster.nodes[1], [&] {
    BOOST_CHECK(erased(shared, keys) == std::vector<bool>(keys.size(), true));
    for (const redis_server& node : cluster.nodes) BOOST_CHECK(node.call({"ACL", "LOG"}).empty());
    cluster.nodes[1].call({"ACL", "SETUSER", "crawler", "-asking"});
    BOOST_CHECK(
        has(check_fails(errc::refused, [&] { return pulled<shared_counters>(at("seen", hasty)); }),
            "ASKING"));
  });
  BOOST_CHECK(shared.estimated_size() == 0);
  BOOST_CHECK(redis::drop(where, redis::strays::swept));
  for (const char* const other : {"seen2", "seen:other"}) {
    check_fails(errc::refused, [&] { return redis::drop(at(other)); });
  }
  BOOST_CHECK_NE(from.ask({"ACL", "DRYRUN", "crawler", "FLUSHALL"}), "OK");
  BOOST_CHECK_EQUAL(from.ask({"ACL", "DRYRUN", "crawler", "SELECT", "0"}), "OK");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace bloomery::test

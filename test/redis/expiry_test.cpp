// Filters and keys that expire on the servers, and shards that dead clients left.
#include <thread>

#include <boost/uuid/uuid.hpp>

#include "common.hpp"
#include "support/clock.hpp"

namespace bloomery::test {
namespace {

using namespace std::chrono_literals;
using std::chrono::system_clock;

BOOST_FIXTURE_TEST_SUITE(expiry, with_server)

BOOST_AUTO_TEST_CASE(a_deadline_covers_every_key_through_growth_and_clearing) {
  const auto check_all_end_together = [&](bool ever) {
    const std::string deadline = server.ask({"PEXPIRETIME", "bloomery:f"});
    BOOST_CHECK_EQUAL(deadline != "-1", ever);
    for (const std::string& each : server.call({"KEYS", "*"})) {
      BOOST_CHECK_EQUAL(server.ask({"PEXPIRETIME", each}), deadline);
    }
  };
  auto shared = shared_chain::create(where, 10, 0.01, seed{}, redis::if_taken::open, 1h);
  shared.insert_many(random_keys(100));
  check_all_end_together(true);
  BOOST_CHECK(redis::expire(where, std::nullopt));
  check_all_end_together(false);
  BOOST_CHECK(redis::expire(where, 48h));
  shared.insert_many(random_keys(1000));  // This client has not heard of the deadline.
  check_all_end_together(true);
  shared.clear();
  check_all_end_together(true);
  BOOST_CHECK_GT(std::stoi(server.ask({"TTL", "bloomery:f"})), 47 * 3600);
  check_throws<std::invalid_argument>([&] { return redis::expire(where, 0s); }, {"lifetime"});
}

BOOST_AUTO_TEST_CASE(an_expired_filter_leaves_nothing_and_is_an_error) {
  auto shared = shared_bits::create(where, many_shards);
  BOOST_CHECK(redis::expire(where, 50ms));
  wait_until("the expiry", [&] { return server.call({"KEYS", "*"}).empty(); });
  BOOST_CHECK(has(check_fails(errc::lost, [&] { return shared.may_contain(1); }), "expired"));
  check_fails(errc::lost, [&] { return shared.insert(1); });
  check_fails(errc::not_found, [&] { return shared_bits::open(where); });
  BOOST_CHECK(server.call({"KEYS", "*"}).empty());
  BOOST_CHECK(!redis::expire(where, 1h));
}

BOOST_AUTO_TEST_CASE(a_shared_expiring_filter_is_the_twin_of_the_local_one) {
  constexpr auto lifetime = 24h * 30'000;  // No period ends during the test.
  auto shared = shared_expiring::create(where, 100, 0.01, lifetime, seed{3});
  expiring_filter<key> local(100, 0.01, lifetime, seed{3});
  BOOST_CHECK(!shared.may_contain(1));
  BOOST_CHECK(shared.lifetime() == lifetime);
  for (const std::size_t count : {500U, 2000U}) {
    BOOST_CHECK(inserted(shared, random_keys(count)) == inserted(local, random_keys(count)));
  }
  BOOST_CHECK(pulled<shared_expiring>(where) == local);
  shared.clear();
  BOOST_CHECK(shared.may_contain_many(random_keys(100)).none());
  redis::push(local, where);
  BOOST_CHECK(shared.may_contain_many(random_keys(9000)) ==
              local.may_contain_many(random_keys(9000)));
  check_throws<std::invalid_argument>(
      [&] { return shared_expiring::create(where, 100, 0.01, 1h, seed{3}); }, {"lifetime"});
}

BOOST_AUTO_TEST_CASE(keys_last_their_lifetime_and_redis_deletes_the_generations) {
  constexpr auto lifetime = 800ms;
  auto shared = shared_expiring::create(where, 10, 1e-6, lifetime);
  const std::vector<key> keys = random_keys(100);
  const auto begun = system_clock::now();
  shared.insert_many(keys);
  const auto done = system_clock::now();
  auto renewed = done;
  shared.insert(absent);
  // The servers share our clock. A slow call only leaves its answer unjudged.
  for (auto asked = done; asked < done + 2 * lifetime; std::this_thread::sleep_for(20ms)) {
    asked = system_clock::now();
    const std::size_t found = shared.may_contain_many(keys).count();
    const bool was_new = shared.insert(absent);
    if (system_clock::now() < begun + lifetime) BOOST_CHECK_EQUAL(found, keys.size());
    if (asked >= done + lifetime * 5 / 4) BOOST_CHECK_EQUAL(found, 0U);
    if (system_clock::now() < std::exchange(renewed, asked) + lifetime) BOOST_CHECK(!was_new);
  }
  wait_until("the shards to go", [&] { return server.call({"KEYS", "*"}).size() == 1; });
  BOOST_CHECK(shared.size_bytes() == 0);
  BOOST_CHECK(!shared.may_contain(absent));
  BOOST_CHECK(shared.insert(absent));
}

BOOST_AUTO_TEST_CASE(keys_from_a_clock_that_was_ahead_go_in_time) {
  constexpr auto lifetime = 200ms;
  expiring_filter<key, manual_clock> ahead(10, 1e-6, lifetime);
  ahead.insert(1);
  redis::push(ahead, where);
  auto shared = shared_expiring::open(where);
  const auto begun = system_clock::now();
  shared.insert(2);
  const auto done = system_clock::now();
  const bool found = shared.may_contain_many({1, 2}).all();
  if (system_clock::now() < begun + lifetime) BOOST_CHECK(found);
  std::this_thread::sleep_until(done + lifetime * 5 / 4);
  BOOST_CHECK(shared.may_contain_many({1, 2}).none());
  BOOST_CHECK(shared.insert(1));
  BOOST_CHECK_LE(server.shard_keys("f").size(), 2U);
}

BOOST_AUTO_TEST_CASE(a_filter_of_uuids_from_an_earlier_release_is_not_taken_for_a_new_one) {
  struct as_released : default_hasher {};
  using boost::uuids::uuid;
  const uuid id{{1, 2, 3}};
  redis::standard_filter<uuid, as_released>::create(where, 100, 1e-6).insert(id);
  const auto earlier = redis::standard_filter<uuid>::create(where, 100, 1e-6);
  BOOST_CHECK(earlier.may_contain(id));
  redis::push(redis::pull<standard_filter<uuid>>(where), where);
  BOOST_CHECK(earlier.may_contain(id));
  redis::push(standard_filter<uuid>(100, 1e-6), where);
  check_fails(errc::lost, [&] { return earlier.may_contain(id); });
}

BOOST_AUTO_TEST_CASE(processes_that_inherit_an_open_filter_get_their_own_answers) {
  auto shared = shared_bits::create(where, 100, 1e-6);
  shared.insert(1);
  const auto wrong_answers = [&](key asked) {
    int wrong = 0;
    for (int round = 0; round < 300; ++round)
      wrong += shared.may_contain(asked) == (asked == 1) ? 0 : 1;
    return wrong;
  };
  child_process child([&] {
    if (wrong_answers(2) != 0) throw std::runtime_error("a wrong answer in the child");
  });
  BOOST_CHECK_EQUAL(wrong_answers(1), 0);
  BOOST_CHECK(child.wait());
}

BOOST_AUTO_TEST_CASE(a_lost_shard_of_a_living_generation_is_an_error) {
  auto shared = shared_expiring::create(where, 10, 0.01, 1h);
  shared.insert(1);
  server.call({"DEL", server.shard_keys("f").at(0)});
  check_fails(errc::lost, [&] { return shared.may_contain(1); });
}

BOOST_AUTO_TEST_CASE(a_sweep_takes_the_strays_on_every_node_and_no_other_filter) {
  const redis_cluster cluster;
  const auto at = [&](const std::string& name) {
    return redis::address(cluster.nodes[0].url(name), patient);
  };
  const auto total = [&] {
    int keys = 0;
    for (const redis_server& node : cluster.nodes) keys += std::stoi(node.ask({"DBSIZE"}));
    return keys;
  };
  for (const char* const name : {"ab", "a*:0123456789abcdef", "a*:0123456789abcdef:1"}) {
    shared_bits::create(at(name), 10, 0.01);
  }
  shared_bits::create(at("a*"), many_shards);
  for (const redis_server& node : cluster.nodes) {
    const std::vector<std::string> keys = node.call({"KEYS", "bloomery:a\\*"});
    if (!keys.empty()) node.call({"DEL", keys[0]});
  }
  BOOST_CHECK(total() == 26);
  BOOST_CHECK(redis::drop(at("a*"), redis::strays::swept));
  BOOST_CHECK(total() == 6);
  BOOST_CHECK(!redis::drop(at("a*"), redis::strays::swept));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace bloomery::test

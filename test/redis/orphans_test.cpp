// Filters whose name was evicted or has expired while their shards stay.
#include <future>

#include "common.hpp"

namespace bloomery::test {
namespace {

using namespace std::chrono_literals;
using redis::if_taken;

/// Each leaves a filter that has keys: of every stored form, changed or only pushed, and with
/// shards that expire or stay.
std::vector<std::function<void()>> filter_makers(const redis::address& where) {
  return {
      [&] { shared_bits::create(where, many_shards).insert(1); },
      [&] { shared_counters::create(where, 100, 0.01, {}, if_taken::open, 1h).insert(1); },
      [&] { shared_chain::create(where, 10, 0.01).insert_many(random_keys(100)); },
      [&] { shared_expiring::create(where, 10, 0.01, 1h).insert(1); },
      [&] { shared_compact::create(where, 10, 0.01).insert(1); },
      [&] { shared_compact::create(where, 10, 0.01, {}, if_taken::open, 1h).insert(1); },
      [&] { redis::push(compact_filter<key>(random_keys(10), 0.01), where); },
      [&] {
        redis::push(blocked_filter<key>(random_keys(10), 0.01), where, if_exists::replace, 48h);
      },
  };
}

struct with_lost_name : with_server {
  void lose_name() const { BOOST_REQUIRE_EQUAL(server.ask({"DEL", "bloomery:f"}), "1"); }
  [[nodiscard]] std::string key_count() const { return server.ask({"DBSIZE"}); }
};

BOOST_FIXTURE_TEST_SUITE(orphans, with_lost_name)

BOOST_AUTO_TEST_CASE(create_reports_them_and_drop_deletes_them) {
  for (const auto& make_filter : filter_makers(where)) {
    for (const redis::strays fate : {redis::strays::left, redis::strays::swept}) {
      make_filter();
      lose_name();
      const std::string before = key_count();
      for (const if_taken taken : {if_taken::open, if_taken::refuse}) {
        const auto create = [&] { return shared_bits::create(where, 10, 0.01, {}, taken); };
        BOOST_CHECK(has(check_fails(errc::lost, create), "drop it"));
      }
      BOOST_CHECK_EQUAL(key_count(), before);
      BOOST_CHECK(redis::drop(where, fate));
      BOOST_CHECK_EQUAL(key_count(), "0");
      BOOST_CHECK(!redis::drop(where, fate));
    }
  }
}

BOOST_AUTO_TEST_CASE(a_replacement_deletes_them) {
  for (const auto& make_filter : filter_makers(where)) {
    make_filter();
    lose_name();
    redis::push(blocked_filter<key>(10, 0.01), where);
    BOOST_CHECK_EQUAL(key_count(), "2");
    redis::drop(where);
  }
}

BOOST_AUTO_TEST_CASE(a_name_that_the_server_evicts_or_expires_leaves_them) {
  const auto create = [&] { return shared_chain::create(where, 10, 0.01); };
  create().insert(1);
  server.call({"PEXPIRE", "bloomery:f", "1"});
  wait_until("the expiry", [&] { return server.ask({"EXISTS", "bloomery:f"}) == "0"; });
  check_fails(errc::lost, create);

  redis::drop(where);
  create().insert(1);
  server.call({"EXPIRE", "bloomery:f", "3600"});
  server.call({"CONFIG", "SET", "maxmemory-policy", "volatile-lru", "maxmemory", "1"});
  wait_until("the eviction", [&] { return server.statistic("evicted_keys") == 1; });
  server.call({"CONFIG", "SET", "maxmemory", "0"});
  check_fails(errc::lost, create);
}

BOOST_AUTO_TEST_CASE(a_filter_that_has_expired_whole_has_none) {
  shared_chain::create(where, 10, 0.01).insert(1);
  redis::expire(where, 50ms);
  wait_until("the expiry", [&] { return server.ask({"EXISTS", "bloomery:f"}) == "0"; });
  BOOST_CHECK(shared_chain::create(where, 10, 0.01).insert(1));
}

BOOST_AUTO_TEST_CASE(the_shards_of_a_client_that_died_while_creating_are_none) {
  // A client that is denied a step stops there, just as if it had died. The last is the swap.
  const std::vector<std::vector<std::string>> denials{{"~*", "+@all", "-persist"},
                                                      {"%R~*", "~bloomery:f:*", "+@all"}};
  const redis::address doomed(server.url("f", "doomed:word@"), patient);
  for (std::vector<std::string> rules : denials) {
    rules.insert(rules.begin(), {"ACL", "SETUSER", "doomed", "reset", "on", ">word"});
    rules.emplace_back("-unlink");  // Nor can it clean up.
    server.call(rules);
    check_fails(errc::refused, [&] { return shared_chain::create(doomed, 10, 0.01); });
    check_fails(errc::refused,
                [&] { redis::push(compact_filter<key>(random_keys(10), 0.01), doomed); });
    BOOST_CHECK_GE(server.shard_keys("f").size(), 3U);
    BOOST_CHECK(shared_chain::create(where, 10, 0.01).insert(1));
    redis::drop(where, redis::strays::swept);
  }
}

BOOST_AUTO_TEST_CASE(the_shards_that_others_are_pushing_are_none) {
  const blocked_filter<key> local(many_shards);
  for (int round = 0; round < 30; ++round) {
    std::vector<std::future<void>> pushes(2);
    for (auto& each : pushes) {
      each = std::async(std::launch::async, [&] { redis::push(local, where); });
    }
    BOOST_CHECK_NO_THROW(shared_bits::create(where, many_shards));
    for (auto& each : pushes) each.get();
    BOOST_CHECK(pulled<shared_bits>(where) == local);
    redis::drop(where);
  }
}

BOOST_AUTO_TEST_CASE(a_user_who_may_not_read_a_time_to_live_finds_those_that_were_changed) {
  server.call({"ACL", "SETUSER", "default", "-pttl"});
  shared_chain::create(where, 10, 0.01).insert(1);
  lose_name();
  check_fails(errc::lost, [&] { return shared_chain::create(where, 10, 0.01); });
}

BOOST_AUTO_TEST_CASE(only_a_free_name_is_scanned_for_and_only_if_that_is_wanted_and_allowed) {
  shared_chain::create(where, 10, 0.01).insert(1);
  server.call({"CONFIG", "RESETSTAT"});
  shared_chain::create(where, 10, 0.01).clear();
  redis::push(scalable_filter<key>(10, 0.01), where);
  lose_name();
  BOOST_CHECK(
      shared_chain::create({server.url("f?scan_for_orphans=0"), patient}, 10, 0.01).insert(1));
  BOOST_CHECK(redis::drop(where));
  BOOST_CHECK_EQUAL(server.statistic("cmdstat_scan:calls"), 0);
  server.call({"ACL", "SETUSER", "default", "-scan"});
  BOOST_CHECK(shared_chain::create(where, 10, 0.01).insert(1));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_CASE(a_shard_that_outlives_its_name_by_a_clocks_skew_is_no_orphan,
                        redis_cluster) {
  const redis::address where(nodes[0].url("f"), patient);
  const auto create_and_lose_name = [&](std::chrono::milliseconds lifetime) {
    shared_bits::create(where, many_shards, {}, if_taken::open, lifetime).insert(1);
    for (const redis_server& node : nodes) {
      if (!node.call({"KEYS", "bloomery:f"}).empty()) node.call({"DEL", "bloomery:f"});
    }
  };
  create_and_lose_name(59s);
  BOOST_CHECK_NO_THROW(create_and_lose_name(1h));
  check_fails(errc::lost, [&] { return shared_bits::create(where, many_shards); });
}

}  // namespace
}  // namespace bloomery::test

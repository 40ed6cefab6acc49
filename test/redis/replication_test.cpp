// Replicas that are stopped, promoted and restarted, and servers that go back in time.
#include <csignal>
#include <future>

#include "common.hpp"

namespace bloomery::test {
namespace {

using namespace std::chrono_literals;

/// For calls whose deadline passes while the server is quick to answer.
constexpr redis::client_options brief{.timeout = 300ms, .recheck = 1h};

struct with_replica : with_server {
  with_replica() { replica.follow(server); }

  /// The primary's address leads to the replica from now on. Open connections stay as they are.
  void move_address() const {
    server.call({"CONFIG", "SET", "port", "0"});
    replica.call({"CONFIG", "SET", "port", server.port()});
  }

  redis_server replica;
};

BOOST_FIXTURE_TEST_SUITE(replicas, with_replica)

BOOST_AUTO_TEST_CASE(no_change_returns_while_a_replica_is_stopped) {
  const auto at = [&](const char* name) { return redis::address(server.url(name), brief); };
  shared_bits::create(where, 100, 0.01).insert(1);
  shared_counters::create({server.url("counters"), patient}, 100, 0.01).insert(1);
  shared_chain::create({server.url("chain"), patient}, 100, 0.01);
  const redis_server sound_replica;
  sound_replica.follow(server);
  auto bits = shared_bits::open(at("f"));
  auto chain = shared_chain::open(at("chain"));
  replica.process().signal(SIGSTOP);

  BOOST_CHECK(has(check_fails(errc::unknown_outcome, [&] { bits.insert(2); }), "replicas"));
  check_fails(errc::unknown_outcome, [&] { bits.insert_many({2}); });
  check_fails(errc::unknown_outcome, [&] { shared_counters::open(at("counters")).erase(1); });
  check_fails(errc::unknown_outcome, [&] { chain.insert(2); });
  check_fails(errc::unknown_outcome, [&] { chain.insert(2); });  // The primary has it by now.
  check_fails(errc::unknown_outcome, [&] { chain.clear(); });
  check_fails(errc::unknown_outcome, [&] { redis::expire(at("chain"), 1h); });
  check_fails(errc::unknown_outcome, [&] { redis::drop(at("counters")); });
  BOOST_CHECK_EQUAL(server.shard_keys("chain").size(), 1U);
  BOOST_CHECK(bits.may_contain(1));
  BOOST_CHECK(shared_bits::open({server.url("f?wait_for_replicas=0"), patient}).insert(3));

  const double waits = server.statistic("cmdstat_wait:calls");
  auto held = std::async(std::launch::async, [&] { return shared_bits::open(where).insert(4); });
  wait_until("a second wait, which a demoted server would refuse",
             [&] { return server.statistic("cmdstat_wait:calls") >= waits + 2; });
  replica.process().signal(SIGCONT);
  BOOST_CHECK(held.get());
}

BOOST_AUTO_TEST_CASE(a_promoted_replica_has_every_key_that_was_acknowledged) {
  auto shared = shared_chain::create(where, 100, 1e-6);
  const std::vector<key> keys = random_keys(3000);
  shared.insert_many(keys);
  replica.call({"REPLICAOF", "NO", "ONE"});
  server.process().kill();
  replica.call({"CONFIG", "SET", "port", server.port()});
  BOOST_CHECK(shared.may_contain_many(keys).all());
  BOOST_CHECK(shared.insert(absent));
}

BOOST_AUTO_TEST_CASE(changes_go_on_without_a_dead_replica_and_wait_for_it_once_it_is_back) {
  auto shared = shared_counters::create(where, 100, 0.01);
  replica.process().kill();
  wait_until("the news", [&] { return server.statistic("connected_slaves") == 0; });
  BOOST_CHECK(shared.insert(1));
  replica.restart();
  replica.follow(server);
  const double waits = server.statistic("cmdstat_wait:calls");
  BOOST_CHECK(shared.insert(2));
  BOOST_CHECK_EQUAL(shared.count(1), 1U);
  BOOST_CHECK_GT(server.statistic("cmdstat_wait:calls"), waits);
}

BOOST_AUTO_TEST_CASE(a_failover_that_loses_changes_is_noticed) {
  auto shared = shared_bits::create({server.url("f?wait_for_replicas=0"), patient}, 100, 0.01);
  shared_bits::open(where).insert(1);
  replica.call({"REPLICAOF", "NO", "ONE"});
  shared.insert(2);
  server.process().kill();
  replica.call({"CONFIG", "SET", "port", server.port()});
  check_fails(errc::lost, [&] { return shared.may_contain(2); });
}

BOOST_AUTO_TEST_CASE(a_reader_leaves_a_primary_that_was_demoted_and_cut_off) {
  shared_bits::create(where, 100, 0.01);
  replica.call({"REPLICAOF", "NO", "ONE"});
  wait_until("the news", [&] { return server.statistic("connected_slaves") == 0; });
  const auto reader = shared_bits::open(where);
  const auto hurried = shared_bits::open({server.url("f"), hasty});
  shared_bits::open({replica.url("f"), patient}).insert(1);
  redis_server gone;
  gone.process().signal(SIGSTOP);
  server.call({"REPLICAOF", "127.0.0.1", gone.port()});
  BOOST_CHECK(has(check_fails(errc::refused, [&] { return hurried.may_contain(1); }), "replica"));
  BOOST_CHECK(!shared_bits::open({server.url("f?wait_for_replicas=0"), patient}).may_contain(1));
  move_address();
  BOOST_CHECK(reader.may_contain(1));
}

BOOST_AUTO_TEST_CASE(a_reader_leaves_a_primary_whose_replica_was_promoted) {
  const auto reader = shared_bits::create(where, 100, 0.01);
  replica.call({"REPLICAOF", "NO", "ONE"});
  wait_until("the news", [&] { return server.statistic("connected_slaves") == 0; });
  shared_bits::open({replica.url("f"), patient}).insert(1);
  move_address();
  BOOST_CHECK(reader.may_contain(1));
}

BOOST_AUTO_TEST_CASE(a_user_who_may_not_ask_about_replicas_is_told_what_to_allow) {
  shared_bits::create(where, 100, 0.01).insert(1);
  server.call({"ACL", "SETUSER", "alice", "on", ">word", "~*", "+@all", "-info"});
  const redis::address alice(server.url("f", "alice:word@"), patient);
  auto shared = shared_bits::open(alice);
  BOOST_CHECK(has(check_fails(errc::refused, [&] { shared.insert(2); }), "+info and +wait"));
  check_fails(errc::refused, [&] { redis::drop(alice); });
  BOOST_CHECK(shared.may_contain(1));
  BOOST_CHECK(!shared.may_contain(2));
  BOOST_CHECK(
      shared_bits::open({server.url("f?wait_for_replicas=0", "alice:word@"), patient}).insert(2));
  server.call({"ACL", "SETUSER", "alice", "+info", "-wait"});
  BOOST_CHECK(has(check_fails(errc::unknown_outcome, [&] { shared_bits::open(alice).insert(3); }),
                  "+info and +wait"));
}

BOOST_AUTO_TEST_CASE(a_primary_that_insists_on_replicas_is_given_time_to_get_them) {
  const auto check_insert_is_held = [&](auto shared) {
    server.call({"CONFIG", "RESETSTAT"});
    server.call({"CONFIG", "SET", "min-replicas-to-write", "2"});
    auto held = std::async(std::launch::async, [&] { return shared.insert(1); });
    wait_until("the refusal", [&] { return server.statistic("errorstat_NOREPLICAS:count") > 0; });
    server.call({"CONFIG", "SET", "min-replicas-to-write", "1"});
    BOOST_CHECK(held.get());
    BOOST_CHECK_EQUAL(shared.count(1), 1U);
  };
  check_insert_is_held(shared_counters::create(where, 100, 0.01));
  // This one writes from a script.
  check_insert_is_held(shared_compact::create({server.url("compact"), patient}, 100, 0.01));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_CASE(a_primary_without_wait_is_followed_by_its_offsets, with_server) {
  const redis_server primary(redis_server::mode::single, redis_server::tls::no,
                             {"--rename-command", "WAIT", ""});
  auto shared = shared_chain::create({primary.url("f"), patient}, 100, 0.01);
  server.follow(primary);
  server.process().signal(SIGSTOP);
  check_fails(errc::unknown_outcome, [&] {
    shared_chain::open({primary.url("f"), brief}).insert(1);
  });

  auto held = std::async(std::launch::async, [&] { return shared.insert(2); });
  BOOST_CHECK(held.wait_for(100ms) == std::future_status::timeout);
  server.process().signal(SIGCONT);
  BOOST_CHECK(held.get());
  server.call({"REPLICAOF", "NO", "ONE"});
  BOOST_CHECK(shared_chain::open(where).may_contain(2));
}

BOOST_AUTO_TEST_CASE(a_server_without_info_takes_changes_only_if_replicas_are_not_waited_for) {
  const redis_server server(redis_server::mode::single, redis_server::tls::no,
                            {"--rename-command", "INFO", ""});
  const redis::address unwaited(server.url("f?wait_for_replicas=0"), patient);
  BOOST_CHECK(shared_chain::create(unwaited, 100, 0.01).insert(1));
  auto shared = shared_chain::open({server.url("f"), patient});
  BOOST_CHECK(has(check_fails(errc::refused, [&] { shared.insert(2); }), "wait_for_replicas=0"));
  BOOST_CHECK(shared.may_contain(1));
}

/// A sharded and a compact filter, each with a client that is idle while others replace it.
struct with_idle_clients : with_server {
  void open_clients() {
    bits = shared_bits::create(where, 100, 0.01);
    compact = shared_compact::create({server.url("compact"), patient}, 100, 0.01);
    BOOST_CHECK(!compact->may_contain(1));
  }

  static void push_to(const redis_server& primary) {
    const std::vector<key> keys{1};
    redis::push(blocked_filter<key>(keys, 0.01), {primary.url("f"), patient});
    redis::push(compact_filter<key>(keys, 0.01), {primary.url("compact"), patient});
  }

  void check_clients_go_on() const {
    BOOST_CHECK(bits->may_contain(1));
    BOOST_CHECK(compact->may_contain(1));
  }

  void check_clients_report_loss() const {
    check_fails(errc::lost, [&] { return bits->may_contain(1); });
    check_fails(errc::lost, [&] { return compact->may_contain(1); });
  }

  redis_server other;
  std::optional<shared_bits> bits;
  std::optional<shared_compact> compact;
};

BOOST_FIXTURE_TEST_SUITE(idle_clients, with_idle_clients)

BOOST_AUTO_TEST_CASE(follow_a_push_after_a_first_replica_has_attached) {
  open_clients();
  other.follow(server);
  push_to(server);
  check_clients_go_on();
}

BOOST_AUTO_TEST_CASE(follow_a_push_after_the_last_replica_has_left) {
  other.follow(server);
  open_clients();
  other.process().kill();
  server.call({"CONFIG", "SET", "repl-backlog-ttl", "1"});
  wait_until("the backlog to go", [&] { return server.statistic("repl_backlog_active") == 0; });
  push_to(server);
  check_clients_go_on();
}

BOOST_AUTO_TEST_CASE(follow_a_push_after_a_failover_that_lost_nothing) {
  other.follow(server);
  open_clients();
  wait_until("the replica", [&] {
    return other.statistic("master_repl_offset") == server.statistic("master_repl_offset");
  });
  other.call({"REPLICAOF", "NO", "ONE"});
  push_to(other);
  server.process().kill();
  other.call({"CONFIG", "SET", "port", server.port()});
  check_clients_go_on();
}

BOOST_AUTO_TEST_CASE(notice_a_failover_to_a_replica_that_was_behind) {
  other.follow(server);
  open_clients();
  other.call({"REPLICAOF", "NO", "ONE"});
  wait_until("the news", [&] { return server.statistic("connected_slaves") == 0; });
  bits->clear();
  compact->clear();
  server.process().kill();
  other.call({"CONFIG", "SET", "port", server.port()});
  check_clients_report_loss();
}

BOOST_AUTO_TEST_CASE(notice_a_server_that_took_older_data_without_a_restart) {
  other.follow(server);
  open_clients();
  other.call({"REPLICAOF", "NO", "ONE"});
  wait_until("the news", [&] { return server.statistic("connected_slaves") == 0; });
  bits->clear();
  compact->clear();
  server.follow(other);
  server.call({"REPLICAOF", "NO", "ONE"});
  check_clients_report_loss();
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(restarts, with_server)

/// `shared` is new. It goes back to a snapshot from before `change`, and a reader with it.
template <class Shared>
void check_going_back(redis_server& server, Shared shared,
                      const std::type_identity_t<std::function<void(Shared&)>>& change) {
  const redis::address where(server.url("f"), patient);
  const std::vector<key> keys = random_keys(100);
  const Shared reader = Shared::open(where);
  server.call({"SAVE"});
  change(shared);
  static_cast<void>(reader.describe());
  server.restart();
  BOOST_CHECK(
      has(check_fails(errc::lost, [&] { return shared.may_contain_many(keys); }), "gone back"));
  check_fails(errc::lost, [&] { return reader.estimated_size(); });

  // Those who open it anew go on, and that hides nothing from the others.
  Shared reopened = Shared::open(where);
  reopened.insert_many(random_keys(300, 1000));
  check_fails(errc::lost, [&] { return shared.insert(absent); });

  // A restart that loses nothing is no trouble.
  server.call({"SAVE"});
  server.restart();
  BOOST_CHECK(reopened.may_contain_many(random_keys(300, 1000)).all());
  reopened.clear();
  BOOST_CHECK(redis::drop(where));
}

BOOST_AUTO_TEST_CASE(a_client_that_was_open_across_a_loss_says_so_for_good) {
  const auto one = [](auto& shared) { shared.insert(random_key(0)); };
  const auto many = [](auto& shared) { shared.insert_many(random_keys(100)); };
  const auto clear = [](auto& shared) { shared.clear(); };
  check_going_back(server, shared_bits::create(where, many_shards), one);
  check_going_back(server, shared_bits::create(where, 100, 0.01), many);
  check_going_back(server, shared_bits::create(where, 100, 0.01), clear);
  check_going_back(server, shared_chain::create(where, 1000, 0.01), one);
  check_going_back(server, shared_expiring::create(where, 1000, 0.01, 1h), many);

  auto counters = shared_counters::create(where, 100, 0.01);
  counters.insert(1);
  check_going_back(server, counters, [](auto& shared) { shared.erase(1); });
  auto full = shared_chain::create(where, 10, 1e-6);
  full.insert_many(random_keys(10));
  check_going_back(server, full, many);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace bloomery::test

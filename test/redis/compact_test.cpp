// The compact filter in Redis: a snapshot and a log, through races, lost replies and lost records.
#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <future>
#include <thread>

#include "common.hpp"
#include "support/compact_tables.hpp"

namespace bloomery::test {
namespace {

using namespace std::chrono_literals;

/// Changes nothing, but makes the log of a small filter long enough for so many snapshots.
void fill_log(shared_compact& shared, std::size_t snapshots) {
  shared.erase_many(std::vector<key>(snapshots * 55 * 1024, absent));
}

std::string log_key(const redis_server& server) { return server.keys_of_type("stream", "f").at(0); }

double bytes_held(const redis_server& server) {
  double total = 0;
  for (const std::string& each : server.call({"KEYS", "bloomery:*"})) {
    total += std::stod(server.ask({"MEMORY", "USAGE", each, "SAMPLES", "0"}));
  }
  return total;
}

void check_clients_agree(const with_server& site, optimize_for goal) {
  const redis::address& where = site.where;
  compact_filter<key> local(100, 0.05, goal, seed{7});
  detail::core_access::of(local).keep_tables();
  auto writer = shared_compact::create(where, 100, 0.05, goal, seed{7});
  const auto follower = shared_compact::open(where);
  const auto sleeper = shared_compact::open(where);
  BOOST_CHECK(!sleeper.may_contain(1));
  for (std::uint64_t round = 0; round < 12; ++round) {
    // It grows and then shrinks, with repeats and with erases of keys that were never there.
    const std::vector<key> added = random_keys(round < 6 ? 12'000 : 100, round * 10'000);
    const std::vector<key> gone = random_keys(round < 6 ? 1500 : 14'000, round % 6 * 10'000);
    auto newcomer = shared_compact::open(where);
    BOOST_CHECK(inserted(writer, added) == inserted(local, added));
    BOOST_CHECK_EQUAL(writer.insert(round, copies{40}), local.insert(round, copies{40}));
    BOOST_CHECK(erased(newcomer, gone) == erased(local, gone));
    BOOST_CHECK_EQUAL(newcomer.erase(round), local.erase(round));
    BOOST_CHECK_EQUAL(follower.size(), local.size());
  }
  BOOST_CHECK_GE(site.server.statistic("cmdstat_xtrim:calls"), 3);
  BOOST_CHECK(pulled<shared_compact>(where) == local);
  const std::vector<key> asked = random_keys(5000, 58'000);
  for (const shared_compact& each : {writer, follower, sleeper}) {
    BOOST_CHECK(each.may_contain_many(asked) == local.may_contain_many(asked));
    BOOST_CHECK(each.count_many(asked) == local.count_many(asked));
    BOOST_CHECK_EQUAL(each.count(3), local.count(3));
    BOOST_CHECK_EQUAL(each.capacity(), local.capacity());
    BOOST_CHECK_EQUAL(each.size_bytes(), local.size_bytes());
    BOOST_CHECK_EQUAL(each.estimated_size(), local.estimated_size());
    BOOST_CHECK(each.optimized_for() == goal);
    BOOST_CHECK(each.describe() == local.describe());
  }
}

BOOST_FIXTURE_TEST_SUITE(compact, with_server)

BOOST_AUTO_TEST_CASE(every_client_answers_as_a_local_filter_whether_it_loaded_or_replayed) {
  check_clients_agree(*this, optimize_for::memory);
}

BOOST_AUTO_TEST_CASE(every_client_replays_a_filter_for_speed_alike) {
  check_clients_agree(*this, optimize_for::speed);
}

// A client of release 1.2 has no entry array, and has to replay the same log to the same bytes.
BOOST_AUTO_TEST_CASE(a_shared_filter_has_tables_however_few_its_keys) {
  compact_filter<key> tiny(10, 0.01, seed{7});
  tiny.insert_many(random_keys(5));
  tiny.insert(random_key(0), copies{2});
  BOOST_REQUIRE(has_array(tiny));
  redis::push(tiny, where);
  auto shared = shared_compact::open(where);
  BOOST_CHECK(!has_array(pulled<shared_compact>(where)));
  BOOST_CHECK(shared.count_many(random_keys(5)) == tiny.count_many(random_keys(5)));
  shared.erase_many(random_keys(5));
  BOOST_CHECK_EQUAL(shared.size(), 2U);
  BOOST_CHECK(!has_array(pulled<shared_compact>(where)));
  shared.clear();
  BOOST_CHECK(!has_array(pulled<shared_compact>(where)));
  BOOST_CHECK_EQUAL(server.ask({"GETRANGE", "bloomery:f", "8", "8"}), "\x03");  // The version.
}

BOOST_AUTO_TEST_CASE(the_form_is_a_setting_that_create_checks_and_push_pull_and_clear_carry) {
  using enum optimize_for;
  const growth_options cap{.max_bytes = 1 << 20};
  auto shared = shared_compact::create(where, 100, 0.01, speed, cap);
  shared.insert(1);
  BOOST_CHECK(shared_compact::open(where).optimized_for() == speed);
  BOOST_CHECK(shared_compact::create(where, 100, 0.01, speed, cap).may_contain(1));
  check_throws<std::invalid_argument>([&] { return shared_compact::create(where, 100, 0.01, cap); },
                                      {"for speed, not memory"});
  BOOST_CHECK(redis::pull<any_filter<key>>(where).optimized_for() == speed);

  for (const optimize_for goal : {memory, speed}) {
    auto copy = pulled<shared_compact>(where);
    copy.optimize(goal);
    redis::push(copy, where);
    BOOST_CHECK(shared.optimized_for() == goal);
    BOOST_CHECK(shared.may_contain(1));
    BOOST_CHECK(pulled<shared_compact>(where) == copy);
    // Release 1.2 reads manifests up to version 3.
    BOOST_CHECK_EQUAL(int{server.ask({"GET", "bloomery:f"}).at(8)}, goal == speed ? 4 : 3);
    shared_compact::open(where).clear();
    compact_filter<key> empty(100, 0.01, goal, cap);
    detail::core_access::of(empty).keep_tables();
    BOOST_CHECK(pulled<shared_compact>(where) == empty);
    BOOST_CHECK(shared.insert(1));
  }
}

BOOST_AUTO_TEST_CASE(it_is_created_pushed_cleared_expired_and_dropped_as_the_others_are) {
  auto shared = shared_compact::create(where, 100, 0.01);
  shared.insert(1);
  BOOST_CHECK(shared_compact::create(where, 100, 0.01).may_contain(1));
  check_throws<std::invalid_argument>(
      [&] { return shared_compact::create(where, 100, 0.01, {.max_bytes = 1 << 20}); }, {"cap"});
  check_throws<std::invalid_argument>([&] { return shared_compact::create(where, 100, 2.0); });
  check_throws<format_error>([&] { return shared_chain::open(where); }, {"compact"});
  check_throws<format_error>([&] { return redis::compact_filter<std::string>::open(where); });

  concurrent_compact_filter<key> large(1'200'000, 0.01);
  large.insert_many({2, 3});
  redis::push(large, where);
  BOOST_CHECK_GE(server.keys_of_type("string", "f").size(), 2U);
  BOOST_CHECK(!shared.may_contain(1));
  BOOST_CHECK(shared.erase(2));
  BOOST_CHECK(redis::pull<any_filter<key>>(where).may_contain_many({2, 3}).to_ulong() == 0b10);
  redis::push(compact_filter<key>(), where);
  BOOST_CHECK(shared.insert(3));

  BOOST_CHECK(redis::expire(where, 1h));
  shared_compact::open(where).clear();
  BOOST_CHECK_EQUAL(shared.size(), 0U);
  fill_log(shared, 2);
  const std::string deadline = server.ask({"PEXPIRETIME", "bloomery:f"});
  BOOST_CHECK_NE(deadline, "-1");
  BOOST_CHECK_EQUAL(server.ask({"DBSIZE"}), "3");
  for (const std::string& each : server.shard_keys("f")) {
    BOOST_CHECK_EQUAL(server.ask({"PEXPIRETIME", each}), deadline);
  }
  BOOST_CHECK(redis::drop(where));
  check_fails(errc::lost, [&] { return shared.may_contain(3); });
  check_fails(errc::lost, [&] { return shared.insert(3); });
  BOOST_CHECK_EQUAL(server.ask({"DBSIZE"}), "0");
}

BOOST_AUTO_TEST_CASE(a_filter_at_its_cap_or_on_a_full_server_refuses_the_writer_alone) {
  const growth_options cap{.max_bytes = 4096};
  compact_filter<key> local(100, 0.01, cap);
  auto shared = shared_compact::create(where, 100, 0.01, cap);
  check_throws<std::length_error>([&] { local.insert_many(random_keys(5000)); });
  check_throws<std::length_error>([&] { shared.insert_many(random_keys(5000)); }, {"memory cap"});
  BOOST_CHECK(pulled<shared_compact>(where) == local);

  server.call({"CONFIG", "SET", "maxmemory", "1"});
  check_fails(errc::refused, [&] { return shared.erase(random_key(0)); });
  BOOST_CHECK_EQUAL(shared_compact::open(where).size(), local.size());
}

BOOST_AUTO_TEST_CASE(a_bound_on_staleness_spares_lookups_the_server) {
  auto writer = shared_compact::create(where, 100, exact_rate);
  auto lazy = shared_compact::open({server.url("f"), {.timeout = 1min, .max_staleness = 1h}});
  const auto prompt =
      shared_compact::open({server.url("f"), {.timeout = 1min, .max_staleness = 20ms}});
  BOOST_CHECK(!lazy.may_contain(1));
  BOOST_CHECK(!prompt.may_contain(1));
  writer.insert(1);
  std::this_thread::sleep_for(20ms);
  BOOST_CHECK(prompt.may_contain(1));
  server.process().signal(SIGSTOP);
  BOOST_CHECK(!lazy.may_contain(1));
  server.process().signal(SIGCONT);
  BOOST_CHECK(!lazy.insert(1));
  BOOST_CHECK_EQUAL(lazy.count(1), 2U);
}

BOOST_AUTO_TEST_CASE(threads_and_forked_children_share_an_open_filter) {
  auto shared = shared_compact::create(where, 10, exact_rate);
  shared.insert(absent);
  for (int child = 0; child < 2; ++child) {
    BOOST_CHECK(child_process([&] { shared.insert(absent); }).wait());
  }
  shared.insert(absent);
  BOOST_CHECK_EQUAL(shared.count(absent), 4U);

  std::atomic<int> told_new = 0;
  const auto race = [&] {
    for (const key each : sequential_keys(300)) told_new += shared.insert(each) ? 1 : 0;
    return shared.may_contain_many(sequential_keys(300)).all();
  };
  auto other = std::async(std::launch::async, race);
  BOOST_CHECK(race());
  BOOST_CHECK(other.get());
  BOOST_CHECK_EQUAL(told_new, 300);
}

BOOST_AUTO_TEST_CASE(more_writers_than_a_snapshot_remembers_lose_and_double_nothing) {
  auto first = shared_compact::create(where, 100, exact_rate);
  constexpr key early = 5000;
  first.insert(early);
  const std::vector<key> keys = sequential_keys(1100);
  for (const key each : keys) BOOST_CHECK(shared_compact::open(where).insert(each));
  auto last = shared_compact::open(where);
  fill_log(last, 3);

  BOOST_CHECK(first.erase(early));  // Its own record has been trimmed and forgotten.
  BOOST_CHECK(first.count_many(keys) == std::vector<std::uint64_t>(keys.size(), 1));
  BOOST_CHECK_EQUAL(last.size(), keys.size());
}

BOOST_AUTO_TEST_CASE(a_loss_is_noticed_behind_more_writers_than_a_snapshot_remembers) {
  auto writer = shared_compact::create(where, 100, exact_rate);
  server.call({"SAVE"});
  writer.insert(absent);
  const auto reader = shared_compact::open({server.url("f?wait_for_replicas=0"), patient});
  BOOST_CHECK(reader.may_contain(absent));
  server.restart();

  for (const key each : sequential_keys(1100)) shared_compact::open(where).insert(each);
  auto last = shared_compact::open(where);
  fill_log(last, 3);
  check_fails(errc::lost, [&] { return writer.may_contain(absent); });
  check_fails(errc::lost, [&] { return reader.may_contain(absent); });
}

BOOST_AUTO_TEST_CASE(writers_go_on_soon_after_one_has_died_with_the_lease_for_a_snapshot) {
  auto survivor = shared_compact::create({server.url("f?wait_for_replicas=0"), patient}, 100, 0.01);
  survivor.erase_many(std::vector<key>(std::size_t{51} * 1024, absent));  // A snapshot is now due.
  redis_server replica;
  replica.follow(server);
  replica.process().signal(SIGSTOP);  // It holds the next writer up within that snapshot.
  child_process doomed([&] { shared_compact::open(where).insert(1); });
  wait_until("the snapshot", [&] { return server.statistic("blocked_clients") == 1; });
  const auto lease_ms = [&] {
    return std::stoi(server.ask({"PTTL", "bloomery:f:0000000000000000:allocating"}));
  };
  wait_until("the lease", [&] { return lease_ms() > 0; });
  doomed.kill();

  BOOST_REQUIRE_LE(lease_ms(), 500);  // Although the writer's timeout was a minute.
  fill_log(survivor, 2);
  BOOST_CHECK_GE(server.statistic("cmdstat_xtrim:calls"), 1);
}

BOOST_AUTO_TEST_CASE(the_server_holds_at_most_three_times_the_filter) {
  // The server refuses whatever would pass the bound, even in the middle of a snapshot.
  constexpr double slack = 2 << 20;
  auto shared = shared_compact::create(where, 1'500'000, 0.01);
  const auto size = static_cast<double>(shared.size_bytes());
  const double bound = server.statistic("used_memory") + 3 * size + slack;
  server.call({"CONFIG", "SET", "maxmemory", std::to_string(std::llround(bound))});
  for (int round = 0; round < 14; ++round) {
    fill_log(shared, 1);
    BOOST_CHECK_LE(bytes_held(server), 2 * size);
  }
  BOOST_CHECK_GE(server.statistic("cmdstat_xtrim:calls"), 4);

  // Records of one key cost the server far more than their own bytes.
  auto small = shared_compact::create(where, 100, 0.01, {}, redis::if_taken::replace);
  constexpr int singles = 1000;
  const double before = bytes_held(server);
  for (int at = 0; at < singles; ++at) small.erase(absent);
  BOOST_CHECK_LE((bytes_held(server) - before) / singles, 16 + 4 + 64);
}

BOOST_AUTO_TEST_CASE(the_snapshot_follows_a_filter_down) {
  const std::vector<key> keys = random_keys(250'000);
  compact_filter<key> local(100, 1e-9);
  local.insert_many(keys);
  redis::push(local, where);
  auto shared = shared_compact::open(where);
  BOOST_CHECK_GT(bytes_held(server), 1 << 20);
  shared.erase_many(keys);
  BOOST_CHECK_LE(bytes_held(server), 3.0 * static_cast<double>(shared.size_bytes()) + (2 << 20));
  BOOST_CHECK_LT(std::stoi(server.ask({"STRLEN", server.keys_of_type("string", "f").at(0)})),
                 600'000);
}

BOOST_AUTO_TEST_CASE(a_client_that_dies_in_a_snapshot_harms_nobody_and_leaves_nothing) {
  // A client that is denied a step stops there, just as if it had died. The last is the swap.
  const std::vector<std::vector<std::string>> denials{
      {"~*", "+@all", "-xtrim"}, {"~*", "+@all", "-persist"}, {"%R~*", "~bloomery:f:*", "+@all"}};
  auto survivor = shared_compact::create(where, 100, exact_rate);
  std::uint64_t inserts = 0;
  for (std::vector<std::string> rules : denials) {
    rules.insert(rules.begin(), {"ACL", "SETUSER", "doomed", "reset", "on", ">word"});
    rules.emplace_back("-unlink");  // Nor can it clean up.
    server.call(rules);
    auto doomed = shared_compact::open({server.url("f", "doomed:word@"), {.timeout = 20s}});
    check_fails(errc::refused, [&] {
      for (int batch = 0; batch < 200; ++batch, inserts += 1024) {
        doomed.insert_many(std::vector<key>(1024, 1));
      }
    });
    BOOST_CHECK_EQUAL(survivor.count(1), inserts);
    fill_log(survivor, 1);
    BOOST_CHECK_EQUAL(shared_compact::open(where).count(1), inserts);
    // All but the log and the snapshot go by themselves, within a few of its timeouts.
    const auto stays = [&](const std::string& each) { return server.ask({"TTL", each}) == "-1"; };
    BOOST_CHECK_EQUAL(std::ranges::count_if(server.shard_keys("f"), stays), 2);
    for (const std::string& each : server.shard_keys("f")) {
      BOOST_CHECK_LE(std::stoi(server.ask({"TTL", each})), 100);
    }
  }

  // Others write on while a dead client's lease lasts.
  server.call({"EVAL", "redis.call('SET', KEYS[1], cmsgpack.pack({{'1', 1e15, ARGV[1]}}))", "1",
               "bloomery:f:0000000000000000:allocating", std::string(8, '\0')});
  const std::string before = server.ask({"GET", "bloomery:f"});
  fill_log(survivor, 1);
  BOOST_CHECK(server.ask({"GET", "bloomery:f"}) == before);
}

BOOST_AUTO_TEST_CASE(a_first_try_that_is_still_on_its_way_is_not_doubled) {
  shared_compact::create(where, 100, exact_rate).insert(1, copies{3});
  auto shared = shared_compact::open({server.url("f"), hasty});
  BOOST_CHECK(shared.erase(1));
  const double scripts = server.statistic("cmdstat_eval:calls");
  server.process().signal(SIGSTOP);
  auto erase = std::async(std::launch::async, [&] { return shared.erase(1); });
  std::this_thread::sleep_for(hasty.timeout + 300ms);
  server.process().signal(SIGCONT);
  BOOST_CHECK(erase.get());
  BOOST_CHECK_EQUAL(shared.count(1), 1U);
  BOOST_CHECK_GE(server.statistic("cmdstat_eval:calls"), scripts + 1);
}

BOOST_AUTO_TEST_CASE(a_write_whose_reply_is_lost_is_looked_up_even_after_a_trim) {
  redis_server replica;
  replica.follow(server);
  auto shared = shared_compact::create(where, 100, exact_rate);
  auto other = shared_compact::open({server.url("f?wait_for_replicas=0"), patient});
  for (const std::size_t snapshots : {0U, 3U}) {
    shared.insert(1, copies{2});
    replica.process().signal(SIGSTOP);
    const std::vector<key> keys{2, 1, 3};
    auto erase = std::async(std::launch::async, [&] { return erased(shared, keys); });
    wait_until("the wait", [&] { return server.statistic("blocked_clients") == 1; });
    other.insert(2);  // An erase that was made again would find it.
    fill_log(other, snapshots);
    server.call({"CLIENT", "KILL", "TYPE", "normal"});
    replica.process().signal(SIGCONT);
    BOOST_CHECK(erase.get() == (std::vector{false, true, false}));
    BOOST_CHECK(other.count_many({1, 2}) == (std::vector<std::uint64_t>{1, 1}));
    other.erase_many({1, 2});
  }

  // The primary has the record, but to find it there is not enough.
  auto hurried = shared_compact::open({server.url("f"), {.timeout = 300ms}});
  replica.process().signal(SIGSTOP);
  check_fails(errc::unknown_outcome, [&] { hurried.insert(4); });
  replica.process().signal(SIGCONT);
  BOOST_CHECK_EQUAL(other.count(4), 1U);
}

BOOST_AUTO_TEST_CASE(records_that_were_seen_and_are_gone_are_a_loss_however_the_log_goes_on) {
  auto writer = shared_compact::create(where, 100, exact_rate);
  writer.insert(1);
  const auto unaware = shared_compact::open(where);
  BOOST_CHECK(unaware.may_contain(1));
  server.call({"SAVE"});
  writer.insert(2);
  const std::array readers{shared_compact::open(where), shared_compact::open(where),
                           shared_compact::open(where)};
  for (const shared_compact& each : readers) BOOST_CHECK(each.may_contain(2));
  server.restart();

  check_fails(errc::lost, [&] { return writer.insert(3); });
  check_fails(errc::lost, [&] { return readers[0].may_contain(2); });
  auto reopened = shared_compact::open(where);
  reopened.insert(4);  // It takes the place of the lost record.
  reopened.insert(5);
  check_fails(errc::lost, [&] { return readers[1].may_contain(2); });
  fill_log(reopened, 3);  // And now that place is trimmed.
  for (const shared_compact& each : {readers[0], readers[1], readers[2], readers[2], writer}) {
    check_fails(errc::lost, [&] { return each.may_contain(2); });
  }
  BOOST_CHECK(unaware.may_contain(5));
  BOOST_CHECK(!unaware.may_contain(3));

  redis::push(pulled<shared_compact>(where), where);
  for (const shared_compact& each : readers) BOOST_CHECK(each.may_contain(5));
}

BOOST_AUTO_TEST_CASE(a_deleted_record_log_or_piece_is_a_loss) {
  const std::vector<std::function<void()>> losses{
      [&] {
        server.call({"XDEL", log_key(server), "1-0"});
      },
      [&] {
        server.call({"XTRIM", log_key(server), "MAXLEN", "1"});
      },
      [&] {
        server.call({"DEL", log_key(server)});
      },
      [&] {
        server.call({"DEL", server.keys_of_type("string", "f").at(0)});
      }};
  for (const auto& lose : losses) {
    redis::push(compact_filter<key>(100, 0.01), where);
    shared_compact::open(where).insert(1);
    lose();
    auto shared = shared_compact::open(where);
    check_fails(errc::lost, [&] { return shared.may_contain(1); });
    check_fails(errc::lost, [&] { return shared.erase(1); });
    shared.clear();
    BOOST_CHECK(shared.insert(1));
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace bloomery::test

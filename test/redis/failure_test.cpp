// What goes wrong is an error, never an answer: addresses, logins, shards and servers.
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <future>

#include "common.hpp"

namespace bloomery::test {
namespace {

BOOST_AUTO_TEST_SUITE(addresses)

BOOST_AUTO_TEST_CASE(urls_are_taken_apart_and_shown_without_the_login) {
  const redis::address full("redis://al%69ce:p@ss:%2F@[::1]:7000/a/b%20c%40");
  BOOST_CHECK(full.server() == (detail::endpoint{"::1", 7000}));
  BOOST_CHECK_EQUAL(full.login().user, "alice");
  BOOST_CHECK_EQUAL(full.login().password, "p@ss:/");
  BOOST_CHECK_EQUAL(full.name(), "a/b c@");
  BOOST_CHECK_EQUAL(to_string(full), "redis://[::1]:7000/a/b%20c%40");
}

BOOST_AUTO_TEST_CASE(the_port_has_a_default_and_the_url_overrules_the_options) {
  BOOST_CHECK_EQUAL(to_string(redis::address("redis://[::1]/f")), "redis://[::1]:6379/f");
  const redis::address copy = [] {
    const std::string path = "a file with a long name.pem";
    return redis::address("rediss://h/f?db=2&cacert=a%26b", {.db = 1, .cacert = "c", .cert = path});
  }();
  BOOST_CHECK_EQUAL(to_string(copy), "rediss://h:6379/f?db=2");
  BOOST_CHECK(copy.options().cacert == "a&b");
  BOOST_CHECK(copy.options().cert == "a file with a long name.pem");
}

BOOST_AUTO_TEST_CASE(a_lone_word_is_the_password_unless_the_environment_has_one) {
  const detail::credentials alone = redis::address("redis://word@h/f").login();
  BOOST_CHECK(alone.user.empty());
  BOOST_CHECK(alone.password == "word");
  ::setenv("BLOOMERY_REDIS_PASSWORD", "secret", 1);
  const detail::credentials beside = redis::address("redis://word@h/f").login();
  ::unsetenv("BLOOMERY_REDIS_PASSWORD");
  BOOST_CHECK(beside.user == "word");
  BOOST_CHECK(beside.password == "secret");
}

BOOST_AUTO_TEST_CASE(bad_urls_are_refused_and_not_quoted) {
  for (const char* const url : {"",
                                "secret",
                                "http://:secret@h:1/f",
                                "redis://:secret@h:1",
                                "redis://:secret@h:1/",
                                "redis://:secret@h:/f",
                                "redis://:secret@h/?db=1",
                                "redis://h/f?db=secret",
                                "redis://h/f?cacert=secret",
                                "redis://h/f?wait_for_replicas=secret",
                                "rediss://h/f?key=secret",
                                "redis://u:secret/f",
                                "redis://:secret@:1/f",
                                "redis://:secret@h:0/f",
                                "redis://:secret@h:65536/f",
                                "redis://:secret@h:1x/f",
                                "redis://u:1/secret@h:1/f",
                                "redis://u:secret:1/f",
                                "redis://:secret%4@h:1/f",
                                "redis://:secret%zz@h:1/f",
                                "redis://h:1/f?password=secret",
                                "redis://secret h:1/f"}) {
    BOOST_CHECK_EXCEPTION(redis::address{url}, std::invalid_argument,
                          [](const std::exception& bad) { return !has(bad.what(), "secret"); });
  }
  check_throws<std::invalid_argument>(
      [] { return redis::address("redis://h:1/f", {.timeout = {}}); }, {"timeout"});
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(failures, with_server)

BOOST_AUTO_TEST_CASE(the_login_comes_from_the_url_or_the_environment_and_stays_secret) {
  server.call({"ACL", "SETUSER", "alice", "on", ">secret", "~bloomery:f*", "+@read", "+@write",
               "+eval", "+info", "+time"});
  const auto at = [&](std::string_view login, std::string_view name = "f") {
    return redis::address(server.url(name, login), patient);
  };
  const auto check_refused = [](const redis::address& place) {
    const std::string message = check_fails(errc::refused, [&] { return redis::drop(place); });
    BOOST_CHECK_MESSAGE(!has(message, "secret"), message);
    BOOST_CHECK_MESSAGE(!has(message, "alice"), message);
  };
  auto shared = shared_chain::create(at("alice:secret@"), 1, 0.01);
  shared.insert_many({1, 2, 3});
  check_refused(at("alice:secret@", "other"));
  check_refused(at("alice:secret2@"));  // The default user is open, and must not stand in.

  server.call({"CLIENT", "KILL", "USER", "alice"});
  server.call({"CONFIG", "SET", "requirepass", "secret3"});
  BOOST_CHECK(shared.may_contain(1));
  check_refused(where);
  BOOST_CHECK(shared_chain::open(at(":secret3@")).may_contain(1));

  ::setenv("BLOOMERY_REDIS_USER", "alice", 1);
  ::setenv("BLOOMERY_REDIS_PASSWORD", "secret", 1);
  const redis::address from_environment = at("");
  const redis::address overridden = at("default:secret3@");
  ::unsetenv("BLOOMERY_REDIS_USER");
  ::unsetenv("BLOOMERY_REDIS_PASSWORD");
  BOOST_CHECK(shared_chain::open(from_environment).may_contain(1));
  BOOST_CHECK(shared_chain::open(overridden).may_contain(1));
}

BOOST_AUTO_TEST_CASE(a_database_is_selected_on_every_connection) {
  auto shared = shared_bits::create({server.url("f?db=2"), patient}, 100, 0.01);
  server.call({"CLIENT", "KILL", "TYPE", "normal"});
  BOOST_CHECK(shared.insert(1));
  BOOST_CHECK(has(server.ask({"INFO", "keyspace"}), "db2:keys=2"));
  BOOST_CHECK_EQUAL(server.ask({"DBSIZE"}), "0");
  BOOST_CHECK(has(check_fails(errc::refused, [&] { return redis::drop(server.url("f?db=99")); }),
                  "database"));
  BOOST_CHECK(
      has(check_fails(errc::not_found, [&] { return shared_bits::open(server.url("2/f")); }),
          "/f?db=2"));
}

template <class Shared>
void check_loss_is_reported(Shared shared, const redis_server& server,
                            const redis::address& where) {
  const std::vector<key> keys = random_keys(1000);
  shared.insert_many(keys);
  const std::string shard = server.shard_keys("f").at(1);
  server.call({"DEL", shard});
  // The insert comes first: it must not make the shard look sound again.
  check_fails(errc::lost, [&] { shared.insert_many(keys); });
  BOOST_CHECK_EQUAL(server.ask({"EXISTS", shard}), "0");
  check_fails(errc::lost, [&] { return shared.may_contain_many(keys); });
  check_fails(errc::lost, [&] { return Shared::open(where).may_contain_many(keys); });
  check_fails(errc::lost, [&] { return shared.estimated_size(); });
  check_fails(errc::lost, [&] { return shared.describe(); });
  check_fails(errc::lost, [&] { return pulled<Shared>(where); });
  if constexpr (counting_cell<typename Shared::cell_type>) {
    check_fails(errc::lost, [&] { shared.erase_many(keys); });
  }
  shared.clear();
  BOOST_CHECK(shared.may_contain_many(keys).none());
  BOOST_CHECK(redis::drop(where));
}

BOOST_AUTO_TEST_CASE(a_deleted_shard_is_an_error) {
  check_loss_is_reported(shared_bits::create(where, many_shards), server, where);
  check_loss_is_reported(shared_counters::create(where, many_shards), server, where);
  check_loss_is_reported(shared_chain::create(where, 100, 0.01), server, where);
}

BOOST_AUTO_TEST_CASE(an_evicted_shard_is_an_error) {
  const auto shared = shared_bits::create(where, 100, 0.01);
  server.call({"CONFIG", "SET", "maxmemory-policy", "allkeys-lru", "maxmemory", "1"});
  wait_until("the eviction", [&] { return server.ask({"DBSIZE"}) == "0"; });
  check_fails(errc::lost, [&] { return shared.may_contain(1); });
}

BOOST_AUTO_TEST_CASE(a_dropped_filter_is_an_error_even_if_the_name_is_used_again) {
  auto shared = shared_bits::create(where, 100, 0.01);
  BOOST_CHECK(redis::drop(where));
  BOOST_CHECK(has(check_fails(errc::lost, [&] { return shared.insert(1); }), "dropped"));
  check_fails(errc::lost, [&] { shared.clear(); });
  BOOST_CHECK_EQUAL(server.ask({"DBSIZE"}), "0");
  shared_bits::create(where, 100, 0.01);
  check_fails(errc::lost, [&] { return shared.may_contain(1); });
}

BOOST_AUTO_TEST_CASE(a_replacement_of_another_seed_or_type_is_an_error) {
  const auto shared = shared_bits::create(where, 100, 0.01);
  redis::push(blocked_filter<key>(100, 0.01, seed{1}), where);
  BOOST_CHECK(has(check_fails(errc::lost, [&] { return shared.may_contain(1); }), "replaced"));
  redis::push(counting_filter<key>(100, 0.01), where);
  check_fails(errc::lost, [&] { return shared.may_contain(1); });
}

BOOST_AUTO_TEST_CASE(the_recheck_finds_a_replacement_whose_old_shards_remain) {
  shared_bits::create(where, 100, 0.01);
  const auto shared = shared_bits::open({server.url("f"), {patient.timeout, {}}});
  const std::string old_shard = server.shard_keys("f").at(0);
  const std::string old_cells = server.ask({"GET", old_shard});
  blocked_filter<key> local(100, 0.01);
  local.insert(1);
  redis::push(local, where);
  server.call({"SET", old_shard, old_cells});
  BOOST_CHECK(shared.may_contain(1));
}

BOOST_AUTO_TEST_CASE(the_next_change_deletes_what_a_swap_that_was_cut_short_has_left) {
  blocked_filter<key> local(100, 0.01);
  local.insert(1);
  const std::vector<std::function<void()>> changes{[&] { redis::push(local, where); },
                                                   [&] { shared_bits::open(where).clear(); },
                                                   [&] { static_cast<void>(redis::drop(where)); }};
  for (std::size_t change = 0; change < changes.size(); ++change) {
    // A client that may not delete stops just after the swap; one that may not read, just before.
    for (const char* const denied : {"+bitfield_ro", "-bitfield_ro"}) {
      redis::push(local, where);
      server.call({"ACL", "SETUSER", "dying", "on", ">pw", "~*", "+@all", "-unlink", denied});
      check_fails(errc::refused, [&] {
        redis::push(local, {server.url("f", "dying:pw@"), patient});
      });
      BOOST_CHECK_EQUAL(server.ask({"DBSIZE"}), "4");  // With a stray shard and the journal.
      BOOST_CHECK(shared_bits::open(where).may_contain(1));
      changes[change]();
      BOOST_CHECK_EQUAL(server.ask({"DBSIZE"}), change == 2 ? "0" : "2");
    }
  }
}

BOOST_AUTO_TEST_CASE(clients_that_race_to_push_never_delete_the_winners_shards) {
  blocked_filter<key> local(100, 0.01);
  local.insert(1);
  for (int round = 0; round < 30; ++round) {
    std::vector<std::future<void>> pushes(4);
    for (auto& each : pushes)
      each = std::async(std::launch::async, [&] { redis::push(local, where); });
    for (auto& each : pushes) each.get();
    BOOST_CHECK(shared_bits::open(where).may_contain(1));
    BOOST_CHECK_EQUAL(server.ask({"DBSIZE"}), "2");
  }
}

BOOST_AUTO_TEST_CASE(a_full_server_still_answers_and_a_failed_push_changes_nothing) {
  auto shared = shared_bits::create(where, 100, 0.01);
  shared.insert(1);
  server.call({"CONFIG", "SET", "maxmemory", "16mb"});
  const blocked_filter<key> large(geometry{.cells = 1 << 28, .probes = 8});
  BOOST_CHECK(has(check_fails(errc::refused, [&] { redis::push(large, where); }), "OOM"));
  BOOST_CHECK_EQUAL(server.ask({"DBSIZE"}), "2");
  server.call({"CONFIG", "SET", "maxmemory", "1"});
  check_fails(errc::refused, [&] { return shared.insert(2); });
  BOOST_CHECK(shared.may_contain(1));
}

BOOST_AUTO_TEST_CASE(an_expire_that_a_full_server_refuses_changes_nothing) {
  using lifetime = std::optional<std::chrono::hours>;
  shared_bits::create(where, many_shards);
  const auto deadlines = [&] {
    std::vector<std::string> all = server.shard_keys("f");
    all.emplace_back("bloomery:f");
    for (std::string& each : all) each = server.ask({"PEXPIRETIME", each});
    return all;
  };
  for (const lifetime next : {lifetime(2), lifetime(1), lifetime(3), lifetime()}) {
    const std::vector<std::string> before = deadlines();
    server.call({"CONFIG", "SET", "maxmemory", "1"});
    check_fails(errc::refused, [&] { return redis::expire(where, next); });
    BOOST_CHECK(deadlines() == before);
    server.call({"CONFIG", "SET", "maxmemory", "0"});
    BOOST_CHECK(redis::expire(where, next));
    BOOST_CHECK_NE(deadlines().back(), before.back());
    BOOST_CHECK(deadlines() == std::vector(before.size(), deadlines().back()));
  }
}

BOOST_AUTO_TEST_CASE(a_server_that_is_killed_within_a_batch_is_an_error_until_it_is_back) {
  shared_bits::create(where, 100'000, 0.01).insert(1);
  server.call({"SAVE"});
  auto shared = shared_bits::open({server.url("f"), hasty});
  // Boost.Test leaves SIGPIPE at its default, which would end this program.
  auto endless = std::async(std::launch::async, [&] {
    for (const std::vector<key> keys = random_keys(100'000);;) shared.insert_many(keys);
  });
  wait_until("the batch", [&] { return server.statistic("cmdstat_bitfield:calls") > 3; });
  server.process().kill();
  check_fails(errc::unreachable, [&] { endless.get(); });
  check_fails(errc::unreachable, [&] { return shared.may_contain(1); });
  check_fails(errc::unreachable, [&] { return shared_bits::open(where); });
  server.restart();
  BOOST_CHECK(shared_bits::open(where).may_contain(1));
}

BOOST_AUTO_TEST_CASE(a_silent_server_meets_the_deadline_and_its_late_replies_are_not_used) {
  shared_counters::create(where, 100, 0.01).insert_many({1, 1});
  auto shared = shared_counters::open({server.url("f"), hasty});
  server.process().signal(SIGSTOP);
  check_fails(errc::unknown_outcome, [&] { return shared.erase(1); });
  check_fails(errc::unreachable, [&] { return shared.may_contain(1); });
  server.process().signal(SIGCONT);
  BOOST_CHECK(!shared.may_contain(2));
  BOOST_CHECK_GE(shared.count(1), 1U);
}

BOOST_AUTO_TEST_CASE(no_change_is_sent_on_a_connection_that_no_server_has_answered) {
  shared_counters::create(where, 100, 0.01).insert(1);
  auto shared = shared_counters::open({server.url("f"), hasty});
  server.call({"CLIENT", "KILL", "TYPE", "normal"});
  server.process().signal(SIGSTOP);  // The system still takes connections for it.
  check_fails(errc::unreachable, [&] { return shared.erase(1); });
  server.process().signal(SIGCONT);
  BOOST_CHECK_EQUAL(shared_counters::open(where).count(1), 1U);
}

BOOST_AUTO_TEST_CASE(no_connection_takes_the_place_of_a_closed_standard_stream) {
  const pid_t child = ::fork();
  if (child == 0) {
    for (const int stream : {0, 1, 2}) ::close(stream);
    auto shared = shared_bits::create(where, 100, exact_rate);
    shared.insert(1);
    const auto is_socket = [](int stream) {
      return std::filesystem::is_socket("/dev/fd/" + std::to_string(stream));
    };
    ::_exit(std::ranges::none_of(std::array{0, 1, 2}, is_socket) ? 0 : 1);
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  BOOST_CHECK_EQUAL(status, 0);
}

BOOST_AUTO_TEST_CASE(a_new_client_waits_for_a_server_that_is_busy) {
  server.call({"CONFIG", "SET", "lua-time-limit", "1"});
  const child_process endless([&] { server.call({"EVAL", "while true do end", "0"}); });
  wait_until("the script", [&] {
    try {
      return server.call({"PING"}).empty();
    } catch (const std::runtime_error& error) {
      return has(error.what(), "BUSY");
    }
  });
  auto held = std::async(std::launch::async, [&] { return redis::drop(where); });
  BOOST_CHECK(held.wait_for(std::chrono::milliseconds(100)) == std::future_status::timeout);
  server.call({"SCRIPT", "KILL"});
  BOOST_CHECK(!held.get());
}

BOOST_AUTO_TEST_CASE(a_server_with_too_many_clients_says_so_with_or_without_a_login) {
  const auto first = shared_bits::create(where, 100, 0.01);
  server.call({"CONFIG", "SET", "maxclients", "1"});
  for (const char* const login : {"", "alice:secret@"}) {
    const redis::address place(server.url("f", login), patient);
    BOOST_CHECK(has(check_fails(errc::refused, [&] { return redis::drop(place); }), "clients"));
  }
}

BOOST_AUTO_TEST_CASE(only_what_is_harmless_twice_is_sent_again) {
  // The command is held, and its connection is cut: only a second copy of it could take effect.
  const auto cut_short = [&](const std::function<void()>& action) {
    server.call({"CLIENT", "PAUSE", "60000", "WRITE"});
    std::future<void> result = std::async(std::launch::async, action);
    wait_until("the command", [&] { return server.statistic("blocked_clients") == 1; });
    server.call({"CLIENT", "KILL", "TYPE", "normal"});
    server.call({"CLIENT", "UNPAUSE"});
    result.get();
  };
  auto counters = shared_counters::create(where, 100, 0.01);
  counters.insert(1);
  check_fails(errc::unknown_outcome, [&] { cut_short([&] { counters.erase(1); }); });
  check_fails(errc::unknown_outcome, [&] { cut_short([&] { counters.insert_many({1}); }); });
  BOOST_CHECK_EQUAL(counters.count(1), 1U);

  auto bits = shared_bits::create({server.url("bits"), patient}, 100, 0.01);
  check_fails(errc::unknown_outcome, [&] { cut_short([&] { bits.insert(1); }); });
  cut_short([&] { bits.insert_many({2}); });
  BOOST_CHECK(!bits.may_contain(1));
  BOOST_CHECK(bits.may_contain(2));

  // A connection that was closed while idle leaves nothing in doubt.
  BOOST_CHECK(counters.erase(1));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace bloomery::test

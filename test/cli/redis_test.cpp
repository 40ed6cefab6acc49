// The command on filters in a real Redis server.
#include <deque>

#include "shell_with_server.hpp"

namespace bloomery::test {
namespace {

BOOST_FIXTURE_TEST_SUITE(shared, shell_with_server, *boost::unit_test::precondition(has_server))

BOOST_AUTO_TEST_CASE(a_url_stands_for_a_file) {
  const std::string mixed = lines(2000, 500);
  for (const std::string kind : {"standard", "partitioned", "blocked", "counting", "scalable"}) {
    BOOST_TEST_CONTEXT(kind) {
      for (const std::string& filter : {url, kind}) {
        ok({"create", filter, "--force", "--kind", kind, "--capacity=1k", "--seed=3"});
        ok({"add", filter}, lines(1000));
      }
      BOOST_CHECK(ok({"query", url}, mixed) == ok({"query", kind}, mixed));
      // Only the name differs, and the total memory, which in Redis is that of the cells.
      const std::string local = ok({"info", kind});
      const std::size_t begin = local.find('\n');
      check_has(ok({"info", url}), {url, local.substr(begin, local.find("total memory") - begin),
                                    local.substr(local.find("\ncells"))});
      ok({"pull", url, "pulled"});
      BOOST_CHECK(contents_of(here / "pulled") == contents_of(here / kind));
    }
  }
}

BOOST_AUTO_TEST_CASE(a_pushed_filter_answers_alike_and_comes_back_the_same) {
  ok({"create", url, "--kind=standard", "--capacity=9"});
  ok({"create", "f", "--capacity=100"});
  ok({"add", "f"}, lines(1000));
  ok({"push", "f", url});
  BOOST_CHECK(ok({"query", url}, lines(3000)) == ok({"query", "f"}, lines(3000)));
  ok({"pull", url, "g"});
  BOOST_CHECK(contents_of(here / "g") == contents_of(here / "f"));
}

BOOST_AUTO_TEST_CASE(integer_keys_are_read_as_for_files) {
  for (const char* const kind : {"--kind=counting", "--kind=compact"}) {
    for (const std::string& filter : {url, std::string("f")}) {
      ok({"create", filter, "--force", kind, "--capacity=99", "--error-rate=1e-6", "--seed=3",
          "--key-type=integer"});
      ok({"add", filter}, "-7\n8\n18446744073709551614\n");
      ok({"remove", filter}, "08\n");
      BOOST_TEST(ok({"dedup", "--state", filter}, "9\n09\n") == "9\n");
      refused({"query", filter, "--key-type=string"}, {"has integer keys"});
    }
    ok({"pull", url, "pulled"});
    ok({"push", "f", server.url("pushed")});
    for (const std::string& filter : {url, std::string("pulled"), server.url("pushed")}) {
      BOOST_TEST(ok({"query", filter}, "7\n-07\n8\n9\n-2\n") == "-07\n9\n-2\n");
    }
  }
}

BOOST_AUTO_TEST_CASE(a_shared_state_drops_no_record_whose_key_is_empty) {
  std::string table = "id,n\n";
  std::string unkeyed = table;
  for (int at = 0; at < 6000; ++at) {
    const bool has_key = at < 4000 && at % 3 != 0;
    const std::string row = (has_key ? std::to_string(at) : "") + ',' + std::to_string(at) + '\n';
    table += row;
    if (!has_key) unkeyed += row;
  }
  BOOST_CHECK(run({"dedup", "--csv=id", "--state", url}, table).out == table);
  BOOST_CHECK(run({"dedup", "--csv=id", "--state", url}, table).out == unkeyed);
}

BOOST_AUTO_TEST_CASE(remove_overfill_and_refusals_are_as_for_files) {
  refused({"query", url}, {"no such filter"}, "a\n");
  refused({"create", url, "--kind=window", "--capacity=9"}, {"window filter cannot be kept"});
  ok({"create", url, "--kind=counting", "--capacity=100"});
  refused({"create", url}, {url, "--force"});
  ok({"add", url}, "a\nb\n");
  ok({"remove", url}, "a\n");
  BOOST_TEST(ok({"query", url}, "a\nb\n") == "b\n");
  check_has(run({"add", url}, lines(500)).error, {"over capacity"});
  ok({"create", url, "--force"});
  refused({"remove", url}, {"created with --kind counting or --kind compact can"}, "a\n");
  ok({"create", "f", "--kind=scalable-counting"});
  refused({"push", "f", url},
          {"scalable-counting filter cannot be kept", "push and pull", "expiring"});
  refused({"info", "redis://127.0.0.1:0/f"}, {"port", "PASSWORD@]HOST[:PORT]/NAME"});
  refused({"push", url, "f"}, {"a file is needed"});
}

BOOST_AUTO_TEST_CASE(a_compact_filter_that_this_client_could_not_hold_is_not_created) {
  const auto create_within_a_gigabyte = [&](const char* capacity) {
    return run_program({"sh", "-c", "ulimit -v 1000000 && exec \"$@\"", "sh", bloomery({}).front(),
                        "create", url, "--kind=compact", "--force", capacity},
                       "");
  };
  if (const outcome small = create_within_a_gigabyte("--capacity=10"); small.status != 0) {
    return check_has(small.error,
                     {"Sanitizer"});  // Its shadow memory needs terabytes of addresses.
  }
  check_has(create_within_a_gigabyte("--capacity=100G").error, {"not enough memory"});
  ok({"add", url}, "a\n");  // The small one is still there.
}

BOOST_AUTO_TEST_CASE(every_subcommand_takes_a_compact_filter) {
  ok({"create", url, "--kind=compact", "--capacity=10", "--error-rate=1e-6", "--expire=1h"});
  ok({"add", url}, "a\nb\nb\n" + lines(3000));
  ok({"remove", url}, "a\nb\n");
  BOOST_TEST(ok({"query", url}, "a\nb\n") == "b\n");
  BOOST_TEST(ok({"dedup", "--state", url}, "b\nc\nc\n") == "c\n");
  check_has(ok({"info", "--json", url}), {"compact", "\"inserts\": 3004", "error_rate_bound"});
  ok({"pull", url, "f"});
  BOOST_TEST(ok({"query", "f"}, "a\nb\nc\n") == "b\nc\n");
  ok({"add", "f"}, "d\n");
  ok({"push", "f", url});
  BOOST_TEST(ok({"query", url}, "a\nd\n") == "d\n");
  BOOST_TEST(ok({"query", "--count", url}, lines(3000)) == "3000\n");
  ok({"drop", url});
  BOOST_TEST(server.ask({"DBSIZE"}) == "0");
}

BOOST_AUTO_TEST_CASE(a_shared_filter_keeps_its_form) {
  ok({"create", url, "--optimize-for=speed", "--capacity=10"});
  ok({"create", "local", "--optimize-for=speed", "--capacity=10"});
  for (const std::string& name : {url, std::string("local")}) ok({"add", name}, lines(3000));
  ok({"pull", url, "f"});
  BOOST_CHECK(contents_of(here / "f") == contents_of(here / "local"));
  ok({"push", "f", url});
  check_has(ok({"info", "--json", url}), {R"("optimized_for": "speed")"});
  ok({"drop", url});
  BOOST_TEST(ok({"dedup", "--state", url, "--optimize-for=speed"}, "a\na\n") == "a\n");
  BOOST_TEST(ok({"dedup", "--state", url}, "a\nb\n") == "b\n");
  refused({"dedup", "--state", url, "--optimize-for=memory"}, {"speed, not memory"});
}

BOOST_AUTO_TEST_CASE(a_lost_shard_or_server_is_trouble_and_not_absence) {
  ok({"create", url});
  ok({"pull", url, "f"});
  const std::string before = contents_of(here / "f");
  server.call({"DEL", server.shard_keys("f").front()});
  refused({"query", url}, {"shard"}, lines(100));
  refused({"pull", url, "f"}, {"shard"});
  server.process().kill();
  refused({"query", url}, {server.port()}, "a\n");
  BOOST_CHECK(contents_of(here / "f") == before);
}

BOOST_AUTO_TEST_CASE(of_a_fleet_of_dedups_one_prints_each_line_and_drop_leaves_nothing) {
  const redis_cluster cluster(redis_server::tls::also);
  const std::string state = cluster.nodes[0].tls_url("seen");
  set_contents(here / "keys", lines(3000) + lines(100));
  for (const char* const option : {"--ttl=1h", "--ignore-case"}) {
    std::deque<process> workers;
    while (workers.size() < 3) {
      const handle out(here / std::to_string(workers.size()), overwrite);
      workers.emplace_back(bloomery({"dedup", "--state", state, option, "keys"}), nothing, out, out,
                           here.path());
    }
    std::string printed;
    for (std::size_t at = 0; at < workers.size(); ++at) {
      BOOST_TEST(workers[at].wait() == 0);
      printed += contents_of(here / std::to_string(at));
    }
    BOOST_CHECK(printed.size() == lines(3000).size());
    BOOST_CHECK(ok({"dedup"}, printed) == printed);
    ok({"drop", state});
    for (const redis_server& node : cluster.nodes) BOOST_TEST(node.ask({"DBSIZE"}) == "0");
  }
  refused({"drop", state}, {"no such filter"});
}

BOOST_AUTO_TEST_CASE(a_shared_state_is_held_to_its_rate) {
  ok({"create", url});
  refused({"dedup", "--state", url}, {"may drop 1%"}, "a\n");
  ok({"create", url, "--force", "--kind=blocked", "--capacity=300", "--error-rate=1e-6"});
  const outcome result = run({"dedup", "--state", url}, lines(3000));
  BOOST_TEST(result.status == 2);
  check_has(result.error, {"is full"});
  const std::size_t printed = found(url, lines(3000));
  BOOST_TEST(printed >= 300U);
  BOOST_CHECK(result.out == lines(printed));
}

BOOST_AUTO_TEST_CASE(a_filter_expires_and_its_options_are_checked) {
  ok({"create", "f"});
  for (const words& command :
       {words{"create", url, "--expire=24h"}, words{"push", "f", url, "--expire=24h"}}) {
    ok(command);
    for (const std::string& each : server.call({"KEYS", "*"}))
      BOOST_TEST(std::stoi(server.ask({"TTL", each})) > 86'000);
  }
  refused({"create", "g", "--expire=1h"}, {"Redis"});
  refused({"dedup", "--state", url, "--ttl=1h"}, {"no --ttl"});
  refused({"add", url, "--checkpoint=1s"}, {"for files"});
  check_has(run({"create", server.url("2/f")}).error, {"warning", "/f?db=2"});
  BOOST_TEST(server.ask({"EXISTS", "bloomery:2/f"}) == "1");
}

BOOST_AUTO_TEST_CASE(a_socket_that_is_still_connecting_is_waited_for) {
  const std::string log = streams / "trace";
  words command = bloomery({"create", url});
  command.insert(command.begin(),
                 {"env", "ASAN_OPTIONS=detect_leaks=0", "strace", "-o", log, "-e",
                  "trace=sendto,setsockopt", "-e", "inject=sendto:error=ENOTCONN:when=1..3"});
  BOOST_TEST(run_program(command, "").status == 0);
  check_has(contents_of(log), {"ENOTCONN", "TCP_NODELAY, [1]"});
}

BOOST_AUTO_TEST_CASE(the_systems_least_tls_version_is_kept) {
  const redis_server secure(redis_server::mode::single, redis_server::tls::also);
  secure.call({"CONFIG", "SET", "tls-protocols", "TLSv1.2"});
  const auto create_with = [&](const std::string& least) {
    set_contents(here / "openssl.cnf",
                 "openssl_conf = all\n[all]\nssl_conf = ssl\n[ssl]\n"
                 "system_default = system\n[system]\nMinProtocol = " +
                     least + '\n');
    words command = bloomery({"create", secure.tls_url(least)});
    command.insert(command.begin(), {"env", "OPENSSL_CONF=openssl.cnf"});
    return run_program(command, "");
  };
  BOOST_TEST(create_with("TLSv1").status == 0);
  check_has(create_with("TLSv1.3").error, {"TLS", "protocol version"});
}

BOOST_AUTO_TEST_CASE(a_password_works_and_is_never_shown) {
  server.call({"CONFIG", "SET", "requirepass", "hunter2"});
  const std::string right = server.url("f", ":hunter2@");
  ok({"create", right, "--kind=blocked", "--capacity=9"});
  for (const words& command :
       {words{"info", right}, words{"info", "--json", right}, words{"create", right},
        words{"add", right}, words{"remove", right}, words{"info", server.url("f", ":hunter3@")},
        words{"info", server.url("g", ":hunter2@")}}) {
    const outcome result = run(command, lines(500));
    const std::string shown = result.out + result.error;
    check_has(shown, {server.port()});
    BOOST_CHECK_MESSAGE(shown.find("hunter") == std::string::npos, shown);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace bloomery::test

// By default, `dedup` drops a line only if its whole digest equals an earlier line's.
#include <chrono>
#include <csignal>
#include <thread>

#include <nlohmann/json.hpp>

#include "bloomery/bloomery.hpp"
#include "shell.hpp"
#ifdef BLOOMERY_TEST_REDIS
#include "redis/servers.hpp"
#endif

namespace bloomery::test {
namespace {

/// Returns the integer whose digest is `hashed`, by undoing each step of `mix`.
std::uint64_t integer_with_digest(std::uint64_t hashed) {
  const auto divide = [](std::uint64_t product, std::uint64_t odd) {
    std::uint64_t inverse = odd;  // Each step of Newton's method doubles the correct bits.
    for (int step = 0; step < 5; ++step) inverse *= 2 - odd * inverse;
    return product * inverse;
  };
  hashed = divide(hashed ^ hashed >> 32, 0xd1342543de82ef95);
  hashed = divide(hashed ^ hashed >> 32, 0x9e3779b97f4a7c15);
  return hashed ^ hashed >> 29 ^ hashed >> 58;
}

/// Returns distinct integers, one to a line, in pairs whose digests differ in a single bit.
std::string nearly_equal_integers(std::uint64_t pairs, std::uint64_t first = 0) {
  std::string text;
  for (std::uint64_t pair = first; pair < first + pairs; ++pair) {
    for (const word flipped : {word{0}, word{1} << pair % word_bits}) {
      const word hashed = mix(pair, seed{1}).value ^ flipped;
      BOOST_REQUIRE(mix(integer_with_digest(hashed), {}).value == hashed);
      text += std::to_string(integer_with_digest(hashed)) + '\n';
    }
  }
  return text;
}

struct shell_with_reports : shell {
  [[nodiscard]] nlohmann::json report(const std::string& filter) const {
    return nlohmann::json::parse(ok({"info", "--json", filter}));
  }

  /// Checks that a new state at `name` keeps each nearly equal digest, and no repeat.
  void check_new_state(const std::string& name) const {
    const std::string few = nearly_equal_integers(64);
    const std::string more = nearly_equal_integers(3000, 64);
    BOOST_CHECK(ok({"dedup", "--key-type=integer", "--state", name}, few + few) == few);
    BOOST_CHECK(ok({"dedup", "--state", name}, few + more + more) == more);
    const nlohmann::json before = report(name);
    BOOST_TEST(before["digest_bits"] == 64);
    BOOST_TEST(before["estimated_keys"] == 6128);
    BOOST_TEST(before["inserts"] == 6128);
    BOOST_TEST(ok({"dedup", "--state", name}, more + few) == "");
    ok({"add", name}, more);
    BOOST_TEST(report(name) == before);
  }
};

BOOST_FIXTURE_TEST_SUITE(whole_digests, shell_with_reports)

BOOST_AUTO_TEST_CASE(digests_that_differ_in_any_bit_are_told_apart) {
  const std::string keys = nearly_equal_integers(20'000);
  BOOST_CHECK(ok({"dedup", "--key-type=integer"}, keys + keys) == keys);
  for (const char* const goal : {"--optimize-for=speed", "--optimize-for=memory"}) {
    BOOST_CHECK(ok({"dedup", "--key-type=integer", goal}, keys + keys) == keys);
    const words with_state{"dedup", "--key-type=integer", goal, "--state", goal + 2};
    BOOST_CHECK(ok(with_state, keys) == keys);
    BOOST_TEST(ok(with_state, keys) == "");
  }
  check_new_state("s");
}

#ifdef BLOOMERY_TEST_REDIS
BOOST_AUTO_TEST_CASE(a_state_in_redis_keeps_whole_digests_too,
                     *boost::unit_test::precondition([](boost::unit_test::test_unit_id) {
                       return redis_server_installed();
                     })) {
  const redis_server server;
  check_new_state(server.url("s"));
  ok({"pull", server.url("s"), "pulled"});
  BOOST_TEST(report("pulled")["digest_bits"] == 64);
  BOOST_TEST(found("pulled", nearly_equal_integers(4000)) == 6128U);

  ok({"dedup", "--state=tiny"}, lines(3));
  ok({"push", "tiny", server.url("tiny")});
  BOOST_TEST(ok({"dedup", "--state", server.url("tiny")}, lines(5)) == lines(2, 3));
  BOOST_TEST(report(server.url("tiny"))["inserts"] == 5);
}
#endif

BOOST_AUTO_TEST_CASE(a_checkpoint_keeps_whole_digests) {
  const std::string keys = nearly_equal_integers(600);
  const channel in = channel::pipe();
  process running =
      start({"dedup", "--key-type=integer", "--state=s", "--checkpoint=1ms"}, in.outlet, nothing);
  in.inlet.write(keys + keys);
  for (int round = 0; run({"query", "--count", "s"}, keys).out != "1200\n"; ++round) {
    BOOST_REQUIRE_LT(round, 6000);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  running.signal(SIGKILL);
  running.wait();
  BOOST_TEST(report("s")["inserts"] == 1200);
  BOOST_CHECK(ok({"dedup", "--state=s"}, nearly_equal_integers(700)) ==
              nearly_equal_integers(100, 600));
}

BOOST_AUTO_TEST_CASE(other_subcommands_and_the_library_take_a_state_as_a_set) {
  ok({"dedup", "--state=a"}, lines(3) + lines(3));
  BOOST_TEST(std::filesystem::file_size(here / "a") < 1000U);
  ok({"dedup", "--state=b"}, lines(3000, 1));
  ok({"merge", "a", "a", "b"});
  ok({"remove", "a"}, lines(1, 2));
  BOOST_TEST(ok({"query", "--absent", "a"}, lines(3002)) == lines(1, 2) + lines(1, 3001));
  BOOST_TEST(load<compact_filter<std::string>>(here / "a").size() == 3000U);
  BOOST_TEST(ok({"dedup", "--state=a", "--error-rate=1e-12"}, lines(3001)) == lines(1, 2));

  ok({"create", "counting", "--kind=compact"});
  refused({"merge", "a", "a", "counting"}, {"only with other digest sets"});
}

BOOST_AUTO_TEST_CASE(an_error_rate_buys_a_smaller_filter) {
  const std::string keys = lines(700'000);
  ok({"dedup", "--state=whole"}, keys);
  ok({"dedup", "--state=small", "--error-rate=1e-4"}, keys);
  BOOST_TEST(std::filesystem::file_size(here / "small") <
             std::filesystem::file_size(here / "whole") * 2 / 3);
}

BOOST_AUTO_TEST_CASE(a_state_that_forgets_has_a_rate_of_one_in_a_billion_and_no_low_limit) {
  ok({"dedup", "--state=ttl", "--ttl=1h"}, "a\n");
  BOOST_TEST(report("ttl")["error_rate"] == 1e-9);
  BOOST_TEST(report("ttl")["max_capacity"] > 1'000'000'000);
  ok({"dedup", "--state=window", "--window=10"}, "a\n");
  BOOST_TEST(report("window")["error_rate"] == 1e-9);
}

BOOST_AUTO_TEST_CASE(a_state_at_the_earlier_default_rate_carries_on_with_no_option) {
  for (const char* const kind :
       {"--kind=scalable", "--kind=compact", "--kind=blocked", "--kind=window", "--ttl=1h"}) {
    ok({"create", "s", "--force", kind, "--capacity=1k", "--error-rate=1e-6"});
    ok({"add", "s"}, "a\n");
    BOOST_TEST(ok({"dedup", "--state=s"}, "a\nb\n") == "b\n");
    BOOST_TEST(report("s")["error_rate"] == 1e-6);
  }
}

BOOST_AUTO_TEST_CASE(a_full_state_carries_on_after_grow_unless_it_was_overfull) {
  for (const std::string name : {"full", "overfull"}) {
    ok({"create", name, "--kind=standard", "--capacity=1k", "--error-rate=1e-6"});
  }
  const outcome first = run({"dedup", "--state=full"}, lines(5000));
  BOOST_TEST(first.status == 2);
  ok({"grow", "full"});
  refused({"dedup", "--state=full", "--error-rate=1e-6"}, {"may drop"});
  BOOST_CHECK(first.out + ok({"dedup", "--state=full"}, lines(5000)) == lines(5000));

  BOOST_TEST(run({"add", "overfull"}, lines(2000)).status == 0);
  ok({"grow", "overfull"});
  refused({"dedup", "--state=overfull"}, {"may drop"});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace bloomery::test

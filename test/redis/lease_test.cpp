// Leases on keys: who waits for whom, and what a holder's death leaves.
#include "bloomery/detail/redis/lease.hpp"

#include <atomic>
#include <future>
#include <thread>

#include "common.hpp"

namespace bloomery::test {
namespace {

using namespace std::chrono_literals;

/// Whether the lease is had without waiting.
bool is_free(const redis::address& where, const std::vector<digest>& digests) {
  return detail::lease(where, "test").take(digests, [] { return false; }).has_value();
}

BOOST_FIXTURE_TEST_SUITE(leases, with_server)

BOOST_AUTO_TEST_CASE(only_a_lease_on_the_same_key_waits_and_none_leaves_anything) {
  detail::lease first(where, "test");
  BOOST_CHECK(first.take(std::vector<digest>{{3}, {1}, {0}}, [] { return false; }));
  BOOST_CHECK(is_free(where, {{2}, {4}}));
  BOOST_CHECK(is_free({server.url("other"), patient}, {{1}}));
  BOOST_CHECK(!is_free(where, {{2}, {1}}));

  std::atomic<bool> waits = false;
  auto second = std::async(std::launch::async, [&] {
    detail::lease(where, "test").take(std::vector<digest>{{0}, {5}}, [&] { return waits = true; });
  });
  wait_until("the second", [&] { return waits.load(); });
  BOOST_CHECK(!is_free(where, {{5}}));  // The second keeps its place in the queue.
  first.release({});
  second.get();
  BOOST_CHECK_EQUAL(server.ask({"DBSIZE"}), "0");
}

BOOST_AUTO_TEST_CASE(a_lease_lasts_as_long_as_its_holder) {
  child_process holder([&] {
    detail::lease held({server.url("f"), hasty}, "test");
    held.take(std::vector<digest>{{1}}, [] { return true; });
    std::this_thread::sleep_for(1h);
  });
  wait_until("more than a lifetime", [&] { return server.statistic("cmdstat_eval:calls") > 5; });
  BOOST_CHECK(!is_free(where, {{1}}));
  holder.kill();
  detail::lease(where, "test").take(std::vector<digest>{{1}}, [] { return true; });
  BOOST_CHECK_EQUAL(server.ask({"DBSIZE"}), "0");
}

BOOST_AUTO_TEST_CASE(keys_in_flight_are_left_to_a_holder_that_is_alive) {
  detail::lease first(where, "test");
  BOOST_CHECK(!first.take(std::vector<digest>{{1}, {2}, {3}}, {}).value().has_rivals);
  first.release(std::vector<digest>{{3}, {1}});
  detail::lease second(where, "test");
  const auto grant = second.take(std::vector<digest>{{3}, {2}, {1}}, [] { return true; }).value();
  BOOST_CHECK((grant.in_flight_elsewhere == std::vector<digest>{{1}, {3}}));
  BOOST_CHECK(grant.has_rivals);
}

BOOST_AUTO_TEST_CASE(keys_in_flight_are_not_left_to_a_holder_that_has_died) {
  child_process holder([&] {
    detail::lease held({server.url("f"), hasty}, "test");
    held.release(std::vector<digest>{{1}});
    std::this_thread::sleep_for(1h);
  });
  wait_until("its entry", [&] { return server.ask({"DBSIZE"}) == "1"; });
  holder.kill();
  detail::lease heir(where, "test");
  const auto grant = heir.take(std::vector<digest>{{1}}, [] { return true; });
  BOOST_CHECK(grant.value().in_flight_elsewhere.empty());
}

BOOST_AUTO_TEST_CASE(a_lease_that_has_lapsed_is_not_held_though_it_is_renewed) {
  detail::lease held({server.url("f"), hasty}, "test");
  held.take(std::vector<digest>{{1}}, {});
  server.call({"FLUSHALL"});  // As a failover may do, or the end of its lifetime.
  wait_until("the renewal", [&] { return server.ask({"DBSIZE"}) == "1"; });
  BOOST_CHECK(!held.is_held());

  detail::lease steady(where, "other");
  steady.take(std::vector<digest>{{1}}, {});
  BOOST_CHECK(steady.is_held());
  steady.release({});
  BOOST_CHECK(!steady.is_held());
}

BOOST_AUTO_TEST_CASE(a_lease_is_not_held_once_the_server_has_been_gone_for_its_lifetime) {
  detail::lease held({server.url("f"), hasty}, "test");
  held.take(std::vector<digest>{{1}}, {});
  server.process().kill();
  std::this_thread::sleep_for(hasty.timeout);
  BOOST_CHECK(!held.is_held());
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace bloomery::test

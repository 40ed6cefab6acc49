// Large batches on a scalable filter, whose blocks the client fetches, changes and writes back.
#include <algorithm>
#include <future>

#include "common.hpp"

namespace bloomery::test {
namespace {

/// Four clients insert at once, each its own `keys_of(client)` in batches of 200. Returns how many
/// keys they were told were new.
std::size_t insert_in_a_race(const redis::address& where,
                             const std::function<std::vector<key>(std::size_t)>& keys_of) {
  constexpr std::size_t batch = 200;
  std::vector<std::future<std::size_t>> clients;
  for (std::size_t client = 0; client < 4; ++client) {
    clients.push_back(std::async(std::launch::async, [&where, keys = keys_of(client)] {
      auto shared = shared_chain::open(where);
      std::size_t told_new = 0;
      for (std::size_t first = 0; first < keys.size(); first += batch) {
        told_new += static_cast<std::size_t>(
            std::ranges::count(inserted(shared, std::span(keys).subspan(first, batch)), true));
      }
      return told_new;
    }));
  }
  std::size_t told_new = 0;
  for (std::future<std::size_t>& client : clients) told_new += client.get();
  return told_new;
}

BOOST_FIXTURE_TEST_SUITE(large_batches, with_server)

BOOST_AUTO_TEST_CASE(they_give_a_local_filters_bits_without_a_command_for_each_key) {
  // The blocks lie so far apart that one script could not take each as a range of its own.
  auto shared = shared_chain::create(where, 1'000'000, 1e-6);
  shared_chain::local_type local(1'000'000, 1e-6);
  const std::vector<key> keys = random_keys(3000);
  BOOST_CHECK(inserted(shared, keys) == inserted(local, keys));
  const std::vector<key> mixed = random_keys(3000, 1500);
  BOOST_CHECK(shared.may_contain_many(mixed) == local.may_contain_many(mixed));
  BOOST_CHECK(inserted(shared, mixed) == inserted(local, mixed));
  BOOST_CHECK(inserted(shared, mixed) == inserted(local, mixed));
  BOOST_CHECK(pulled<shared_chain>(where) == local);
  BOOST_CHECK_LT(server.statistic("cmdstat_bitfield:calls"), 50);
}

BOOST_AUTO_TEST_CASE(of_clients_that_race_one_is_told_of_each_key) {
  const auto shared = shared_chain::create(where, 500, exact_rate);
  const std::size_t told_new =
      insert_in_a_race(where, [](std::size_t client) { return random_keys(2000, 500 * client); });
  BOOST_CHECK_EQUAL(told_new, 3500U);
  BOOST_CHECK(shared.may_contain_many(random_keys(3500)).all());
}

BOOST_AUTO_TEST_CASE(clients_that_race_lose_no_key_that_only_a_dropped_copy_made_seem_present) {
  // At this rate, many keys are false positives of the earlier keys of their own batch.
  for (int round = 0; round < 10; ++round) {
    const auto shared = shared_chain::create(where, 150, 0.5, {.tightening_ratio = 0.1});
    insert_in_a_race(where, [](std::size_t client) { return random_keys(400, 400 * client); });
    BOOST_CHECK(shared.may_contain_many(random_keys(1600)).all());
    redis::drop(where);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace bloomery::test

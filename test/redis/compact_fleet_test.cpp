// Four clients of one compact filter, through broken connections, slot moves and failovers.
#include <algorithm>
#include <array>
#include <atomic>
#include <future>
#include <map>
#include <random>
#include <sstream>

#include "common.hpp"

namespace bloomery::test {
namespace {

using namespace std::chrono_literals;

/// Four clients insert the same new keys, and insert and erase keys of their own, until `disturb`
/// has returned. It is given a function that waits until each has got further.
void check_four_clients(const redis::address& where,
                        const std::function<void(const std::function<void()>&)>& disturb) {
  struct client {
    std::atomic<std::uint64_t> rounds = 0;
    std::map<key, std::uint64_t> held;
    std::vector<key> told_new;
    std::uint64_t wrong_answers = 0;
  };
  std::array<client, 4> clients;
  std::atomic<bool> done = false;
  const auto work = [&](std::size_t number) {
    client& own = clients[number];
    auto shared = shared_compact::create(where, 100, exact_rate);
    std::mt19937_64 random(number);
    for (; !done; ++own.rounds) {
      const std::vector<key> common = sequential_keys(20, own.rounds * 20);
      const std::vector<bool> was_new = inserted(shared, common);
      for (std::size_t at = 0; at < common.size(); ++at) {
        ++own.held[common[at]];
        if (was_new[at]) own.told_new.push_back(common[at]);
      }
      for (const bool erases : {false, true}) {
        std::vector<key> keys(700);
        for (key& each : keys) each = (number + 2) * absent + random() % 500;
        const std::vector<bool> answers = erases ? erased(shared, keys) : inserted(shared, keys);
        for (std::size_t at = 0; at < keys.size(); ++at) {
          std::uint64_t& count = own.held[keys[at]];
          if (answers[at] != (erases == (count != 0))) ++own.wrong_answers;
          count = erases ? count - std::min<std::uint64_t>(count, 1) : count + 1;
        }
      }
    }
  };
  std::vector<std::future<void>> running;
  for (std::size_t at = 0; at < clients.size(); ++at) {
    running.push_back(std::async(std::launch::async, work, at));
  }
  try {
    disturb([&] {
      for (std::size_t at = 0; at < clients.size(); ++at) {
        wait_until("a client", [&, goal = clients[at].rounds + 3] {
          return clients[at].rounds >= goal ||
                 running[at].wait_for(0s) == std::future_status::ready;
        });
      }
    });
  } catch (const std::exception& failure) {
    BOOST_ERROR(failure.what());
  }
  done = true;
  for (std::future<void>& each : running) each.get();

  std::map<key, std::uint64_t> all;
  std::vector<key> told_new;
  std::uint64_t most_rounds = 0;
  for (const client& each : clients) {
    BOOST_CHECK_EQUAL(each.wrong_answers, 0U);
    for (const auto& [held, count] : each.held) all[held] += count;
    told_new.insert(told_new.end(), each.told_new.begin(), each.told_new.end());
    most_rounds = std::max(most_rounds, each.rounds.load());
  }
  std::ranges::sort(told_new);
  BOOST_CHECK(told_new == sequential_keys(most_rounds * 20));
  const compact_filter<key> result = pulled<shared_compact>(where);
  const auto differs = [&](const auto& each) { return result.count(each.first) != each.second; };
  BOOST_CHECK_EQUAL(std::ranges::count_if(all, differs), 0);
}

/// For each node, the primary that it follows, or else its epoch and its slots.
std::map<std::string, std::string> cluster_as_known_to(const redis_server& node) {
  std::map<std::string, std::string> known;
  std::istringstream lines(node.ask({"CLUSTER", "NODES"}));
  for (std::array<std::string, 7> fields; lines;) {
    for (std::string& each : fields) lines >> each;
    std::string slots;
    if (std::getline(lines, slots))
      known[fields[0]] = fields[3] != "-" ? fields[3] : fields[6] + slots;
  }
  return known;
}

BOOST_AUTO_TEST_SUITE(compact_fleet)

BOOST_FIXTURE_TEST_CASE(four_clients_lose_and_double_nothing_while_connections_break, with_server) {
  check_four_clients(where, [&](const auto& progress) {
    while (server.statistic("cmdstat_xtrim:calls") < 3) {
      progress();
      for (int cut = 0; cut < 5; ++cut) server.call({"CLIENT", "KILL", "TYPE", "normal"});
    }
  });
}

BOOST_FIXTURE_TEST_CASE(four_clients_lose_and_double_nothing_through_slot_moves_and_failovers,
                        redis_cluster) {
  redis_server& replica = add_node();
  const auto is_in_step = [](const redis_server& node) {
    return has(node.ask({"INFO", "replication"}), "master_link_status:up");
  };
  replica.call({"CLUSTER", "REPLICATE", nodes[0].ask({"CLUSTER", "MYID"})});
  wait_until("the copy", [&] { return is_in_step(replica); });

  check_four_clients({nodes[1].url("f"), patient}, [&](const auto& progress) {
    progress();
    std::size_t holder = 0;
    while (nodes.at(holder).call({"SCAN", "0", "TYPE", "stream", "COUNT", "1000"}).size() == 1)
      ++holder;
    const std::string log = nodes[holder].call({"SCAN", "0", "TYPE", "stream", "COUNT", "1000"})[1];
    for (int moves = 0; moves < 2 || holder != 0; ++moves) {
      const std::size_t next = (holder + 1) % 3;
      migrate(log, nodes[holder], nodes[next], progress);
      holder = next;
    }
    // A planned failover, and then the death of the new primary.
    // An election among nodes that disagree is lost, and is not held again for a minute.
    wait_until("the nodes to agree", [&] {
      return std::ranges::all_of(nodes, [own = cluster_as_known_to(replica)](const auto& node) {
        return cluster_as_known_to(node) == own;
      });
    });
    replica.call({"CLUSTER", "FAILOVER"});
    wait_until("the failover", [&] { return is_in_step(nodes[0]); });
    wait_until("the stream", [&] {
      return has(replica.ask({"INFO", "replication"}), "state=online");
    });
    progress();
    replica.process().kill();
    nodes[0].call({"CLUSTER", "FAILOVER", "TAKEOVER"});
    progress();
  });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace bloomery::test

// Many clients and many servers: races, deaths, migrations and a failover.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <future>
#include <memory>

#include "bloomery/detail/redis/lease.hpp"
#include "common.hpp"

namespace bloomery::test {
namespace {

constexpr std::size_t key_count = 3000;

/// Counts that forked processes share with their parent.
struct tally {
  std::atomic<std::size_t> progress;
  std::array<std::atomic<int>, key_count> told_new;
};

std::shared_ptr<tally> shared_tally() {
  void* const memory =
      ::mmap(nullptr, sizeof(tally), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  BOOST_REQUIRE(memory != MAP_FAILED);
  return {new (memory) tally{}, [](tally* mapped) { ::munmap(mapped, sizeof(tally)); }};
}

/// Four processes start together, `create` one filter, and insert the same keys in batches of
/// different sizes. The filter's rate must be too low for any false positive.
template <std::invocable Create>
void check_one_winner_for_each_key(Create create) {
  const std::vector<key> keys = random_keys(key_count);
  const std::shared_ptr<tally> counts = shared_tally();
  constexpr std::array<std::size_t, 4> batch_sizes{10, 12, 15, 20};
  std::deque<child_process> clients;
  for (const std::size_t batch : batch_sizes) {
    clients.emplace_back([&] {
      ++counts->progress;
      wait_until("the other clients", [&] { return counts->progress == batch_sizes.size(); });
      auto shared = create();
      for (std::size_t first = 0; first < keys.size(); first += batch) {
        const std::vector<bool> was_new = inserted(shared, std::span(keys).subspan(first, batch));
        for (std::size_t at = 0; at < batch; ++at)
          counts->told_new[first + at] += was_new[at] ? 1 : 0;
      }
    });
  }
  for (child_process& client : clients) BOOST_CHECK(client.wait());
  BOOST_CHECK_EQUAL(std::count(counts->told_new.begin(), counts->told_new.end(), 1), key_count);
  BOOST_CHECK(create().may_contain_many(keys).all());
}

/// Calls `step` over and over while `meanwhile` runs on a thread of its own.
void under_load(const std::function<void()>& step, const std::function<void()>& meanwhile) {
  std::future<void> disturbance = std::async(std::launch::async, meanwhile);
  do {
    step();
  } while (disturbance.wait_for(std::chrono::seconds(0)) != std::future_status::ready);
  disturbance.get();
}

BOOST_FIXTURE_TEST_SUITE(clients, with_server)

BOOST_AUTO_TEST_CASE(racing_clients_share_one_filter_and_one_is_told_of_each_key) {
  check_one_winner_for_each_key([&] { return shared_bits::create(where, many_shards); });
  BOOST_CHECK_EQUAL(server.ask({"DBSIZE"}), "21");
  redis::drop(where);
  check_one_winner_for_each_key([&] { return shared_counters::create(where, many_shards); });
  BOOST_CHECK_EQUAL(shared_counters::open(where).count(random_key(0)), 4U);
}

BOOST_AUTO_TEST_CASE(racing_clients_grow_a_filter_without_overfilling_it) {
  check_one_winner_for_each_key([&] { return shared_chain::create(where, 4, 1e-7); });
  const std::vector<slice_descriptor> slices = shared_chain::open(where).describe().slices;
  BOOST_CHECK_EQUAL(slices.size(), 10U);
  BOOST_CHECK_EQUAL(server.shard_keys("f").size(), 10U);
  std::uint64_t left = key_count;
  for (const slice_descriptor& each : slices) {
    BOOST_CHECK_EQUAL(each.load, std::min(left, each.capacity));
    left -= each.load;
  }
}

BOOST_AUTO_TEST_CASE(of_clients_that_race_to_create_a_large_filter_one_allocates) {
  server.call({"CONFIG", "SET", "maxmemory", "130mb"});
  check_one_winner_for_each_key([&] { return shared_bits::create(where, 75'000'000, 0.01); });
  BOOST_CHECK_EQUAL(server.statistic("cmdstat_setrange:calls"),
                    static_cast<double>(server.shard_keys("f").size()));

  child_process([&] {  // It dies as it sets out to allocate.
    detail::lease work({server.url("g"), hasty}, "allocating");
    ::_exit(work.take(std::vector<digest>(1), [] { return false; }) ? 0 : 1);
  })
      .wait();
  BOOST_CHECK_EQUAL(server.ask({"EXISTS", "bloomery:g:0000000000000000:allocating"}), "1");
  BOOST_CHECK(shared_bits::create({server.url("g"), patient}, 10, 0.01).insert(1));
}

BOOST_AUTO_TEST_CASE(one_client_is_told_of_each_key_while_generations_turn) {
  using namespace std::chrono_literals;
  const auto create = [&] { return shared_expiring::create(where, 4, 1e-7, 2s); };
  const std::shared_ptr<tally> counts = shared_tally();
  const auto begun = std::chrono::steady_clock::now();
  constexpr auto step = 500us;
  std::deque<child_process> clients;
  while (clients.size() < 3) {
    clients.emplace_back([&] {  // All go by the clock, so they meet on each key and skip when late.
      auto shared = create();
      for (std::size_t at = 0;
           (at = static_cast<std::size_t>((std::chrono::steady_clock::now() - begun) / step)) <
           key_count;) {
        counts->told_new[at] += shared.insert(at) ? 2 : 0;
        counts->told_new[at] |= 1;
      }
    });
  }
  for (child_process& client : clients) BOOST_CHECK(client.wait());
  const auto keys_with = [&](int value) {
    return std::count(counts->told_new.begin(), counts->told_new.end(), value);
  };
  BOOST_CHECK(keys_with(3) > 0);
  BOOST_CHECK(keys_with(3) + keys_with(0) == key_count);
}

BOOST_AUTO_TEST_CASE(growth_goes_on_after_a_client_dies_at_any_step_of_it) {
  // A client that is denied a step stops there, just as if it had died. The last step is the swap,
  // the only one that writes to the manifest.
  const std::vector<std::vector<std::string>> denials{{"~*", "+@all", "-setrange"},
                                                      {"~*", "+@all", "-persist"},
                                                      {"%R~*", "~bloomery:f:*", "+@all"}};
  shared_chain::create(where, 10, 1e-6);
  auto survivor = shared_chain::open({server.url("f"), hasty});
  key next = 0;
  int expiring = 0;
  for (std::vector<std::string> rules : denials) {
    rules.insert(rules.begin(), {"ACL", "SETUSER", "doomed", "reset", "on", ">word"});
    rules.emplace_back("-unlink");  // Nor can it clean up.
    server.call(rules);
    auto doomed = shared_chain::open({server.url("f", "doomed:word@"), patient});
    const std::size_t slices = survivor.slice_count();
    check_fails(errc::refused, [&] {
      for (; next < 1000; ++next) doomed.insert(next);
    });
    for (const std::string& each : server.shard_keys("f")) {
      expiring += server.ask({"TTL", each}) == "-1" ? 0 : 1;
    }
    BOOST_CHECK_EQUAL(survivor.slice_count(), slices);
    BOOST_CHECK(survivor.insert(next++));
    BOOST_CHECK_EQUAL(survivor.slice_count(), slices + 1);
    BOOST_CHECK(doomed.may_contain_many(sequential_keys(next)).all());
  }
  BOOST_CHECK_EQUAL(expiring, 1);  // The shard of the client that died before keeping it.
  BOOST_CHECK_EQUAL(server.ask({"DBSIZE"}), std::to_string(survivor.slice_count() + 1));
}

BOOST_AUTO_TEST_CASE(readers_never_see_half_of_a_push) {
  const std::vector<key> common = random_keys(500);
  std::array<blocked_filter<key>, 2> versions;
  for (std::size_t at = 0; at < versions.size(); ++at) {
    versions[at] = blocked_filter<key>(many_shards);
    versions[at].insert_many(common);
    versions[at].insert_many(random_keys(500, 1000 * (at + 1)));
  }
  redis::push(versions[0], where);
  const auto reader = shared_bits::open(where);
  under_load(
      [&] {
        BOOST_CHECK(reader.may_contain_many(common).all());
        const blocked_filter<key> copy = pulled<shared_bits>(where);
        BOOST_CHECK(copy == versions[0] || copy == versions[1]);
      },
      [&] {
        for (std::size_t turn = 1; turn <= 100; ++turn) redis::push(versions[turn % 2], where);
      });
  BOOST_CHECK_EQUAL(server.ask({"DBSIZE"}), "21");
}

BOOST_AUTO_TEST_CASE(threads_can_share_one_open_filter) {
  auto shared = shared_chain::create(where, 10, 0.01);
  key ours = absent;
  under_load([&] { shared.insert(ours++); },
             [copy = shared]() mutable {
               for (const key each : sequential_keys(500)) copy.insert(each);
             });
  BOOST_CHECK(shared.may_contain_many(sequential_keys(500)).all());
  BOOST_CHECK(shared.may_contain_many(sequential_keys(ours - absent, absent)).all());
}

BOOST_AUTO_TEST_SUITE_END()

struct with_cluster : redis_cluster {
  redis::address where{nodes[0].url("f"), patient};

  [[nodiscard]] double total(const std::string& field) const {
    double sum = 0;
    for (const redis_server& node : nodes) sum += node.statistic(field);
    return sum;
  }
};

BOOST_FIXTURE_TEST_SUITE(cluster, with_cluster)

BOOST_AUTO_TEST_CASE(shards_spread_over_the_nodes_and_commands_go_straight_to_them) {
  check_one_winner_for_each_key([&] { return shared_counters::create(where, many_shards); });
  for (const redis_server& node : nodes) BOOST_CHECK(!node.shard_keys("f").empty());
  const redis::address chain(nodes[1].url("chain"), patient);
  check_one_winner_for_each_key([&] { return shared_chain::create(chain, 4, 1e-7); });

  // A hash tag in the name keeps a filter in one slot; empty braces are no tag.
  counting_filter<key> local(many_shards);
  local.insert_many(random_keys(1000));
  for (const std::string name : {"a{tag}b", "a{}b{c}"}) {
    const redis::address tagged(nodes[2].url(name), patient);
    redis::push(local, tagged);
    BOOST_CHECK(pulled<shared_counters>(tagged) == local);
    const auto holds = [&](const redis_server& node) { return !node.shard_keys(name).empty(); };
    BOOST_CHECK_EQUAL(std::count_if(nodes.begin(), nodes.end(), holds), name == "a{tag}b" ? 1 : 3);
    redis::drop(tagged);
  }
  BOOST_CHECK(redis::drop(where));
  BOOST_CHECK(redis::drop(chain));
  for (const redis_server& node : nodes) BOOST_CHECK_EQUAL(node.ask({"DBSIZE"}), "0");
  BOOST_CHECK_EQUAL(total("errorstat_MOVED:count"), 0);
}

BOOST_AUTO_TEST_CASE(a_batch_reaches_every_node_without_waiting_for_any) {
  auto shared = shared_counters::create(where, many_shards);
  for (std::size_t slow = 0; slow < nodes.size(); ++slow) {
    for (const redis_server& node : nodes) node.call({"CONFIG", "RESETSTAT"});
    nodes[slow].process().signal(SIGSTOP);
    auto batch = std::async(std::launch::async, [&] { shared.insert_many(random_keys(1000)); });
    for (const std::size_t other : {(slow + 1) % 3, (slow + 2) % 3}) {
      wait_until("the batch", [&] { return nodes[other].statistic("cmdstat_bitfield:calls") > 0; });
    }
    nodes[slow].process().signal(SIGCONT);
    batch.get();
  }
  BOOST_CHECK_EQUAL(shared.count(random_key(0)), 3U);
}

BOOST_AUTO_TEST_CASE(every_change_is_made_once_while_slots_migrate_and_scripts_are_flushed) {
  auto shared = shared_counters::create(where, many_shards);
  counting_filter<key> local(many_shards);
  std::atomic<std::uint64_t> steps = 0;
  const auto two_steps = [&] {
    for (const redis_server& node : nodes) node.call({"SCRIPT", "FLUSH"});
    wait_until("the client", [&, goal = steps + 2] { return steps >= goal; });
  };
  under_load(
      [&] {
        const std::vector<key> keys = random_keys(500, steps * 10);
        const std::span<const key> most = std::span(keys).subspan(10);
        BOOST_CHECK(inserted(shared, keys) == inserted(local, keys));
        BOOST_CHECK(erased(shared, most) == erased(local, most));
        ++steps;
      },
      [&] {
        for (std::size_t turn = 0; turn < 12; ++turn) {
          const redis_server& from = nodes[turn % 3];
          migrate(from.shard_keys("f").at(0), from, nodes[(turn + 1) % 3], two_steps);
        }
        two_steps();
      });
  BOOST_CHECK(pulled<shared_counters>(where) == local);
  BOOST_CHECK_GT(total("errorstat_ASK:count"), 0);
  BOOST_CHECK_GT(total("errorstat_MOVED:count"), 0);
}

BOOST_AUTO_TEST_CASE(a_dead_node_is_an_error_until_its_replica_takes_over) {
  const std::vector<key> keys = random_keys(1000);
  auto shared = shared_counters::create(where, many_shards);
  shared.insert_many(keys);
  const auto hurried = shared_counters::open({nodes[0].url("f"), hasty});

  const redis_server& replica = add_node();
  replica.call({"CLUSTER", "REPLICATE", nodes[0].ask({"CLUSTER", "MYID"})});
  wait_until("the copy", [&] { return replica.ask({"DBSIZE"}) == nodes[0].ask({"DBSIZE"}); });

  nodes[0].process().kill();  // The one node that the URL names.
  check_fails(errc::unreachable, [&] { return hurried.may_contain_many(keys); });
  under_load([&] { BOOST_CHECK(shared.may_contain_many(keys).all()); },
             [&] {
               replica.call({"CLUSTER", "FAILOVER", "TAKEOVER"});
             });
  BOOST_CHECK(erased(shared, keys) == std::vector<bool>(keys.size(), true));
  BOOST_CHECK_EQUAL(shared.estimated_size(), 0);
}

BOOST_AUTO_TEST_CASE(growth_snapshots_and_leases_outlive_the_node_that_the_url_names) {
  redis_server& named = add_node();
  auto chain = shared_chain::create({named.url("chain"), patient}, 10, 0.01);
  auto compact = shared_compact::create({named.url("f"), patient}, 10, 0.01);
  detail::lease work({named.url("f"), patient}, "printing");

  named.process().kill();
  chain.insert_many(random_keys(1000));
  BOOST_CHECK_GT(chain.describe().slices.size(), 1U);
  compact.insert_many(random_keys(100'000));
  nodes.pop_back();
  BOOST_CHECK_GT(total("cmdstat_xtrim:calls"), 0);
  BOOST_CHECK(work.take(std::array{digest{1}}, [] { return false; }));
}

BOOST_AUTO_TEST_CASE(a_new_client_waits_for_a_dead_node_if_another_answers) {
  shared_bits::create(where, 100, 0.01).insert(1);
  std::size_t holder = 0;
  while (nodes.at(holder).call({"KEYS", "bloomery:f"}).empty()) ++holder;
  const redis_server& other = nodes[(holder + 1) % 3];
  const auto times_asked = [&] { return other.statistic("cmdstat_cluster|slots:calls"); };
  const double before = times_asked();
  nodes[holder].call({"SAVE"});
  nodes[holder].process().kill();

  auto found = std::async(std::launch::async, [url = other.url("f")] {
    return shared_bits::open({url, patient}).may_contain(1);
  });
  wait_until("the client to try again", [&] {
    return times_asked() > before + 1 ||
           found.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  nodes[holder].restart();
  BOOST_CHECK(found.get());
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace bloomery::test

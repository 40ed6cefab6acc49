// Batches against one round trip for each key, and the compact filter against the counting one, on
// a server that this program starts on loopback.
#include <chrono>
#include <cmath>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>

#include "bloomery/redis/redis.hpp"
#include "dedup.hpp"
#include "harness.hpp"
#include "redis/servers.hpp"
#include "server_time.hpp"
#include "support/keys.hpp"

namespace bloomery::bench {
namespace {

using key = std::uint64_t;
using key_span = std::span<const key>;

constexpr const char* title = "Shared filters: a batch against a round trip for each key";
constexpr double target_ratio = 10;

/// Three shards of bits.
constexpr std::uint64_t capacity = 10'000'000;
constexpr double error_rate = 0.01;

/// Times one operation both ways, and notes how busy it keeps the server.
class comparison {
 public:
  explicit comparison(const test::redis_server& server) : server_(server) {}

  /// `prepare` sees each run's keys beforehand, and is not timed.
  void add(
      const std::string& work, const std::function<void(key_span)>& batch,
      const std::function<bool(key)>& single,
      const std::function<void(key_span)>& prepare = [](key_span) {}) {
    const auto one_by_one = [&](key_span keys) {
      for (const key each : keys) benchmark::DoNotOptimize(single(each));
    };
    side batched{.count = quick() ? 4096U : 16'384U};
    side looped{.count = batched.count / 16};
    race both;
    enter(both, "batch", batched, batch, prepare);
    enter(both, "loop", looped, one_by_one, prepare);
    const auto times = both.run(quick() ? 2 : 7);
    rows_.push_back({work,
                     {times.at("batch"), batched.note()},
                     {times.at("loop"), looped.note()},
                     target_ratio});
  }

  void print() const { print_table(title, "One at a time", rows_); }

 private:
  struct side {
    std::size_t count;
    std::vector<key> keys{};
    double server_seconds = 0;
    std::chrono::duration<double> wall{};

    [[nodiscard]] std::string note() const {
      return detail::text("server CPU ", std::lround(100 * server_seconds / wall.count()), '%');
    }
  };

  void enter(race& both, const std::string& name, side& entrant,
             const std::function<void(key_span)>& work,
             const std::function<void(key_span)>& prepare) {
    const auto fresh_keys = [this, &entrant, prepare] {
      entrant.keys = test::random_keys(entrant.count, next_key_);
      next_key_ += entrant.count;
      prepare(entrant.keys);
      entrant.server_seconds -= cpu_seconds_of(server_);
    };
    const auto timed = [this, &entrant, work] {
      const auto begun = std::chrono::steady_clock::now();
      work(entrant.keys);
      entrant.wall += std::chrono::steady_clock::now() - begun;
      entrant.server_seconds += cpu_seconds_of(server_);
    };
    both.add(name, entrant.count, timed, fresh_keys);
  }

  const test::redis_server& server_;
  std::vector<row> rows_;
  std::uint64_t next_key_ = 0;
};

template <class Shared>
void compare(comparison& table, const std::string& kind, const redis::address& where) {
  auto filter = Shared::create(where, capacity, error_rate);
  const auto insert_all = [&](key_span keys) { filter.insert_many(keys); };
  table.add(kind + ", insert", insert_all, [&](key each) { return filter.insert(each); });
  table.add(
      kind + ", lookup",
      [&](key_span keys) { benchmark::DoNotOptimize(filter.may_contain_many(keys)); },
      [&](key each) { return filter.may_contain(each); });
  if constexpr (counting_cell<typename Shared::cell_type>) {
    table.add(
        kind + ", erase", [&](key_span keys) { filter.erase_many(keys); },
        [&](key each) { return filter.erase(each); }, insert_all);
  }
  redis::drop(where);
}

/// In batches, on a compact filter that is half full.
void compare_compact(const test::redis_server& server) {
  const redis::address where(server.url("compact"));
  auto compact = redis::compact_filter<key>::create(where, capacity, error_rate);
  auto counting = redis::counting_filter<key>::create(server.url("counting"), capacity, error_rate);
  const auto lazy = redis::compact_filter<key>::open(
      {server.url("compact"), {.max_staleness = std::chrono::seconds(1)}});
  // Enough for the log to be replaced by a snapshot in every run.
  const std::vector<key> many = test::random_keys(quick() ? 65'536 : 1'048'576);
  const std::vector<key> few = test::random_keys(quick() ? 4096 : 16'384);
  compact.insert_many(test::random_keys(quick() ? 65'536 : capacity / 2, test::absent));

  std::vector<row> rows;
  const auto add = [&](const std::string& name, double target, const auto& ours, const auto& work,
                       const auto& prepare) {
    race both;
    both.add(
        "ours", many.size(), [&] { work(ours.get(), many); }, [&] { prepare(compact, many); });
    both.add(
        "other", few.size(), [&] { work(counting, few); }, [&] { prepare(counting, few); });
    const auto times = both.run(quick() ? 2 : 7);
    rows.push_back({name, {times.at("ours")}, {times.at("other")}, target});
  };
  const auto insert = [](auto& filter, key_span keys) { filter.insert_many(keys); };
  const auto erase = [](auto& filter, key_span keys) { filter.erase_many(keys); };
  const auto look_up = [](const auto& filter, key_span keys) {
    benchmark::DoNotOptimize(filter.may_contain_many(keys));
  };
  insert(compact, many);
  insert(counting, few);
  add("compact, insert", 15, std::ref(compact), insert, erase);
  add("compact, lookup", 40, std::ref(compact), look_up, [](auto&, key_span) {});
  add("compact, erase", 15, std::ref(compact), erase, insert);
  look_up(lazy, few);
  add("compact with `max_staleness`, lookup", 40, std::ref(lazy), look_up, [](auto&, key_span) {});
  print_table("The shared compact filter against the shared counting filter", "Counting", rows);
}

void compare_all() {
  if (!test::redis_server_installed()) return print_skipped(title, "redis-server is not installed");
  const test::redis_server server(test::redis_server::mode::single, test::redis_server::tls::also);
  const redis::address where(server.url("bench"));
  comparison table(server);
  compare<redis::standard_filter<key>>(table, "standard", where);
  compare<redis::blocked_filter<key>>(table, "blocked", where);
  compare<redis::counting_filter<key>>(table, "counting", where);
  compare<redis::scalable_filter<key>>(table, "scalable", where);
  compare<redis::expiring_filter<key>>(table, "expiring", where);
  const redis::address secure(server.tls_url("bench"));
  compare<redis::blocked_filter<key>>(table, "blocked over TLS", secure);
  compare<redis::counting_filter<key>>(table, "counting over TLS", secure);
  table.print();
  compare_compact(server);
#ifdef BLOOMERY_COMMAND
  compare_dedup(server);
#endif
}

}  // namespace
}  // namespace bloomery::bench

int main(int argc, char** argv) {
  bloomery::bench::start(argc, argv);
  bloomery::bench::compare_all();
}

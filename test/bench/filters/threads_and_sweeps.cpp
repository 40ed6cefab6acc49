#include <algorithm>
#include <atomic>
#include <cstring>
#include <memory>
#include <thread>

#include <benchmark/benchmark.h>

#include "bloomery/bloomery.hpp"
#include "harness.hpp"
#include "support/keys.hpp"
#include "tables.hpp"

namespace bloomery::bench {
namespace {

using key = std::uint64_t;

/// The threads take `keys` a part at a time, so that none waits for one on a busier core.
template <std::invocable<std::span<const key>, std::size_t> Work>
void share(std::span<const key> keys, std::size_t threads, Work work) {
  constexpr std::size_t part = 16'384;
  std::atomic<std::size_t> next = 0;
  const auto take_parts = [&] {
    for (std::size_t first = 0; (first = next.fetch_add(part)) < keys.size();) {
      work(keys.subspan(first, std::min(part, keys.size() - first)), first);
    }
  };
  std::vector<std::jthread> workers;
  while (workers.size() < threads) workers.emplace_back(take_parts);
}

template <class Filter>
void time_threads(const std::string& name, std::uint64_t capacity, std::vector<row>& rows,
                  double target = 1.7) {
  const std::vector<key> keys = test::random_keys(1'000'000);
  const auto answers = std::make_unique<bool[]>(keys.size());
  Filter written(capacity, 0.01);
  Filter read(capacity, 0.01);
  read.insert_many(keys);
  const auto insert = [&](std::span<const key> part, std::size_t) { written.insert_many(part); };
  const auto lookup = [&](std::span<const key> part, std::size_t first) {
    read.may_contain_many(part, {&answers[first], part.size()});
  };
  race all;
  for (const std::size_t threads : {1U, 2U}) {
    all.add(
        detail::text("insert", threads), keys.size(),
        [&, threads] { share(keys, threads, insert); }, [&] { written.clear(); });
    all.add(detail::text("hit", threads), keys.size(),
            [&, threads] { share(keys, threads, lookup); });
  }
  const auto times = all.run(quick() ? 3 : 9);
  for (const std::string work : {"insert", "hit"}) {
    rows.push_back(
        {detail::text(name, ", ", work), {times.at(work + "2")}, {times.at(work + "1")}, target});
  }
}

/// What sharing costs one thread.
void time_against_plain() {
  const std::vector<key> keys = test::random_keys(1'000'000);
  const auto answers = std::make_unique<bool[]>(keys.size());
  concurrent_filter<key> shared(200'000'000, 0.01);
  blocked_filter<key> plain(200'000'000, 0.01);
  race all;
  const auto enter = [&](const std::string& name, auto& filter) {
    const auto insert = [&] { filter.insert_many(keys); };
    all.add(name + "insert", keys.size(), insert, [&] { filter.clear(); });
    all.add(
        name + "hit", keys.size(),
        [&] {
          filter.may_contain_many(keys, {answers.get(), keys.size()});
        },
        insert);
  };
  enter("shared ", shared);
  enter("plain ", plain);
  const auto times = all.run(quick() ? 5 : 9);
  print_table("The concurrent filter on one thread, batches", "`blocked_filter`",
              {{"from RAM, insert", {times.at("shared insert")}, {times.at("plain insert")}, 0.25},
               {"from RAM, hit", {times.at("shared hit")}, {times.at("plain hit")}, 0.5}});
}

/// Two threads build one filter from half of the keys each: in a plain filter each, which are then
/// merged, or in one concurrent filter. The times include making the filters, and the merge.
void time_building(const std::string& size, std::size_t count, std::vector<row>& rows) {
  const std::vector<key> keys = test::random_keys(count);
  const std::span<const key> first_half = std::span(keys).first(count / 2);
  const std::span<const key> second_half = std::span(keys).subspan(count / 2);
  race all;
  const auto enter = [&](const std::string& calls, auto fill) {
    const auto fill_both = [=](auto& first, auto& second) {
      const std::jthread other([&] { fill(second, second_half); });
      fill(first, first_half);
    };
    all.add("merged " + calls, count, [=] {
      blocked_filter<key> first(count, 0.01);
      blocked_filter<key> second(count, 0.01);
      fill_both(first, second);
      first.merge(second);
    });
    all.add("shared " + calls, count, [=] {
      concurrent_filter<key> shared(count, 0.01);
      fill_both(shared, shared);
    });
  };
  enter("single keys", [](auto& filter, std::span<const key> part) {
    for (const key each : part) filter.insert(each);
  });
  enter("batches", [](auto& filter, std::span<const key> part) { filter.insert_many(part); });
  const auto times = all.run(quick() ? 3 : 5);
  for (const std::string calls : {"single keys", "batches"}) {
    rows.push_back({detail::text(size, ", ", calls),
                    {times.at("merged " + calls)},
                    {times.at("shared " + calls)},
                    1});
  }
}

template <class Filter>
void time_sweeps(const std::string& name, std::uint64_t cells, int repeats,
                 std::vector<row>& rows) {
  Filter into(geometry{.cells = cells, .probes = 8});
  Filter from(into.shape());
  from.insert_many(test::random_keys(cells / 1000));
  std::vector<word, aligned_allocator<word>> copy(into.size_bytes() / sizeof(word), 1);
  const std::map<std::string, std::function<void()>> passes{
      {"merge", [&] { into.merge(from); }},
      {"count", [&] { benchmark::DoNotOptimize(from.estimated_size()); }},
      {"memcpy",
       [&] { std::memcpy(copy.data(), from.slice_words()[0].data(), from.size_bytes()); }}};
  race all;
  for (const auto& pass : passes)
    all.add(pass.first, into.size_bytes() / 1024, pass.second, pass.second);
  const auto times = all.run(repeats);
  for (const std::string work : {"merge", "count"}) {
    rows.push_back({detail::text(name, ", ", work), {times.at(work)}, {times.at("memcpy")}, 0.5});
  }
}

}  // namespace

void threads_and_sweeps() {
  time_against_plain();
  std::vector<row> rows;
  time_threads<concurrent_filter<key>>("blocked", 200'000'000, rows);
  time_threads<concurrent_counting_filter<key>>("counting", 50'000'000, rows);
  time_threads<concurrent_scalable_filter<key>>("scalable", 100'000'000, rows);
  time_threads<concurrent_compact_filter<key>>("compact", 50'000'000, rows, 1.6);
  print_table("Two threads against one, batches from RAM", "One thread", rows);

  rows.clear();
  time_building("1 million keys", 1'000'000, rows);
  time_building("100 million keys", 100'000'000, rows);
  print_table("Two threads that build: a filter each, and merge", "One `concurrent_filter`", rows);

  rows.clear();
  constexpr std::uint64_t small_bytes = 256 << 10;
  constexpr std::uint64_t large_bytes = 256 << 20;
  time_sweeps<blocked_filter<key>>("bits, in cache", small_bytes * 8, 61, rows);
  time_sweeps<blocked_filter<key>>("bits, from RAM", large_bytes * 8, 5, rows);
  time_sweeps<counting_filter<key>>("counters, in cache", small_bytes * 2, 61, rows);
  time_sweeps<counting_filter<key>>("counters, from RAM", large_bytes * 2, 5, rows);
  print_table("Merging, and counting cells for the estimates, per KiB", "memcpy", rows);
}

}  // namespace bloomery::bench

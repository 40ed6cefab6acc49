// attached_bench [--quick]: what its log costs a compact filter of 100 million keys.
#include <algorithm>
#include <chrono>
#include <cstdio>

#include "bloomery/attach.hpp"
#include "bloomery/compact_filter.hpp"
#include "harness.hpp"
#include "support/keys.hpp"

namespace {

using namespace bloomery;
using filter_type = compact_filter<std::uint64_t>;
using keys_type = std::vector<std::uint64_t>;

template <std::invocable Work>
double nanoseconds_of(Work work) {
  const auto begun = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - begun).count();
}

double median(std::vector<double> times) {
  std::ranges::sort(times);
  return times[times.size() / 2];
}

/// The two take turns at `change`, until the log has outgrown the filter twice. A mean, unlike a
/// median, includes those rewrites.
template <class Change>
void print_churn(const char* work, const char* target, std::uint64_t changes, filter_type& plain,
                 attached_filter<filter_type>& attached, Change change) {
  constexpr std::uint64_t step = 100'000;
  double plain_time = 0;
  double attached_time = 0;
  for (std::uint64_t done = 0; done < changes; done += 2 * step) {
    const keys_type keys = test::sequential_keys(step, test::absent + done);
    plain_time += nanoseconds_of([&] { change(plain, keys); }) / static_cast<double>(changes);
    attached_time += nanoseconds_of([&] { change(attached, keys); }) / static_cast<double>(changes);
  }
  std::printf("| %s | %.0f ns | %.0f ns | %.2f | %s |\n", work, plain_time, attached_time,
              attached_time / plain_time, target);
}

}  // namespace

int main(int argc, char** argv) {
  bench::start(argc, argv);
  const std::uint64_t count = bench::quick() ? 10'000'000 : 100'000'000;
  filter_type plain(count + count / 100, 0.01);
  for (std::uint64_t done = 0; done < count; done += 10'000) {
    plain.insert_many(test::sequential_keys(10'000, done));
  }
  save(plain, "attached.bloom");
  {
    auto attached = attach<filter_type>("attached.bloom");
    std::puts(
        "\n### Attached\n\n| Work | In memory | Attached | Ratio | Target "
        "|\n|---|---|---|---|---|");
    const std::uint64_t bytes = plain.size_bytes();
    print_churn("A key in a batch", "1.3", bytes / 4, plain, attached,
                [](auto& filter, const keys_type& keys) {
                  filter.insert_many(keys);
                  filter.erase_many(keys);
                });
    print_churn("A single key", "200 ns more", bytes / 8, plain, attached,
                [](auto& filter, const keys_type& keys) {
                  for (const std::uint64_t key : keys) filter.insert(key);
                  for (const std::uint64_t key : keys) filter.erase(key);
                });
    std::vector<double> saves;
    std::vector<double> syncs;
    for (std::uint64_t round = 0; round < 505; ++round) {
      const keys_type keys = test::sequential_keys(1000, count + 1000 * round);
      if (round % 101 == 0) saves.push_back(nanoseconds_of([&] { save(plain, "saved.bloom"); }));
      syncs.push_back(nanoseconds_of([&] {
        for (const std::uint64_t key : keys) attached.insert(key);
        attached.sync();
      }));
    }
    std::printf(
        "| 1,000 keys to the disk, by `save` or `sync` | %.0f ms | %.2f ms | 1/%.0f | 1/100 |\n",
        median(saves) / 1e6, median(syncs) / 1e6, median(saves) / median(syncs));
  }
  std::filesystem::remove("attached.bloom");
  std::filesystem::remove("saved.bloom");
}

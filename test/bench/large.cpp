// large KEYS FILE: a blocked and a standard filter of that many keys, saved to FILE and mapped.
// It checks every key and the rate, and prints times and peak memory. It is too long for CI.
#include <sys/resource.h>

#include <chrono>
#include <cstdio>
#include <string>

#include "bloomery/bloomery.hpp"
#include "support/keys.hpp"

namespace {

using namespace bloomery;

template <std::invocable Work>
double seconds_of(Work work) {
  const auto begun = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - begun).count();
}

template <std::invocable<const std::vector<std::uint64_t>&> Use>
void in_steps(std::uint64_t first, std::uint64_t count, Use use) {
  constexpr std::uint64_t step = 1 << 16;
  for (std::uint64_t done = 0; done < count; done += step) {
    use(test::sequential_keys(std::min(step, count - done), first + done));
  }
}

template <class View>
std::uint64_t count_found(const View& view, std::uint64_t first, std::uint64_t count) {
  std::uint64_t found = 0;
  in_steps(first, count, [&](const auto& keys) { found += view.may_contain_many(keys).count(); });
  return found;
}

template <class Filter>
bool check(std::uint64_t keys, const std::filesystem::path& path) {
  constexpr std::uint64_t queries = 20'000'000;
  Filter filter(keys, 0.01);
  const double insert =
      seconds_of([&] { in_steps(0, keys, [&](const auto& some) { filter.insert_many(some); }); });
  const double saving = seconds_of([&] { save(filter, path); });
  filter = Filter();
  const double loading = seconds_of([&] { static_cast<void>(load<Filter>(path)); });
  typename Filter::view_type view;
  const double unverified = seconds_of([&] { view = map<Filter>(path, verify::no); });
  const double verified = seconds_of([&] { view = map<Filter>(path); });
  const std::uint64_t lost = keys - count_found(view, 0, keys);
  const double rate = static_cast<double>(count_found(view, test::absent, queries)) / queries;
  std::filesystem::remove(path);
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  std::printf("| %s | %.0e | %.0f | %ld | %.1f | %.2f | %.2f | %.2f | %.4f | %s | %.3f%% |\n",
              kind_name(view.describe()).c_str(), static_cast<double>(keys),
              static_cast<double>(view.size_bytes()) / (1 << 20), usage.ru_maxrss >> 10, insert,
              saving, loading, verified, unverified, std::to_string(lost).c_str(), rate * 100);
  return lost == 0 && rate < 0.0101;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return std::fputs("usage: large KEYS FILE\n", stderr), 2;
  const auto keys = static_cast<std::uint64_t>(std::stod(argv[1]));
  std::puts(
      "\n### Large filters\n\n| Filter | Keys | Size, MiB | Peak, MiB | Insert, s | Save, s | "
      "Load, s | "
      "Map, s | Unverified, s | Keys lost | Rate |\n|---|---|---|---|---|---|---|---|---|---|---|");
  // The smaller first, so that each has its own peak.
  const bool standard = check<standard_filter<std::uint64_t>>(keys, argv[2]);
  return check<blocked_filter<std::uint64_t>>(keys, argv[2]) && standard ? 0 : 1;
}

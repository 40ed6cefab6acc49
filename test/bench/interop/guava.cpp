// guava_bench [--quick]: batch lookups against Guava's `mightContain`, on one filter and the same
// keys. Both sides hash inside the timing.
#include "bloomery/interop/guava.hpp"

#include <cstddef>
#include <cstdint>
#include <fstream>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "harness.hpp"
#include "interop/programs.hpp"
#include "support/files.hpp"
#include "support/keys.hpp"

namespace bloomery::bench {
namespace {

constexpr double target_ratio = 3;

/// Gives so many keys, from a number on.
template <detail::interop::guava_key Key>
using key_maker = std::vector<Key> (*)(std::size_t count, std::uint64_t first);

/// The rows for present and for absent keys. `capacity` is a multiple of `queries`.
template <detail::interop::guava_key Key>
void compare(const std::string& funnel, key_maker<Key> make, std::size_t capacity,
             std::size_t queries, std::vector<row>& rows) {
  const int repeats = quick() ? 3 : 9;
  guava_filter<Key> filter(capacity, 0.01);
  for (std::size_t done = 0; done < capacity; done += queries) {
    filter.insert_many(make(queries, done));
  }
  const test::scratch_directory directory;
  save(filter, directory / "filter");

  const std::map<std::string, std::vector<Key>> asked = {{"hit", make(queries, 0)},
                                                         {"miss", make(queries, test::absent)}};
  const auto answers = std::make_unique<bool[]>(queries);
  // Guava allocates on every call, and would otherwise be timed on its heap's first page faults.
  std::vector<std::string> arguments = {"-Xms1g", "-XX:+AlwaysPreTouch",   BLOOMERY_JAVA_SOURCE,
                                        funnel,   std::to_string(repeats), directory / "filter"};
  race ours;
  for (const auto& [name, keys] : asked) {
    std::ofstream lines(arguments.emplace_back(directory / name));
    for (const Key& key : keys) lines << key << '\n';
    ours.add(name, queries, [&, batch = std::span(keys)] {
      filter.may_contain_many(batch, std::span(answers.get(), queries));
    });
  }
  std::istringstream theirs(test::run_java_with_guava(arguments));
  const std::map<std::string, double> medians = ours.run(repeats);

  for (const auto& [name, keys] : asked) {
    result guava;
    std::size_t found = 0;
    theirs >> guava.nanoseconds >> found;
    if (theirs.fail() || found != filter.may_contain_many(keys).count()) {
      throw std::runtime_error("Guava answered otherwise: " + theirs.str());
    }
    rows.push_back({.work = detail::text(funnel, " keys, ",
                                         capacity > queries ? "from RAM, " : "in cache, ", name),
                    .ours = {medians.at(name)},
                    .other = guava,
                    .target = target_ratio});
  }
}

void against_guava() {
  const std::string title = "Batch lookups in a Guava-format filter at 1%";
  if (const std::optional<std::string> missing = test::why_guava_is_unavailable()) {
    return print_skipped(title, *missing);
  }
  std::vector<row> rows;
  compare<std::uint64_t>("long", test::random_keys, 100'000, 100'000, rows);
  compare<std::string>("string", test::url_keys, 100'000, 100'000, rows);
  if (!quick()) compare<std::uint64_t>("long", test::random_keys, 20'000'000, 1'000'000, rows);
  print_table(title, "Guava", rows);
}

}  // namespace
}  // namespace bloomery::bench

int main(int argc, char** argv) {
  bloomery::bench::start(argc, argv);
  bloomery::bench::against_guava();
}

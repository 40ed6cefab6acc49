// The main job: every variant on a file of keys, one to a line.
//
// Each is filled, asked about absent keys, saved to a Boost archive and loaded again. Those that
// grow start at a hundredth of the size, and those that erase lose half of their keys.
#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <sstream>
#include <string>
#include <system_error>
#include <vector>

#include <boost/archive/binary_iarchive.hpp>
#include <boost/archive/binary_oarchive.hpp>

#include <bloomery/bloomery.hpp>

namespace {

using namespace bloomery;
using std::string;
using keys = std::span<const string>;

constexpr double asked_rate = 0.01;

/// The distinct lines, without line endings, blank lines or a byte-order mark.
std::vector<string> read_keys(const string& path) {
  std::ifstream in(path, std::ios::binary);
  std::vector<string> lines;
  std::size_t number = 1;
  for (string line; std::getline(in, line); ++number) {
    if (number == 1 && line.starts_with("\xef\xbb\xbf")) line.erase(0, 3);
    if (line.ends_with('\r')) line.pop_back();
    if (line.find('\0') != string::npos) {
      throw std::runtime_error(path + ", line " + std::to_string(number) +
                               ": a NUL byte; if this is UTF-16, save it as UTF-8");
    }
    if (!line.empty()) lines.push_back(line);
  }
  if (!in.eof()) throw std::system_error(errno, std::generic_category(), "cannot read " + path);
  if (lines.empty()) throw std::runtime_error(path + " has no keys");
  std::sort(lines.begin(), lines.end());
  lines.erase(std::unique(lines.begin(), lines.end()), lines.end());
  return lines;
}

template <std::invocable Work>
double millions_per_second(std::size_t count, Work work) {
  const auto begun = std::chrono::steady_clock::now();
  work();
  const std::chrono::duration<double, std::micro> taken = std::chrono::steady_clock::now() - begun;
  return static_cast<double>(count) / taken.count();
}

template <class Filter>
Filter through_an_archive(const Filter& filter) {
  std::stringstream stream;
  boost::archive::binary_oarchive(stream) << filter;
  Filter loaded;
  boost::archive::binary_iarchive(stream) >> loaded;
  return loaded;
}

/// The rate is a mean. This sample of queries strays from it, and so does a filter of few keys.
bool on_target(double measured, std::size_t key_count, std::size_t queries) {
  const double variance =
      1 / (asked_rate * static_cast<double>(queries)) + 4 / static_cast<double>(key_count);
  return measured <= asked_rate * (1 + 4 * std::sqrt(variance));
}

template <class Filter>
bool run(const char* name, keys present, keys absent) {
  constexpr bool grows = requires(Filter filter) { filter.growth(); };
  Filter filter;
  const double inserts = millions_per_second(present.size(), [&] {
    if constexpr (requires { filter.insert_many(present); }) {
      filter = Filter(grows ? present.size() / 100 + 1 : present.size(), asked_rate);
      filter.insert_many(present);
    } else {
      filter = Filter(present, asked_rate);
    }
  });
  std::size_t wrong = 0;
  const double lookups =
      millions_per_second(absent.size(), [&] { wrong = filter.may_contain_many(absent).count(); });
  const double measured = static_cast<double>(wrong) / static_cast<double>(absent.size());
  std::size_t lost = present.size() - filter.may_contain_many(present).count();

  const double bits =
      8 * static_cast<double>(filter.size_bytes()) / static_cast<double>(present.size());
  const std::size_t parts = filter.slice_words().size();

  keys kept = present;
  if constexpr (requires { filter.erase(""); }) {
    kept = present.subspan(present.size() / 2);
    filter.erase_many(present.first(present.size() / 2));
  }
  const Filter reloaded = through_an_archive(filter);
  lost += kept.size() - reloaded.may_contain_many(kept).count();

  const bool good =
      lost == 0 && reloaded == filter && on_target(measured, present.size(), absent.size());
  // Atomic words are probed one at a time, whatever the CPU. The compact kind has locks instead.
  constexpr bool atomic = requires {
    requires Filter::access_type::concurrent;
    typename Filter::cell_type;
  };
  const string kernel(atomic ? "atomic" : kernel_name());
  std::printf("%-20s %8.1f %6.2f%% %8.3f%% %9.1f %9.1f %6zu %7zu %5zu  %-8s %s\n", name, bits,
              100 * asked_rate, 100 * measured, inserts, lookups, parts,
              present.size() - kept.size(), lost, kernel.c_str(), good ? "ok" : "FAILED");
  return good;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc > 2) throw std::runtime_error("give one file of keys, or none");
  const std::vector<string> present =
      read_keys(argc == 2 ? argv[1] : "/usr/share/dict/american-english");
  std::vector<string> absent;  // No line has a line break in it.
  for (std::size_t at = 0; at < 1'000'000; ++at) {
    absent.push_back(present[at % present.size()].substr(0, 100) + '\n' + std::to_string(at));
  }
  std::printf("%zu keys, %zu absent ones, kernel %s\n\n", present.size(), absent.size(),
              string(kernel_name()).c_str());
  std::printf("%-20s %8s %7s %9s %9s %9s %6s %7s %5s  %s\n%-20s %8s %7s %9s %9s %9s %6s %7s %5s\n",
              "variant", "bits", "rate", "rate", "insert", "query", "parts", "keys", "keys",
              "kernel", "", "per key", "asked", "measured", "M keys/s", "M keys/s", "", "erased",
              "lost");
  const bool results[] = {
      run<compact_filter<string>>("compact", present, absent),
      run<static_filter<string>>("static", present, absent),
      run<standard_filter<string>>("standard", present, absent),
      run<partitioned_filter<string>>("partitioned", present, absent),
      run<blocked_filter<string>>("blocked", present, absent),
      run<counting_filter<string>>("counting", present, absent),
      run<counting_filter<string, layout::blocked>>("blocked counting", present, absent),
      run<scalable_filter<string>>("scalable", present, absent),
      run<scalable_counting_filter<string>>("scalable counting", present, absent),
      run<window_filter<string>>("window", present, absent),
      run<expiring_filter<string>>("expiring", present, absent),
      run<concurrent_compact_filter<string>>("concurrent compact", present, absent),
      run<concurrent_filter<string>>("concurrent", present, absent),
      run<concurrent_counting_filter<string>>("concurrent counting", present, absent),
      run<concurrent_scalable_filter<string>>("concurrent scalable", present, absent)};
  if (std::count(std::begin(results), std::end(results), false) != 0) return 1;
  std::puts("\nNo false negative, and every rate is on target within sampling error.");
} catch (const std::exception& error) {
  std::fprintf(stderr, "word_list: %s\n", error.what());
  return 2;
}

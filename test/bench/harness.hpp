// Times contenders against each other with Google Benchmark, and prints tables of ratios.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace bloomery::bench {

/// Reads the arguments: Google Benchmark's own, and --quick for smaller sizes and fewer repeats.
void start(int argc, char** argv);
[[nodiscard]] bool quick();

/// Contenders that are timed together: their repeats are shuffled into one another, so that a noisy
/// moment hits all alike.
class race {
 public:
  /// One repeat is `prepare`, which is not timed, and then one `work` of `items` items.
  void add(const std::string& name, std::uint64_t items, std::function<void()> work,
           std::function<void()> prepare = {});

  /// For a contender so slow that one run evens out the noise.
  void run_once(const std::string& name) { once_.insert(name); }

  /// Each contender's median, in nanoseconds of wall time per item.
  [[nodiscard]] std::map<std::string, double> run(int repeats) const;

 private:
  struct contender {
    std::string name;
    std::uint64_t items;
    std::function<void()> work;
    std::function<void()> prepare;
  };
  std::vector<contender> contenders_;
  std::set<std::string> once_;
};

/// A time, and what to show beside it, such as the measured rate and the bits per key.
struct result {
  double nanoseconds = 0;
  std::string note{};
};

struct row {
  std::string work;
  result ours;
  result other;
  double target = 0;  ///< The least that other / ours should be; zero if there is no target.
};

/// A Markdown table on standard output.
void print_table(const std::string& title, const std::string& other_name,
                 const std::vector<row>& rows);

/// The geometric mean of the rows' ratios, and its target unless that is zero.
void print_mean(const std::string& name, const std::vector<row>& rows, double target);

/// Says in the output that a table is missing, and why.
void print_skipped(const std::string& title, const std::string& reason);

}  // namespace bloomery::bench

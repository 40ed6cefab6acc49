#include "harness.hpp"

#include <chrono>
#include <cmath>
#include <cstdio>
#include <string_view>
#include <utility>

#include <benchmark/benchmark.h>

namespace bloomery::bench {
namespace {

bool quick_run = false;

class median_collector : public benchmark::BenchmarkReporter {
 public:
  std::map<std::string, double> nanoseconds;

  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.aggregate_name == "median" || run.repetitions == 1) {
        nanoseconds[run.run_name.function_name] = run.GetAdjustedRealTime();
      }
    }
  }
};

void print_result(const result& each) {
  std::printf(" %.2f", each.nanoseconds);
  if (!each.note.empty()) std::printf(" (%s)", each.note.c_str());
  std::printf(" |");
}

}  // namespace

void start(int argc, char** argv) {
  static std::string interleave = "--benchmark_enable_random_interleaving=true";
  std::vector<char*> arguments(argv, argv + argc);
  quick_run =
      std::erase_if(arguments, [](std::string_view each) { return each == "--quick"; }) != 0;
  arguments.push_back(interleave.data());
  int count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data());
}

bool quick() { return quick_run; }

void race::add(const std::string& name, std::uint64_t items, std::function<void()> work,
               std::function<void()> prepare) {
  contenders_.push_back({name, items, std::move(work), std::move(prepare)});
}

std::map<std::string, double> race::run(int repeats) const {
  for (const contender& each : contenders_) {
    const auto repeat = [&each](benchmark::State& state) {
      while (state.KeepRunning()) {
        if (each.prepare) each.prepare();
        const auto begun = std::chrono::steady_clock::now();
        each.work();
        const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - begun;
        state.SetIterationTime(taken.count() / static_cast<double>(each.items));
      }
    };
    benchmark::RegisterBenchmark(each.name.c_str(), repeat)
        ->Iterations(1)
        ->Repetitions(once_.contains(each.name) ? 1 : repeats)
        ->UseManualTime();
  }
  median_collector medians;
  benchmark::RunSpecifiedBenchmarks(&medians);
  benchmark::ClearRegisteredBenchmarks();
  return medians.nanoseconds;
}

void print_table(const std::string& title, const std::string& other_name,
                 const std::vector<row>& rows) {
  std::printf(
      "\n### %s\n\n| Work | Bloomery, ns | %s, ns | Ratio | Target |\n|---|---|---|---|---|\n",
      title.c_str(), other_name.c_str());
  for (const row& each : rows) {
    const double ratio = each.other.nanoseconds / each.ours.nanoseconds;
    std::printf("| %s |", each.work.c_str());
    print_result(each.ours);
    print_result(each.other);
    std::printf(" %.2f |", ratio);
    if (each.target != 0)
      std::printf(" %.2g%s", each.target, ratio < each.target ? ", missed" : "");
    std::printf(" |\n");
  }
  std::fflush(stdout);
}

void print_mean(const std::string& name, const std::vector<row>& rows, double target) {
  double logs = 0;
  for (const row& each : rows) logs += std::log(each.other.nanoseconds / each.ours.nanoseconds);
  const double mean = std::exp(logs / static_cast<double>(rows.size()));
  std::printf("\nGeometric mean, %s: %.2f", name.c_str(), mean);
  if (target != 0) std::printf(" (target %.2g%s)", target, mean < target ? ", missed" : "");
  std::puts(".");
}

void print_skipped(const std::string& title, const std::string& reason) {
  std::printf("\n### %s\n\nSkipped: %s.\n", title.c_str(), reason.c_str());
  std::fflush(stdout);
}

}  // namespace bloomery::bench

#include "dedup.hpp"

#include <cmath>
#include <cstdlib>
#include <deque>
#include <fstream>
#include <stdexcept>

#include "bloomery/error.hpp"
#include "cli/process.hpp"
#include "harness.hpp"
#include "server_time.hpp"
#include "support/keys.hpp"

namespace bloomery::bench {
namespace {

struct dedup_case {
  std::string name;
  std::string options;
  bool is_piped = false;
  bool lines_are_old = false;
  std::size_t workers = 1;  ///< Each has lines of its own.
  double target = 0;
};

/// Runs one command's workers through a shell, and adds up the server's CPU time.
class dedup_contender {
 public:
  dedup_contender(const test::redis_server& server, const test::scratch_directory& inputs,
                  std::string command, const dedup_case& work)
      : server_(server), inputs_(inputs), command_(std::move(command)), work_(work) {}

  void enter(race& both, const std::string& name, std::uint64_t lines) {
    const auto prepare = [this] {
      server_.call({"FLUSHALL"});
      if (work_.lines_are_old) run_workers();
      server_seconds_ -= cpu_seconds_of(server_);
    };
    const auto timed = [this, lines] {
      run_workers();
      server_seconds_ += cpu_seconds_of(server_);
      total_lines_ += lines;
    };
    both.add(name, lines, timed, prepare);
  }

  [[nodiscard]] std::string note() const {
    return detail::text("server ", std::lround(1e9 * server_seconds_ / double(total_lines_)));
  }

 private:
  void run_workers() const {
    const test::handle nothing("/dev/null", O_RDWR);
    std::deque<test::process> workers;
    for (std::size_t each = 0; each < work_.workers; ++each) {
      const std::string line = detail::text("\"$0\" dedup --state \"$1\" ", work_.options, " in",
                                            each, work_.is_piped ? " | cat" : "", " > out", each);
      workers.emplace_back(
          test::words{"bash", "-o", "pipefail", "-c", line, command_, server_.url("dedup")},
          nothing, nothing, nothing, inputs_.path());
    }
    for (test::process& worker : workers) {
      if (worker.wait() != 0) detail::fail<std::runtime_error>(command_, " dedup has failed");
    }
  }

  const test::redis_server& server_;
  const test::scratch_directory& inputs_;
  std::string command_;
  const dedup_case& work_;
  double server_seconds_ = 0;
  std::uint64_t total_lines_ = 0;
};

constexpr std::size_t max_workers = 4;

std::vector<dedup_case> dedup_cases() {
  std::vector<dedup_case> cases;
  const auto add_kind = [&](const std::string& kind, const std::string& options, double target) {
    cases.push_back({.name = kind + ", to a file", .options = options, .target = target});
    cases.push_back(
        {.name = kind + ", to a pipe", .options = options, .is_piped = true, .target = target});
    cases.push_back({.name = kind + ", old lines", .options = options, .lines_are_old = true});
    cases.push_back({.name = kind + ", four workers", .options = options, .workers = max_workers});
  };
  constexpr double target_ratio = 8;
  add_kind("default", "", target_ratio);
  add_kind("scalable", "--error-rate 1e-6", target_ratio);
  add_kind("expiring", "--ttl 1h --error-rate 1e-9", target_ratio);
  return cases;
}

}  // namespace

void compare_dedup(const test::redis_server& server) {
  const std::uint64_t lines = quick() ? 60'000 : 200'000;
  const test::scratch_directory inputs;
  const std::string title = detail::text("dedup with a state in Redis, per line of ", lines);
  const char* const earlier = std::getenv("BLOOMERY_EARLIER_COMMAND");
  if (earlier == nullptr) return print_skipped(title, "BLOOMERY_EARLIER_COMMAND is not set");
  std::vector<row> rows;
  for (const dedup_case& work : dedup_cases()) {
    for (std::size_t worker = 0; worker < work.workers; ++worker) {
      std::ofstream input(inputs / detail::text("in", worker));
      for (std::uint64_t line = worker; line < lines; line += work.workers) {
        input << test::url_key(line) << '\n';
      }
    }
    dedup_contender ours(server, inputs, BLOOMERY_COMMAND, work);
    dedup_contender other(server, inputs, earlier, work);
    race both;
    ours.enter(both, "ours", lines);
    other.enter(both, "other", lines);
    const auto times = both.run(3);
    rows.push_back({work.name,
                    {times.at("ours"), ours.note()},
                    {times.at("other"), other.note()},
                    work.target});
  }
  print_table(title, "Release 1.2", rows);
}

}  // namespace bloomery::bench

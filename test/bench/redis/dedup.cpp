#include "dedup.hpp"

#include <cmath>
#include <deque>
#include <filesystem>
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
};

constexpr const char* state_file = "state.bloom";

/// Runs the workers of one state through a shell, and adds up the server's CPU time.
class dedup_contender {
 public:
  dedup_contender(const test::redis_server& server, const test::scratch_directory& inputs,
                  std::string state, const dedup_case& work)
      : server_(server), inputs_(inputs), state_(std::move(state)), work_(work) {}

  void enter(race& both, const std::string& name, std::uint64_t lines) {
    const auto prepare = [this] {
      server_.call({"FLUSHALL"});
      std::filesystem::remove(inputs_ / state_file);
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
          test::words{"bash", "-o", "pipefail", "-c", line, BLOOMERY_COMMAND, state_}, nothing,
          nothing, nothing, inputs_.path());
    }
    for (test::process& worker : workers) {
      if (worker.wait() != 0) detail::fail<std::runtime_error>("dedup has failed on ", state_);
    }
  }

  const test::redis_server& server_;
  const test::scratch_directory& inputs_;
  std::string state_;
  const dedup_case& work_;
  double server_seconds_ = 0;
  std::uint64_t total_lines_ = 0;
};

constexpr std::size_t max_workers = 4;

std::vector<dedup_case> dedup_cases() {
  std::vector<dedup_case> cases;
  const auto add_kind = [&](const std::string& kind, const std::string& options) {
    cases.push_back({.name = kind + ", to a file", .options = options});
    cases.push_back({.name = kind + ", to a pipe", .options = options, .is_piped = true});
    cases.push_back({.name = kind + ", four workers", .options = options, .workers = max_workers});
    cases.push_back({.name = kind + ", old lines", .options = options, .lines_are_old = true});
  };
  add_kind("default", "");
  add_kind("`--error-rate 1e-6`", "--error-rate 1e-6");
  add_kind("`--ttl 1h`", "--ttl 1h");
  return cases;
}

}  // namespace

void compare_dedup(const test::redis_server& server) {
  const std::uint64_t lines = quick() ? 60'000 : 200'000;
  const test::scratch_directory inputs;
  std::vector<row> rows;
  for (const dedup_case& work : dedup_cases()) {
    for (std::size_t worker = 0; worker < work.workers; ++worker) {
      std::ofstream input(inputs / detail::text("in", worker));
      for (std::uint64_t line = worker; line < lines; line += work.workers) {
        input << test::url_key(line) << '\n';
      }
    }
    dedup_contender in_redis(server, inputs, server.url("dedup"), work);
    dedup_contender in_file(server, inputs, state_file, work);
    race both;
    in_redis.enter(both, "Redis", lines);
    in_file.enter(both, "file", lines);
    const auto times = both.run(3);
    rows.push_back({work.name, {times.at("Redis"), in_redis.note()}, {times.at("file"), ""}});
  }
  print_table(detail::text("dedup with a state in Redis, per line of ", lines), "A state in a file",
              rows);
}

}  // namespace bloomery::bench

// The command against DCSO's `bloom`, awk, Miller and jq: whole runs, on files of URL-like lines.
#include <algorithm>
#include <array>
#include <cstdio>
#include <fstream>
#include <stdexcept>

#include "bloomery/error.hpp"
#include "cli/process.hpp"
#include "harness.hpp"
#include "support/files.hpp"
#include "support/keys.hpp"

namespace bloomery::bench {
namespace {

using detail::text;
using test::words;

constexpr double speed_target = 5;
constexpr double memory_target = 8;
constexpr int repeats = 3;

/// Races programs in a scratch directory. Each reads a file as its standard input, and its output
/// is thrown away.
class program_race {
 public:
  /// The file is written as it is made: a child's peak memory starts at what its parent holds.
  void write_records(const std::string& name, const std::string& header,
                     const std::function<std::string(std::uint64_t)>& record) const {
    std::ofstream out(directory_ / name);
    out.exceptions(std::ios::failbit | std::ios::badbit);
    out << header;
    for (std::uint64_t line = 0; line < lines; ++line) out << record(line) << '\n';
    out.close();
  }

  void write_lines(const std::string& name,
                   const std::function<std::uint64_t(std::uint64_t)>& key_number) const {
    write_records(name, "", [&](std::uint64_t line) { return test::url_key(key_number(line)); });
  }

  [[nodiscard]] double bytes_per_line(const std::string& name) const {
    return static_cast<double>(std::filesystem::file_size(directory_ / name)) /
           static_cast<double>(lines);
  }

  [[nodiscard]] bool installed(const words& harmless_command) const {
    constexpr int not_found = 127;
    return test::process(harmless_command, nothing_, nothing_, nothing_).wait() != not_found;
  }

  /// Returns the program's peak memory.
  std::uint64_t execute(const words& command, const std::string& input) const {
    test::process running(command, test::handle(directory_ / input), nothing_, nothing_,
                          directory_.path());
    if (const int status = running.wait(); status != 0) {
      detail::fail<std::runtime_error>(command[0], ' ', command[1], " ended with ", status);
    }
    return running.peak_memory_bytes();
  }

  /// `preparation`, if any, is run before each repeat and is not timed.
  void add(const std::string& name, const words& command, const std::string& input,
           const words& preparation = {}) {
    race_.add(
        name, lines,
        [=, this] { peak_bytes_[name] = std::max(peak_bytes_[name], execute(command, input)); },
        [=, this] {
          if (!preparation.empty()) execute(preparation, input);
        });
  }

  void run_once(const std::string& name) { race_.run_once(name); }
  void run() { nanoseconds_ = race_.run(repeats); }

  [[nodiscard]] double peak_mebibytes(const std::string& name) {
    return static_cast<double>(peak_bytes_[name]) / (1 << 20);
  }

  [[nodiscard]] result result_of(const std::string& name) {
    return {nanoseconds_[name], text(static_cast<int>(peak_mebibytes(name)), " MiB")};
  }

  const std::uint64_t lines = quick() ? 300'000 : 10'000'000;

 private:
  test::scratch_directory directory_;
  test::handle nothing_{"/dev/null", O_RDWR};
  race race_;
  std::map<std::string, double> nanoseconds_;
  std::map<std::string, std::uint64_t> peak_bytes_;
};

void against_bloom() {
  program_race programs;
  const std::string count = std::to_string(programs.lines);
  const std::string title = "The command: add and query, per line of " + count + ", at 1%";
  if (!programs.installed({"bloom", "--version"})) {
    return print_skipped(title, "no bloom command (Debian: golang-github-dcso-bloom-cli)");
  }
  programs.write_lines("keys", [](std::uint64_t line) { return line; });
  programs.write_lines("half", [](std::uint64_t line) {
    return test::random_key(line) % 2 == 0 ? line : test::absent + line;
  });

  // Queries read a filter of their own, since the repeats of all contenders are shuffled.
  const auto enter = [&](const std::string& name, words create, words add, words query) {
    for (words* command : {&create, &add, &query}) command->push_back(name + ".full");
    programs.execute(create, "keys");
    programs.execute(add, "keys");
    programs.add("query " + name, query, "half");
    create.back() = add.back() = name + ".new";
    programs.add("add " + name, add, "keys", create);
  };
  // Its `create` would insert the keys that it is given, so it is given none.
  enter("bloom", {"sh", "-c", "bloom create -p 0.01 -n " + count + " \"$0\" < /dev/null"},
        {"bloom", "insert"}, {"bloom", "check"});
  const std::array<std::string, 3> kinds{"scalable", "standard", "blocked"};
  for (const std::string& kind : kinds) {
    enter(kind,
          {BLOOMERY_COMMAND, "create", "--force", "--kind", kind, "--capacity", count,
           "--error-rate", "0.01"},
          {BLOOMERY_COMMAND, "add"}, {BLOOMERY_COMMAND, "query"});
  }
  programs.run_once("add bloom");
  programs.run_once("query bloom");
  programs.run();

  std::vector<row> rows;
  for (const std::string work : {"add ", "query "}) {
    for (const std::string& kind : kinds) {
      rows.push_back({work + kind, programs.result_of(work + kind),
                      programs.result_of(work + "bloom"), speed_target});
    }
  }
  print_table(title, "bloom", rows);
  std::printf("\nHalf of the queried lines are present. Peak memory is in brackets.\n");
}

void against_awk() {
  program_race programs;
  const std::string title = text("The command: dedup, per line of ", programs.lines);
  if (!programs.installed({"awk", "BEGIN {}"})) return print_skipped(title, "no awk");
  programs.write_lines("keys",
                       [&](std::uint64_t line) { return test::random_key(line) % programs.lines; });
  programs.add("dedup", {BLOOMERY_COMMAND, "dedup"}, "keys");
  programs.add("dedup at 1e-6", {BLOOMERY_COMMAND, "dedup", "--error-rate=1e-6"}, "keys");
  programs.add("awk", {"awk", "!s[$0]++"}, "keys");
  programs.run_once("awk");
  programs.run();

  constexpr double dedup_target = 10;
  const result awk = programs.result_of("awk");
  print_table(title, "awk '!s[$0]++'",
              {{"dedup", programs.result_of("dedup"), awk, dedup_target},
               {"dedup at 1e-6", programs.result_of("dedup at 1e-6"), awk, dedup_target}});
  const double ratio = programs.peak_mebibytes("awk") / programs.peak_mebibytes("dedup");
  std::printf(
      "\n63%% of the lines are distinct. awk takes %.1f times the memory (target %.0f%s).\n", ratio,
      memory_target, ratio < memory_target ? ", missed" : "");
}

void in_columns() {
  program_race programs;
  const std::string title = text("The command: dedup by a column, per record of ", programs.lines);
  if (!programs.installed({"mlr", "--version"}) || !programs.installed({"jq", "--version"})) {
    return print_skipped(title, "it needs Miller and jq");
  }
  const auto write = [&](const std::string& name, const std::string& header,
                         const std::array<const char*, 3>& around) {
    programs.write_records(name, header, [&](std::uint64_t line) {
      return around[0] + std::to_string(line) + around[1] +
             test::url_key(test::random_key(line) % programs.lines) + around[2];
    });
  };
  struct contest {
    std::string name;
    words ours;
    words theirs;
    double target;
  };
  write("awk", "", {"", " ", " 200"});
  write("Miller", "n,url,status\n", {"", ",", ",200"});
  write("Miller on quotes", "n,url,status\n", {"", ",\"", "\",200"});
  write("jq", "", {R"({"n":)", R"(,"url":")", R"(","status":200})"});
  const words miller{"mlr", "--csv", "head", "-n", "1", "-g", "url"};
  const std::array<contest, 4> contests{{{"awk", {"--field", "2"}, {"awk", "!s[$2]++"}, 10},
                                         {"Miller", {"--csv", "url"}, miller, 5},
                                         {"Miller on quotes", {"--csv", "url"}, miller, 5},
                                         {"jq", {"--json-key", "/url"}, {"jq", "-r", ".url"}, 5}}};
  for (const contest& each : contests) {
    programs.add("ours " + each.name, {BLOOMERY_COMMAND, "dedup", each.ours[0], each.ours[1]},
                 each.name);
    programs.add(each.name, each.theirs, each.name);
    programs.run_once(each.name);
  }
  programs.run();
  std::vector<row> rows;
  for (const contest& each : contests) {
    result ours = programs.result_of("ours " + each.name);
    ours.note +=
        text(", ", static_cast<int>(1000 * programs.bytes_per_line(each.name) / ours.nanoseconds),
             " MB/s");
    rows.push_back({text('`', each.ours[0], "` against ", each.name), ours,
                    programs.result_of(each.name), each.target});
  }
  print_table(title, "The other", rows);
}

/// A run with a hundred checkpoints a second, against one that only saves at its end.
void checkpoints() {
  program_race programs;
  programs.write_lines("lines", [](std::uint64_t line) { return line; });
  programs.execute({BLOOMERY_COMMAND, "create", "f", "--kind=compact", "--capacity=60M"}, "lines");
  programs.add("often", {BLOOMERY_COMMAND, "add", "f", "--checkpoint=10ms"}, "lines");
  programs.add("never", {BLOOMERY_COMMAND, "add", "f"}, "lines");
  programs.run();
  print_table("The command: add to a state of 100 MB, per line", "Without checkpoints",
              {{"--checkpoint 10ms", programs.result_of("often"), programs.result_of("never")}});
}

}  // namespace
}  // namespace bloomery::bench

int main(int argc, char** argv) {
  bloomery::bench::start(argc, argv);
  bloomery::bench::against_bloom();
  bloomery::bench::against_awk();
  bloomery::bench::in_columns();
  bloomery::bench::checkpoints();
}

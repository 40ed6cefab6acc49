// The gdb printer, in a real gdb: its lines for the filters of subject.cpp against their `stats()`.
// BLOOMERY_GDB_SUBJECT and BLOOMERY_GDB_PRINTER in the environment name another build of each.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <regex>
#include <sstream>
#include <string>
#include <vector>

#include <boost/test/unit_test.hpp>

#include "interop/programs.hpp"
#include "support/files.hpp"

#ifdef BLOOMERY_TEST_REDIS
#include "redis/servers.hpp"
#endif

namespace bloomery::test {
namespace {

std::string setting(const char* name, const char* built_in) {
  const char* const from_environment = std::getenv(name);
  return from_environment != nullptr ? from_environment : built_in;
}

bool mentions(const std::string& text, const char* part) {
  return text.find(part) != std::string::npos;
}

/// Runs `commands` in gdb on the subject, and returns all that it wrote, even if it failed.
std::string gdb_output(const std::vector<std::string>& commands) {
  std::vector<std::string> line{
      "/bin/sh", "-c",
      R"(DEBUGINFOD_URLS= PYTHONDONTWRITEBYTECODE=1 gdb -nx -batch "$@" 2>&1 </dev/null || :)",
      "sh", setting("BLOOMERY_GDB_SUBJECT", BLOOMERY_GDB_SUBJECT)};
  for (const std::string& command : commands) line.insert(line.end(), {"-ex", command});
  return output_of(line);
}

struct needs_gdb {
  needs_gdb() {
    constexpr int skipped = 77;
    const std::string output = gdb_output({"python print('Python', 'works')", "starti"});
    if (mentions(output, "Python works") && mentions(output, "Program stopped")) return;
    std::fprintf(stderr, "Skipped: gdb is missing, lacks Python or may not trace.\n%s",
                 output.c_str());
    std::_Exit(skipped);
  }
};

/// One expression of the subject's script.
struct shown {
  std::string group;
  std::string expression;
  std::string expected{};  ///< The `stats()` of each filter in it.
  std::string printed{};
};

std::vector<shown> parse_output(const std::string& output) {
  BOOST_REQUIRE_MESSAGE(!mentions(output, "Traceback") && !mentions(output, "Python Exception") &&
                            output.ends_with("\n@end\n"),
                        output);
  std::vector<shown> all;
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('@')) {
      all.push_back({line.substr(1, line.find(' ') - 1), line});
    } else if (!all.empty()) {
      (line.starts_with("= ") ? all.back().expected : all.back().printed) += line + '\n';
    }
  }
  return all;
}

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool has_shadow_memory = true;
#elif defined(__has_feature)
constexpr bool has_shadow_memory =
    __has_feature(address_sanitizer) + __has_feature(thread_sanitizer) != 0;
#else
constexpr bool has_shadow_memory = false;
#endif

/// What gdb prints in the running subject, and in its core dump.
struct transcripts {
  transcripts() {
    const scratch_directory folder;
    std::string run = "run '" + folder.path().string() + '\'';
#ifdef BLOOMERY_TEST_REDIS
    std::optional<redis_server> server;
    if (redis_server_installed()) run += ' ' + server.emplace().url("");
    has_redis = server.has_value();
#endif
    const std::string dump = (folder / "core").string();
    // Any call into the program is an error, which ends the script.
    const auto print_all = [&](std::vector<std::string> commands) {
      const std::string load = "source " + setting("BLOOMERY_GDB_PRINTER", BLOOMERY_GDB_PRINTER);
      commands.insert(commands.begin(),
                      {load, load, "set may-call-functions off", "set print elements unlimited",
                       "set print repeats 0", "set max-value-size unlimited"});
      commands.insert(commands.end(),
                      {"frame function main", "source " + (folder / "commands").string()});
      return parse_output(gdb_output(commands));
    };
    // A sanitizer's shadow memory would make a core dump of terabytes.
    live = print_all({"break stop_here", run, has_shadow_memory ? "echo" : "gcore " + dump});
    if (!has_shadow_memory) from_core = print_all({"core-file " + dump});
  }

  std::vector<shown> live;
  std::vector<shown> from_core;
  bool has_redis = false;
};

const transcripts& debugged() {
  static const transcripts once;
  return once;
}

std::vector<shown> in_group(const std::string& group, std::vector<shown> all = debugged().live) {
  std::erase_if(all, [&](const shown& each) { return each.group != group; });
  BOOST_REQUIRE(!all.empty());
  return all;
}

/// The parts of a filter's line, from `stats()` or from the printer. An absent part is empty.
struct figures {
  std::string kind, redis_name, about, keys, capacity, current_rate, target_rate, bytes, overfull;
};

std::vector<figures> figures_in(const std::string& text) {
  static const std::regex line(
      R"(([a-z-]+) filter(?: "(\S+)\" in Redis)?: )"
      R"((?:(about )?(\d+) keys?(?: as of the last insert)?|keys unknown)(?:, capacity (\d+))?)"
      R"((?:, error rate (?:at least )?([^ ,]+))?(?:(?: \(target|, target error rate) ([^),]+)\)?)?)"
      R"(, (\d+) bytes(, overfull)?)");
  std::vector<figures> all;
  for (std::sregex_iterator at(text.begin(), text.end(), line), end; at != end; ++at) {
    const std::smatch& part = *at;
    all.push_back(
        {part[1], part[2], part[3], part[4], part[5], part[6], part[7], part[8], part[9]});
  }
  return all;
}

double rate_of(const std::string& text) {
  return std::stod(text) / (text.ends_with('%') ? 100 : 1);
}

enum class unknown_keys : bool { refused, allowed };

void check_figures(const figures& printed, const figures& expected, unknown_keys unknown) {
  BOOST_CHECK_EQUAL(printed.kind, expected.kind);
  BOOST_CHECK_EQUAL(printed.capacity, expected.capacity);
  BOOST_CHECK_EQUAL(printed.target_rate, expected.target_rate);
  BOOST_CHECK_EQUAL(printed.bytes, expected.bytes);
  if (printed.keys.empty() && unknown == unknown_keys::allowed) return;

  if (printed.about.empty()) {
    BOOST_CHECK_EQUAL(printed.keys, expected.keys);
  } else {
    BOOST_CHECK_CLOSE(std::stod(printed.keys), std::stod(expected.keys), 2);
  }
  BOOST_CHECK_EQUAL(printed.overfull, expected.overfull);
  BOOST_CHECK_EQUAL(printed.current_rate.empty(),
                    expected.overfull.empty() && !expected.target_rate.empty());
  if (printed.current_rate.empty()) return;
  BOOST_CHECK_LE(rate_of(printed.current_rate), 1.02 * rate_of(expected.current_rate));
  BOOST_CHECK_GE(rate_of(printed.current_rate), 0.5 * rate_of(expected.current_rate));
}

void check_all(const std::vector<shown>& group, unknown_keys unknown = unknown_keys::refused) {
  for (const shown& each : group) {
    BOOST_TEST_INFO_SCOPE(each.expression << '\n' << each.expected << each.printed);
    const std::vector<figures> expected = figures_in(each.expected);
    const std::vector<figures> printed = figures_in(each.printed);
    BOOST_CHECK(!expected.empty());
    BOOST_CHECK_EQUAL(printed.size(), expected.size());
    for (std::size_t i = 0; i < std::min(printed.size(), expected.size()); ++i) {
      check_figures(printed[i], expected[i], unknown);
    }
  }
}

}  // namespace

BOOST_TEST_GLOBAL_FIXTURE(needs_gdb);

BOOST_AUTO_TEST_CASE(fixed_size_filters) { check_all(in_group("fixed")); }
BOOST_AUTO_TEST_CASE(chains) { check_all(in_group("chains")); }
BOOST_AUTO_TEST_CASE(compact_filters) { check_all(in_group("compact")); }
BOOST_AUTO_TEST_CASE(static_filters) { check_all(in_group("static")); }
BOOST_AUTO_TEST_CASE(views_and_attached_filters) { check_all(in_group("files")); }
BOOST_AUTO_TEST_CASE(filters_with_stateful_allocators) { check_all(in_group("allocators")); }
BOOST_AUTO_TEST_CASE(any_filter_of_each_kind) { check_all(in_group("any")); }
BOOST_AUTO_TEST_CASE(references_pointers_and_base_classes) { check_all(in_group("indirect")); }

BOOST_AUTO_TEST_CASE(default_constructed_and_moved_from_filters) {
  check_all(in_group("empty"));
  BOOST_CHECK(in_group("moved_logged")[0].printed.ends_with("= attached filter: moved from\n"));
}

BOOST_AUTO_TEST_CASE(filters_in_containers) {
  const std::vector<shown> containers = in_group("containers");
  if (!mentions(containers[0].printed, "map with")) {
    BOOST_TEST_MESSAGE("Skipped: gdb has no printers for this standard library.");
    return;
  }
  check_all(containers);
}

#ifdef BLOOMERY_TEST_INTEROP
BOOST_AUTO_TEST_CASE(guava_and_parquet) { check_all(in_group("interop")); }
#endif

BOOST_AUTO_TEST_CASE(a_filter_in_redis_shows_what_its_client_holds) {
  if (!debugged().has_redis) {
    BOOST_TEST_MESSAGE("Skipped: Redis is not built, or redis-server is not installed.");
    return;
  }
  const std::vector<shown> shared = in_group("redis");
  check_all({shared[0], shared[1]}, unknown_keys::allowed);
  check_all({shared[2]});
  BOOST_CHECK_EQUAL(figures_in(shared[0].printed).at(0).redis_name, "seen");
  BOOST_CHECK_EQUAL(figures_in(shared[1].printed).at(0).redis_name,
                    "a-name-too-long-to-be-inside-a-string");
}

BOOST_AUTO_TEST_CASE(only_estimates_that_may_differ_from_the_stats_say_so) {
  for (const char* const group : {"fixed", "chains"}) {
    for (const shown& each : in_group(group)) {
      BOOST_TEST_INFO_SCOPE(each.printed);
      BOOST_CHECK_EQUAL(mentions(each.printed, "about"), mentions(each.expression, "sampled"));
      BOOST_CHECK_EQUAL(mentions(each.printed, "as of the last insert"),
                        mentions(each.expression, "expiring"));
    }
  }
}

// `parse_output` has checked that there is no traceback, and that gdb went on to the end.
BOOST_AUTO_TEST_CASE(a_damaged_filter_is_called_so) {
  for (const shown& each : in_group("damaged")) {
    BOOST_TEST_INFO_SCOPE(each.expression << '\n' << each.printed);
    BOOST_CHECK(mentions(each.printed, "<uninitialized or damaged filter>"));
    BOOST_CHECK(!mentions(each.printed, "core_"));
  }
}

BOOST_AUTO_TEST_CASE(a_core_dump_shows_the_same) {
  if (has_shadow_memory) {
    BOOST_TEST_MESSAGE("Skipped: a program with a sanitizer is too large to dump.");
    return;
  }
  for (const char* const group : {"fixed", "chains", "compact", "static", "any"}) {
    check_all(in_group(group, debugged().from_core));
  }
  check_all(in_group("files", debugged().from_core), unknown_keys::allowed);
}

}  // namespace bloomery::test

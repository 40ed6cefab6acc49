// The subcommands, and the arguments that the command line gives them. docs/command.md describes
// each. A subcommand reports an error by throwing.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "../filters/location.hpp"
#include "../input/format.hpp"
#include "bloomery/digest.hpp"
#include "bloomery/optimize_for.hpp"

namespace bloomery::cli {

/// The parsed command line. Most members hold the option of the same name. A member keeps its
/// default unless the subcommand takes that option.
struct arguments {
  location filter;
  std::vector<std::string> inputs;  ///< The files of keys, or the filters to merge.
  std::vector<std::string> also;    ///< Further filters that `query` asks.
  record_format records;            ///< How to find the keys in the inputs.
  std::string url;                  ///< The Redis side of `push`, `pull` and `drop`.
  std::optional<std::string> kind;
  std::optional<std::string> state;
  std::optional<std::uint64_t> capacity;
  std::optional<std::uint64_t> window;
  std::optional<double> error_rate;
  std::optional<seed> salt;          ///< --seed
  std::optional<optimize_for> goal;  ///< --optimize-for
  std::optional<std::chrono::milliseconds> ttl;
  std::optional<std::chrono::milliseconds> checkpoint;
  bool ignore_case = false;
  bool header = false;
  bool skip_bad = false;
  bool force = false;
  bool allow_empty = false;
  bool allow_absent = false;
  bool absent = false;
  bool count = false;
  bool json = false;
};

/// Returns the kind that a new filter has, unless `--kind` names one.
[[nodiscard]] inline std::string_view implied_kind(const arguments& args) {
  if (args.ttl) return "expiring";
  if (args.window) return "window";
  return args.goal ? "compact" : "scalable";
}

/// The exit statuses are grep's.
enum class exit_status { success = 0, no_lines = 1, trouble = 2 };

// The subcommands that read keys: key_commands.cpp and dedup.cpp.
exit_status build(const arguments& args);
exit_status add(const arguments& args);
exit_status remove(const arguments& args);
exit_status query(const arguments& args);
exit_status dedup(const arguments& args);

// The subcommands that work on whole filters: filter_commands.cpp.
exit_status create(const arguments& args);
exit_status merge(const arguments& args);
exit_status intersect(const arguments& args);
exit_status fold(const arguments& args);
exit_status grow(const arguments& args);
exit_status push(const arguments& args);
exit_status pull(const arguments& args);
exit_status drop(const arguments& args);

// The subcommands that only report: info.cpp and plan.cpp.
exit_status info(const arguments& args);
exit_status verify(const arguments& args);
exit_status plan(const arguments& args);

}  // namespace bloomery::cli

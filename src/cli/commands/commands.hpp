// The subcommands, and what the command line can say to them. Trouble is thrown.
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

/// Each subcommand sets only the fields that its help lists.
struct arguments {
  location filter;
  std::vector<std::string> inputs;  ///< Files of keys, or the filters to merge.
  std::vector<std::string> also;
  record_format records;
  std::string url;
  std::optional<std::string> kind;
  std::optional<std::string> state;
  std::optional<std::uint64_t> capacity;
  std::optional<std::uint64_t> window;
  std::optional<double> error_rate;
  std::optional<seed> salt;
  std::optional<optimize_for> goal;
  std::optional<std::chrono::milliseconds> ttl;
  std::optional<std::chrono::milliseconds> checkpoint;
  bool ignore_case = false;
  bool skip_bad = false;
  bool force = false;
  bool absent = false;
  bool count = false;
  bool json = false;
};

/// The kind of a new filter, unless `--kind` names one.
[[nodiscard]] inline std::string_view implied_kind(const arguments& given) {
  if (given.ttl) return "expiring";
  if (given.window) return "window";
  return given.goal ? "compact" : "scalable";
}

/// As grep's.
enum class exit_status { success = 0, no_lines = 1, trouble = 2 };

// On keys: key_commands.cpp and dedup.cpp.
exit_status build(const arguments& given);
exit_status add(const arguments& given);
exit_status remove(const arguments& given);
exit_status query(const arguments& given);
exit_status dedup(const arguments& given);

// On whole filters: filter_commands.cpp.
exit_status create(const arguments& given);
exit_status merge(const arguments& given);
exit_status intersect(const arguments& given);
exit_status fold(const arguments& given);

// Between files and Redis: filters/redis_filter.cpp.
exit_status push(const arguments& given);
exit_status pull(const arguments& given);
exit_status drop(const arguments& given);

// Reports: report_commands.cpp.
exit_status info(const arguments& given);
exit_status verify(const arguments& given);
exit_status plan(const arguments& given);

}  // namespace bloomery::cli

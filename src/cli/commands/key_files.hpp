// The INPUT of a command line: files, or standard input, read a batch of records at a time.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "../input/records.hpp"
#include "../terminal/progress.hpp"
#include "commands.hpp"

namespace bloomery::cli {

/// Does what is due, and returns when to be called again if no input comes.
using chore = std::function<std::optional<std::chrono::steady_clock::time_point>()>;

class key_files {
 public:
  /// What the command does with the records. Those that it prints must all fit one header, and
  /// whole lines that are only compared with each other may have any blanks.
  enum class purpose { keys, selection, dedup };

  /// No name, or "-", is standard input. Throws at once if a file is missing or unreadable.
  key_files(const arguments& given, purpose aim);

  /// Passes on records as soon as they have come, and of the headers only the first. A bad record
  /// throws an error that names its file and line, unless those are to be skipped. Between batches
  /// it calls `meanwhile`, and throws `stop_requested`.
  void for_each_batch(const std::function<void(const record_batch&)>& use,
                      const chore& meanwhile = {});

 private:
  void read(int handle, const std::string& name, progress& meter,
            const std::function<void(const record_batch&)>& use, const chore& meanwhile);
  void report_counts() const;

  std::vector<std::string> names_;
  record_format format_;
  bool skip_bad_;
  purpose aim_;
  std::optional<std::uint64_t> total_bytes_ = 0;
  std::uint64_t skipped_ = 0;
  std::uint64_t unkeyed_ = 0;
  bool begun_ = false;
  std::string columns_;
  std::set<std::string_view> doubts_told_;
};

}  // namespace bloomery::cli

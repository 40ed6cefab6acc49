// The INPUT of a command line: files or standard input, read one batch of records at a time.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "../input/records.hpp"
#include "../system/input_file.hpp"
#include "../terminal/progress.hpp"
#include "commands.hpp"

namespace bloomery::cli {

class key_files {
 public:
  /// What the command does with the records.
  enum class purpose {
    /// The command uses only their keys.
    keys,
    /// The command prints some of them, so all CSV or TSV inputs must have the same columns.
    selection,
    /// Like `selection`, but without the warning about blanks at the ends of a whole-line key,
    /// and with lone CRs allowed in one, since `dedup` only compares the lines with each other.
    dedup,
  };

  using batch_handler = std::function<void(const record_batch&)>;

  /// Will read `args.inputs`, where "-" or an empty list means standard input. Throws at once if
  /// any file is missing or unreadable, or if the options about records conflict.
  key_files(const arguments& args, purpose use);

  /// Reads keys of the type `keys`, and passes records to `handle` as soon as they have arrived,
  /// with the header of the first input only. A bad record throws an error that names its file and
  /// line, unless --skip-bad was given. Between batches, and while it waits, it calls `periodic`
  /// and may throw `stop_requested`.
  void for_each_batch(key_type keys, const batch_handler& handle,
                      const periodic_task& periodic = {});

 private:
  /// Throws `std::invalid_argument` if the options about records cannot give keys of this type.
  void set_key_type(key_type keys);
  void read_one(const std::string& path, progress& meter, const batch_handler& handle,
                const periodic_task& periodic);
  /// Warns of how many bad records were skipped, and how many records had an empty key.
  void report_totals() const;

  std::vector<std::string> paths_;
  record_format format_;
  bool skip_bad_;
  purpose purpose_;
  /// The size of all inputs, for the progress meter. It is empty if any is not a regular file.
  std::optional<std::uint64_t> total_bytes_ = 0;
  std::uint64_t skipped_records_ = 0;
  std::uint64_t unkeyed_records_ = 0;
  bool has_passed_batch_ = false;
  std::string first_columns_;  ///< The `record_batch::columns` of the first header.
  std::set<std::string_view> warnings_shown_;
};

}  // namespace bloomery::cli

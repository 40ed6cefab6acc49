// Describes how the input divides into records, and which part of a record is its key.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace bloomery::cli {

/// Consecutive keys, or their records, as views into the reader's buffers.
using key_batch = std::span<const std::string_view>;

/// The values that an integer key may have, both ends included. `min` is at most zero.
struct integer_range {
  std::int64_t min;
  std::uint64_t max;
};

/// The command-line options about records. At most one of `field`, `columns` and `json_pointer` is
/// set. With none of the three, the whole record is the key.
struct record_format {
  /// `--field`: the number of the key's field, from 1.
  std::optional<std::uint64_t> field{};
  /// `--csv` or `--tsv`: the key's columns, each as a name or as a number from 1.
  std::vector<std::string> columns{};
  /// `--json-key`: a JSON Pointer (RFC 6901) to the key. It is empty or begins with a slash.
  std::optional<std::string> json_pointer{};
  /// `--delimiter`: the byte between fields or columns.
  std::optional<char> delimiter{};
  /// `--comment`: the text that begins a comment, or empty if the input has no comments.
  std::string comment_prefix{};
  /// `--tsv`: quotes are ordinary text, and the default delimiter is a tab.
  bool tsv = false;
  /// `--no-header`: the first row of CSV or TSV is a record.
  bool no_header = false;
  /// `-z`: records end in NUL instead of a newline.
  bool nul_separated = false;
  /// A line that ends in LF may have a lone CR within it, which then gets only a warning.
  bool allows_lone_cr = false;
  /// Is set if keys are integers, and not strings. A key that is no such integer is a bad record.
  std::optional<integer_range> integers{};

  /// Returns the byte that ends a record.
  [[nodiscard]] char terminator() const noexcept { return nul_separated ? '\0' : '\n'; }
};

/// Returns whether an element of `record_format::columns` is all digits, and so may be a number.
[[nodiscard]] inline bool is_column_number(std::string_view column) {
  return !column.empty() && column.find_first_not_of("0123456789") == std::string_view::npos;
}

}  // namespace bloomery::cli

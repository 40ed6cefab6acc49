// Splits a row of CSV or TSV into fields, and removes the quoting from a field.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "characters.hpp"

namespace bloomery::cli {

struct csv_dialect {
  /// The bytes that end a field. There are several only until the header has shown which is in use.
  std::string_view separators;
  /// Whether fields may be quoted as in RFC 4180. A quote inside an unquoted field is always text.
  bool has_quoting;
};

/// How the scan of a row ended.
enum class row_end {
  complete,
  in_quotes,    ///< A quoted field is still open, so the row continues on the next line.
  stray_quote,  ///< A closing quote is followed by something other than a separator.
};

/// Returns the field at `index`, from 0, of a row without quoting, or nothing if the row has too
/// few fields.
inline std::optional<std::string_view> field_at(std::uint64_t index, std::string_view row,
                                                char separator) {
  for (; index != 0; --index) {
    const std::size_t end = row.find(separator);
    if (end == npos) return std::nullopt;
    row.remove_prefix(end + 1);
  }
  return row.substr(0, row.find(separator));
}

/// Calls `visit(index, field)` for each field of `row`, with the field's quotes still on.
///
/// If a scan ended `in_quotes` and more lines have been appended, pass the row's earlier size as
/// `resume_offset` to scan only the new part. Only the result is meaningful then, not the visits.
template <std::invocable<std::size_t, std::string_view> Visit>
row_end scan_row(std::string_view row, csv_dialect dialect, Visit visit,
                 std::size_t resume_offset = 0) {
  // When resuming, the last byte already scanned stands in for the opening quote.
  std::size_t start = resume_offset == 0 ? 0 : resume_offset - 1;
  for (std::size_t index = 0;; ++index) {
    std::size_t end = start;
    if (start < resume_offset || (dialect.has_quoting && start < row.size() && row[start] == '"')) {
      do {
        end = row.find('"', end + 1);
        if (end == npos) return row_end::in_quotes;
        ++end;
      } while (end < row.size() && row[end] == '"');  // A doubled quote does not close the field.
      if (end < row.size() && std::ranges::count(dialect.separators, row[end]) == 0) {
        return row_end::stray_quote;
      }
    } else {
      end = std::min(row.size(), dialect.separators.size() == 1
                                     ? row.find(dialect.separators.front(), start)
                                     : row.find_first_of(dialect.separators, start));
    }
    visit(index, row.substr(start, end - start));
    if (end == row.size()) return row_end::complete;
    start = end + 1;
  }
}

/// Writes the value of `field` to `out`: without enclosing quotes, and with doubled quotes halved.
/// Writes at most `field.size()` bytes, and returns their end.
inline char* unquote(std::string_view field, csv_dialect dialect, char* out) {
  if (dialect.has_quoting && field.size() > 1 && field.front() == '"' && field.back() == '"') {
    field = field.substr(1, field.size() - 2);
    for (std::size_t quote = 0; (quote = field.find("\"\"")) != npos;) {
      out += field.copy(out, quote + 1);
      field.remove_prefix(quote + 2);
    }
  }
  return out + field.copy(out, field.size());
}

/// Returns what `unquote` would write.
[[nodiscard]] std::string unquoted(std::string_view field, csv_dialect dialect);

/// The size of a row, as far as its scan got.
struct row_size {
  row_end end = row_end::complete;
  std::size_t fields = 0;
  std::size_t nonempty_fields = 0;
};

[[nodiscard]] row_size measure_row(std::string_view row, csv_dialect dialect);

}  // namespace bloomery::cli

// Tests whether a row of CSV or TSV can be the header: whether it has the key's columns, and with
// which separator.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "csv_syntax.hpp"
#include "format.hpp"

namespace bloomery::cli {

/// One way to read a row as the header.
struct csv_header {
  std::string_view separator;  ///< One byte.
  std::size_t column_count = 0;
  /// The key's columns: the index in the row, from 0, of each of `record_format::columns`.
  std::vector<std::size_t> key_columns{};
  bool matched_by_name = true;  ///< False if any key column was chosen by its number.
  std::string ambiguity{};      ///< The error message, if a key column could be several columns.
};

/// Whether a key column such as "2" may mean the second column, when no column has that name.
enum class column_lookup { by_name, by_name_or_number };

/// Returns `text` in lower case, in any locale. Text that is not UTF-8 has only the letters A to Z.
[[nodiscard]] std::string lower_case(std::string_view text);

/// Returns a `csv_header` for each of `separators` with which `row` has all of `format.columns`.
/// Names match regardless of case, quotes and surrounding blanks, but an exact match is preferred.
/// A reading as a single column is returned only if there is no other. The results point into
/// `separators`.
[[nodiscard]] std::vector<csv_header> match_header(std::string_view row,
                                                   std::string_view separators,
                                                   const record_format& format,
                                                   column_lookup lookup);

/// Returns the fields of `row` unquoted, trimmed and in lower case, with a NUL before the first and
/// after each. Two headers name the same columns if these strings are equal.
[[nodiscard]] std::string normalized_names(std::string_view row, csv_dialect dialect);

}  // namespace bloomery::cli

// The heuristics that tell a CSV or TSV header from the titles above it.
#include "csv_header_search.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "bloomery/error.hpp"
#include "characters.hpp"
#include "errors.hpp"

namespace bloomery::cli {
namespace {

constexpr std::size_t max_columns = 1'000'000;
constexpr std::uint64_t max_titles = 1000;

/// Throws `bad_input` unless the key's columns are unambiguous and all different.
void check_key_columns(const csv_header& header) {
  if (!header.ambiguity.empty()) detail::fail<bad_input>(header.ambiguity);
  std::vector<std::size_t> sorted = header.key_columns;
  std::ranges::sort(sorted);
  if (std::ranges::adjacent_find(sorted) != sorted.end()) {
    detail::fail<bad_input>("one column is given twice");
  }
}

}  // namespace

csv_header_search::csv_header_search(const record_format& format, std::string_view separators)
    : format_(format), separators_(separators) {}

csv_header_search::result csv_header_search::examine(const raw_record& record,
                                                     csv_dialect& dialect) {
  const std::string_view row = record.text;
  const row_size size = measure_row(row, dialect);
  if (size.end == row_end::in_quotes) return {.is_incomplete = true};
  if (size.end == row_end::complete && size.nonempty_fields == 0) return {};
  if (size.fields > max_columns) detail::fail<bad_input>("there are over a million columns");
  if (apply_separator_hint(row, dialect)) return {};

  // Any row that is wide enough matches a column number. So a column may be chosen by its number
  // only while no title has had more than one non-empty field.
  const column_lookup lookup =
      max_title_fields_ <= 1 ? column_lookup::by_name_or_number : column_lookup::by_name;
  std::vector<csv_header> matches = match_header(row, dialect.separators, format_, lookup);
  // A column such as "2" also matches a field whose text is 2. If an equally wide row came before,
  // that field is taken for a value in a record, and not for a column's name.
  const bool matched_a_value = !matches.empty() && max_title_fields_ >= matches[0].column_count &&
                               std::ranges::any_of(format_.columns, is_column_number);
  if (matches.empty() || matched_a_value) {
    skip_title(record, size);
    return {};
  }
  if (matches.size() > 1) {
    detail::fail<bad_input>("the separator may be '", matches[0].separator, "' or '",
                            matches[1].separator, "'; give --delimiter");
  }
  check_key_columns(matches[0]);
  dialect.separators = matches[0].separator;
  is_active_ = false;
  return {.header = std::move(matches[0])};
}

void csv_header_search::restart() {
  is_active_ = true;
  title_count_ = 0;
  max_title_fields_ = 0;
}

void csv_header_search::check_header_found() const {
  if (!is_active_ || title_count_ == 0) return;
  std::string columns;
  for (const std::string& column : format_.columns) {
    columns += detail::text(columns.empty() ? "" : " and ", "column ", column);
  }
  detail::fail<bad_input>("no header has ", columns, "; ", best_candidate_);
}

bool csv_header_search::may_have_skipped_records(const csv_header& header) const {
  // A title has fewer values than a record. With a single column, only the number of rows can tell.
  constexpr std::uint64_t max_usual_titles = 3;
  return header.column_count > 1 ? max_title_fields_ >= header.column_count
                                 : title_count_ > max_usual_titles;
}

/// Returns whether `row` is Excel's hint, such as `sep=;`, which may be quoted. Adopts the hinted
/// separator if it is one of `separators_`.
bool csv_header_search::apply_separator_hint(std::string_view row, csv_dialect& dialect) {
  const std::string_view hint = row.starts_with('"') ? row.substr(1, row.size() - 2) : row;
  if (hint.size() != 5 || !hint.starts_with("sep=")) return false;
  if (const std::size_t index = separators_.find(hint.back()); index != npos) {
    dialect.separators = separators_.substr(index, 1);
  }
  if (first_title_.empty()) first_title_ = row;
  return true;
}

/// Counts `record` as a title. Throws `bad_input` if no further title is allowed.
void csv_header_search::skip_title(const raw_record& record, const row_size& size) {
  constexpr std::size_t max_quoted_bytes = 2000;
  const std::string_view row = record.text;
  if (title_count_ == 0 || size.nonempty_fields > max_title_fields_) {
    best_candidate_ = detail::text(
        "line ", record.line, size.end == row_end::complete ? " is " : " has a stray quote: ",
        row.substr(0, max_quoted_bytes), row.size() > max_quoted_bytes ? "..." : "");
  }
  if (!row.starts_with('#')) max_title_fields_ = std::max(max_title_fields_, size.nonempty_fields);
  if (first_title_.empty()) first_title_ = row;
  if (format_.no_header) {
    detail::fail<bad_input>("the first row has too few columns: ", best_candidate_);
  }
  if (++title_count_ > max_titles) check_header_found();
}

}  // namespace bloomery::cli

// Matches the columns that the user asked for against the fields of a CSV or TSV row.
#include "csv_header.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include "characters.hpp"

namespace bloomery::cli {
namespace {

/// How well a field matches a column's name, from worst to best.
enum class name_match { none, normalized, exact };

/// Returns `field` unquoted, trimmed and in lower case.
std::string normalized_name(std::string_view field) {
  constexpr csv_dialect with_quoting{.separators = "", .has_quoting = true};
  return utf8_lower_case(trimmed(unquoted(trimmed(field), with_quoting)));
}

/// Returns the first byte that is neither a blank nor a quote, or NUL if there is none.
char first_significant_byte(std::string_view text) {
  const auto position =
      std::ranges::find_if(text, [](char byte) { return byte != '"' && !is_blank(byte); });
  return position == text.end() ? '\0' : *position;
}

/// Returns false only if `normalized_name(field)` cannot equal `name`. Every bad row is tested for
/// being a header, and this test saves the copies in `normalized_name` for most of its fields.
bool may_normalize_to(std::string_view field, std::string_view name) {
  const char field_initial = first_significant_byte(field);
  const char name_initial = first_significant_byte(name);
  return name_initial == '\0' || !is_ascii(field_initial) ||
         ascii_lower_case(field_initial) == name_initial;
}

/// Looks for `column` in `row`, split at `header.separator`. If the column is there, appends its
/// index to `header.key_columns`, updates the other members of `header`, and returns true.
bool locate_column(const std::string& column, std::string_view row, const record_format& format,
                   column_lookup lookup, csv_header& header) {
  const csv_dialect dialect{header.separator, !format.tsv};
  const std::string name = normalized_name(column);
  name_match best_match = name_match::normalized;
  std::size_t best_match_count = 0;
  std::size_t column_index = 0;
  const auto compare_field = [&](std::size_t index, std::string_view field) {
    header.column_count = index + 1;
    if (format.no_header || !may_normalize_to(field, name)) return;
    const name_match match = unquoted(field, dialect) == column ? name_match::exact
                             : normalized_name(field) == name   ? name_match::normalized
                                                                : name_match::none;
    if (match < best_match) return;
    best_match_count = match == best_match ? best_match_count + 1 : 1;
    best_match = match;
    column_index = index;
  };
  if (scan_row(row, dialect, compare_field) != row_end::complete) return false;
  if (best_match_count == 0) {
    if (lookup == column_lookup::by_name || !is_column_number(column)) return false;
    std::size_t number = 0;  // Stays zero on overflow.
    std::from_chars(column.data(), column.data() + column.size(), number);
    if (number == 0 || number > header.column_count) return false;
    column_index = number - 1;
    header.matched_by_name = false;
  }
  header.is_ambiguous |= best_match_count > 1;
  header.key_columns.push_back(column_index);
  return true;
}

}  // namespace

std::vector<csv_header> match_header(std::string_view row, std::string_view separators,
                                     const record_format& format, column_lookup lookup) {
  std::vector<csv_header> matches;
  for (std::size_t i = 0; i < separators.size(); ++i) {
    csv_header header{separators.substr(i, 1)};
    const bool has_key_columns =
        std::ranges::all_of(format.columns, [&](const std::string& column) {
          return locate_column(column, row, format, lookup, header);
        });
    // Every separator that the row lacks gives a single column, so that reading is a last resort.
    if (!has_key_columns || (header.column_count == 1 && !matches.empty())) continue;
    if (!matches.empty() && matches.front().column_count == 1) matches.clear();
    matches.push_back(std::move(header));
  }
  return matches;
}

std::string normalized_names(std::string_view row, csv_dialect dialect) {
  std::string names(1, '\0');
  scan_row(row, dialect, [&](std::size_t /*index*/, std::string_view field) {
    names.append(normalized_name(field)).push_back('\0');
  });
  return names;
}

}  // namespace bloomery::cli

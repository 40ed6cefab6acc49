// Matches the columns that the user asked for against the fields of a CSV or TSV row.
#include "csv_header.hpp"

#include <algorithm>
#include <cstdlib>
#include <locale>
#include <memory>
#include <utility>

#include <utf8proc.h>
#include <boost/algorithm/string/case_conv.hpp>

#include "bloomery/error.hpp"
#include "characters.hpp"
#include "number_parsing.hpp"

namespace bloomery::cli {
namespace {

/// How well a field matches a column's name, from worst to best.
enum class name_match { none, normalized, exact };

/// Returns `field` unquoted, trimmed and in lower case.
std::string normalized_name(std::string_view field) {
  constexpr csv_dialect with_quoting{.separators = "", .has_quoting = true};
  return lower_case(trimmed(unquoted(trimmed(field), with_quoting)));
}

/// Counts the characters other than quotes and blanks. `normalized_name` keeps this count, so most
/// fields of a bad row, which is tested for being a header, need not be normalized.
std::ptrdiff_t letter_count(std::string_view text) {
  return std::ranges::count_if(
      text, [](char byte) { return (byte & 0xc0) != 0x80 && byte != '"' && !is_blank(byte); });
}

/// Looks for `column` in `row`, split at `header.separator`. If the column is there, appends its
/// index to `header.key_columns`, updates the other members of `header`, and returns true.
bool locate_column(const std::string& column, std::string_view row, const record_format& format,
                   column_lookup lookup, csv_header& header) {
  const csv_dialect dialect{header.separator, !format.tsv};
  const std::ptrdiff_t letters = letter_count(column);
  name_match best_match = name_match::normalized;
  std::size_t best_match_count = 0;
  std::size_t column_index = 0;
  const auto compare_field = [&](std::size_t index, std::string_view field) {
    header.column_count = index + 1;
    if (format.no_header || letter_count(field) != letters) return;
    const name_match match = unquoted(field, dialect) == column ? name_match::exact
                             : normalized_name(field) == normalized_name(column)
                                 ? name_match::normalized
                                 : name_match::none;
    if (match < best_match) return;
    best_match_count = match == best_match ? best_match_count + 1 : 1;
    best_match = match;
    column_index = index;
  };
  if (scan_row(row, dialect, compare_field) != row_end::complete) return false;
  const std::size_t number = try_parse_digits<std::size_t>(column).value_or(0);
  const bool is_position = number != 0 && number <= header.column_count;
  if (best_match_count == 0) {
    if (lookup == column_lookup::by_name || !is_position) return false;
    column_index = number - 1;
    header.matched_by_name = false;
  } else if (is_position && (column_index != number - 1 || best_match_count > 1)) {
    header.ambiguity =
        detail::text(column, " is the number of one column and the name of another; give 0", column,
                     " for the number, or '\"", column, "\"' for the name");
  } else if (best_match_count > 1) {
    header.ambiguity = "several columns have the key's name; give its number, and --header";
  }
  header.key_columns.push_back(column_index);
  return true;
}

}  // namespace

std::string lower_case(std::string_view text) {
  utf8proc_uint8_t* bytes = nullptr;
  const utf8proc_ssize_t size = utf8proc_map_custom(
      reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &bytes, {},
      [](utf8proc_int32_t letter, void* /*context*/) { return utf8proc_tolower(letter); }, nullptr);
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner(bytes, std::free);
  if (size < 0) return boost::to_lower_copy(std::string(text), std::locale::classic());
  return {bytes, bytes + size};
}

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

// A row of a table, read as its header.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <clocale>
#include <cstddef>
#include <cwchar>
#include <cwctype>
#include <string>
#include <string_view>
#include <vector>

#include "format.hpp"
#include "key_finder.hpp"
#include "rows.hpp"

namespace bloomery::cli {

struct reading {
  std::string_view separator;
  std::size_t width = 0;
  std::vector<std::size_t> places{};  ///< Of the key's columns, from 0.
  bool by_name = true;                ///< No column was taken by its number.
  bool ambiguous = false;             ///< Several columns have the name of one.
};

inline bool is_ascii(char each) { return static_cast<unsigned char>(each) < 0x80; }

inline char ascii_lower_case(char each) {
  return each >= 'A' && each <= 'Z' ? static_cast<char>(each - 'A' + 'a') : each;
}

/// Takes the text for UTF-8, whatever the user's locale. Bytes that are not stay as they are.
inline std::string lower_case(std::string_view text) {
  static const locale_t utf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", locale_t{});
  std::string result;
  for (; !text.empty() && is_ascii(text.front()); text.remove_prefix(1)) {
    result += ascii_lower_case(text.front());
  }
  if (text.empty()) return result;
  const locale_t before = ::uselocale(utf8);
  while (!text.empty()) {
    std::mbstate_t state{};
    wchar_t letter = 0;
    std::array<char, MB_LEN_MAX> bytes{text.front()};
    const std::size_t size = std::mbrtowc(&letter, text.data(), text.size(), &state);
    const bool valid = size != 0 && size <= text.size();
    const auto lower = static_cast<wchar_t>(std::towlower(static_cast<std::wint_t>(letter)));
    result.append(bytes.data(), valid ? std::wcrtomb(bytes.data(), lower, &state) : 1);
    text.remove_prefix(valid ? size : 1);
  }
  ::uselocale(before);
  return result;
}

inline std::string unquoted(std::string_view field, dialect form) {
  std::string text(field.size(), '\0');
  text.resize(static_cast<std::size_t>(unquote(field, form, text.data()) - text.data()));
  return text;
}

inline std::string name_of(std::string_view field) {
  return lower_case(trimmed(unquoted(trimmed(field), {.separators = "", .quoted = true})));
}

/// The first byte that is no blank or quote, or else NUL.
inline char initial_of(std::string_view text) {
  const auto found =
      std::ranges::find_if(text, [](char each) { return each != '"' && !is_blank(each); });
  return found == text.end() ? '\0' : *found;
}

/// False only if `name_of(field)` is not `name`. Each bad row is tested for being a header, and
/// this spares most of its fields the copies that `name_of` makes.
inline bool may_have_name(std::string_view field, std::string_view name) {
  const char given = initial_of(field);
  const char wanted = initial_of(name);
  return wanted == '\0' || !is_ascii(given) || ascii_lower_case(given) == wanted;
}

/// Adds the column's place to the reading, if the row has it. Its very name goes before a like one.
inline bool find_column(const std::string& column, std::string_view row,
                        const record_format& format, bool by_number, reading& header) {
  const dialect form{header.separator, !format.tsv};
  const std::string wanted = name_of(column);
  int best = 1;
  std::size_t matches = 0;
  std::size_t found = 0;
  const auto compare = [&](std::size_t place, std::string_view field) {
    header.width = place + 1;
    if (format.no_header || !may_have_name(field, wanted)) return;
    const int likeness = unquoted(field, form) == column ? 2 : int{name_of(field) == wanted};
    if (likeness < best) return;
    matches = likeness == best ? matches + 1 : 1;
    best = likeness;
    found = place;
  };
  if (scan_row(row, form, compare) != row_end::whole) return false;
  if (matches == 0) {
    if (!by_number || !is_column_number(column)) return false;
    std::from_chars(column.data(), column.data() + column.size(), found);
    if (found == 0 || found > header.width) return false;
    --found;
    header.by_name = false;
  }
  header.ambiguous |= matches > 1;
  header.places.push_back(found);
  return true;
}

/// A reading for each of the separators with which `row` has all of the format's columns, by name
/// or else, if `by_number`, by number. It is read as one column only if there is no other way.
[[nodiscard]] inline std::vector<reading> readings_of(std::string_view row,
                                                      std::string_view separators,
                                                      const record_format& format, bool by_number) {
  std::vector<reading> all;
  for (std::size_t at = 0; at < separators.size(); ++at) {
    reading header{separators.substr(at, 1)};
    const bool has_all = std::ranges::all_of(format.columns, [&](const std::string& column) {
      return find_column(column, row, format, by_number, header);
    });
    if (!has_all || (header.width == 1 && !all.empty())) continue;
    if (!all.empty() && all.front().width == 1) all.clear();
    all.push_back(std::move(header));
  }
  return all;
}

/// The row's fields without quotes, blanks and capitals, each between two NULs.
[[nodiscard]] inline std::string names_in(std::string_view row, dialect form) {
  std::string names(1, '\0');
  scan_row(row, form, [&](std::size_t /*place*/, std::string_view field) {
    names.append(name_of(field)).push_back('\0');
  });
  return names;
}

}  // namespace bloomery::cli

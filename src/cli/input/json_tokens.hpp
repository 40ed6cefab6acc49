// Validates the JSON tokens that simdjson's On-Demand parser skips unchecked: numbers, and the
// escapes in strings.
#pragma once

#include <cstddef>
#include <string_view>

namespace bloomery::cli {

inline bool is_decimal_digit(char byte) { return byte >= '0' && byte <= '9'; }

/// Returns whether `token` is a number by the grammar of RFC 8259, which sets no limit on size.
/// There is no bounds check: the byte after `token` must be readable, and must not continue a
/// number, as holds for any token of a record. Inline, because it runs for most values.
inline bool is_json_number(std::string_view token) {
  const char* cursor = token.data();
  const auto skip_digits = [&] {
    const char* const first = cursor;
    while (is_decimal_digit(*cursor)) ++cursor;
    return cursor != first;
  };
  if (*cursor == '-') ++cursor;
  if (*cursor == '0') {
    ++cursor;
  } else if (!skip_digits()) {
    return false;
  }
  if (*cursor == '.') {
    ++cursor;
    if (!skip_digits()) return false;
  }
  if (*cursor == 'e' || *cursor == 'E') {
    cursor += cursor[1] == '+' || cursor[1] == '-' ? 2 : 1;
    if (!skip_digits()) return false;
  }
  return cursor == token.data() + token.size();
}

/// Returns whether every escape in `json` is valid, given the offset of the first backslash. A lone
/// surrogate counts as valid, as it does in Python. Every string in `json` must have its closing
/// quote, which keeps the scan within bounds.
[[nodiscard]] bool has_valid_json_escapes(std::string_view json, std::size_t first_backslash);

}  // namespace bloomery::cli

// Character classes, trimming and case conversion, all independent of the user's locale.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace bloomery::cli {

inline constexpr std::size_t npos = std::string_view::npos;

/// Returns whether `byte` is a space, tab, CR or LF. One comparison rejects printable ASCII.
inline bool is_blank(char byte) {
  return byte <= ' ' && (byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n');
}

/// Returns `text` without leading and trailing blanks.
inline std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

inline bool is_ascii(char byte) { return static_cast<unsigned char>(byte) < 0x80; }

inline char ascii_lower_case(char byte) {
  return byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte - 'A' + 'a') : byte;
}

/// Returns UTF-8 `text` in lower case. Bytes that are not valid UTF-8 are copied unchanged.
[[nodiscard]] std::string utf8_lower_case(std::string_view text);

}  // namespace bloomery::cli

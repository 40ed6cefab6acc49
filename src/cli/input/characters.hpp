// The recognition of blanks, which does not depend on the user's locale.
#pragma once

#include <cstddef>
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

}  // namespace bloomery::cli

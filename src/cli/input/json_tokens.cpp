// Validates the backslash escapes in JSON strings.
#include "json_tokens.hpp"

#include <algorithm>

#include "characters.hpp"

namespace bloomery::cli {

bool has_valid_json_escapes(std::string_view json, std::size_t first_backslash) {
  const auto is_hex_digit = [](char byte) {
    return is_decimal_digit(byte) || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'f');
  };
  for (std::size_t backslash = first_backslash; backslash != npos;) {
    const char* const escape = &json[backslash + 1];
    const bool is_valid = escape[0] == 'u' ? std::all_of(escape + 1, escape + 5, is_hex_digit)
                                           : std::string_view("\"\\/bfnrt").find(escape[0]) != npos;
    if (!is_valid) return false;
    backslash += escape[0] == 'u' ? 6 : 2;
    // Escapes often come in runs, where a search for each would be slower.
    if (json[backslash] != '\\') backslash = json.find('\\', backslash);
  }
  return true;
}

}  // namespace bloomery::cli

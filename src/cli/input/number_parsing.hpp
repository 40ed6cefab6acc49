// Helpers for the parsers of option values and of integer keys.
#pragma once

#include <charconv>
#include <concepts>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

namespace bloomery::cli {

/// Returns the integer that is all of `text`, or nothing if there is none or it overflows.
template <std::integral Integer>
std::optional<Integer> try_parse_digits(std::string_view text, int base = 10) {
  Integer value{};
  const char* const end = text.data() + text.size();
  const std::from_chars_result result = std::from_chars(text.data(), end, value, base);
  return result.ec == std::errc{} && result.ptr == end ? std::optional(value) : std::nullopt;
}

/// Removes a leading plus sign, which `std::from_chars` rejects. Leaves "+-1" invalid.
inline std::string_view without_plus_sign(std::string_view text) {
  return text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text;
}

/// Returns "'TEXT' is not EXPECTED", with a long text abbreviated.
inline std::string invalid_value_message(std::string_view text, std::string_view expected) {
  constexpr std::size_t max_quoted_bytes = 40;
  std::string message = "'";
  message.append(text.substr(0, max_quoted_bytes))
      .append(text.size() > max_quoted_bytes ? "..." : "");
  return message.append("' is not ").append(expected);
}

}  // namespace bloomery::cli

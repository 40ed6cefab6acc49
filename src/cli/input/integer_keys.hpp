// Parses keys that are decimal integers. The parser is inline, because it runs for every record.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "decimal_digits.hpp"
#include "format.hpp"

namespace bloomery::cli {

/// Parses a whole number as pandas and spreadsheets write a floating-point one: digits and then
/// ".0" or ".00". Returns nothing for any other text, or for a value that may have been rounded.
[[nodiscard]] std::optional<std::uint64_t> try_parse_whole_float(std::string_view text);

/// Parses an optional sign, and then decimal digits or what `try_parse_whole_float` takes. Returns
/// the value in two's complement, or nothing for any other text or a value outside `range`.
[[gnu::always_inline, nodiscard]] inline std::optional<std::uint64_t> try_parse_integer(
    std::string_view text, integer_range range) {
  if (text.empty()) return std::nullopt;
  // Signs may be random, so they are handled by arithmetic and not by branches.
  const auto minus = static_cast<std::uint64_t>(text.front() == '-');
  const auto plus = static_cast<std::uint64_t>(text.front() == '+');
  text.remove_prefix(minus + plus);
  std::uint64_t magnitude = 0;
  if (!parse_decimal_digits(text, magnitude)) [[unlikely]] {
    const std::optional<std::uint64_t> whole = try_parse_whole_float(text);
    if (!whole) return std::nullopt;
    magnitude = *whole;
  }
  const std::uint64_t negative_mask = 0 - minus;
  const std::uint64_t limit =
      ((0 - static_cast<std::uint64_t>(range.min)) & negative_mask) | (range.max & ~negative_mask);
  if (magnitude > limit) return std::nullopt;
  return (magnitude ^ negative_mask) + minus;
}

/// Returns the error message for a `text` that `try_parse_integer` rejects.
[[gnu::cold, nodiscard]] std::string integer_error_message(std::string_view text,
                                                           integer_range range);

}  // namespace bloomery::cli

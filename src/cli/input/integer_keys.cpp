// The rare cases of integer keys: a fraction of zero, and the error message.
#include "integer_keys.hpp"

#include <limits>

#include "number_parsing.hpp"

namespace bloomery::cli {

std::optional<std::uint64_t> try_parse_whole_float(std::string_view text) {
  // From 2^53 on, several integers round to the same double.
  constexpr std::uint64_t first_inexact = std::uint64_t{1} << std::numeric_limits<double>::digits;
  // Three zeros are refused, because many locales write a thousand as 1.000.
  if (!text.ends_with(".0") && !text.ends_with(".00")) return std::nullopt;
  std::uint64_t value = 0;
  if (!parse_decimal_digits(text.substr(0, text.rfind('.')), value)) return std::nullopt;
  return value < first_inexact ? std::optional(value) : std::nullopt;
}

std::string integer_error_message(std::string_view text, integer_range range) {
  return invalid_value_message(text, "an integer in plain digits, from " +
                                         std::to_string(range.min) + " to " +
                                         std::to_string(range.max));
}

}  // namespace bloomery::cli

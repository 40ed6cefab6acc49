// Parses integer keys and checks their range.
#include "integer_keys.hpp"

#include <limits>
#include <optional>

#include "errors.hpp"
#include "number_parsing.hpp"

namespace bloomery::cli {
namespace {

std::int64_t max_signed_value(unsigned bits) {
  return std::numeric_limits<std::int64_t>::max() >> (64 - bits);
}

std::optional<std::int64_t> try_parse_integer(std::string_view text, unsigned bits) {
  const std::int64_t max = max_signed_value(bits);
  const std::optional<std::int64_t> value = try_parse_digits<std::int64_t>(without_plus_sign(text));
  return value && *value <= max && *value >= -max - 1 ? value : std::nullopt;
}

}  // namespace

std::int64_t parse_integer(std::string_view text, unsigned bits) {
  const std::optional<std::int64_t> value = try_parse_integer(text, bits);
  if (!value) throw bad_record(integer_error_message(text, bits));
  return *value;
}

bool is_integer(std::string_view text, unsigned bits) {
  return try_parse_integer(text, bits).has_value();
}

std::string integer_error_message(std::string_view text, unsigned bits) {
  const std::int64_t max = max_signed_value(bits);
  return invalid_value_message(
      text, "an integer from " + std::to_string(-max - 1) + " to " + std::to_string(max));
}

}  // namespace bloomery::cli

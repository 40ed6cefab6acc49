// Parses option values. Numbers are scaled in decimal, so 1.1k is exactly 1100, and 0.7% is the
// same double as 0.007.
#include "option_values.hpp"

#include <array>
#include <cstddef>
#include <cstdlib>
#include <optional>
#include <stdexcept>

#include "bloomery/error.hpp"
#include "characters.hpp"
#include "number_parsing.hpp"

namespace bloomery::cli {
namespace {

[[noreturn]] void throw_invalid_value(std::string_view text, std::string_view expected) {
  throw std::invalid_argument(invalid_value_message(text, expected));
}

/// The number `digits` * 10^`exponent`.
struct decimal {
  std::string digits;
  std::int64_t exponent = 0;
};

/// Parses a non-negative number with an optional decimal point and exponent.
std::optional<decimal> try_parse_decimal(std::string_view text) {
  const std::size_t exponent_mark = text.find_first_of("eE");
  decimal result{std::string(without_plus_sign(text.substr(0, exponent_mark)))};
  if (exponent_mark != npos) {
    // A 16-bit exponent limits the number of zeros that `try_parse_whole_number` appends.
    const auto exponent =
        try_parse_digits<std::int16_t>(without_plus_sign(text.substr(exponent_mark + 1)));
    if (!exponent) return std::nullopt;
    result.exponent = *exponent;
  }
  if (const std::size_t point = result.digits.find('.'); point != npos) {
    result.digits.erase(point, 1);
    result.exponent -= static_cast<std::int64_t>(result.digits.size() - point);
  }
  if (result.digits.empty() || result.digits.find_first_not_of("0123456789") != npos) {
    return std::nullopt;
  }
  return result;
}

/// Parses a decimal with an optional suffix k, M, G or T. Returns nothing unless the value is a
/// whole number that fits 64 bits.
std::optional<std::uint64_t> try_parse_whole_number(std::string_view text) {
  constexpr std::string_view suffixes = "kKmMgGtT";
  const std::size_t suffix_index = text.empty() ? npos : suffixes.find(text.back());
  if (suffix_index != npos) text.remove_suffix(1);
  std::optional<decimal> number = try_parse_decimal(text);
  if (!number) return std::nullopt;
  if (suffix_index != npos) number->exponent += 3 * static_cast<std::int64_t>(suffix_index / 2 + 1);
  for (; number->exponent < 0; ++number->exponent) {
    if (!number->digits.ends_with('0')) return std::nullopt;
    number->digits.pop_back();
  }
  number->digits.append(static_cast<std::size_t>(number->exponent), '0');
  return try_parse_digits<std::uint64_t>(number->digits);
}

std::uint64_t parse_count_from(std::uint64_t min, std::string_view text) {
  const std::optional<std::uint64_t> count = try_parse_whole_number(text);
  if (!count || *count < min) {
    throw_invalid_value(
        text, detail::text("a whole number from ", min, " to 1.8e19, such as 5000, 1e6 or 10M"));
  }
  return *count;
}

struct time_unit {
  std::string_view suffix;
  std::int64_t milliseconds;
};

/// In ascending order, on which `format_duration` relies.
constexpr std::array<time_unit, 5> time_units{
    {{"ms", 1}, {"s", 1000}, {"m", 60'000}, {"h", 3'600'000}, {"d", 86'400'000}}};

}  // namespace

std::uint64_t parse_count(std::string_view text) { return parse_count_from(1, text); }

std::uint64_t parse_count_or_zero(std::string_view text) { return parse_count_from(0, text); }

double parse_rate(std::string_view text) {
  const bool is_percentage = text.ends_with('%');
  double rate = 0;
  if (const auto number =
          try_parse_decimal(text.substr(0, text.size() - (is_percentage ? 1 : 0)))) {
    const std::int64_t exponent = number->exponent - (is_percentage ? 2 : 0);
    // The text has no decimal point, so the locale cannot affect `strtod`.
    rate = std::strtod(detail::text(number->digits, 'e', exponent).c_str(), nullptr);
  }
  if (rate <= 0 || rate >= 1) {
    throw_invalid_value(text, "a rate above 0 and below 1, such as 0.001, 1e-6 or 0.1%");
  }
  return rate;
}

std::chrono::milliseconds parse_duration(std::string_view text) {
  constexpr std::chrono::milliseconds max_duration = std::chrono::years(100);
  for (const time_unit& unit : time_units) {
    if (!text.ends_with(unit.suffix)) continue;
    const std::string_view number = text.substr(0, text.size() - unit.suffix.size());
    // Appending k multiplies by 1000, which allows three decimals and rules out a second suffix.
    const std::uint64_t thousandths = try_parse_whole_number(detail::text(number, 'k')).value_or(0);
    const __uint128_t microseconds =
        __uint128_t{thousandths} * static_cast<std::uint64_t>(unit.milliseconds);
    if (microseconds != 0 && microseconds % 1000 == 0 &&
        microseconds / 1000 <= max_duration.count()) {
      return std::chrono::milliseconds(static_cast<std::int64_t>(microseconds / 1000));
    }
  }
  throw_invalid_value(text, "a duration from 1ms to 100 years, such as 500ms, 10s, 5m, 1.5h or 7d");
}

std::string format_duration(std::chrono::milliseconds duration) {
  std::string text;
  for (const time_unit& unit : time_units) {
    if (duration.count() % unit.milliseconds == 0) {
      text = detail::text(duration.count() / unit.milliseconds, unit.suffix);
    }
  }
  return text;
}

char parse_delimiter(std::string_view text) {
  if (text == "tab" || text == "\\t") return '\t';
  if (text.size() != 1 || text == "\n" || text == "\r" || text == "\"") {
    throw_invalid_value(text,
                        "a delimiter: one byte other than a quote or line ending, or the word tab");
  }
  return text.front();
}

seed parse_seed(std::string_view text) {
  if (text == "random") return random_seed();
  const std::optional<std::uint64_t> value =
      text.starts_with("0x") ? try_parse_digits<std::uint64_t>(text.substr(2), 16)
                             : try_parse_whole_number(text);
  if (!value) {
    throw_invalid_value(text, "a seed: a whole number of up to 64 bits, or the word random");
  }
  return {*value};
}

}  // namespace bloomery::cli

#include "numbers.hpp"

#include <array>
#include <charconv>
#include <concepts>
#include <cstddef>
#include <cstdlib>
#include <limits>
#include <optional>
#include <utility>

#include "bloomery/error.hpp"
#include "format.hpp"

namespace bloomery::cli {
namespace {

std::string refusal(std::string_view text, std::string_view wanted) {
  constexpr std::size_t most_quoted = 40;
  std::string message = "'";
  message.append(text.substr(0, most_quoted)).append(text.size() > most_quoted ? "..." : "");
  message.append("' is not ").append(wanted);
  return message;
}

[[noreturn]] void refuse(std::string_view text, std::string_view wanted) {
  throw bad_record(refusal(text, wanted));
}

/// The number that takes up all of `text`.
template <std::totally_ordered Number, std::same_as<int>... Base>
std::optional<Number> convert(std::string_view text, Base... base) {
  Number value{};
  const char* const end = text.data() + text.size();
  const std::from_chars_result result = std::from_chars(text.data(), end, value, base...);
  return result.ec == std::errc{} && result.ptr == end ? std::optional(value) : std::nullopt;
}

std::string_view without_plus(std::string_view text) {
  return text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text;
}

std::int64_t greatest_integer(unsigned bits) {
  return std::numeric_limits<std::int64_t>::max() >> (64 - bits);
}

std::optional<std::int64_t> to_integer(std::string_view text, unsigned bits) {
  const std::int64_t most = greatest_integer(bits);
  const std::optional<std::int64_t> value = convert<std::int64_t>(without_plus(text));
  return value && *value <= most && *value >= -most - 1 ? value : std::nullopt;
}

/// `digits` times ten to the `exponent`. Scaling it is exact, so 1.1k is 1100 and 0.7% is 0.007.
struct decimal {
  std::string digits;
  std::int64_t exponent = 0;
};

std::optional<decimal> parse_decimal(std::string_view text) {
  const std::size_t mark = text.find_first_of("eE");
  decimal result{std::string(without_plus(text.substr(0, mark)))};
  if (mark != std::string_view::npos) {
    const auto exponent = convert<std::int16_t>(without_plus(text.substr(mark + 1)));
    if (!exponent) return std::nullopt;
    result.exponent = *exponent;
  }
  if (const std::size_t point = result.digits.find('.'); point != std::string::npos) {
    result.digits.erase(point, 1);
    result.exponent -= static_cast<std::int64_t>(result.digits.size() - point);
  }
  if (result.digits.empty() || result.digits.find_first_not_of("0123456789") != std::string::npos) {
    return std::nullopt;
  }
  return result;
}

std::optional<std::uint64_t> parse_whole(std::string_view text) {
  constexpr std::string_view suffixes = "kKmMgGtT";
  const std::size_t suffix = text.empty() ? std::string_view::npos : suffixes.find(text.back());
  if (suffix != std::string_view::npos) text.remove_suffix(1);
  std::optional<decimal> number = parse_decimal(text);
  if (!number) return std::nullopt;
  if (suffix != std::string_view::npos) {
    number->exponent += 3 * static_cast<std::int64_t>(suffix / 2 + 1);
  }
  for (; number->exponent < 0; ++number->exponent) {
    if (!number->digits.ends_with('0')) return std::nullopt;
    number->digits.pop_back();
  }
  number->digits.append(static_cast<std::size_t>(number->exponent), '0');
  return convert<std::uint64_t>(number->digits);
}

constexpr std::array<std::pair<std::string_view, std::int64_t>, 5> milliseconds_in{
    {{"ms", 1}, {"s", 1000}, {"m", 60'000}, {"h", 3'600'000}, {"d", 86'400'000}}};

}  // namespace

std::chrono::milliseconds parse_duration(std::string_view text) {
  constexpr std::chrono::milliseconds longest = std::chrono::years(100);
  for (const auto& [unit, length] : milliseconds_in) {
    if (!text.ends_with(unit)) continue;
    const std::string_view number = text.substr(0, text.size() - unit.size());
    const __uint128_t thousandths =
        __uint128_t{parse_whole(detail::text(number, 'k')).value_or(0)} * static_cast<word>(length);
    if (thousandths != 0 && thousandths % 1000 == 0 && thousandths / 1000 <= longest.count()) {
      return std::chrono::milliseconds(static_cast<std::int64_t>(thousandths / 1000));
    }
  }
  refuse(text, "a duration from 1ms to 100 years, such as 500ms, 10s, 5m, 1.5h or 7d");
}

std::string duration_text(std::chrono::milliseconds duration) {
  std::string text;
  for (const auto& [unit, length] : milliseconds_in) {
    if (duration.count() % length == 0) text = detail::text(duration.count() / length, unit);
  }
  return text;
}

char parse_delimiter(std::string_view text) {
  if (text == "tab" || text == "\\t") return '\t';
  if (text.size() != 1 || text == "\n" || text == "\r" || text == "\"") {
    refuse(text, "a delimiter: one byte that is no quote or line ending, or the word tab");
  }
  return text.front();
}

std::uint64_t parse_count(std::string_view text) {
  const std::uint64_t count = parse_whole(text).value_or(0);
  if (count == 0) refuse(text, "a whole number from 1 to 1.8e19, such as 5000, 1e6 or 10M");
  return count;
}

double parse_rate(std::string_view text) {
  const bool percent = text.ends_with('%');
  double rate = 0;
  if (const auto number = parse_decimal(text.substr(0, text.size() - (percent ? 1 : 0)))) {
    const std::int64_t exponent = number->exponent - (percent ? 2 : 0);
    // There is no decimal point left for the locale to have a say in.
    rate = std::strtod(detail::text(number->digits, 'e', exponent).c_str(), nullptr);
  }
  if (rate <= 0 || rate >= 1) {
    refuse(text, "a rate above 0 and below 1, such as 0.001, 1e-6 or 0.1%");
  }
  return rate;
}

seed parse_seed(std::string_view text) {
  if (text == "random") return random_seed();
  const std::optional<std::uint64_t> value =
      text.starts_with("0x") ? convert<std::uint64_t>(text.substr(2), 16) : parse_whole(text);
  if (!value) refuse(text, "a seed: a whole number of up to 64 bits, or the word random");
  return {*value};
}

std::int64_t parse_integer(std::string_view text, unsigned bits) {
  const std::optional<std::int64_t> value = to_integer(text, bits);
  if (!value) throw bad_record(why_no_integer(text, bits));
  return *value;
}

bool is_integer(std::string_view text, unsigned bits) { return to_integer(text, bits).has_value(); }

std::string why_no_integer(std::string_view text, unsigned bits) {
  const std::int64_t most = greatest_integer(bits);
  return refusal(text,
                 "an integer from " + std::to_string(-most - 1) + " to " + std::to_string(most));
}

}  // namespace bloomery::cli

// Parses the values of command-line options: counts, rates, durations, seeds and delimiters. Each
// parser throws `std::invalid_argument`, with a message that shows what is accepted.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "bloomery/digest.hpp"

namespace bloomery::cli {

/// Parses a whole number above zero, without rounding: 1000, 1e6 or 2.5M. The suffixes k, M, G and
/// T, in either case, are powers of 1000.
[[nodiscard]] std::uint64_t parse_count(std::string_view text);

/// Like `parse_count`, but also takes zero.
[[nodiscard]] std::uint64_t parse_count_or_zero(std::string_view text);

/// Parses a number above 0 and below 1: 0.001, 1e-3 or 0.1%.
[[nodiscard]] double parse_rate(std::string_view text);

/// Parses a number with up to three decimals and the unit ms, s, m, h or d, such as 10s or 1.5h.
/// The duration must be whole milliseconds, from 1 ms to 100 years.
[[nodiscard]] std::chrono::milliseconds parse_duration(std::string_view text);

/// Formats `duration` as `parse_duration` reads it, in the largest unit that gives a whole number.
[[nodiscard]] std::string format_duration(std::chrono::milliseconds duration);

/// Parses one byte other than a quote or line ending. "tab" and "\t" mean a tab.
[[nodiscard]] char parse_delimiter(std::string_view text);

/// Parses a 64-bit number from zero, written like a count or in hexadecimal after 0x. The word
/// "random" gives a new random seed.
[[nodiscard]] seed parse_seed(std::string_view text);

}  // namespace bloomery::cli

// Numbers as people type them. Each parser throws the `std::invalid_argument` that is `bad_record`.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "bloomery/digest.hpp"

namespace bloomery::cli {

/// A whole number above zero, exactly: 1000, 1e6, 2.5M. k, M, G and T are powers of 1000.
[[nodiscard]] std::uint64_t parse_count(std::string_view text);

/// A number above 0 and below 1: 0.001, 1e-3, 0.1%.
[[nodiscard]] double parse_rate(std::string_view text);

/// A number and one of ms, s, m, h and d, which make whole milliseconds: 10s, 1.5h.
[[nodiscard]] std::chrono::milliseconds parse_duration(std::string_view text);
/// The way back, in the largest unit that gives a whole number.
[[nodiscard]] std::string duration_text(std::chrono::milliseconds duration);

/// One byte, or a tab spelt as "tab" or "\t".
[[nodiscard]] char parse_delimiter(std::string_view text);

/// A whole number from zero, also in hexadecimal after 0x, or the word "random".
[[nodiscard]] seed parse_seed(std::string_view text);

/// A key in plain decimal that fits a signed integer of `bits` bits, from 1 to 64.
[[nodiscard]] std::int64_t parse_integer(std::string_view text, unsigned bits);
/// Whether `parse_integer` takes the text, and the message that it throws if not.
[[nodiscard]] bool is_integer(std::string_view text, unsigned bits);
[[nodiscard]] std::string why_no_integer(std::string_view text, unsigned bits);

}  // namespace bloomery::cli

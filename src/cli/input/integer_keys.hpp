// Keys that are decimal integers, for Guava and Parquet filters with `--key-type int` or `long`.
// `bits` is the width of the signed integer that a key must fit, from 1 to 64.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace bloomery::cli {

/// Parses decimal digits with an optional sign. Throws `bad_record` for any other text, or for a
/// value out of range.
[[nodiscard]] std::int64_t parse_integer(std::string_view text, unsigned bits);

/// Returns whether `parse_integer` accepts `text`.
[[nodiscard]] bool is_integer(std::string_view text, unsigned bits);

/// Returns the message with which `parse_integer` rejects `text`, without the cost of a throw.
[[nodiscard]] std::string integer_error_message(std::string_view text, unsigned bits);

}  // namespace bloomery::cli

// Test helpers that feed the command's record reader from memory, and check what it delivers.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "cli/input/format.hpp"
#include "cli/input/text_source.hpp"
#include "process.hpp"

namespace bloomery::test {

/// The UTF-8 byte-order mark.
inline const std::string bom = "\xef\xbb\xbf";

/// Reads `text`, at most `bytes_per_read` bytes at a time and skipping bad records. Returns a
/// transcript in three parts:
///  1. in the order of input, each key, "#HEADER" for a header, and "-RECORD" for an empty key;
///     an integer key is given by its value, as a signed number;
///  2. "LINE!" for each skipped record, and "LINE!!" for an error that ended the input;
///  3. "LINE?" for the first occurrence of each warning.
[[nodiscard]] words read_transcript(std::string_view text, std::size_t bytes_per_read,
                                    const cli::record_format& format = {});

/// Checks that the transcript of `text` is `expected`, for reads of many sizes from one byte up.
void check_keys(const std::string& text, const words& expected,
                const cli::record_format& format = {});

/// Checks that reading without `--skip-bad` throws `bad_input`, with `message_part` in its message.
void check_read_fails(std::string_view text, const cli::record_format& format,
                      std::string_view message_part);
void check_read_fails(const cli::text_source& source, const cli::record_format& format,
                      std::string_view message_part);

}  // namespace bloomery::test

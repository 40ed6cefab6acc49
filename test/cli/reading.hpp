// Feeds the command's reader from memory.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "cli/input/format.hpp"
#include "process.hpp"

namespace bloomery::test {

inline const std::string mark = "\xef\xbb\xbf";

/// The keys, with "#header" for a header and "-record" for an empty key. Then come "line!" for each
/// record that was skipped, "line!!" for one that ended the input, and "line?" for each doubt. A
/// read gives `piece` bytes at most.
[[nodiscard]] words keys_of(std::string_view text, std::size_t piece,
                            const cli::record_format& format = {});

/// However the reads fall.
void check_keys(const std::string& text, const words& expected,
                const cli::record_format& format = {});

/// Checks that the text is refused, and that the reason has `part` in it.
void check_has_reason(std::string_view text, const cli::record_format& format,
                      std::string_view part);
void check_has_reason(const cli::text_source& source, const cli::record_format& format,
                      std::string_view part);

}  // namespace bloomery::test

// Makes text safe to show in a terminal or a log: redacts the credentials of Redis URLs, and
// escapes control characters.
#pragma once

#include <string>
#include <string_view>

namespace bloomery::cli {

/// Registers the "USER:PASSWORD@" of `argument` for redaction, if `argument` is a URL that has one.
/// Call this for every command-line argument: a URL in the wrong position may be quoted in an error
/// by code that knows nothing of URLs.
void register_credentials(std::string_view argument);

/// Returns `text` with all registered credentials removed.
[[nodiscard]] std::string without_credentials(std::string text);

/// Returns `text` without credentials, and with each byte of a control character written as \xNN.
[[nodiscard]] std::string printable(std::string_view text);

}  // namespace bloomery::cli

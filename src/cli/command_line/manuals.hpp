// Generates the man page and the bash completion script from the parser's definitions, so that
// neither can disagree with `--help`.
#pragma once

#include <string>

#include "parser.hpp"

namespace bloomery::cli {

/// Returns the roff source of bloomery(1).
[[nodiscard]] std::string man_page(const command_parser& parser);

/// Returns a bash script that completes subcommands, long options, and the words of an option that
/// has fixed choices.
[[nodiscard]] std::string bash_completion(const command_parser& parser);

}  // namespace bloomery::cli

// The subcommand `help`, which prints the help, the man page or the bash completion script.
#pragma once

#include "parser.hpp"

namespace bloomery::cli {

/// Adds `help` to `parser`. Call this last, because `help` accepts only the names of subcommands
/// that are already defined.
void define_help(command_parser& parser);

}  // namespace bloomery::cli

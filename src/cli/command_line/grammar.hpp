// The command line as a whole: from `argv` to the subcommand that it names.
#pragma once

#include "../commands/commands.hpp"

namespace bloomery::cli {

/// Parses the command line, runs the subcommand, and returns its exit status. Throws
/// `std::invalid_argument` for a usage error, and whatever the subcommand throws.
[[nodiscard]] exit_status run_command_line(int argc, const char* const* argv);

}  // namespace bloomery::cli

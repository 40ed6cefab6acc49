// The options and operands that several subcommands take. Each function adds them to `command`, and
// directs their values into `args`. A `help` parameter is for text that differs by subcommand.
#pragma once

#include <string>

#include "../commands/commands.hpp"
#include "parser.hpp"

namespace bloomery::cli {

/// Adds the operand FILE, which may also be a Redis URL.
void add_file_or_url_operand(subcommand_builder& command, arguments& args);

/// Adds the operands INPUT..., and the options that say where their records and keys are.
void add_input_options(subcommand_builder& command, arguments& args);

/// Adds the operands OUT and IN..., `--force` and `--allow-empty`, for combining filters.
void add_combining_options(subcommand_builder& command, arguments& args);

/// Adds `--error-rate`, `--seed`, `--ignore-case` and `--force`.
void add_new_filter_options(subcommand_builder& command, arguments& args);

/// Adds `--format`, and the `--key-type` that Guava's and Parquet's filters do not record.
void add_foreign_format_options(subcommand_builder& command, arguments& args);

// Each of these adds the one option that it is named for.
option_handle add_capacity_option(subcommand_builder& command, arguments& args,
                                  const std::string& help);
option_handle add_error_rate_option(subcommand_builder& command, arguments& args,
                                    const std::string& help);
option_handle add_optimize_for_option(subcommand_builder& command, arguments& args,
                                      const std::string& help);
option_handle add_ttl_option(subcommand_builder& command, arguments& args, const std::string& help);
option_handle add_checkpoint_option(subcommand_builder& command, arguments& args);
void add_allow_empty_option(subcommand_builder& command, arguments& args);
void add_expire_option(subcommand_builder& command, arguments& args);
void add_ignore_case_option(subcommand_builder& command, arguments& args);
void add_key_type_option(subcommand_builder& command, arguments& args);
void add_offset_option(subcommand_builder& command, arguments& args);

}  // namespace bloomery::cli

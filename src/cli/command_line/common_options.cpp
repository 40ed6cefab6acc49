// The names, help and constraints of the options that several subcommands take.
#include "common_options.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <vector>

#include "../input/option_values.hpp"

namespace bloomery::cli {
namespace {

/// Returns `text`. Throws `std::invalid_argument` unless `text` is empty or begins with a slash.
std::string checked_json_pointer(const std::string& text) {
  if (text.empty() || text.starts_with('/')) return text;
  throw std::invalid_argument("a JSON pointer begins with a slash, as in /" + text);
}

}  // namespace

void add_file_or_url_operand(subcommand_builder& command, arguments& args) {
  command.add_operand("FILE", args.filter.name,
                      "The filter: a file, or redis[s]://HOST[:PORT]/NAME");
}

void add_input_options(subcommand_builder& command, arguments& args) {
  record_format& format = args.records;
  const auto add_columns_option = [&](const std::string& name, const std::string& help) {
    const auto store = [&format,
                        is_tsv = name == "--tsv"](const std::vector<std::string>& columns) {
      format.columns = columns;
      format.tsv = is_tsv;
    };
    return command.add_repeatable_option(name, "COLUMN", store, help);
  };

  command.add_operands("INPUT", args.inputs, "Files with one record per line; - or none: stdin")
      .required(false);
  const option_handle field = command.add_option("--field", "N", format.field,
                                                 "The key is field N, counted from 1", parse_count);
  const option_handle csv =
      add_columns_option(
          "--csv", "The key is the CSV column with this name or number; repeat it for several")
          .excludes({field});
  const option_handle tsv =
      add_columns_option("--tsv", "Like --csv, for tab-separated input in which quotes are text")
          .excludes({field, csv});
  const option_handle header =
      command.add_flag("--header", args.header,
                       "The CSV or TSV has a header; a column's number needs this or --no-header");
  command.add_flag("--no-header", format.no_header, "The first CSV or TSV row is a record")
      .excludes({header});
  command
      .add_option("--json-key", "POINTER", format.json_pointer,
                  "The key is this value of JSON Lines, such as /user/id", checked_json_pointer)
      .excludes({field, csv, tsv});
  command.add_option(
      "--delimiter", "C", format.delimiter,
      "The field separator: one byte, or tab (default: blanks; for CSV, what its header has)",
      parse_delimiter);
  command.add_option("--comment", "TEXT", format.comment_prefix,
                     "Skip comments that begin with this");
  command
      .add_flag("-z,--zero-terminated", format.nul_separated,
                "Records end in NUL, in the input and the output")
      .excludes({csv, tsv});
  command.add_flag("--skip-bad", args.skip_bad, "Report bad records, and continue");
}

void add_combining_options(subcommand_builder& command, arguments& args) {
  command.add_operand("OUT", args.filter.name, "The file to write; it may be one of IN");
  command.add_operands("IN", args.inputs, "Filter files");
  command.add_flag("--force", args.force, "Replace OUT even if it is not one of IN");
  add_allow_empty_option(command, args);
}

void add_new_filter_options(subcommand_builder& command, arguments& args) {
  add_error_rate_option(command, args, "The false-positive rate (default: 1%)");
  command.add_option("--seed", "S", args.salt, "A number, or random (default: 0)", parse_seed);
  add_ignore_case_option(command, args);
  command.add_flag("--force", args.force, "Replace FILE if it exists");
}

void add_foreign_format_options(subcommand_builder& command, arguments& args) {
  command.add_choice("--format", args.filter.format,
                     {{"native", file_format::native},
                      {"guava", file_format::guava},
                      {"parquet", file_format::parquet}},
                     "The file's format (default: native); with keys, the others need --key-type");
  add_key_type_option(command, args);
}

option_handle add_capacity_option(subcommand_builder& command, arguments& args,
                                  const std::string& help) {
  // A script that counts its keys may find none, so zero is taken as one, as in the library.
  const auto parse_capacity = [](const std::string& text) {
    return std::max<std::uint64_t>(1, parse_count_or_zero(text));
  };
  return command.add_option("--capacity", "N", args.capacity, help, parse_capacity);
}

option_handle add_error_rate_option(subcommand_builder& command, arguments& args,
                                    const std::string& help) {
  return command.add_option("--error-rate", "P", args.error_rate, help, parse_rate);
}

option_handle add_optimize_for_option(subcommand_builder& command, arguments& args,
                                      const std::string& help) {
  std::map<std::string, std::optional<optimize_for>> goals;
  for (const optimize_for goal : {optimize_for::memory, optimize_for::speed}) {
    goals.emplace(detail::name_of(goal), goal);
  }
  return command.add_choice("--optimize-for", args.goal, goals, help);
}

option_handle add_ttl_option(subcommand_builder& command, arguments& args,
                             const std::string& help) {
  return command.add_option("--ttl", "TIME", args.ttl, help, parse_duration);
}

option_handle add_checkpoint_option(subcommand_builder& command, arguments& args) {
  return command.add_option("--checkpoint", "TIME", args.checkpoint,
                            "Save this often if anything changed, and when stopped by a signal",
                            parse_duration);
}

void add_allow_empty_option(subcommand_builder& command, arguments& args) {
  command.add_flag("--allow-empty", args.allow_empty,
                   "Let an empty input replace a filter that has keys");
}

void add_expire_option(subcommand_builder& command, arguments& args) {
  command.add_option("--expire", "TIME", args.filter.expires_in,
                     "Have Redis delete the whole filter after this long", parse_duration);
}

void add_ignore_case_option(subcommand_builder& command, arguments& args) {
  command.add_flag("--ignore-case", args.ignore_case,
                   "Treat A to Z as a to z; a new filter records this permanently");
}

void add_key_type_option(subcommand_builder& command, arguments& args) {
  command.add_choice(
      "--key-type", args.filter.keys,
      {{"string", key_type::string},
       {"integer", key_type::integer},
       {"int", key_type::int32},
       {"long", key_type::int64}},
      "The type of the keys; int and long are signed (default: the filter's own, or string)");
}

void add_offset_option(subcommand_builder& command, arguments& args) {
  command.add_option("--offset", "N", args.filter.offset,
                     "The byte at which the filter begins, as in a Parquet file",
                     parse_count_or_zero);
}

}  // namespace bloomery::cli

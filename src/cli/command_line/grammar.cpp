// The grammar of the command line. Each `define_*` function gives one subcommand its handler from
// commands/, its help, and its operands and options, which are parsed into `args`.
#include "grammar.hpp"

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "../input/option_values.hpp"
#include "../terminal/console.hpp"
#include "bloomery/any_filter.hpp"
#include "common_options.hpp"
#include "help_subcommand.hpp"
#include "parser.hpp"

namespace bloomery::cli {
namespace {

constexpr const char* url_operand_help = "redis[s]://HOST[:PORT]/NAME";

/// Parses the number of lines of `--window`, which is easily mistaken for a duration. Rejects "5s",
/// "5h" and "5d". "5m" is a valid count, five million, so it only gets a warning.
std::uint64_t parse_window(const std::string& text) {
  const bool looks_like_time =
      !text.empty() && std::string_view("smhd").find(text.back()) != std::string_view::npos;
  const std::string hint = "--window counts lines; for a time, use --ttl " + text;
  if (looks_like_time && !text.ends_with('m')) throw std::invalid_argument(hint);
  const std::uint64_t lines = parse_count(text);
  if (looks_like_time) warn(text, " is ", lines, " here: ", hint);
  return lines;
}

void define_create(command_parser& parser, arguments& args) {
  subcommand_builder command = parser.add_subcommand(
      "create", create,
      {.summary = "Make an empty filter",
       .details =
           "The compact, scalable and expiring kinds grow; the others need --capacity. The "
           "compact\n"
           "and counting kinds can delete. A window remembers the latest N keys, and an expiring\n"
           "filter each key for --ttl. 'bloomery plan' compares them all, and the static kind of\n"
           "'bloomery build'.",
       .example = "bloomery create seen.bloom --kind blocked --capacity 10M --error-rate 0.1%"});
  add_file_or_url_operand(command, args);
  const std::vector<std::string_view> kinds = kind_names();
  command.add_option("--kind", "WORD", args.kind, "The kind of filter (default: scalable)")
      .one_of(std::vector<std::string>(kinds.begin(), kinds.end()));
  add_capacity_option(command, args,
                      "The number of keys; the initial number if the filter grows (default: 100k)");
  add_new_filter_options(command, args);
  add_ttl_option(command, args, "How long an expiring filter remembers a key");
  add_optimize_for_option(command, args,
                          "Make a compact filter of this form (default for that kind: memory)");
  add_expire_option(command, args);
  add_foreign_format_options(command, args);
}

void define_build(command_parser& parser, arguments& args) {
  subcommand_builder command = parser.add_subcommand(
      "build", build,
      {.summary = "Make the smallest filter for keys that are all known",
       .details = "It is a static filter: 7.6 bits a key at 1%, and no key can be added later.",
       .example = "bloomery build blocklist.bloom domains.txt --error-rate 0.1%"});
  command.add_operand("FILE", args.filter.name, "The file to write");
  add_input_options(command, args);
  add_new_filter_options(command, args);
  add_allow_empty_option(command, args);
  add_key_type_option(command, args);
}

void define_add(command_parser& parser, arguments& args) {
  subcommand_builder command = parser.add_subcommand(
      "add", add,
      {.summary = "Put keys into a filter",
       .details =
           "Without --checkpoint, a file gets all of the keys or, after an error, none. Commands\n"
           "that change the same file wait for each other.",
       .example = "bloomery add seen.bloom monday.txt tuesday.txt"});
  add_file_or_url_operand(command, args);
  add_input_options(command, args);
  add_checkpoint_option(command, args);
  add_foreign_format_options(command, args);
}

void define_remove(command_parser& parser, arguments& args) {
  subcommand_builder command = parser.add_subcommand(
      "remove", remove,
      {.summary = "Take keys out of a compact or counting filter",
       .details =
           "Remove only what was added: removing a false positive can lose other keys. A key that\n"
           "tests absent shows that the list is wrong, so the command stops, and a file is "
           "unchanged.",
       .example = "echo spam.example | bloomery remove blocklist.bloom"});
  add_file_or_url_operand(command, args);
  add_input_options(command, args);
  command.add_flag("--allow-absent", args.allow_absent,
                   "Pass over keys that test absent, at the risk of losing other keys");
  add_key_type_option(command, args);
}

void define_query(command_parser& parser, arguments& args) {
  subcommand_builder command = parser.add_subcommand(
      "query", query,
      {.summary = "Print the lines that may be in a filter",
       .details = "Exits with 0 if some line was selected, 1 if none was, and 2 on an error.",
       .example = "bloomery query --absent seen.bloom candidates.txt > new.txt"});
  add_file_or_url_operand(command, args);
  add_input_options(command, args);
  command.add_flag("--absent", args.absent, "Select the lines that are certainly not in it");
  command.add_flag("--count", args.count, "Print only the number of selected lines");
  command.add_repeatable_option(
      "--also", "FILE", [&args](const std::vector<std::string>& files) { args.also = files; },
      "A further filter that lines may be in; can be repeated");
  add_foreign_format_options(command, args);
  add_offset_option(command, args);
}

void define_dedup(command_parser& parser, arguments& args) {
  subcommand_builder command = parser.add_subcommand(
      "dedup", dedup,
      {.summary = "Print each line the first time it is seen",
       .details =
           "A line is dropped only if its whole 64-bit digest equals an earlier line's, unless\n"
           "you give --error-rate, --ttl or --window. The last two have a default rate of 1e-9.\n"
           "The state is saved when the input ends or a signal stops the command. It never holds\n"
           "a line that was not delivered.",
       .example = "tail -f access.log | bloomery dedup --field 7 --ttl 24h --state seen.bloom "
                  "--checkpoint 10s"});
  add_input_options(command, args);
  const option_handle state = command.add_option(
      "--state", "FILE", args.state, "Resume from this file or Redis URL, created if missing");
  add_checkpoint_option(command, args).needs(state);
  add_error_rate_option(command, args, "Save memory, and drop up to this share of new lines");
  const option_handle window =
      command.add_option("--window", "N", args.window,
                         "Remember only the last N lines, in fixed memory", parse_window);
  const option_handle ttl =
      add_ttl_option(command, args,
                     "Print a line again once this long has passed since it was printed")
          .excludes({window});
  add_optimize_for_option(command, args, "Remember the lines in a compact filter of this form")
      .excludes({window, ttl});
  add_ignore_case_option(command, args);
  add_key_type_option(command, args);
}

void define_merge(command_parser& parser, arguments& args) {
  subcommand_builder command = parser.add_subcommand(
      "merge", merge,
      {.summary = "Write the union of filters",
       .details = "The filters must have the same kind and seed and, unless they grow, size.",
       .example = "bloomery merge all.bloom east.bloom west.bloom"});
  add_combining_options(command, args);
  add_error_rate_option(command, args,
                        "The highest merged rate for filters that grow (default: twice their own)");
  add_optimize_for_option(command, args,
                          "The form of a compact result (default: that of the first IN)");
}

void define_intersect(command_parser& parser, arguments& args) {
  subcommand_builder command = parser.add_subcommand(
      "intersect", intersect,
      {.summary = "Write the intersection of filters",
       .details =
           "The filters must have the same fixed size, kind and seed. The result has more false\n"
           "positives than a filter that was built from only the common keys.",
       .example = "bloomery intersect both.bloom east.bloom west.bloom"});
  add_combining_options(command, args);
}

void define_fold(command_parser& parser, arguments& args) {
  subcommand_builder command = parser.add_subcommand(
      "fold", fold,
      {.summary = "Shrink a filter that was made too large",
       .details =
           "No key is lost, but little capacity is left for more. The fixed-size kinds fold, and\n"
           "so do Parquet's filters.",
       .example = "bloomery fold blocklist.bloom --error-rate 1%"});
  command.add_operand("FILE", args.filter.name, "The filter file, which is replaced");
  add_foreign_format_options(command, args);
  add_error_rate_option(command, args, "The rate to stay within (default: the filter's own)");
}

void define_grow(command_parser& parser, arguments& args) {
  subcommand_builder command = parser.add_subcommand(
      "grow", grow,
      {.summary = "Let a fixed-size filter grow past its capacity",
       .details =
           "It becomes the first slice of a scalable filter, and keeps every key. Further slices\n"
           "add at most the error rate that it was made for.",
       .example = "bloomery grow seen.bloom"});
  command.add_operand("FILE", args.filter.name, "The filter file, which is replaced");
}

void define_info(command_parser& parser, arguments& args) {
  subcommand_builder command = parser.add_subcommand(
      "info", info,
      {.summary = "Show a filter's kind, parameters, fill and current error rate",
       .details = "The number of keys and the current error rate are estimated from the fill.",
       .example = "bloomery info --json seen.bloom | jq .estimated_keys"});
  add_file_or_url_operand(command, args);
  command.add_flag("--json", args.json, "Print one JSON object");
  add_foreign_format_options(command, args);
  add_offset_option(command, args);
}

void define_verify(command_parser& parser, arguments& args) {
  subcommand_builder command =
      parser.add_subcommand("verify", verify,
                            {.summary = "Check every byte of a filter file",
                             .details = "Exits with 0 if the file is intact, and with 2 if not.",
                             .example = "bloomery verify seen.bloom"});
  command.add_operand("FILE", args.filter.name, "The filter file");
}

void define_plan(command_parser& parser, arguments& args) {
  subcommand_builder command = parser.add_subcommand(
      "plan", plan,
      {.summary = "Compare the kinds by memory and probes",
       .details =
           "Probes and cache lines are the most that a lookup reads. The kinds that grow are\n"
           "shown at their initial size.",
       .example = "bloomery plan --capacity 1e9 --error-rate 0.1%"});
  add_capacity_option(command, args, "The number of keys").required();
  add_error_rate_option(command, args, "The false-positive rate").required();
  add_optimize_for_option(command, args, "The form of the compact filter (default: memory)");
}

void define_push(command_parser& parser, arguments& args) {
  subcommand_builder command = parser.add_subcommand(
      "push", push,
      {.summary = "Copy a filter file to Redis",
       .details =
           "It replaces any filter of that name; readers see the old one or the new one, whole.",
       .example = "bloomery push blocklist.bloom redis://cache.example:6379/blocklist"});
  command.add_operand("FILE", args.filter.name, "The filter file");
  command.add_operand("URL", args.url, url_operand_help);
  add_expire_option(command, args);
  add_allow_empty_option(command, args);
}

void define_pull(command_parser& parser, arguments& args) {
  subcommand_builder command = parser.add_subcommand(
      "pull", pull,
      {.summary = "Copy a filter from Redis to a file",
       .details = "The copy holds every key that had been added when the command began.",
       .example = "bloomery pull redis://cache.example:6379/blocklist blocklist.bloom"});
  command.add_operand("URL", args.url, url_operand_help);
  command.add_operand("FILE", args.filter.name, "The file to write or replace");
  add_allow_empty_option(command, args);
}

void define_drop(command_parser& parser, arguments& args) {
  subcommand_builder command = parser.add_subcommand(
      "drop", drop,
      {.summary = "Delete a filter from Redis",
       .details =
           "It also deletes shards that dead clients left, and scans all keys to find those.",
       .example = "bloomery drop redis://cache.example/blocklist"});
  command.add_operand("URL", args.url, url_operand_help);
}

}  // namespace

exit_status run_command_line(int argc, const char* const* argv) {
  arguments args;
  command_parser parser(
      "Builds, inspects and uses Bloom filters.",
      "Each INPUT is a file with one record per line, plain or compressed with gzip or zstd; "
      "none,\n"
      "or -, is standard input. Numbers may be typed as 1e6, 10M or 0.1%, and durations as 500ms,\n"
      "10s, 5m, 24h or 7d. The exit status is 0 for success, 1 if query selects no line, and 2 "
      "for\n"
      "an error.\n\n"
      "Example:\n  bloomery create seen.bloom\n  bloomery add seen.bloom urls.txt\n"
      "  bloomery query seen.bloom candidates.txt");
  // The help lists the subcommands in this order.
  for (const auto define :
       {define_create, define_build, define_add, define_remove, define_query, define_dedup,
        define_merge, define_intersect, define_fold, define_grow, define_info, define_verify,
        define_plan, define_push, define_pull, define_drop}) {
    define(parser, args);
  }
  define_help(parser);
  return parser.run(argc, argv, args);
}

}  // namespace bloomery::cli

// The command line: its grammar and help, and the way from an error to the exit status.
#include <algorithm>
#include <concepts>
#include <exception>
#include <map>
#include <new>
#include <sstream>
#include <stdexcept>
#include <string>

#include <CLI/CLI.hpp>

#include "bloomery/core/error.hpp"
#include "bloomery/filter/kinds.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "numbers.hpp"

namespace bloomery::cli {
namespace {

class command_line {
 public:
  command_line() {
    app_.set_version_flag("--version", "bloomery " BLOOMERY_CLI_VERSION);
    app_.require_subcommand(0, 1);
    app_.footer(
        "KEYS are files with one key a line; none, or -, is standard input.\n"
        "Numbers may be typed as 1e6, 10M or 0.1%.\n\n"
        "Example:\n  bloomery create seen.bloom\n  bloomery add seen.bloom urls.txt\n"
        "  bloomery query seen.bloom candidates.txt");
    define_create();
    define_key_commands();
    define_dedup();
    define_reshaping();
    define_reports();
    define_transfers();
  }

  exit_status run(int argc, const char* const* argv) {
    try {
      app_.parse(argc, argv);
      if (chosen_ == nullptr) throw CLI::RequiredError("A subcommand");
    } catch (const CLI::Success& help_or_version) {
      std::ostringstream text;
      app_.exit(help_or_version, text);
      print(text.str());
      return exit_status::success;
    } catch (const CLI::ParseError& error) {
      const std::vector<CLI::App*> begun = app_.get_subcommands();
      detail::fail<std::invalid_argument>(error.what(), " (see bloomery ",
                                          begun.empty() ? "" : begun.front()->get_name() + ' ',
                                          "--help)");
    }
    return chosen_(given_);
  }

 private:
  using action = exit_status (*)(const arguments&);

  /// Begins a subcommand; the members below add to the latest one.
  void command(const std::string& name, action act, const std::string& summary,
               const std::string& details, const std::string& example) {
    latest_ = app_.add_subcommand(name, summary);
    latest_->footer(details + "\n\nExample:\n  " + example);
    latest_->callback([this, act] { chosen_ = act; });
  }

  void operand(const std::string& name, std::string& into, const std::string& help) {
    latest_->add_option(name, into, help)->type_name("")->required();
  }

  void file_or_url() {
    operand("FILE", given_.filter.name, "The filter: a file, or redis://HOST:PORT/NAME");
  }

  void keys() {
    latest_->add_option("KEYS", given_.inputs, "Files with one key a line; - or none: stdin")
        ->type_name("");
  }

  template <class Value, std::invocable<const std::string&> Parse>
  CLI::Option* option(const std::string& name, const std::string& value_name, Value& into,
                      Parse parse, const std::string& help) {
    const auto store = [name, &into, parse](const std::string& text) {
      try {
        into = parse(text);
      } catch (const std::invalid_argument& error) {
        throw CLI::ValidationError(name, error.what());
      }
    };
    return latest_->add_option_function<std::string>(name, store, help)->type_name(value_name);
  }

  template <class Value>
  void choice(const std::string& name, Value& into, const std::map<std::string, Value>& values,
              const std::string& help) {
    const auto look_up = [values](const std::string& text) { return values.at(text); };
    option(name, "WORD", into, look_up, help)->check(CLI::IsMember(values));
  }

  CLI::Option* capacity(const std::string& help) {
    return option("--capacity", "N", given_.capacity, parse_count, help);
  }

  CLI::Option* error_rate(const std::string& help) {
    return option("--error-rate", "P", given_.error_rate, parse_rate, help);
  }

  void foreign_formats() {
    choice("--format", given_.filter.format,
           {{"native", file_format::native},
            {"guava", file_format::guava},
            {"parquet", file_format::parquet}},
           "The file's format (default: native)");
    choice("--key-type", given_.filter.keys,
           {{"string", key_type::string}, {"int", key_type::int32}, {"long", key_type::int64}},
           "For guava and parquet, which do not record it (default: string)");
  }

  void define_create() {
    command("create", create, "Make an empty filter",
            "The compact and scalable kinds grow; the others need --capacity. The compact and\n"
            "counting kinds can delete. A window remembers the latest N keys. 'bloomery plan'\n"
            "compares them all.",
            "bloomery create seen.bloom --kind blocked --capacity 10M --error-rate 0.1%");
    file_or_url();
    const std::vector<std::string_view> kinds = kind_names();
    const std::vector<std::string> names(kinds.begin(), kinds.end());
    latest_->add_option("--kind", given_.kind, "The kind of filter (default: scalable)")
        ->type_name("WORD")
        ->check(CLI::IsMember(names));
    capacity("Keys to make room for; if it grows, at first (default: 100k)");
    error_rate("The share of absent keys that may test present (default: 1%)");
    option("--seed", "S", given_.salt, parse_seed, "A number, or random (default: 0)");
    latest_->add_flag("--force", given_.force, "Replace FILE if it exists");
    foreign_formats();
  }

  void define_key_commands() {
    command("add", add, "Put keys into a filter",
            "A file gets all of the keys or, after an error, none. Commands that change the same\n"
            "file take turns.",
            "bloomery add seen.bloom monday.txt tuesday.txt");
    file_or_url();
    keys();
    foreign_formats();

    command("remove", remove, "Take keys out of a compact or counting filter",
            "Remove only what was added: removing a false positive can lose other keys.",
            "echo spam.example | bloomery remove blocklist.bloom");
    file_or_url();
    keys();

    command("query", query, "Print the lines that may be in a filter",
            "Exits with 0 if some line was selected, 1 if none was, and 2 on trouble.",
            "bloomery query --absent seen.bloom candidates.txt > new.txt");
    file_or_url();
    keys();
    latest_->add_flag("--absent", given_.absent, "Select the lines that are certainly not in it");
    latest_->add_flag("--count", given_.count, "Print only the number of selected lines");
    foreign_formats();
  }

  void define_dedup() {
    command("dedup", dedup, "Print each line the first time it is seen",
            "The error rate is the share of new lines that it may drop, taking them for repeats.\n"
            "The state is saved when the input ends or the command is told to stop, and is left\n"
            "as it was if a line cannot be read or written.",
            "tail -f urls.log | bloomery dedup --state seen.bloom");
    keys();
    latest_->add_option("--state", given_.state, "Carry on from this filter, made if missing")
        ->type_name("FILE");
    error_rate("The share of new lines that it may drop (default: 1e-6)");
    option("--window", "N", given_.window, parse_count,
           "Remember only the last N lines, in fixed memory");
  }

  void define_reshaping() {
    command("merge", merge, "Write the union of filters",
            "The filters must have one kind and seed and, unless they grow, one size.",
            "bloomery merge all.bloom east.bloom west.bloom");
    operand("OUT", given_.filter.name, "The file to write; it may be one of IN");
    latest_->add_option("IN", given_.inputs, "Filter files")->type_name("")->required();
    latest_->add_flag("--force", given_.force, "Replace OUT even if it is not one of IN");

    command(
        "fold", fold, "Shrink a filter that was made too large",
        "No key is lost, but little room is left for more. Compact, scalable and window filters\n"
        "do not fold.",
        "bloomery fold blocklist.bloom --error-rate 1%");
    operand("FILE", given_.filter.name, "The filter file, which is replaced");
    error_rate("The rate to stay within (default: the filter's own)");
  }

  void define_reports() {
    command("info", info, "Show a filter's kind, parameters, fill and current error rate",
            "The number of keys and the current error rate are estimated from the fill.",
            "bloomery info --json seen.bloom | jq .estimated_keys");
    file_or_url();
    latest_->add_flag("--json", given_.json, "Print one JSON object");
    foreign_formats();

    command("verify", verify, "Check every byte of a filter file",
            "Exits with 0 if the file is whole, and with 2 if not.", "bloomery verify seen.bloom");
    operand("FILE", given_.filter.name, "The filter file");

    command("plan", plan, "Compare the kinds by memory and probes",
            "Probes and cache lines are the most that a lookup reads. The kinds that grow are\n"
            "shown before they do.",
            "bloomery plan --capacity 1e9 --error-rate 0.1%");
    capacity("The number of keys")->required();
    error_rate("The share of absent keys that may test present")->required();
  }

  void define_transfers() {
    const std::string url_help = "redis://HOST:PORT/NAME";
    command("push", push, "Copy a filter file to Redis",
            "It replaces any filter of that name; readers see the old one or the new one, whole.",
            "bloomery push blocklist.bloom redis://cache.example:6379/blocklist");
    operand("FILE", given_.filter.name, "The filter file");
    operand("URL", given_.url, url_help);

    command("pull", pull, "Copy a filter from Redis to a file",
            "The copy holds every key that had been added when the command began.",
            "bloomery pull redis://cache.example:6379/blocklist blocklist.bloom");
    operand("URL", given_.url, url_help);
    operand("FILE", given_.filter.name, "The file to write or replace");
  }

  CLI::App app_{"Builds, inspects and uses Bloom filters.", "bloomery"};
  CLI::App* latest_ = nullptr;
  arguments given_;
  action chosen_ = nullptr;
};

}  // namespace
}  // namespace bloomery::cli

int main(int argc, char** argv) {
  using namespace bloomery::cli;
  prepare_process();
  try {
    std::for_each(argv, argv + argc, hide_credentials);
    return static_cast<int>(command_line().run(argc, argv));
  } catch (const std::bad_alloc&) {
    complain("there is not enough memory for the filter; 'bloomery plan' shows what each takes");
  } catch (const std::exception& error) {
    complain(error.what());
  }
  return static_cast<int>(exit_status::trouble);
}

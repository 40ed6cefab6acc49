// The command line: its grammar and help, and the way from an error to the exit status.
#include <algorithm>
#include <concepts>
#include <functional>
#include <map>
#include <new>
#include <sstream>
#include <stdexcept>
#include <string>
#include <utility>

#include <CLI/CLI.hpp>

#include "bloomery/any_filter.hpp"
#include "bloomery/error.hpp"
#include "commands/commands.hpp"
#include "input/numbers.hpp"
#include "terminal/console.hpp"
#include "terminal/manuals.hpp"

namespace bloomery::cli {
namespace {

/// "5m" has always been five million, but may be meant as five minutes.
std::uint64_t parse_window(const std::string& text) {
  const bool looks_like_time =
      !text.empty() && std::string_view("smhd").find(text.back()) != std::string_view::npos;
  const std::string hint = "--window counts lines; for a time, use --ttl " + text;
  if (looks_like_time && !text.ends_with('m')) throw std::invalid_argument(hint);
  const std::uint64_t lines = parse_count(text);
  if (looks_like_time) warn(text, " is ", lines, " here: ", hint);
  return lines;
}

class command_line {
 public:
  command_line() {
    app_.set_version_flag("--version", "bloomery " BLOOMERY_CLI_VERSION);
    app_.require_subcommand(0, 1);
    app_.footer(
        "Each INPUT is a file with one record a line, plain or packed with gzip or zstd; none, or "
        "-, is\n"
        "standard input. Numbers may be typed as 1e6, 10M or 0.1%, and durations as 500ms, 10s,\n"
        "5m, 24h or 7d. The exit status is 0 for success, 1 if query selects no line, and 2 for\n"
        "trouble.\n\n"
        "Example:\n  bloomery create seen.bloom\n  bloomery add seen.bloom urls.txt\n"
        "  bloomery query seen.bloom candidates.txt");
    define_create();
    define_key_commands();
    define_dedup();
    define_reshaping();
    define_reports();
    define_transfers();
    define_help();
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
  using action = std::function<exit_status(const arguments&)>;

  /// Begins a subcommand; the members below add to the latest one.
  void command(const std::string& name, const action& act, const std::string& summary,
               const std::string& details, const std::string& example) {
    names_.push_back(name);
    latest_ = app_.add_subcommand(name, summary);
    latest_->footer(details + "\n\nExample:\n  " + example);
    latest_->callback([this, act] { chosen_ = act; });
  }

  template <class Value>
  CLI::Option* operand(const std::string& name, Value& into, const std::string& help) {
    return latest_->add_option(name, into, help)->type_name("")->required();
  }

  void file_or_url() {
    operand("FILE", given_.filter.name, "The filter: a file, or redis[s]://HOST[:PORT]/NAME");
  }

  void keys() {
    operand("INPUT", given_.inputs, "Files with one record a line; - or none: stdin")
        ->required(false);
    record_format& form = given_.records;
    const auto as_pointer = [](const std::string& text) {
      if (text.empty() || text.starts_with('/')) return text;
      throw std::invalid_argument("a JSON pointer begins with a slash, as in /" + text);
    };
    CLI::Option* const field =
        option("--field", "N", form.field, "The key is field N, counted from 1", parse_count);
    const auto table = [&](const std::string& name, const std::string& help) {
      const auto store = [&form, name](const std::vector<std::string>& columns) {
        form.columns = columns;
        form.tsv = name == "--tsv";
      };
      return latest_->add_option_function<std::vector<std::string>>(name, store, help)
          ->type_name("COLUMN")
          ->allow_extra_args(false)
          ->excludes(field);
    };
    CLI::Option* const csv =
        table("--csv", "The key is the CSV column with this name or number; repeat it for several");
    CLI::Option* const tsv =
        table("--tsv", "The same between tabs, where quotes are text")->excludes(csv);
    latest_->add_flag("--no-header", form.no_header, "The table's first row is a record");
    option("--json-key", "POINTER", form.pointer,
           "The key is this value of JSON Lines, such as /user/id", as_pointer)
        ->excludes(field, csv, tsv);
    option("--delimiter", "C", form.delimiter,
           "Between fields: one byte, or tab (default: blanks; for CSV, what its header has)",
           parse_delimiter);
    option("--comment", "TEXT", form.comment, "Pass over comments that begin with this");
    latest_
        ->add_flag("-z,--zero-terminated", form.nul_separated,
                   "Records end in NUL, here and in the output")
        ->excludes(csv, tsv);
    latest_->add_flag("--skip-bad", given_.skip_bad, "Report bad records, and go on");
  }

  CLI::Option* checkpoint() {
    return option("--checkpoint", "TIME", given_.checkpoint,
                  "Save this often if anything changed, and when told to stop", parse_duration);
  }

  CLI::Option* ttl(const std::string& help) {
    return option("--ttl", "TIME", given_.ttl, help, parse_duration);
  }

  void expire() {
    option("--expire", "TIME", given_.filter.expires_in,
           "Have Redis delete the whole filter after this long", parse_duration);
  }

  void ignore_case() {
    latest_->add_flag("--ignore-case", given_.ignore_case,
                      "A to Z count as a to z; a new filter records it for good");
  }

  void offset() {
    const auto parse = [](const std::string& text) { return text == "0" ? 0 : parse_count(text); };
    option("--offset", "N", given_.filter.offset,
           "The byte at which the filter begins, as in a Parquet file", parse);
  }

  template <class Value, std::invocable<const std::string&> Parse = std::identity>
  CLI::Option* option(const std::string& name, const std::string& value_name, Value& into,
                      const std::string& help, Parse parse = {}) {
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
  CLI::Option* choice(const std::string& name, Value& into,
                      const std::map<std::string, Value>& values, const std::string& help) {
    const auto look_up = [values](const std::string& text) { return values.at(text); };
    return option(name, "WORD", into, help, look_up)->check(CLI::IsMember(values));
  }

  CLI::Option* capacity(const std::string& help) {
    return option("--capacity", "N", given_.capacity, help, parse_count);
  }

  CLI::Option* error_rate(const std::string& help) {
    return option("--error-rate", "P", given_.error_rate, help, parse_rate);
  }

  CLI::Option* goal(const std::string& help) {
    std::map<std::string, std::optional<optimize_for>> goals;
    for (const optimize_for each : {optimize_for::memory, optimize_for::speed}) {
      goals.emplace(detail::name_of(each), each);
    }
    return choice("--optimize-for", given_.goal, goals, help);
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

  void new_filter() {
    error_rate("The share of absent keys that may test present (default: 1%)");
    option("--seed", "S", given_.salt, "A number, or random (default: 0)", parse_seed);
    ignore_case();
    latest_->add_flag("--force", given_.force, "Replace FILE if it exists");
  }

  void define_create() {
    command(
        "create", create, "Make an empty filter",
        "The compact, scalable and expiring kinds grow; the others need --capacity. The compact\n"
        "and counting kinds can delete. A window remembers the latest N keys, and an expiring\n"
        "filter each key for --ttl. 'bloomery plan' compares them all, and the static kind of\n"
        "'bloomery build'.",
        "bloomery create seen.bloom --kind blocked --capacity 10M --error-rate 0.1%");
    file_or_url();
    const std::vector<std::string_view> kinds = kind_names();
    option("--kind", "WORD", given_.kind, "The kind of filter (default: scalable)")
        ->check(CLI::IsMember(std::vector<std::string>(kinds.begin(), kinds.end())));
    capacity("Keys to make room for; if it grows, at first (default: 100k)");
    new_filter();
    ttl("How long an expiring filter remembers a key");
    goal("Make a compact filter of this form (default for that kind: memory)");
    expire();
    foreign_formats();

    command("build", build, "Make the smallest filter for keys that are all known",
            "It is a static filter: 7.6 bits a key at 1%, and no key can be added later.",
            "bloomery build blocklist.bloom domains.txt --error-rate 0.1%");
    operand("FILE", given_.filter.name, "The file to write");
    keys();
    new_filter();
  }

  void define_key_commands() {
    command("add", add, "Put keys into a filter",
            "Without --checkpoint, a file gets all of the keys or, after an error, none. Commands\n"
            "that change the same file take turns.",
            "bloomery add seen.bloom monday.txt tuesday.txt");
    file_or_url();
    keys();
    checkpoint();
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
    latest_
        ->add_option("--also", given_.also,
                     "A further filter that lines may be in; can be repeated")
        ->type_name("FILE")
        ->allow_extra_args(false);
    foreign_formats();
    offset();
  }

  void define_dedup() {
    command(
        "dedup", dedup, "Print each line the first time it is seen",
        "The error rate is the share of new lines that it may drop, taking them for repeats.\n"
        "The state is saved when the input ends or the command is told to stop. It never holds\n"
        "a line that was not written.",
        "tail -f access.log | bloomery dedup --field 7 --ttl 24h --state seen.bloom --checkpoint "
        "10s");
    keys();
    CLI::Option* const state = option("--state", "FILE", given_.state,
                                      "Carry on from this file or Redis URL, made if missing");
    checkpoint()->needs(state);
    error_rate("The share of new lines that it may drop (default: 1e-6)");
    CLI::Option* const window =
        option("--window", "N", given_.window, "Remember only the last N lines, in fixed memory",
               parse_window);
    CLI::Option* const lifetime =
        ttl("Print a line again once this long has passed since it was printed")->excludes(window);
    goal("Remember the lines in a compact filter of this form")->excludes(window, lifetime);
    ignore_case();
  }

  void out_and_in() {
    operand("OUT", given_.filter.name, "The file to write; it may be one of IN");
    operand("IN", given_.inputs, "Filter files");
    latest_->add_flag("--force", given_.force, "Replace OUT even if it is not one of IN");
  }

  void define_reshaping() {
    command("merge", merge, "Write the union of filters",
            "The filters must have one kind and seed and, unless they grow, one size.",
            "bloomery merge all.bloom east.bloom west.bloom");
    out_and_in();
    error_rate("The rate that filters which grow may add up to (default: twice their own)");
    goal("The form of a compact result (default: that of the first IN)");

    command("intersect", intersect, "Write the filter of the keys that are in all of some filters",
            "The filters must be of one fixed size, kind and seed. The result has more false\n"
            "positives than a filter that was built from only those keys.",
            "bloomery intersect both.bloom east.bloom west.bloom");
    out_and_in();

    command(
        "fold", fold, "Shrink a filter that was made too large",
        "No key is lost, but little room is left for more. The kinds of a fixed size fold, and\n"
        "so do Parquet's filters.",
        "bloomery fold blocklist.bloom --error-rate 1%");
    operand("FILE", given_.filter.name, "The filter file, which is replaced");
    foreign_formats();
    error_rate("The rate to stay within (default: the filter's own)");
  }

  void define_reports() {
    command("info", info, "Show a filter's kind, parameters, fill and current error rate",
            "The number of keys and the current error rate are estimated from the fill.",
            "bloomery info --json seen.bloom | jq .estimated_keys");
    file_or_url();
    latest_->add_flag("--json", given_.json, "Print one JSON object");
    foreign_formats();
    offset();

    command("verify", verify, "Check every byte of a filter file",
            "Exits with 0 if the file is whole, and with 2 if not.", "bloomery verify seen.bloom");
    operand("FILE", given_.filter.name, "The filter file");

    command("plan", plan, "Compare the kinds by memory and probes",
            "Probes and cache lines are the most that a lookup reads. The kinds that grow are\n"
            "shown before they do.",
            "bloomery plan --capacity 1e9 --error-rate 0.1%");
    capacity("The number of keys")->required();
    error_rate("The share of absent keys that may test present")->required();
    goal("The form of the compact filter (default: memory)");
  }

  void define_transfers() {
    const std::string url_help = "redis[s]://HOST[:PORT]/NAME";
    command("push", push, "Copy a filter file to Redis",
            "It replaces any filter of that name; readers see the old one or the new one, whole.",
            "bloomery push blocklist.bloom redis://cache.example:6379/blocklist");
    operand("FILE", given_.filter.name, "The filter file");
    operand("URL", given_.url, url_help);
    expire();

    command("pull", pull, "Copy a filter from Redis to a file",
            "The copy holds every key that had been added when the command began.",
            "bloomery pull redis://cache.example:6379/blocklist blocklist.bloom");
    operand("URL", given_.url, url_help);
    operand("FILE", given_.filter.name, "The file to write or replace");

    command("drop", drop, "Delete a filter from Redis",
            "It also deletes shards that dead clients left, and scans all keys to find those.",
            "bloomery drop redis://cache.example/blocklist");
    operand("URL", given_.url, url_help);
  }

  void define_help() {
    const auto show = [this](const arguments& /*given*/) {
      app_.clear();  // Or its help would be that of the subcommand "help".
      print(man_page_        ? man_page(app_)
            : completion_    ? bash_completion(app_)
            : topic_.empty() ? app_.help()
                             : app_.get_subcommand(topic_)->help(app_.get_name()));
      return exit_status::success;
    };
    command("help", show, "Show the options of a subcommand", "'man bloomery' has them all.",
            "bloomery help dedup");
    operand("SUBCOMMAND", topic_, "Which one; without it they are listed")
        ->required(false)
        ->check(CLI::IsMember(names_).description(""));
    latest_->add_flag("--man", man_page_, "Print the manual page");
    latest_->add_flag("--bash", completion_, "Print the completion for bash");
  }

  CLI::App app_{"Builds, inspects and uses Bloom filters.", "bloomery"};
  CLI::App* latest_ = nullptr;
  arguments given_;
  std::vector<std::string> names_;
  action chosen_;
  std::string topic_;
  bool man_page_ = false;
  bool completion_ = false;
};

}  // namespace

}  // namespace bloomery::cli

int main(int argc, char** argv) {
  using namespace bloomery::cli;
  try {
    prepare_process();
    std::for_each(argv, argv + argc, hide_credentials);
    return static_cast<int>(command_line().run(argc, argv));
  } catch (const std::bad_alloc&) {
    complain("there is not enough memory for the filter; 'bloomery plan' shows what each takes");
  } catch (const std::exception& error) {
    complain(error.what());
  }
  return static_cast<int>(exit_status::trouble);
}

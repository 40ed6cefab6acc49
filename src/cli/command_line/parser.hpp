// A thin layer over the CLI11 argument parser, with just the calls that the grammar needs. CLI11 is
// slow to compile, and this layer keeps it out of all sources but parser.cpp and manuals.cpp.
#pragma once

#include <concepts>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "../commands/commands.hpp"

// NOLINTBEGIN(readability-identifier-naming): these are CLI11's names.
namespace CLI {
class App;
class Option;
}  // namespace CLI
// NOLINTEND(readability-identifier-naming)

namespace bloomery::cli {

/// Refers to an option or operand of a parser, and adds constraints to it. Calls can be chained.
class option_handle {
 public:
  explicit option_handle(CLI::Option* option) : option_(option) {}

  option_handle& required(bool is_required = true);
  option_handle& needs(option_handle other);
  /// Forbids using this option together with any of `others`.
  option_handle& excludes(std::initializer_list<option_handle> others);
  /// Accepts only one of `choices`, which the help and bash completion list.
  option_handle& one_of(const std::vector<std::string>& choices);
  /// Accepts only one of `choices`, without listing them in the help.
  option_handle& one_of_unlisted(const std::vector<std::string>& choices);

 private:
  CLI::Option* option_;
};

/// Adds options and operands to one subcommand. Parsing writes each value to its `target`, which
/// must outlive the parsing. `value_name` is the placeholder in the help, such as N or TIME.
class subcommand_builder {
 public:
  explicit subcommand_builder(CLI::App* subcommand) : subcommand_(subcommand) {}

  /// Adds a required positional argument.
  option_handle add_operand(const std::string& name, std::string& target, const std::string& help);

  /// Adds one or more required positional arguments.
  option_handle add_operands(const std::string& name, std::vector<std::string>& target,
                             const std::string& help);

  option_handle add_flag(const std::string& name, bool& target, const std::string& help);

  /// Adds an option whose value is `parse(text)`. A `std::invalid_argument` from `parse` becomes a
  /// usage error that names the option.
  template <class Value, std::invocable<const std::string&> Parse = std::identity>
  option_handle add_option(const std::string& name, const std::string& value_name, Value& target,
                           const std::string& help, Parse parse = {}) {
    const auto store = [&target, parse](const std::string& text) { target = parse(text); };
    return add_option_callback(name, value_name, store, help);
  }

  /// Adds an option that takes one of the keys of `choices`, and stores that key's value.
  template <class Value>
  option_handle add_choice(const std::string& name, Value& target,
                           const std::map<std::string, Value>& choices, const std::string& help) {
    std::vector<std::string> words;
    words.reserve(choices.size());
    for (const auto& choice : choices) words.push_back(choice.first);
    const auto look_up = [choices](const std::string& word) { return choices.at(word); };
    return add_option(name, "WORD", target, help, look_up).one_of(words);
  }

  /// Adds an option that may be repeated, with one value each time. If the option is used, `store`
  /// is called once with all of the values.
  option_handle add_repeatable_option(
      const std::string& name, const std::string& value_name,
      const std::function<void(const std::vector<std::string>&)>& store, const std::string& help);

 private:
  option_handle add_option_callback(const std::string& name, const std::string& value_name,
                                    const std::function<void(const std::string&)>& store,
                                    const std::string& help);

  CLI::App* subcommand_;
};

/// What the help and the man page say about a subcommand.
struct subcommand_help {
  std::string summary;  ///< One line, without a full stop.
  std::string details;  ///< Printed below the options, with the line breaks given here.
  std::string example;  ///< A shell command.
};

/// Holds the subcommands, and runs the one that the command line names.
class command_parser {
 public:
  using handler = std::function<exit_status(const arguments&)>;

  /// The top-level help shows `description` above the subcommands, and `footer` below them.
  command_parser(const std::string& description, const std::string& footer);
  command_parser(const command_parser&) = delete;
  command_parser& operator=(const command_parser&) = delete;
  ~command_parser();

  subcommand_builder add_subcommand(const std::string& name, const handler& run_subcommand,
                                    const subcommand_help& help);

  /// Parses the command line into the options' targets, and calls the subcommand's handler with
  /// `args`, which holds those targets. For `--help` and `--version`, prints the text instead.
  /// Throws `std::invalid_argument` for a usage error.
  exit_status run(int argc, const char* const* argv, const arguments& args);

  [[nodiscard]] std::vector<std::string> subcommand_names() const;

  /// Returns what `--help` prints for `subcommand`, or for the whole program if the name is empty.
  [[nodiscard]] std::string help_text(const std::string& subcommand);

  /// Returns CLI11's definitions, from which the man page and bash completion are generated.
  [[nodiscard]] const CLI::App& definitions() const { return *app_; }

 private:
  std::unique_ptr<CLI::App> app_;
  handler selected_handler_;  ///< Set during parsing.
};

}  // namespace bloomery::cli

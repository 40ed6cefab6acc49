// Forwards the calls of parser.hpp to CLI11, and translates CLI11's exceptions.
#include "parser.hpp"

#include <sstream>
#include <stdexcept>

#include <CLI/CLI.hpp>

#include "../terminal/console.hpp"
#include "bloomery/error.hpp"

namespace bloomery::cli {

option_handle& option_handle::required(bool is_required) {
  option_->required(is_required);
  return *this;
}

option_handle& option_handle::needs(option_handle other) {
  option_->needs(other.option_);
  return *this;
}

option_handle& option_handle::excludes(std::initializer_list<option_handle> others) {
  for (const option_handle other : others) option_->excludes(other.option_);
  return *this;
}

option_handle& option_handle::one_of(const std::vector<std::string>& choices) {
  option_->check(CLI::IsMember(choices));
  return *this;
}

option_handle& option_handle::one_of_unlisted(const std::vector<std::string>& choices) {
  option_->check(CLI::IsMember(choices).description(""));
  return *this;
}

option_handle subcommand_builder::add_operand(const std::string& name, std::string& target,
                                              const std::string& help) {
  return option_handle(subcommand_->add_option(name, target, help)->type_name("")->required());
}

option_handle subcommand_builder::add_operands(const std::string& name,
                                               std::vector<std::string>& target,
                                               const std::string& help) {
  return option_handle(subcommand_->add_option(name, target, help)->type_name("")->required());
}

option_handle subcommand_builder::add_flag(const std::string& name, bool& target,
                                           const std::string& help) {
  return option_handle(subcommand_->add_flag(name, target, help));
}

option_handle subcommand_builder::add_repeatable_option(
    const std::string& name, const std::string& value_name,
    const std::function<void(const std::vector<std::string>&)>& store, const std::string& help) {
  // By default, CLI11 would take the operands that follow as further values.
  return option_handle(subcommand_->add_option_function<std::vector<std::string>>(name, store, help)
                           ->type_name(value_name)
                           ->allow_extra_args(false));
}

option_handle subcommand_builder::add_option_callback(
    const std::string& name, const std::string& value_name,
    const std::function<void(const std::string&)>& store, const std::string& help) {
  const auto store_or_reject = [name, store](const std::string& text) {
    try {
      store(text);
    } catch (const std::invalid_argument& error) {
      throw CLI::ValidationError(name, error.what());
    }
  };
  return option_handle(subcommand_->add_option_function<std::string>(name, store_or_reject, help)
                           ->type_name(value_name));
}

command_parser::command_parser(const std::string& description, const std::string& footer)
    : app_(std::make_unique<CLI::App>(description, "bloomery")) {
  app_->set_version_flag("--version", "bloomery " BLOOMERY_CLI_VERSION);
  app_->require_subcommand(0, 1);  // `run` reports a missing one, after any unknown argument.
  app_->footer(footer);
}

command_parser::~command_parser() = default;

subcommand_builder command_parser::add_subcommand(const std::string& name,
                                                  const handler& run_subcommand,
                                                  const subcommand_help& help) {
  CLI::App* const subcommand = app_->add_subcommand(name, help.summary);
  subcommand->footer(help.details + "\n\nExample:\n  " + help.example);
  subcommand->callback([this, run_subcommand] { selected_handler_ = run_subcommand; });
  return subcommand_builder(subcommand);
}

exit_status command_parser::run(int argc, const char* const* argv, const arguments& args) {
  try {
    app_->parse(argc, argv);
    if (selected_handler_ == nullptr) throw CLI::RequiredError("A subcommand");
  } catch (const CLI::Success& help_or_version) {
    std::ostringstream text;
    app_->exit(help_or_version, text);
    print(text.str());
    return exit_status::success;
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> parsed = app_->get_subcommands();
    detail::fail<std::invalid_argument>(error.what(), " (see bloomery ",
                                        parsed.empty() ? "" : parsed.front()->get_name() + ' ',
                                        "--help)");
  }
  return selected_handler_(args);
}

std::vector<std::string> command_parser::subcommand_names() const {
  std::vector<std::string> names;
  // An empty predicate selects all subcommands, parsed or not.
  for (const CLI::App* const subcommand : definitions().get_subcommands({})) {
    names.push_back(subcommand->get_name());
  }
  return names;
}

std::string command_parser::help_text(const std::string& subcommand) {
  app_->clear();  // Otherwise CLI11 gives the help of the subcommand that it parsed.
  return subcommand.empty() ? app_->help()
                            : app_->get_subcommand(subcommand)->help(app_->get_name());
}

}  // namespace bloomery::cli

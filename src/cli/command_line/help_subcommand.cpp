// Defines and runs `help`. Unlike the subcommands in commands/, it needs the parser itself.
#include "help_subcommand.hpp"

#include <memory>
#include <string>

#include "../terminal/console.hpp"
#include "manuals.hpp"

namespace bloomery::cli {
namespace {

struct help_options {
  std::string subcommand;  ///< Empty for the top-level help.
  bool man = false;
  bool bash = false;
};

}  // namespace

void define_help(command_parser& parser) {
  const auto options = std::make_shared<help_options>();  // The handler keeps the targets alive.
  const auto print_help = [&parser, options](const arguments& /*args*/) {
    print(options->man    ? man_page(parser)
          : options->bash ? bash_completion(parser)
                          : parser.help_text(options->subcommand));
    return exit_status::success;
  };
  subcommand_builder command = parser.add_subcommand("help", print_help,
                                                     {.summary = "Show the options of a subcommand",
                                                      .details = "'man bloomery' has them all.",
                                                      .example = "bloomery help dedup"});
  command.add_operand("SUBCOMMAND", options->subcommand, "The subcommand; omit it to list them all")
      .required(false)
      .one_of_unlisted(parser.subcommand_names());
  command.add_flag("--man", options->man, "Print the manual page");
  command.add_flag("--bash", options->bash, "Print the completion script for bash");
}

}  // namespace bloomery::cli

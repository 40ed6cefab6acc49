// Walks CLI11's subcommands and options, and writes them as roff and as a bash `case` statement.
#include "manuals.hpp"

#include <CLI/CLI.hpp>
#include <boost/algorithm/string/replace.hpp>

#include "bloomery/error.hpp"

namespace bloomery::cli {
namespace {

/// Escapes `plain` for roff, and ends it with a newline. Each line starts with the zero-width `\&`,
/// so that roff takes no line for a request.
std::string to_roff(const std::string& plain) {
  std::string roff = "\\&" + boost::replace_all_copy(plain, "\\", "\\e");
  boost::replace_all(roff, "-", "\\-");
  boost::replace_all(roff, "'", "\\(aq");
  boost::replace_all(roff, "\n", "\n\\&");
  boost::replace_all(roff, "\n\\&\n", "\n.PP\n");  // An empty line begins a paragraph.
  return roff + '\n';
}

/// Returns the man page's subsection for `subcommand`: its usage, description and options.
std::string man_subsection(const CLI::App& subcommand) {
  std::string usage = subcommand.get_name() + " [OPTIONS]";
  std::string options;
  for (const CLI::Option* const option : subcommand.get_options()) {
    if (option == subcommand.get_help_ptr()) continue;
    const std::string name = option->get_name(/*positional=*/false, /*all_options=*/true);
    if (option->get_positional()) usage += ' ' + CLI::Formatter().make_option_usage(option);
    const std::string value = boost::replace_all_copy(option->get_type_name(), ",", ", ");
    const bool takes_value = !option->get_positional() && option->get_expected_min() != 0;
    options +=
        detail::text(".TP\n.B ", to_roff(takes_value ? detail::text(name, ' ', value) : name),
                     to_roff(option->get_description()));
  }
  return detail::text(".SS ", to_roff(usage),
                      to_roff(subcommand.get_description() + ".\n" + subcommand.get_footer()),
                      options);
}

/// Returns "A B" for an option that the help shows as "WORD:{A,B}", and "" for any other option.
std::string choices_of(const CLI::Option& option) {
  const std::string type = option.get_type_name();
  const std::size_t brace = type.find('{');
  if (brace == std::string::npos) return "";
  return boost::replace_all_copy(type.substr(brace + 1, type.size() - brace - 2), ",", " ");
}

/// Returns the `case` branches for `subcommand`, which match "SUBCOMMAND PREVIOUS_WORD WORD". One
/// branch completes each option's choices, and the last completes the names of the options.
std::string completion_branches(const CLI::App& subcommand) {
  std::string branches;
  std::string long_names;
  for (const CLI::Option* const option : subcommand.get_options()) {
    for (const std::string& name : option->get_lnames()) long_names += " --" + name;
    if (const std::string choices = choices_of(*option); !choices.empty()) {
      branches += detail::text("    '", subcommand.get_name(), ' ', option->get_name(),
                               " '*) words='", choices, "' ;;\n");
    }
  }
  return detail::text(branches, "    '", subcommand.get_name(), " '*' -'*) words='", long_names,
                      "' ;;\n");
}

}  // namespace

std::string man_page(const command_parser& parser) {
  const CLI::App& program = parser.definitions();
  std::string page =
      detail::text(".TH BLOOMERY 1 \"\" \"", program.version(),
                   "\"\n.nh\n.ad l\n.SH NAME\nbloomery \\- ", program.get_description(),
                   "\n.SH SYNOPSIS\n.B bloomery\nSUBCOMMAND [OPTIONS] ...\n.SH DESCRIPTION\n",
                   to_roff(program.get_footer()), ".SH SUBCOMMANDS\n");
  for (const CLI::App* const subcommand : program.get_subcommands({})) {
    page += man_subsection(*subcommand);
  }
  return page;
}

std::string bash_completion(const command_parser& parser) {
  std::string first_words = "--help --version";
  std::string branches;
  for (const CLI::App* const subcommand : parser.definitions().get_subcommands({})) {
    first_words += ' ' + subcommand->get_name();
    branches += completion_branches(*subcommand);
  }
  return detail::text(
      R"sh(# Completion for bloomery. Anything that is not listed here is completed as a file name.
_bloomery() {
  local word=${COMP_WORDS[COMP_CWORD]} words=
  case "${COMP_WORDS[1]} ${COMP_WORDS[COMP_CWORD - 1]} $word" in
    "$word ${COMP_WORDS[0]} $word" | 'help help '[!-]* | 'help help ') words=')sh",
      first_words, "' ;;\n", branches, R"sh(  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}
complete -o default -F _bloomery bloomery
)sh");
}

}  // namespace bloomery::cli

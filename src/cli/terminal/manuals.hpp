// The manual page and the completion for bash, made from the definitions of the options.
#pragma once

#include <string>

#include <CLI/CLI.hpp>
#include <boost/algorithm/string/replace.hpp>

#include "bloomery/error.hpp"

namespace bloomery::cli {

/// Lines of roff that print `plain` as it is. Indented lines stay lines.
inline std::string roff(const std::string& plain) {
  std::string lines = "\\&" + boost::replace_all_copy(plain, "\\", "\\e");
  boost::replace_all(lines, "-", "\\-");
  boost::replace_all(lines, "'", "\\(aq");
  boost::replace_all(lines, "\n", "\n\\&");
  boost::replace_all(lines, "\n\\&\n", "\n.PP\n");
  return lines + '\n';
}

/// "A B" for an option whose value is shown as "WORD:{A,B}", and empty for any other.
inline std::string choices_of(const CLI::Option& option) {
  const std::string type = option.get_type_name();
  const std::size_t open = type.find('{');
  if (open == std::string::npos) return "";
  return boost::replace_all_copy(type.substr(open + 1, type.size() - open - 2), ",", " ");
}

[[nodiscard]] inline std::string man_page(const CLI::App& program) {
  std::string page =
      detail::text(".TH BLOOMERY 1 \"\" \"", program.version(),
                   "\"\n.nh\n.ad l\n.SH NAME\nbloomery \\- ", program.get_description(),
                   "\n.SH SYNOPSIS\n.B bloomery\nSUBCOMMAND [OPTIONS] ...\n.SH DESCRIPTION\n",
                   roff(program.get_footer()), ".SH SUBCOMMANDS\n");
  for (const CLI::App* const command : program.get_subcommands({})) {
    std::string usage = command->get_name() + " [OPTIONS]";
    std::string options;
    for (const CLI::Option* const each : command->get_options()) {
      if (each == command->get_help_ptr()) continue;
      const std::string name = each->get_name(false, true);
      if (each->get_positional()) usage += ' ' + CLI::Formatter().make_option_usage(each);
      const std::string value = boost::replace_all_copy(each->get_type_name(), ",", ", ");
      const bool takes_value = !each->get_positional() && each->get_expected_min() != 0;
      options += detail::text(".TP\n.B ", roff(takes_value ? detail::text(name, ' ', value) : name),
                              roff(each->get_description()));
    }
    page += detail::text(".SS ", roff(usage),
                         roff(command->get_description() + ".\n" + command->get_footer()), options);
  }
  return page;
}

[[nodiscard]] inline std::string bash_completion(const CLI::App& program) {
  std::string names = "--help --version";
  std::string cases;
  for (const CLI::App* const command : program.get_subcommands({})) {
    names += ' ' + command->get_name();
    std::string flags;
    for (const CLI::Option* const each : command->get_options()) {
      for (const std::string& name : each->get_lnames()) flags += " --" + name;
      if (const std::string choices = choices_of(*each); !choices.empty()) {
        cases += detail::text("    '", command->get_name(), ' ', each->get_name(), " '*) words='",
                              choices, "' ;;\n");
      }
    }
    cases += detail::text("    '", command->get_name(), " '*' -'*) words='", flags, "' ;;\n");
  }
  return detail::text(
      R"sh(# Completion for bloomery. What it has no words for is completed as a file.
_bloomery() {
  local word=${COMP_WORDS[COMP_CWORD]} words=
  case "${COMP_WORDS[1]} ${COMP_WORDS[COMP_CWORD - 1]} $word" in
    "$word ${COMP_WORDS[0]} $word" | 'help help '[!-]* | 'help help ') words=')sh",
      names, "' ;;\n", cases, R"sh(  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}
complete -o default -F _bloomery bloomery
)sh");
}

}  // namespace bloomery::cli

// The entry point of the `bloomery` command. Runs the subcommand, and turns any exception into one
// line on standard error and exit status 2.
#include <algorithm>
#include <exception>
#include <new>

#include "command_line/grammar.hpp"
#include "commands/commands.hpp"
#include "terminal/console.hpp"
#include "terminal/process_setup.hpp"
#include "terminal/sanitize.hpp"

int main(int argc, char** argv) {
  using namespace bloomery::cli;
  try {
    prepare_process();
    std::for_each(argv, argv + argc, register_credentials);
    return static_cast<int>(run_command_line(argc, argv));
  } catch (const std::bad_alloc&) {
    print_error("there is not enough memory for the filter; 'bloomery plan' shows what each takes");
  } catch (const std::exception& error) {
    print_error(error.what());
  }
  return static_cast<int>(exit_status::trouble);
}

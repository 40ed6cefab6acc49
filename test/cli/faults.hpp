// Runs a command with a fault in one of its system calls.
#pragma once

#include <string>

#include "process.hpp"

namespace bloomery::test {

/// `fault` is what follows `inject=` for strace. LeakSanitizer does not run under a tracer.
inline words with_fault(const std::string& fault, words command) {
  command.insert(command.begin(), {"env", "ASAN_OPTIONS=detect_leaks=0", "strace", "-o",
                                   "/dev/null", "-e", "inject=" + fault});
  return command;
}

}  // namespace bloomery::test

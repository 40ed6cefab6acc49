// The exceptions that report unusable input.
#pragma once

#include <cstdint>
#include <stdexcept>

namespace bloomery::cli {

/// Reports an error in the input. Unless the error is a `bad_record`, reading cannot continue.
struct bad_input : std::invalid_argument {
  using std::invalid_argument::invalid_argument;

  /// The line on which the faulty record begins, from 1, or zero if no single line is at fault.
  std::uint64_t line = 0;
};

/// Reports an error that is confined to one record, which `--skip-bad` would skip.
struct bad_record : bad_input {
  using bad_input::bad_input;
};

}  // namespace bloomery::cli

// The fixture of the end-to-end tests: the installed command in a directory of its own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include <boost/test/unit_test.hpp>

#include "process.hpp"
#include "support/files.hpp"

namespace bloomery::test {

struct outcome {
  int status;
  std::string out;
  std::string error;
};

/// The keys `url_key(first)` and on, one to a line.
[[nodiscard]] std::string lines(std::size_t count, std::uint64_t first = 0);

void check_has(const std::string& text, std::initializer_list<std::string_view> parts);

struct shell {
  /// The program and its arguments.
  [[nodiscard]] static words bloomery(words arguments);

  /// Its standard error goes where `errors` reads.
  [[nodiscard]] process start(const words& arguments, const handle& in, const handle& out) const;
  [[nodiscard]] std::string errors() const { return contents_of(streams / "error"); }

  [[nodiscard]] outcome run_program(const words& command, std::string_view input) const;
  [[nodiscard]] outcome run(const words& arguments, std::string_view input = "") const {
    return run_program(bloomery(arguments), input);
  }

  /// Requires success without a warning, and returns the output.
  std::string ok(const words& arguments, std::string_view input = "") const;

  /// Checks that the command fails with one line, which has each of `parts` in it.
  void refused(const words& arguments, std::initializer_list<std::string_view> parts,
               std::string_view input = "") const;

  /// How many of the lines may be in the filter.
  [[nodiscard]] std::size_t found(const std::string& filter, std::string_view input) const;

  scratch_directory here;
  scratch_directory streams;
  handle nothing{"/dev/null", O_RDWR};
};

}  // namespace bloomery::test

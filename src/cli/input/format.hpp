// What the command line says about the records of its input, and where their keys are.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace bloomery::cli {

/// Puts some bytes at the front of the span and returns how many: zero only at the end.
using text_source = std::function<std::size_t(std::span<char>)>;

using key_batch = std::span<const std::string_view>;

/// No more of the input can be read.
struct bad_input : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
  std::uint64_t line = 0;  ///< Where the record begins, from 1; zero if no one line is at fault.
};

/// One record has no key, and those after it may be sound.
struct bad_record : bad_input {
  using bad_input::bad_input;
};

/// With none of `field`, `columns` and `pointer`, a record is its own key.
struct record_format {
  std::optional<std::uint64_t> field{};
  std::vector<std::string> columns{};  ///< Of a table, by name or by number.
  std::optional<std::string> pointer{};
  std::optional<char> delimiter{};
  std::string comment{};  ///< What begins a comment; nothing does if it is empty.
  bool tsv = false;       ///< The table has tabs by default, and no quoting.
  bool no_header = false;
  bool nul_separated = false;
  /// Keys are signed integers of so many bits; strings if zero.
  unsigned integer_bits = 0;

  [[nodiscard]] char terminator() const noexcept { return nul_separated ? '\0' : '\n'; }
};

inline bool is_column_number(std::string_view column) {
  return !column.empty() && column.find_first_not_of("0123456789") == std::string_view::npos;
}

}  // namespace bloomery::cli

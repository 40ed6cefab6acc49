// What the command line says about the records of its input, and where their keys are.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace bloomery::cli {

/// Puts some bytes at the front of the span and returns how many: zero only at the end.
using text_source = std::function<std::size_t(std::span<char>)>;

using key_batch = std::span<const std::string_view>;

/// With none of `field`, `column` and `pointer`, a record is its own key.
struct record_format {
  std::optional<std::uint64_t> field{};
  std::optional<std::string> column{};
  std::optional<std::string> pointer{};
  std::optional<char> delimiter{};
  bool nul_separated = false;
  /// Keys are signed integers of so many bits; strings if zero.
  unsigned integer_bits = 0;

  [[nodiscard]] char terminator() const noexcept { return nul_separated ? '\0' : '\n'; }
};

}  // namespace bloomery::cli

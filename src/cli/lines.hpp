// Splits bytes into keys, one to a line.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace bloomery::cli {

inline constexpr std::size_t max_key_bytes = std::size_t{16} << 20;

using key_batch = std::span<const std::string_view>;

/// Puts some bytes at the front of the span and returns how many: zero only at the end.
using text_source = std::function<std::size_t(std::span<char>)>;

/// A line that cannot be a key.
class line_error : public std::runtime_error {
 public:
  line_error(std::uint64_t number, const std::string& reason)
      : std::runtime_error(reason), line(number) {}

  std::uint64_t line;  ///< From 1.
};

/// A key is a line's exact bytes, less its LF or CRLF. Empty lines and a leading UTF-8 byte-order
/// mark are skipped. Memory is bounded by the longest line.
class line_reader {
 public:
  explicit line_reader(text_source source);

  /// The next keys, valid until the next call; none at the end. It asks the source for more only
  /// while it has no key to give. A line with a NUL byte, or past `max_key_bytes`, throws
  /// `line_error` once the keys before it have been given.
  [[nodiscard]] key_batch next();

  /// The number of the line on which a key of the latest batch stands.
  [[nodiscard]] std::uint64_t line_of(std::string_view key) const;

 private:
  void read_more();
  void split_lines();
  [[nodiscard]] std::string_view key_in(std::string_view line) const;
  void check_length(std::size_t key_bytes) const;

  text_source source_;
  std::vector<char> buffer_;
  std::vector<std::string_view> keys_;
  std::size_t line_start_ = 0;  ///< Of the first line that has not been given.
  std::size_t searched_ = 0;    ///< That line has no LF before this.
  std::size_t filled_ = 0;
  std::uint64_t line_ = 1;
  bool ended_ = false;
  bool at_nul_ = false;
};

}  // namespace bloomery::cli

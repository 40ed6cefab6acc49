// Splits bytes into records, and gives them with their keys.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>

#include "format.hpp"

namespace bloomery::cli {

inline constexpr std::size_t max_record_bytes = std::size_t{16} << 20;

struct record_batch {
  key_batch keys{};
  key_batch records{};  ///< One for each key, less its line ending.
  /// What a table's output begins with, line ending and all. It comes in a batch of its own.
  std::string_view header{};
  /// The records whose key is empty: those repeat nothing, and no filter has them. They lie in one
  /// buffer with `records`, so their addresses give their order among those.
  key_batch unkeyed{};
  /// With a header: is the same for two tables if their rows can stand under either.
  std::string_view columns{};
};

struct record_listener {
  using remark = std::function<void(std::uint64_t line, std::string_view reason)>;

  /// Gets the records of each read before the source is asked for more.
  std::function<void(const record_batch&)> use;
  /// Is told why a line may not have been read as it was meant: a constant, maybe more than once.
  remark doubt;
  /// If there is one, a `bad_record` is passed over.
  remark skip{};
};

/// A line ends in LF or CRLF. Empty lines, comments and the UTF-8 byte-order mark of each joined
/// file are skipped. Memory is bounded by the longest record. Throws `bad_input`, once the records
/// before the fault have been given.
void read_records(const text_source& source, const record_format& format,
                  const record_listener& listener);

}  // namespace bloomery::cli

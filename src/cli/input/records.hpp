// The record reader: splits a stream of bytes into records, and delivers them in batches with their
// keys.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "errors.hpp"
#include "format.hpp"
#include "text_source.hpp"

namespace bloomery::cli {

/// A longer record is a bad record.
inline constexpr std::size_t max_record_bytes = std::size_t{16} << 20;

/// Either some consecutive records or a CSV header, never both. The views are valid only during the
/// call that receives the batch.
struct record_batch {
  key_batch keys{};     ///< No key in it is empty.
  key_batch records{};  ///< The record of each key, without its line ending.
  /// The text to print above the records of CSV or TSV: the input's byte-order mark, if any, and
  /// the header with a newline. With `--no-header` there is at most the mark.
  std::string_view header{};
  /// The records whose key is empty. Such a record is never a duplicate, and is in no filter. These
  /// views point into the same buffer as `records`, so addresses give the order of input.
  key_batch unkeyed{};
  /// With a header: its separator and its `normalized_names` (csv_header.hpp). Two inputs with
  /// equal `columns` can be printed under one header.
  std::string_view columns{};
  /// With `record_format::integers`, the value of each key in two's complement. Otherwise empty.
  std::span<const std::uint64_t> integers{};
};

/// The callbacks through which `read_records` delivers its results.
struct record_listener {
  /// Receives a message about the record that begins on `line`, counted from 1.
  using line_callback = std::function<void(std::uint64_t line, std::string_view message)>;

  /// Receives the records of each read before the next read, so output keeps up with a slow pipe.
  std::function<void(const record_batch&)> on_batch;
  /// Receives warnings that a line may not have been read as the user meant. Each message is a
  /// string constant, and may come more than once.
  line_callback on_warning;
  /// Receives the error of each bad record, which is then skipped. If this callback is empty, a bad
  /// record throws `bad_record`.
  line_callback on_bad_record{};
};

/// Reads `source` to its end. A line ends in LF or CRLF, or with `format.nul_separated` in NUL.
/// Empty lines and comments are skipped, and so, except with `nul_separated`, is the UTF-8
/// byte-order mark of each concatenated file. Memory use grows with the longest record, and not
/// with the input. Throws `bad_input` after delivering the records that precede the error.
void read_records(const text_source& source, const record_format& format,
                  const record_listener& listener);

}  // namespace bloomery::cli

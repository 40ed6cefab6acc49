// The interface between the record reader (records.cpp), which splits the input into lines, and the
// parsers that extract a key from a line: a field, CSV or TSV columns, or a JSON value.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>

#include "format.hpp"

namespace bloomery::cli {

/// The number of bytes after the end of a record that a key finder may read. simdjson and
/// `csv_name_screen::count_fields` both read whole SIMD vectors.
inline constexpr std::size_t record_padding = 64;

/// A record as the reader passes it to a key finder.
struct raw_record {
  /// The record without its line ending or a leading byte-order mark.
  std::string_view text;
  /// Space for `text.size() + 1` bytes, in which to build a key that is not a substring of `text`.
  /// The contents last as long as `text`.
  char* scratch;
  /// The line on which the record begins, from 1.
  std::uint64_t line;
  /// Whether a byte-order mark preceded the record, which means that a file began there.
  bool follows_bom;
  /// The size of `text` when the finder last answered `incomplete`, or zero for a new record.
  std::size_t resume_offset;
};

enum class record_status {
  /// The record has a key, which may be empty.
  key,
  /// The line holds no data: it is blank, a comment, a title above a CSV header, or a repeated CSV
  /// header.
  ignored,
  /// The line is the header of a CSV or TSV file.
  header,
  /// The line ends inside a quoted field. The reader appends the next line and calls again.
  incomplete,
  /// The record has no usable key. This is a status and not an exception, because a throw takes as
  /// long as dozens of records, and with `--skip-bad` most of an input may be bad.
  bad,
  /// The record is bad, and where it ends is unknown. The reader drops only its first line.
  malformed,
};

/// What a key finder made of one record.
struct find_result {
  record_status status;
  /// For `key`, the key. For `header`, its `record_batch::columns`. For `bad` and `malformed`, the
  /// error message.
  std::string_view text{};
  /// Why the record may not have been read as the user meant, or empty. A warning is a string
  /// constant, worded to continue a sentence that begins "line 7".
  std::string_view warning{};
};

// The warnings about a key with leading or trailing blanks, which are never trimmed.
inline constexpr std::string_view padded_line_warning =
    "begins or ends in a blank, which is a part of its key; --field 1 takes only the first word of "
    "each line";
inline constexpr std::string_view padded_field_warning =
    "has a key that begins or ends in a blank, which is a part of it";

/// Extracts the keys from the records of one input, which must be passed in order.
class key_finder {
 public:
  virtual ~key_finder() = default;

  /// Parses `record`. Throws `bad_input` if the rest of the input cannot be read either.
  [[nodiscard]] virtual find_result find(const raw_record& record) = 0;

  /// Returns whether the CRs in `line`, which begins a record, are all within quoted values.
  [[nodiscard]] virtual bool quotes_each_cr(std::string_view /*line*/) const { return false; }

  /// Called at the end of the input. Throws `bad_input` for an error that shows only then, such as
  /// a missing CSV header.
  virtual void finish() const {}

 protected:
  /// Returns a `bad` result whose message is the concatenation of `message_parts`. The message is
  /// valid until the next call.
  find_result bad_result(std::initializer_list<std::string_view> message_parts);

 private:
  std::string error_message_;
};

/// Returns the finder for `format`, or null if every whole line is a key.
[[nodiscard]] std::unique_ptr<key_finder> make_key_finder(const record_format& format);

// The finders among which `make_key_finder` chooses. Each has a source file of its name.
[[nodiscard]] std::unique_ptr<key_finder> make_field_key_finder(const record_format& format);
[[nodiscard]] std::unique_ptr<key_finder> make_csv_key_finder(const record_format& format);
[[nodiscard]] std::unique_ptr<key_finder> make_json_key_finder(const record_format& format);

}  // namespace bloomery::cli

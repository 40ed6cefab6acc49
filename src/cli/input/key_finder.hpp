// Finding the key within a record: a field, columns of a table, or a JSON value.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>

#include "format.hpp"

namespace bloomery::cli {

/// So many bytes after a record may be read, as simdjson requires.
inline constexpr std::size_t record_padding = 64;

inline constexpr std::size_t nowhere = std::string_view::npos;

struct record {
  std::string_view text;  ///< Less its line ending and any byte-order mark.
  char* spare;            ///< Room for as many bytes, for a key that is no part of the text.
  std::uint64_t line;
  bool marked;         ///< It came after a byte-order mark, so a file began there.
  std::size_t resume;  ///< Its size when it was last found unfinished, or zero.
};

inline bool is_blank(char each) {
  return each <= ' ' && (each == ' ' || each == '\t' || each == '\r' || each == '\n');
}

inline std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

inline constexpr std::string_view padded_line =
    "begins or ends in a blank, which is a part of its key; --field 1 takes only the first word of "
    "each line";
inline constexpr std::string_view padded_field =
    "has a key that begins or ends in a blank, which is a part of it";

struct finding {
  enum class is {
    /// `text` is the key, which may be empty.
    key,
    blank,
    /// `text` is the same for two headers if their rows can stand under either.
    header,
    /// The record goes on in the next line, and is to be offered again with that.
    unfinished,
    /// The record has no key, and `text` says why. It is no exception, since a throw takes as
    /// long as dozens of records, and with --skip-bad most of an input may be bad.
    bad,
    /// As `bad`, and there is no telling where the record ends.
    malformed,
  };

  is what;
  std::string_view text{};
  /// Why the user may have meant something else: a constant that can follow "line 7".
  std::string_view doubt{};
};

/// Is offered the records of one input in order. It throws `bad_input` if no more can be read.
class key_finder {
 public:
  virtual ~key_finder() = default;

  [[nodiscard]] virtual finding find(const record& next) = 0;
  /// For what only the end of the input shows.
  virtual void finish() const {}

 protected:
  /// A bad record's finding. Its reason is the parts, joined, and lasts until the next call.
  finding bad(std::initializer_list<std::string_view> parts) {
    reason_.clear();
    for (const std::string_view each : parts) reason_ += each;
    return {finding::is::bad, reason_};
  }

 private:
  std::string reason_;
};

[[nodiscard]] std::unique_ptr<key_finder> field_finder(const record_format& format);
[[nodiscard]] std::unique_ptr<key_finder> table_finder(const record_format& format);
[[nodiscard]] std::unique_ptr<key_finder> json_finder(const record_format& format);

}  // namespace bloomery::cli

// Finds keys in plain lines, for `--field` and `--comment`. The key is one field, as awk or cut
// would split the line, or else the whole line up to a trailing comment.
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "characters.hpp"
#include "csv_syntax.hpp"
#include "key_finder.hpp"

namespace bloomery::cli {
namespace {

/// Returns the word at `index`, from 0, where runs of spaces and tabs separate the words. Returns
/// nothing if the line has too few words.
std::optional<std::string_view> word_at(std::uint64_t index, std::string_view line) {
  for (;; --index) {
    while (line.starts_with(' ') || line.starts_with('\t')) line.remove_prefix(1);
    if (line.empty()) return std::nullopt;
    std::string_view word = line.substr(0, line.find(' '));
    word = word.substr(0, word.find('\t'));
    if (index == 0) return word;
    line.remove_prefix(word.size());
  }
}

class field_key_finder final : public key_finder {
 public:
  explicit field_key_finder(record_format format) : format_(std::move(format)) {}

  find_result find(const raw_record& record) override {
    // With a delimiter, blanks belong to the fields, so only a whole line can be a comment.
    const std::string_view line = format_.comment_prefix.empty() || format_.delimiter
                                      ? record.text
                                      : without_trailing_comment(record.text);
    if (line.empty()) return {record_status::ignored};
    if (!format_.field) {
      return {record_status::key, line,
              trimmed(line).size() == line.size() ? "" : padded_line_warning};
    }
    const std::uint64_t index = *format_.field - 1;
    const std::optional<std::string_view> key =
        format_.delimiter ? field_at(index, line, *format_.delimiter) : word_at(index, line);
    if (!key) return bad_result({"field ", std::to_string(index + 1), " is missing"});
    if (format_.delimiter && trimmed(*key).size() != key->size()) {
      return {record_status::key, *key, padded_field_warning};
    }
    return {record_status::key, *key};
  }

 private:
  /// Removes a comment and the blanks before it. A trailing comment must follow a blank, so the #
  /// in a URL does not begin one.
  [[nodiscard]] std::string_view without_trailing_comment(std::string_view line) const {
    for (std::size_t i = 0; (i = line.find(format_.comment_prefix, i + 1)) != npos;) {
      if (is_blank(line[i - 1])) return line.substr(0, line.find_last_not_of(" \t", i - 1) + 1);
    }
    return line;
  }

  record_format format_;
};

}  // namespace

std::unique_ptr<key_finder> make_field_key_finder(const record_format& format) {
  return std::make_unique<field_key_finder>(format);
}

}  // namespace bloomery::cli

// Keys in lines that have no header: a field between blanks or delimiters, or all before a comment.
#include <string>

#include "key_finder.hpp"
#include "rows.hpp"

namespace bloomery::cli {
namespace {

using is = finding::is;

std::optional<std::string_view> word_at(std::uint64_t place, std::string_view line) {
  for (;; --place) {
    while (line.starts_with(' ') || line.starts_with('\t')) line.remove_prefix(1);
    if (line.empty()) return std::nullopt;
    std::string_view word = line.substr(0, line.find(' '));
    word = word.substr(0, word.find('\t'));
    if (place == 0) return word;
    line.remove_prefix(word.size());
  }
}

class fields final : public key_finder {
 public:
  explicit fields(record_format format) : format_(std::move(format)) {}

  finding find(const record& next) override {
    const std::string_view line =
        format_.comment.empty() || format_.delimiter ? next.text : without_comment(next.text);
    if (line.empty()) return {is::blank};
    if (!format_.field) return {is::key, line, trimmed(line) == line ? "" : padded_line};
    const std::uint64_t place = *format_.field - 1;
    const std::optional<std::string_view> key =
        format_.delimiter ? field_at(place, line, *format_.delimiter) : word_at(place, line);
    if (!key) return bad({"field ", std::to_string(place + 1), " is missing"});
    return {is::key, *key, format_.delimiter && trimmed(*key) != *key ? padded_field : ""};
  }

 private:
  /// A comment follows a blank, so the # of a URL begins none.
  [[nodiscard]] std::string_view without_comment(std::string_view line) const {
    for (std::size_t at = 0; (at = line.find(format_.comment, at + 1)) != std::string_view::npos;) {
      if (is_blank(line[at - 1])) return line.substr(0, line.find_last_not_of(" \t", at - 1) + 1);
    }
    return line;
  }

  record_format format_;
};

}  // namespace

std::unique_ptr<key_finder> field_finder(const record_format& format) {
  return std::make_unique<fields>(format);
}

}  // namespace bloomery::cli

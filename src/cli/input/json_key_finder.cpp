// Finds keys in JSON Lines, for `--json-key`, and checks that each line is exactly one JSON value.
//
// simdjson's DOM parser would validate a line in one call, but it rejects numbers that it cannot
// represent, and which numbers those are depends on its version. So the finder uses the On-Demand
// parser, which validates only what is visited, and visits every value.
#include <concepts>
#include <cstdint>
#include <memory>
#include <new>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <simdjson.h>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>

#include "characters.hpp"
#include "json_tokens.hpp"
#include "key_finder.hpp"
#include "number_parsing.hpp"

namespace bloomery::cli {
namespace {

namespace ondemand = simdjson::ondemand;
using simdjson::SUCCESS;

/// Limits the nesting of arrays and objects, and so the recursion of `walk_container`.
constexpr std::size_t max_json_depth = 1024;

static_assert(record_padding >= simdjson::SIMDJSON_PADDING);

/// Splits a JSON Pointer (RFC 6901) into its member names and array indexes, and decodes the
/// escapes `~0` and `~1`. The pointer must be empty or begin with a slash.
std::vector<std::string> split_json_pointer(const std::string& pointer) {
  std::vector<std::string> path;
  if (!pointer.empty())
    boost::split(path, pointer.substr(1), [](char byte) { return byte == '/'; });
  for (std::string& name : path) {
    boost::replace_all(name, "~1", "/");
    boost::replace_all(name, "~0", "~");
  }
  return path;
}

class json_key_finder final : public key_finder {
 public:
  explicit json_key_finder(const record_format& format)
      : pointer_(format.json_pointer.value()), key_path_(split_json_pointer(pointer_)) {
    // This call sets the depth limit. The parser grows to fit each record.
    if (parser_.allocate(record_padding, max_json_depth + 2) != SUCCESS) throw std::bad_alloc();
  }

  /// Flattened because GCC otherwise leaves the short string comparisons as calls, and the linker
  /// may bind those to the unoptimized copies in the command's -O0 sources.
  [[gnu::flatten]] find_result find(const raw_record& record) override {
    record_ = &record;
    key_ = "";
    const std::size_t first_backslash = record.text.find('\\');
    has_escapes_ = first_backslash != npos;
    if (!walk_record(record.text)) return syntax_error_;
    if (has_escapes_ && !has_valid_json_escapes(record.text, first_backslash)) {
      return bad_result({"it is not JSON: a string has an invalid escape"});
    }
    key_ = trimmed(key_);
    if (key_.starts_with('"')) {
      if (!has_escapes_) return {record_status::key, key_.substr(1, key_.size() - 2)};
      if (unescape(key_.data() + 1).get(key_) == SUCCESS) return {record_status::key, key_};
      return bad_result({"the string at ", pointer_, " has half of a surrogate pair"});
    }
    if (key_ == "null") return {record_status::key, ""};
    if (is_json_number(key_) || key_ == "true" || key_ == "false") {
      return {record_status::key, key_};
    }
    return bad_result({"there is no string, finite number or boolean at ", pointer_});
  }

 private:
  // The functions named walk_*, check_* and reject* return whether the record is valid so far. When
  // they return false, `syntax_error_` has been set.

  [[gnu::noinline]] bool reject(std::string_view cause) {
    syntax_error_ = bad_result({"it is not one JSON value on one line: ", cause});
    return false;
  }

  [[gnu::always_inline]] bool check_success(simdjson::error_code error) {
    if (error == SUCCESS) [[likely]] {
      return true;
    }
    // This error usually means pretty-printed JSON, for which simdjson's message would mislead.
    return reject(error == simdjson::INCOMPLETE_ARRAY_OR_OBJECT
                      ? "it does not end in its closing bracket; 'jq -c' turns JSON into JSON Lines"
                      : simdjson::error_message(error));
  }

  /// Validates `line`, apart from its escapes, and sets `key_` if the pointer leads to a value.
  bool walk_record(std::string_view line) {
    ondemand::document document;
    std::string_view token;
    if (!check_success(parser_.iterate(line, line.size() + record_padding).get(document))) {
      return false;
    }
    if (!check_success(document.raw_json_token().get(token))) return false;
    bool has_trailing_text = token.data() + token.size() != line.data() + line.size();
    if (token.starts_with('{') || token.starts_with('[')) {
      if (!walk_container(document, token, 0, true)) return false;
      has_trailing_text = document.current_location().error() == SUCCESS;
    } else {
      if (key_path_.empty()) key_ = token;
      if (!token.starts_with('"') && !check_literal(token)) return false;
    }
    return !has_trailing_text || reject("more follows the first value");
  }

  /// `on_path` says whether the first `depth` elements of `key_path_` lead to `value`.
  [[gnu::always_inline]] bool walk_value(ondemand::value value, std::size_t depth, bool on_path) {
    const std::string_view token = value.raw_json_token();
    if (on_path && depth == key_path_.size()) key_ = token;
    const char first = *token.data();
    if (first == '"') return check_success(value.get_raw_json_string().error());
    if (first == '{' || first == '[') return walk_container(value, token, depth, on_path);
    return check_literal(token);
  }

  /// Walks an array or an object, whose opening bracket is `token`. JSON parsers disagree on
  /// which of two members of one name counts, so a name on the key's path must not repeat.
  template <class Container>
  requires std::same_as<Container, ondemand::value> || std::same_as<Container, ondemand::document>
  [[gnu::flatten]] bool walk_container(Container& container, std::string_view token,
                                       std::size_t depth, bool on_path) {
    if (depth == max_json_depth) {
      return reject("it nests deeper than " + std::to_string(max_json_depth));
    }
    const bool searching = on_path && depth < key_path_.size();
    if (token.starts_with('[')) {
      std::size_t index = 0;
      for (simdjson::simdjson_result<ondemand::value> element : container.get_array()) {
        if (!check_success(element.error())) return false;
        const bool child_on_path = searching && key_path_[depth] == std::to_string(index++);
        if (!walk_value(element.value_unsafe(), depth + 1, child_on_path)) return false;
      }
      return true;
    }
    const char initial = searching && !key_path_[depth].empty() ? key_path_[depth].front() : '"';
    bool found = false;
    for (simdjson::simdjson_result<ondemand::field> parsed : container.get_object()) {
      if (!check_success(parsed.error())) return false;
      ondemand::field member = std::move(parsed).value_unsafe();
      const char first = *member.key().raw();  // It tells most names apart, unless it is an escape.
      const bool child_on_path = (first == initial || first == '\\') && searching &&
                                 name_equals(member.key(), key_path_[depth]);
      if (child_on_path && std::exchange(found, true)) return reject_repeated_name(depth);
      if (!walk_value(member.value(), depth + 1, child_on_path)) return false;
    }
    return true;
  }

  /// Checks an unquoted token. NaN and the infinities are not JSON, but Python writes them.
  [[gnu::always_inline]] bool check_literal(std::string_view token) {
    while (!token.empty() && is_blank(token.back())) token.remove_suffix(1);
    if (is_json_number(token) || token == "true" || token == "false" || token == "null") {
      return true;
    }
    return token == "NaN" || token == "Infinity" || token == "-Infinity" || reject_literal(token);
  }

  [[gnu::noinline]] bool reject_literal(std::string_view token) {
    return reject(invalid_value_message(token, "a value"));
  }

  [[gnu::noinline]] bool reject_repeated_name(std::size_t depth) {
    syntax_error_ = bad_result(
        {"the name '", key_path_[depth], "' is repeated, so ", pointer_, " is ambiguous"});
    return false;
  }

  /// Compares a member's name, after unescaping, with `expected`.
  bool name_equals(ondemand::raw_json_string name, std::string_view expected) {
    if (!has_escapes_) return name.is_equal(expected);
    std::string_view unescaped;
    return unescape(name.raw()).get(unescaped) == SUCCESS && unescaped == expected;
  }

  /// Decodes a string into the record's scratch space, overwriting the previous result.
  simdjson::simdjson_result<std::string_view> unescape(const char* after_opening_quote) {
    auto* out = reinterpret_cast<std::uint8_t*>(record_->scratch);
    return parser_.unescape(reinterpret_cast<const std::uint8_t*>(after_opening_quote), out);
  }

  std::string pointer_;  ///< As the user wrote it, for error messages.
  std::vector<std::string> key_path_;
  ondemand::parser parser_;

  // These describe the current record.
  const raw_record* record_ = nullptr;
  bool has_escapes_ = false;
  /// After the walk, the key's token with its quotes and trailing blanks, or empty if it is
  /// missing.
  std::string_view key_;
  find_result syntax_error_{record_status::bad};
};

}  // namespace

std::unique_ptr<key_finder> make_json_key_finder(const record_format& format) {
  return std::make_unique<json_key_finder>(format);
}

}  // namespace bloomery::cli

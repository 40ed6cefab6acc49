// Keys in JSON Lines.
#include <algorithm>
#include <string>
#include <vector>

#include <simdjson.h>

#include "key_finder.hpp"

namespace bloomery::cli {
namespace {

namespace ondemand = simdjson::ondemand;
using is = finding::is;
using simdjson::SUCCESS;
constexpr std::size_t deepest = 1024;

static_assert(record_padding >= simdjson::SIMDJSON_PADDING);

bool is_digit(char each) { return each >= '0' && each <= '9'; }

/// By RFC 8259's grammar, which has no limit of size. What follows a token is no part of a number.
inline bool is_number(std::string_view token) {
  const char* at = token.data();
  const auto take_digits = [&] {
    const char* const first = at;
    while (is_digit(*at)) ++at;
    return at != first;
  };
  if (*at == '-') ++at;
  if (*at == '0') {
    ++at;
  } else if (!take_digits()) {
    return false;
  }
  if (*at == '.') {
    ++at;
    if (!take_digits()) return false;
  }
  if (*at == 'e' || *at == 'E') {
    at += at[1] == '+' || at[1] == '-' ? 2 : 1;
    if (!take_digits()) return false;
  }
  return at == token.data() + token.size();
}

/// From the backslash `at` on. Half of a surrogate pair is sound here, as it is to Python. A string
/// ends in a quote, so no escape leads past the line.
bool has_sound_escapes(std::string_view line, std::size_t at) {
  const auto is_hex = [](char each) {
    return is_digit(each) || ((each | 0x20) >= 'a' && (each | 0x20) <= 'f');
  };
  while (at != nowhere) {
    const char* const rest = &line[at + 1];
    const bool sound = rest[0] == 'u' ? std::all_of(rest + 1, rest + 5, is_hex)
                                      : std::string_view("\"\\/bfnrt").find(rest[0]) != nowhere;
    if (!sound) return false;
    at += rest[0] == 'u' ? 6 : 2;
    if (line[at] != '\\') at = line.find('\\', at);
  }
  return true;
}

/// Walks all of a record with the on-demand parser, which checks only what it is led through. The
/// DOM parser refuses numbers that it cannot hold, and which those are depends on its version.
class json final : public key_finder {
 public:
  explicit json(const record_format& format) : pointer_(format.pointer.value()) {
    for (std::size_t at = 0; at < pointer_.size(); ++at) {
      if (pointer_[at] == '/') {
        steps_.emplace_back();
      } else if (pointer_.compare(at, 2, "~0") == 0 || pointer_.compare(at, 2, "~1") == 0) {
        steps_.back() += pointer_[++at] == '0' ? '~' : '/';
      } else {
        steps_.back() += pointer_[at];
      }
    }
    if (parser_.allocate(record_padding, deepest + 2) != SUCCESS) throw std::bad_alloc();
  }

  finding find(const record& next) override {
    record_ = &next;
    key_ = "";
    const std::size_t escape = next.text.find('\\');
    has_escapes_ = escape != nowhere;
    if (!walk_record(next.text)) return fault_;
    if (has_escapes_ && !has_sound_escapes(next.text, escape)) {
      return bad({"it is not JSON: a backslash begins no escape"});
    }
    key_ = trimmed(key_);
    if (key_.starts_with('"')) {
      if (!has_escapes_) return {is::key, key_.substr(1, key_.size() - 2)};
      if (unescape(key_.data() + 1).get(key_) == SUCCESS) return {is::key, key_};
      return bad({"the string at ", pointer_, " has half of a surrogate pair"});
    }
    if (key_ == "null") return {is::key, ""};
    if (is_number(key_) || key_ == "true" || key_ == "false") return {is::key, key_};
    return bad({"there is no string, finite number or boolean at ", pointer_});
  }

 private:
  // Each step of the walk returns whether the record is sound so far, and if not sets `fault_`.

  [[gnu::noinline]] bool refuse(std::string_view cause) {
    const bool has_cr = trimmed(record_->text).find('\r') != nowhere;
    fault_ =
        bad({"it is not one JSON value on one line: ", has_cr ? "a CR alone ends no line" : cause});
    return false;
  }

  [[gnu::always_inline]] bool check(simdjson::error_code error) {
    if (error == SUCCESS) [[likely]]
      return true;
    // simdjson's own words for this one would mislead.
    return refuse(error == simdjson::INCOMPLETE_ARRAY_OR_OBJECT
                      ? "it does not end in its closing bracket; 'jq -c' turns JSON into JSON Lines"
                      : simdjson::error_message(error));
  }

  bool walk_record(std::string_view line) {
    ondemand::document whole;
    std::string_view token;
    if (!check(parser_.iterate(line, line.size() + record_padding).get(whole))) return false;
    if (!check(whole.raw_json_token().get(token))) return false;
    bool has_more = token.data() + token.size() != line.data() + line.size();
    if (token.starts_with('{') || token.starts_with('[')) {
      if (!walk(whole, token, 0, true)) return false;
      has_more = whole.current_location().error() == SUCCESS;
    } else {
      if (steps_.empty()) key_ = token;
      if (!token.starts_with('"') && !check_atom(token)) return false;
    }
    return !has_more || refuse("more follows the first");
  }

  /// `on_path` if the first `depth` steps of the pointer lead to this value.
  [[gnu::always_inline]] bool visit(ondemand::value value, std::size_t depth, bool on_path) {
    const std::string_view token = value.raw_json_token();
    if (on_path && depth == steps_.size()) key_ = token;
    if (token.starts_with('{') || token.starts_with('[')) return walk(value, token, depth, on_path);
    if (!token.starts_with('"')) return check_atom(token);
    return check(value.get_raw_json_string().error());
  }

  /// Of several members with one name, the first counts.
  template <class Container>
  requires std::same_as<Container, ondemand::value> || std::same_as<Container, ondemand::document>
  bool walk(Container& value, std::string_view token, std::size_t depth, bool on_path) {
    if (depth == deepest) return refuse("it nests deeper than " + std::to_string(deepest));
    bool seeking = on_path && depth < steps_.size();
    if (token.starts_with('[')) {
      std::size_t index = 0;
      for (simdjson::simdjson_result<ondemand::value> each : value.get_array()) {
        if (!check(each.error())) return false;
        const bool sought = seeking && steps_[depth] == std::to_string(index++);
        seeking &= !sought;
        if (!visit(each.value_unsafe(), depth + 1, sought)) return false;
      }
      return true;
    }
    for (simdjson::simdjson_result<ondemand::field> each : value.get_object()) {
      if (!check(each.error())) return false;
      ondemand::field member = std::move(each).value_unsafe();
      const bool sought = seeking && is_named(member.key(), steps_[depth]);
      seeking &= !sought;
      if (!visit(member.value(), depth + 1, sought)) return false;
    }
    return true;
  }

  /// Python writes the last three words, though JSON has no such numbers.
  [[gnu::always_inline]] bool check_atom(std::string_view token) {
    while (!token.empty() && is_blank(token.back())) token.remove_suffix(1);
    if (is_number(token) || token == "true" || token == "false" || token == "null") return true;
    return token == "NaN" || token == "Infinity" || token == "-Infinity" || refuse_atom(token);
  }

  [[gnu::noinline]] bool refuse_atom(std::string_view token) {
    constexpr std::size_t most_quoted = 40;
    return refuse(std::string("'").append(token.substr(0, most_quoted)).append("' is no value"));
  }

  bool is_named(ondemand::raw_json_string name, std::string_view wanted) {
    if (!has_escapes_) return name.is_equal(wanted);
    std::string_view plain;
    return unescape(name.raw()).get(plain) == SUCCESS && plain == wanted;
  }

  simdjson::simdjson_result<std::string_view> unescape(const char* after_quote) {
    auto* out = reinterpret_cast<std::uint8_t*>(record_->spare);
    return parser_.unescape(reinterpret_cast<const std::uint8_t*>(after_quote), out);
  }

  std::string pointer_;
  std::vector<std::string> steps_;
  ondemand::parser parser_;

  // Of the record at hand.
  const record* record_ = nullptr;
  bool has_escapes_ = false;
  std::string_view key_;  ///< As it is written, with any blanks after it.
  finding fault_{is::bad};
};

}  // namespace

std::unique_ptr<key_finder> json_finder(const record_format& format) {
  return std::make_unique<json>(format);
}

}  // namespace bloomery::cli

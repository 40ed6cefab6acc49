#include "tree/declarations.hpp"

#include <algorithm>
#include <iterator>
#include <locale>
#include <utility>

#include <boost/algorithm/string/join.hpp>

namespace bloomery::test {
namespace {

bool is_word_letter(char letter) {
  return letter == '_' || std::isalnum(letter, std::locale::classic());
}

bool is_word(const std::string& token) { return is_word_letter(token.front()); }

/// Returns the length of the token, comment or other piece of text that begins `code`.
std::size_t piece_length(std::string_view code) {
  const auto up_to = [&](std::string_view end) {
    const std::size_t at = code.find(end, 1);
    return at == std::string_view::npos ? code.size() : at + end.size();
  };
  if (code.starts_with("//") || code.starts_with('#')) {
    std::size_t end = code.find('\n');
    while (end != std::string_view::npos && code[end - 1] == '\\') end = code.find('\n', end + 1);
    return std::min(end, code.size());
  }
  if (code.starts_with("/*")) return up_to("*/");
  if (code.starts_with("[[")) return up_to("]]");
  if (code.starts_with('"')) return up_to("\"");
  for (const std::string_view whole :
       {"::", "...", "&&", "||", "operator()", "operator<<", "operator<=>",
        "operator==", "operator=", "operator|=", "operator&="}) {
    if (code.starts_with(whole)) return whole.size();
  }
  const auto word = std::ranges::find_if_not(code, is_word_letter) - code.begin();
  return std::max<std::size_t>(1, static_cast<std::size_t>(word));
}

/// A recursive-descent reader of one file's tokens.
class declaration_reader {
 public:
  explicit declaration_reader(std::string_view code) : code_(tokenize(code)) {}

  /// Reads up to and including the brace that ends a namespace, or to the end of the file.
  std::vector<declaration> read_namespace(const std::string& inner, bool internal) {
    std::vector<declaration> all;
    while (at_ < code_.size() && !accept("}")) {
      if (!accept("namespace")) {
        read_declaration({.inner_namespace = inner, .internal = internal}, all);
        continue;
      }
      const tokens path = read_name();
      accept("{");
      const bool is_default = path.back() == "bloomery" || path.back() == "redis";
      std::ranges::move(read_namespace(is_default ? "" : path.back(),
                                       internal || std::ranges::count(path, "detail") != 0),
                        std::back_inserter(all));
    }
    return all;
  }

 private:
  [[nodiscard]] bool next_is(std::string_view token) const { return code_.at(at_) == token; }

  bool accept(std::string_view token) {
    if (!next_is(token)) return false;
    ++at_;
    return true;
  }

  void skip_brackets() { at_ = past_brackets(code_, at_); }

  /// Appends the next token to `text`. If that opens a bracket, it appends all up to its end.
  void take(tokens& text, bool angles_are_brackets = true) {
    const bool opens = next_is("(") || next_is("{") || (angles_are_brackets && next_is("<"));
    const std::size_t end = opens ? past_brackets(code_, at_) : at_ + 1;
    while (at_ < end) text.push_back(code_[at_++]);
  }

  /// Reads a name such as `a::b`.
  tokens read_name() {
    tokens name{code_.at(at_++)};
    while (next_is("::")) {
      take(name);
      take(name);
    }
    return name;
  }

  void skip_requires_clause() {
    if (!accept("requires")) return;
    do {
      if (accept("requires")) {
        if (next_is("(")) skip_brackets();
        skip_brackets();
      } else if (next_is("(")) {
        skip_brackets();
      } else {
        read_name();
        if (next_is("<")) skip_brackets();
      }
    } while (accept("&&") || accept("||"));
  }

  /// Skips a constructor's member initializers, which leaves its body.
  void skip_initializers() {
    if (!accept(":")) return;
    do {
      read_name();
      skip_brackets();
    } while (accept(","));
  }

  /// Completes `next`, and adds it to `all` unless it is left out.
  void read_declaration(declaration next, std::vector<declaration>& all) {
    if (accept(";")) return;
    while (next_is("template")) {
      take(next.text);
      take(next.text);
    }
    skip_requires_clause();
    accept("inline");
    if (next_is("class") || next_is("struct")) {
      read_class(next);
    } else if (!read_other(next)) {
      return;
    }
    all.push_back(std::move(next));
  }

  void read_class(declaration& type) {
    bool is_public = next_is("struct");
    take(type.text);
    accept("BOOST_SYMBOL_VISIBLE");
    const tokens name = read_name();
    type.kind = declaration::category::class_type;
    type.name = name.back();
    std::ranges::copy(name, std::back_inserter(type.text));
    if (next_is("<")) take(type.text);
    if (accept(":")) {
      accept("public");
      type.base = read_name().back();
      if (next_is("<")) skip_brackets();
    }
    type.has_body = accept("{");
    std::vector<declaration> hidden;
    while (type.has_body && !accept("}")) {
      if (next_is("public") || next_is("protected") || next_is("private")) {
        is_public = next_is("public");
        at_ += 2;
      } else {
        read_declaration({.internal = type.internal}, is_public ? type.members : hidden);
      }
    }
  }

  /// Reads a function, a variable, an alias, an enumeration or a concept. Returns false if it is
  /// left out.
  bool read_other(declaration& item) {
    const std::string first = code_.at(at_);
    if (first == "concept") item.kind = declaration::category::concept_name;
    while (!next_is(";") && !next_is("=") && !next_is("{") && !next_is(":") && !next_is("(")) {
      if (is_word(code_[at_]) && !item.name.starts_with("operator")) item.name = code_[at_];
      take(item.text);
    }
    if (next_is("(")) return read_function(item) && first != "static_assert";
    if (first == "using" && !next_is("=")) return false;
    // A variable's braces only give it a first value, but an enumeration's are its content.
    if (first != "enum" && next_is("{")) skip_brackets();
    while (!next_is(";")) take(item.text, false);
    return true;
  }

  /// Reads on from a function's parameters. Returns false if the function is deleted.
  bool read_function(declaration& function) {
    function.kind = declaration::category::function;
    while (!next_is(";") && !next_is("{") && !next_is(":") && !next_is("requires")) {
      take(function.text);
    }
    skip_requires_clause();
    skip_initializers();
    while (!next_is(";") && !next_is("{")) take(function.text);
    if (next_is("{")) skip_brackets();
    if (function.text.back() == "default") function.text.resize(function.text.size() - 2);
    return function.text.back() != "delete";
  }

  tokens code_;
  std::size_t at_ = 0;
};

}  // namespace

tokens tokenize(std::string_view code) {
  tokens result;
  while (!code.empty()) {
    const std::string_view piece = code.substr(0, piece_length(code));
    code.remove_prefix(piece.size());
    const bool skipped = std::isspace(piece.front(), std::locale::classic()) ||
                         piece.starts_with("//") || piece.starts_with('#') ||
                         piece.starts_with("[[");
    if (!skipped) result.emplace_back(piece.starts_with("/*") ? placeholder : piece);
  }
  return result;
}

std::string spell(const tokens& code) { return boost::algorithm::join(code, " "); }

std::vector<declaration> declarations_in(std::string_view code) {
  return declaration_reader(code).read_namespace("", false);
}

std::size_t past_brackets(const tokens& code, std::size_t open) {
  const std::string& opening = code.at(open);
  const std::string_view closing = opening == "(" ? ")" : opening == "{" ? "}" : ">";
  std::size_t at = open + 1;
  while (code.at(at) != closing) {
    // A `<` within parentheses or braces may be a comparison, so it nests only in another `<`.
    const bool nests = code[at] == "(" || code[at] == "{" || (code[at] == "<" && opening == "<");
    at = nests ? past_brackets(code, at) : at + 1;
  }
  return at + 1;
}

}  // namespace bloomery::test

// Reads the public declarations out of a header or a synopsis, so that the two can be compared. It
// knows only as much C++ as those use.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace bloomery::test {

/// C++ as a list of tokens, without `//` comments, attributes and preprocessor lines.
using tokens = std::vector<std::string>;

/// The token that stands for a `/* comment */`.
inline constexpr std::string_view placeholder = "/**/";

[[nodiscard]] tokens tokenize(std::string_view code);

/// Returns the tokens with spaces between them.
[[nodiscard]] std::string spell(const tokens& code);

struct declaration {
  enum class category { class_type, concept_name, function, other };

  category kind = category::other;
  std::string name{};
  /// The innermost namespace, such as "layout". It is empty for a member, and in the namespaces
  /// `bloomery` and `bloomery::redis`.
  std::string inner_namespace{};
  /// Whether it is within a namespace `detail`.
  bool internal = false;
  /// All but a body, a base class, a `requires` clause, `inline` and `= default`.
  tokens text{};

  /// For a class: the name of its base class, and its public members if it has a body.
  std::string base{};
  bool has_body = false;
  std::vector<declaration> members{};
};

/// Returns the declarations at namespace scope. Deleted functions and using-declarations are left
/// out.
[[nodiscard]] std::vector<declaration> declarations_in(std::string_view code);

/// Returns the position after the bracket that closes the one at `open`: `(`, `{` or `<`.
[[nodiscard]] std::size_t past_brackets(const tokens& code, std::size_t open);

}  // namespace bloomery::test

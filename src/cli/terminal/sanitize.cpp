// Records the credentials that were on the command line, so that they can be removed from text.
#include "sanitize.hpp"

#include <cstddef>
#include <functional>
#include <iomanip>
#include <set>

#include "bloomery/error.hpp"

namespace bloomery::cli {
namespace {

constexpr std::string_view scheme_separator = "://";

/// Strings of the form "://USER:PASSWORD@". In descending order, so that a string is redacted
/// before any other that is a prefix of it.
std::set<std::string, std::greater<>> registered_credentials;

/// Returns the size of the control character that begins `text`: 1 for C0 or DEL, 2 for C1 in
/// UTF-8, and 0 for any other character. `text` must not be empty.
std::size_t control_character_size(std::string_view text) {
  const auto byte = [text](std::size_t i) { return static_cast<unsigned char>(text[i]); };
  if (byte(0) < 0x20 || byte(0) == 0x7f) return 1;
  return byte(0) == 0xc2 && text.size() > 1 && byte(1) >= 0x80 && byte(1) < 0xa0 ? 2 : 0;
}

}  // namespace

void register_credentials(std::string_view argument) {
  const std::size_t start = argument.find(scheme_separator);
  const std::size_t last_at_sign = argument.rfind('@');  // A password may contain an @ too.
  if (start < last_at_sign && last_at_sign != std::string_view::npos) {
    registered_credentials.emplace(argument.substr(start, last_at_sign + 1 - start));
  }
}

std::string without_credentials(std::string text) {
  for (const std::string& secret : registered_credentials) {
    for (std::size_t i = text.find(secret); i != std::string::npos; i = text.find(secret, i)) {
      text.replace(i, secret.size(), scheme_separator);
    }
  }
  return text;
}

std::string printable(std::string_view text) {
  const std::string redacted = without_credentials(std::string(text));
  std::string result;
  for (std::string_view rest = redacted; !rest.empty();) {
    const std::string_view control = rest.substr(0, control_character_size(rest));
    if (control.empty()) result += rest.front();
    for (const char byte : control) {
      result += detail::text("\\x", std::hex, std::setfill('0'), std::setw(2), byte & 0xff);
    }
    rest.remove_prefix(control.empty() ? 1 : control.size());
  }
  return result;
}

}  // namespace bloomery::cli

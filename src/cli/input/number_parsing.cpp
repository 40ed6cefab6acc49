// Words the error for a value that does not parse.
#include "number_parsing.hpp"

#include <cstddef>

namespace bloomery::cli {

std::string invalid_value_message(std::string_view text, std::string_view expected) {
  constexpr std::size_t max_quoted_bytes = 40;
  std::string message = "'";
  message.append(text.substr(0, max_quoted_bytes));
  if (text.size() > max_quoted_bytes) message.append("...");
  message.append("' is not ").append(expected);
  return message;
}

}  // namespace bloomery::cli

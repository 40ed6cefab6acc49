// Formats error messages, and throws the exceptions that headers raise through `detail::fail`.
#include "bloomery/error.hpp"

#include <locale>
#include <new>
#include <sstream>

namespace bloomery::detail {

std::string format_message(message_parts parts) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  for (const message_part& part : parts) part.print(out);
  return out.str();
}

std::string with_article(std::string_view noun) {
  return text(noun.find_first_of("aeiou") == 0 ? "an " : "a ", noun);
}

void throw_error(std::type_identity<std::invalid_argument> /*type*/, message_parts parts) {
  throw std::invalid_argument(format_message(parts));
}

void throw_error(std::type_identity<std::length_error> /*type*/, message_parts parts) {
  throw std::length_error(format_message(parts));
}

void throw_error(std::type_identity<format_error> /*type*/, message_parts parts) {
  throw format_error(format_message(parts));
}

void throw_bad_alloc() { throw std::bad_alloc(); }

}  // namespace bloomery::detail

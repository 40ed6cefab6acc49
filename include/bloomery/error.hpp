// The library's one exception type, and how every error gets its message.
#pragma once

#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

#include <boost/config.hpp>

namespace bloomery {

/// Stored data is damaged, or was written for another kind of filter, key or hash.
class BOOST_SYMBOL_VISIBLE format_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {

/// Its members are not inlined, since they are most of the code of each message.
struct message_stream {
  [[gnu::noinline]] message_stream() { out.imbue(std::locale::classic()); }
  [[gnu::noinline]] ~message_stream() = default;
  [[nodiscard, gnu::noinline]] std::string text() const { return out.str(); }

  std::ostringstream out;
};

/// The parts, printed one after another.
template <class... Parts>
std::string text(const Parts&... parts) {
  message_stream message;
  (message.out << ... << parts);
  return message.text();
}

/// "a window", or "an expiring".
inline std::string with_article(std::string_view name) {
  return text(name.find_first_of("aeiou") == 0 ? "an " : "a ", name);
}

// A caller that is built with -fno-exceptions lets the library throw, as with the standard
// library. For the same reason, headers leave every `catch` to a function in the library.
[[noreturn]] void throw_in_library(const std::invalid_argument& error);
[[noreturn]] void throw_in_library(const std::length_error& error);
[[noreturn]] void throw_in_library(const format_error& error);
[[noreturn]] void throw_bad_alloc();

/// Throws an `Error` whose message is the parts, printed one after another.
template <class Error, class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const Parts&... parts) {
#ifdef __cpp_exceptions
  throw Error(text(parts...));
#else
  throw_in_library(Error(text(parts...)));
#endif
}

}  // namespace detail
}  // namespace bloomery

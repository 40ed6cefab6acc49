// `format_error`, the exception for bad stored data, and `detail::fail`, which formats a message
// and throws. Headers raise errors only through `fail` and `throw_bad_alloc`, so they compile with
// -fno-exceptions.
#pragma once

#include <initializer_list>
#include <memory>
#include <ostream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

#include <boost/config.hpp>

namespace bloomery {

/// Stored data is corrupt, or was written for another kind of filter, key type or hasher.
class BOOST_SYMBOL_VISIBLE format_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {

/// A type-erased reference to anything that `<<` can print. It lets the compiled library format
/// messages, so that a user's source file compiles no string stream code.
class message_part {
 public:
  template <class T>
  explicit message_part(const T& value) noexcept
      : value_(std::addressof(value)), print_(print_as<T>) {}

  void print(std::ostream& out) const { print_(out, value_); }

 private:
  template <class T>
  static void print_as(std::ostream& out, const void* value) {
    out << *static_cast<const T*>(value);
  }

  const void* value_;
  void (*print_)(std::ostream&, const void*);
};

using message_parts = std::initializer_list<message_part>;

/// Turns arrays and functions into pointers, so that all string literals use one `print_as`.
template <class Part>
using decayed_part = const std::decay_t<const Part>&;

/// Prints the parts one after another to a stream with the "C" locale, and returns the result.
[[nodiscard]] std::string format_message(message_parts parts);

/// Returns the concatenation of the parts as `<<` prints them. Stream manipulators may be parts.
template <class... Parts>
std::string text(const Parts&... parts) {
  return format_message({message_part(static_cast<decayed_part<Parts>>(parts))...});
}

/// Returns `noun` after its indefinite article: "a window", or "an expiring".
[[nodiscard]] std::string with_article(std::string_view noun);

// The exceptions that headers raise are thrown inside the compiled library, as the standard
// library's are, because the caller may be built with -fno-exceptions. For the same reason, headers
// leave every `catch` to a function in the library.
[[noreturn]] void throw_error(std::type_identity<std::invalid_argument>, message_parts parts);
[[noreturn]] void throw_error(std::type_identity<std::length_error>, message_parts parts);
[[noreturn]] void throw_error(std::type_identity<format_error>, message_parts parts);
[[noreturn]] void throw_bad_alloc();

#ifdef __cpp_exceptions
/// Throws any other type of exception. Only the library's sources need this overload.
template <class Error>
[[noreturn]] void throw_error(std::type_identity<Error> /*type*/, message_parts parts) {
  throw Error(format_message(parts));
}
#endif

/// Throws an `Error` whose message is `text(parts...)`.
template <class Error, class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const Parts&... parts) {
  detail::throw_error(std::type_identity<Error>{},
                      {message_part(static_cast<decayed_part<Parts>>(parts))...});
}

}  // namespace detail
}  // namespace bloomery

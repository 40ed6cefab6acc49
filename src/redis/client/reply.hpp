// A server's reply, and checked access to its parts. One of another shape throws `errc::refused`.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <system_error>

#include <hiredis.h>

#include "bloomery/error.hpp"
#include "bloomery/redis/error.hpp"

namespace bloomery::redis {

/// Throws a `std::system_error` whose message begins with the parts.
template <class... Parts>
[[noreturn]] void fail_with(errc code, const Parts&... parts) {
  throw std::system_error(code, detail::text(parts...));
}

inline void expect_shape(bool as_expected) {
  if (!as_expected) fail_with(errc::refused, "a reply is not what Redis would send");
}

struct reply_deleter {
  void operator()(redisReply* owned) const noexcept { freeReplyObject(owned); }
};
using reply = std::unique_ptr<redisReply, reply_deleter>;

[[nodiscard]] inline std::int64_t integer_of(const redisReply& part) {
  expect_shape(part.type == REDIS_REPLY_INTEGER);
  return part.integer;
}

/// A string, status or error. Empty for nil.
[[nodiscard]] inline std::string_view text_of(const redisReply& part) {
  if (part.type == REDIS_REPLY_NIL) return {};
  expect_shape(part.str != nullptr);
  return {part.str, part.len};
}

/// The elements of an array that has at least `least` of them.
[[nodiscard]] inline std::span<const redisReply* const> elements_of(const redisReply& part,
                                                                    std::size_t least = 0) {
  expect_shape(part.type == REDIS_REPLY_ARRAY && part.elements >= least);
  return {part.element, part.elements};
}

/// The first word of an error, which alone is the same on every server. Empty for any other reply.
[[nodiscard]] inline std::string_view error_word(const redisReply& part) {
  if (part.type != REDIS_REPLY_ERROR) return {};
  const std::string_view text = text_of(part);
  // Before version 7, a script's error has that of its command at the end.
  if (text.starts_with("ERR ") && text.find(" -READONLY ") != std::string_view::npos)
    return "READONLY";
  const std::string_view word = text.substr(0, text.find(' '));
  return word.empty() ? "ERR" : word;
}

/// An error with this word means that the command was not run, and that the cause passes.
[[nodiscard]] inline bool is_temporary(std::string_view word) {
  constexpr std::array<std::string_view, 5> words{"TRYAGAIN", "CLUSTERDOWN", "LOADING",
                                                  "MASTERDOWN", "BUSY"};
  return std::find(words.begin(), words.end(), word) != words.end();
}

/// What a full server, or one in protected mode, sends unasked before it hangs up.
[[nodiscard]] inline bool turns_away(const redisReply& part) {
  const std::string_view word = error_word(part);
  return word == "DENIED" || (word == "ERR" && text_of(part).starts_with("ERR max number of"));
}

/// An error as it may be shown: no control characters, and no user name, which NOPERM can hold.
[[nodiscard]] inline std::string shown(const redisReply& error) {
  if (error_word(error) == "NOPERM") return "NOPERM the user may not run this command on this key";
  std::string text(text_of(error));
  std::erase_if(text, [](char c) { return c < ' ' || c > '~'; });
  return text;
}

}  // namespace bloomery::redis

// Reads the values of hiredis's replies, and classifies Redis's errors by their prefix.
#include "reply.hpp"

#include <algorithm>
#include <array>

namespace bloomery::redis {

void check_reply_format(bool is_well_formed) {
  if (!is_well_formed) fail_with(errc::refused, "a reply is not what Redis would send");
}

std::int64_t integer_of(const redisReply& value) {
  check_reply_format(value.type == REDIS_REPLY_INTEGER);
  return value.integer;
}

std::string_view text_of(const redisReply& value) {
  if (value.type == REDIS_REPLY_NIL) return {};
  check_reply_format(value.str != nullptr);
  return {value.str, value.len};
}

std::span<const redisReply* const> elements_of(const redisReply& value, std::size_t min_count) {
  check_reply_format(value.type == REDIS_REPLY_ARRAY && value.elements >= min_count);
  return {value.element, value.elements};
}

bool is_error_reply(const redisReply& value) noexcept { return value.type == REDIS_REPLY_ERROR; }

std::string_view error_prefix(const redisReply& value) {
  if (!is_error_reply(value)) return {};
  const std::string_view text = text_of(value);
  // Before Redis 7, a script that fails says ERR, and quotes its command's error at the end.
  if (text.starts_with("ERR Error running script ")) {
    for (const std::string_view quoted : {"READONLY ", "NOREPLICAS ", "WRONGTYPE "}) {
      if (text.find(quoted) != std::string_view::npos) return quoted.substr(0, quoted.size() - 1);
    }
  }
  const std::string_view prefix = text.substr(0, text.find(' '));
  return prefix.empty() ? "ERR" : prefix;
}

bool is_transient_error(const redisReply& value) {
  constexpr std::array<std::string_view, 5> prefixes{"TRYAGAIN", "CLUSTERDOWN", "LOADING",
                                                     "MASTERDOWN", "BUSY"};
  return std::find(prefixes.begin(), prefixes.end(), error_prefix(value)) != prefixes.end();
}

bool is_connection_rejection(const redisReply& value) {
  const std::string_view prefix = error_prefix(value);
  return prefix == "DENIED" || (prefix == "ERR" && text_of(value).starts_with("ERR max number of"));
}

std::string printable_error(const redisReply& error) {
  if (error_prefix(error) == "NOPERM") {
    return "NOPERM the user may not run this command on this key";
  }
  std::string text(text_of(error));
  std::erase_if(text, [](char c) { return c < ' ' || c > '~'; });
  return text;
}

}  // namespace bloomery::redis

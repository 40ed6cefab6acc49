#include "reply.hpp"

#include "failure.hpp"

namespace bloomery::redis {
namespace {

void expect(bool as_expected) {
  if (!as_expected) fail_with(errc::refused, "a reply is not what Redis would send");
}

}  // namespace

std::int64_t integer_of(const redisReply& part) {
  expect(part.type == REDIS_REPLY_INTEGER);
  return part.integer;
}

std::string_view text_of(const redisReply& part) {
  if (part.type == REDIS_REPLY_NIL) return {};
  expect(part.str != nullptr);
  return {part.str, part.len};
}

std::span<const redisReply* const> elements_of(const redisReply& part, std::size_t least) {
  expect(part.type == REDIS_REPLY_ARRAY && part.elements >= least);
  return {part.element, part.elements};
}

std::string_view error_word(const redisReply& part) {
  if (part.type != REDIS_REPLY_ERROR) return {};
  const std::string_view word = text_of(part).substr(0, text_of(part).find(' '));
  return word.empty() ? "ERR" : word;
}

}  // namespace bloomery::redis

// A parsed reply of a Redis server: type-checked access to its value, and tests that tell which
// kind of error an error reply is.
#pragma once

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

/// Throws a `std::system_error` with `code`, whose message begins with the parts, concatenated.
template <class... Parts>
[[noreturn]] void fail_with(errc code, const Parts&... parts) {
  throw std::system_error(code, detail::text(parts...));
}

struct reply_deleter {
  void operator()(redisReply* root) const noexcept { freeReplyObject(root); }
};

/// Owns a reply and all of its nested elements.
using reply = std::unique_ptr<redisReply, reply_deleter>;

/// Throws `errc::refused` unless `is_well_formed`. Callers use it to reject a reply of an
/// unexpected type or length.
void check_reply_format(bool is_well_formed);

/// Returns the value of an integer reply. Throws `errc::refused` for any other type.
[[nodiscard]] std::int64_t integer_of(const redisReply& value);

/// Returns the text of a bulk string, status or error reply, and empty text for nil. Throws
/// `errc::refused` for any other type.
[[nodiscard]] std::string_view text_of(const redisReply& value);

/// Returns the elements of an array reply. Throws `errc::refused` for any other type, or if there
/// are fewer than `min_count`.
[[nodiscard]] std::span<const redisReply* const> elements_of(const redisReply& value,
                                                             std::size_t min_count = 0);

/// Returns the first word of an error reply, such as MOVED, or empty text if `value` is no error.
/// Only that word is the same on every server and version. It looks through the ERR in which Redis
/// before version 7 wraps a script's READONLY, NOREPLICAS or WRONGTYPE.
[[nodiscard]] std::string_view error_prefix(const redisReply& value);

[[nodiscard]] bool is_error_reply(const redisReply& value) noexcept;

/// Returns whether `value` is an error which says that the command was not run, and that a retry
/// may soon succeed: the server is loading or busy, or the cluster is being reconfigured.
[[nodiscard]] bool is_transient_error(const redisReply& value);

/// Returns whether `value` is the error with which a server closes a new connection, because it is
/// in protected mode or has reached `maxclients`.
[[nodiscard]] bool is_connection_rejection(const redisReply& value);

/// Returns an error reply's text, made safe for a message by dropping all but printable ASCII. A
/// NOPERM error can quote the user's name, so its whole text is replaced by a fixed one.
[[nodiscard]] std::string printable_error(const redisReply& error);

}  // namespace bloomery::redis

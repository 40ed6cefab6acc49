// Turns the byte stream from a server into replies.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "reply.hpp"

namespace bloomery::redis {

/// An incremental parser of RESP, the Redis protocol. It wraps hiredis's reader.
class resp_parser {
 public:
  resp_parser();

  /// Appends received bytes, which may end in the middle of a reply.
  void append(std::string_view bytes);

  /// Returns the next reply, or null if it has not arrived in full. Throws `connection_error` if
  /// the bytes are not RESP.
  [[nodiscard]] reply next_reply();

 private:
  std::unique_ptr<redisReader, void (*)(redisReader*)> reader_;
  std::string buffer_;
  std::size_t fed_bytes_ = 0;  ///< How much of `buffer_` has been passed to `reader_`.
};

}  // namespace bloomery::redis

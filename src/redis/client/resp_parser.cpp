// Feeds received bytes to hiredis's RESP reader, a small piece at a time.
#include "resp_parser.hpp"

#include <new>
#include <utility>

#include "connection_error.hpp"

namespace bloomery::redis {

resp_parser::resp_parser() : reader_(redisReaderCreate(), redisReaderFree) {
  if (!reader_) throw std::bad_alloc();
}

void resp_parser::append(std::string_view bytes) {
  buffer_.erase(0, std::exchange(fed_bytes_, 0));
  buffer_ += bytes;
}

reply resp_parser::next_reply() {
  // After each KiB that it parses, hiredis moves the rest of its buffer to the front. To feed it
  // everything at once would take quadratic time.
  constexpr std::size_t max_feed_bytes = 2048;
  for (;;) {
    void* parsed = nullptr;
    if (redisReaderGetReply(reader_.get(), &parsed) != REDIS_OK) {
      throw connection_error(reader_->errstr);
    }
    if (parsed != nullptr) return reply(static_cast<redisReply*>(parsed));

    const std::string_view piece = std::string_view(buffer_).substr(fed_bytes_, max_feed_bytes);
    if (piece.empty()) return nullptr;
    if (redisReaderFeed(reader_.get(), piece.data(), piece.size()) != REDIS_OK) {
      throw connection_error(reader_->errstr);
    }
    fed_bytes_ += piece.size();
  }
}

}  // namespace bloomery::redis

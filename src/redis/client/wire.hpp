// A socket to one server that never waits, with or without TLS, and the replies that come over it.
#pragma once

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <memory>
#include <new>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "../../os/standard_streams.hpp"
#include "bloomery/redis/address.hpp"
#include "reply.hpp"
#include "tls.hpp"

namespace bloomery::redis {

using detail::endpoint;

/// Trouble is thrown as `wire::broken` or `tls_failure`, and the wire is then of no more use.
class wire {
 public:
  struct broken : std::runtime_error {
    using std::runtime_error::runtime_error;
  };

  /// Begins to connect.
  wire(const endpoint& server, const tls_context& tls, const std::string& url_host)
      : context_(connect(server), redisFree) {
    if (!context_) throw std::bad_alloc();
    if (context_->err != 0) throw broken(context_->errstr);
    // A program that the process starts must not inherit a socket that is logged in.
    ::fcntl(context_->fd, F_SETFD, FD_CLOEXEC);
    const int on = 1;  // hiredis 1.x leaves this off for a connection that does not wait.
    ::setsockopt(context_->fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
#ifdef SO_NOSIGPIPE
    ::setsockopt(context_->fd, SOL_SOCKET, SO_NOSIGPIPE, &on, sizeof on);
#endif
    if (tls) tls_.emplace(tls, server.host, url_host);
  }

  /// Returns how many of the bytes it took. Those may reach the server, and the others cannot.
  std::size_t send(std::string_view bytes) {
    if (!tls_) return send_now(bytes);
    const std::size_t taken = encrypted_.empty() ? tls_->encrypt(bytes, encrypted_) : 0;
    try {
      encrypted_.erase(0, send_now(encrypted_));
    } catch (const broken&) {
      if (!answered_)
        receive();  // A server that refuses our certificate says so, and then hangs up.
      throw;
    }
    return taken;
  }

  void receive() {
    std::array<char, std::size_t{64} << 10> room;
    const ssize_t result = ::recv(context_->fd, room.data(), room.size(), 0);
    if (result == 0) throw broken("the server closed the connection");
    const std::string_view bytes(room.data(), moved(result));
    received_.erase(0, std::exchange(fed_, 0));
    if (!tls_) received_ += bytes;
    if (tls_ && !bytes.empty()) received_ += tls_->decrypt(bytes, encrypted_);
  }

  /// Null until a whole one has been received.
  [[nodiscard]] reply next_reply() {
    // For every kibibyte that hiredis parses, it moves all the rest of its buffer.
    constexpr std::size_t feed_bytes = 2048;
    void* parsed = nullptr;
    for (;;) {
      if (redisGetReplyFromReader(context_.get(), &parsed) != REDIS_OK)
        throw broken(context_->errstr);
      const std::string_view more = std::string_view(received_).substr(fed_, feed_bytes);
      if (parsed != nullptr || more.empty()) break;
      if (redisReaderFeed(context_->reader, more.data(), more.size()) != REDIS_OK) {
        throw broken(context_->reader->errstr);
      }
      fed_ += more.size();
    }
    answered_ = answered_ || parsed != nullptr;
    return reply(static_cast<redisReply*>(parsed));
  }

  /// What to wait for before the next `send` or `receive`.
  [[nodiscard]] pollfd awaited(bool more_to_send) const noexcept {
    const bool sends = !encrypted_.empty() || (more_to_send && (!tls_ || tls_->established()));
    return {context_->fd, static_cast<short>(sends ? POLLIN | POLLOUT : POLLIN), 0};
  }

  /// A server sends nothing unasked, so an idle socket that can be read has been closed.
  [[nodiscard]] bool hung_up() const noexcept {
    pollfd idle{context_->fd, POLLIN, 0};
    return ::poll(&idle, 1, 0) != 0;
  }

  /// After a fork, two processes would take each other's replies.
  [[nodiscard]] bool is_inherited() const noexcept { return maker_ != ::getpid(); }

  /// What to add to a failure, if it looks as if only one side speaks TLS.
  [[nodiscard]] std::string_view advice() const noexcept {
    if (!spoke_ || answered_) return "";
    if (!tls_) return "; if the port speaks TLS, use rediss://";
    return tls_->established()
               ? "; the server may require a client certificate"
               : " during the TLS handshake; if the port speaks plain text, use redis://";
  }

 private:
  static redisContext* connect(const endpoint& server) {
    detail::os::occupy_closed_streams();
    return redisConnectNonBlock(server.host.c_str(), server.port);
  }

  /// The bytes that a call on a socket moved. macOS gives ENOTCONN while it is still connecting.
  static std::size_t moved(ssize_t result) {
    if (result >= 0) return static_cast<std::size_t>(result);
    if (errno == EAGAIN || errno == EINTR || errno == ENOTCONN) return 0;
    throw wire::broken(std::generic_category().message(errno));
  }

  // Not redisBufferWrite, which raises SIGPIPE on a broken connection.
  std::size_t send_now(std::string_view bytes) {
    if (bytes.empty()) return 0;
    const std::size_t count = moved(::send(context_->fd, bytes.data(), bytes.size(), MSG_NOSIGNAL));
    spoke_ = spoke_ || count != 0;
    return count;
  }

  std::unique_ptr<redisContext, void (*)(redisContext*)> context_;
  std::optional<tls_session> tls_;
  std::string encrypted_;  ///< What the socket has not taken yet.
  pid_t maker_ = ::getpid();
  std::string received_;
  std::size_t fed_ = 0;  ///< How much of `received_` the parser has.
  bool spoke_ = false;
  bool answered_ = false;
};

}  // namespace bloomery::redis

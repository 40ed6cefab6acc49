// TCP through POSIX sockets. No other file of the Redis library includes their headers.
#include "socket.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <new>
#include <system_error>
#include <vector>

#include <hiredis.h>

#include "../../os/standard_streams.hpp"
#include "connection_error.hpp"

namespace bloomery::redis {
namespace {

[[noreturn]] void throw_socket_errno() {
  const int code = errno;
  throw connection_error(std::generic_category().message(code));
}

redisContext* start_connecting(const detail::endpoint& server) {
  detail::os::occupy_closed_streams();
  return redisConnectNonBlock(server.host.c_str(), server.port);
}

/// Returns the byte count in the `result` of `send` or `recv`, or 0 if the call is to be tried
/// again. macOS reports ENOTCONN while the socket is still connecting.
std::size_t bytes_transferred(ssize_t result) {
  if (result >= 0) return static_cast<std::size_t>(result);
  if (errno == EAGAIN || errno == EINTR || errno == ENOTCONN) return 0;
  throw_socket_errno();
}

}  // namespace

tcp_socket::tcp_socket(const detail::endpoint& server)
    : context_(start_connecting(server), redisFree) {
  if (!context_) throw std::bad_alloc();
  if (context_->err != 0) throw connection_error(context_->errstr);
  // A program that this process starts must not inherit an authenticated connection.
  ::fcntl(context_->fd, F_SETFD, FD_CLOEXEC);
  const int on = 1;
  // hiredis 1.x leaves Nagle's algorithm on for a non-blocking connection.
  ::setsockopt(context_->fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
#ifdef SO_NOSIGPIPE
  ::setsockopt(context_->fd, SOL_SOCKET, SO_NOSIGPIPE, &on, sizeof on);
#endif
}

// hiredis's redisBufferWrite would raise SIGPIPE on a broken connection.
std::size_t tcp_socket::send(std::string_view bytes) {
  if (bytes.empty()) return 0;
  return bytes_transferred(::send(context_->fd, bytes.data(), bytes.size(), MSG_NOSIGNAL));
}

std::string_view tcp_socket::receive(std::span<char> buffer) {
  const ssize_t result = ::recv(context_->fd, buffer.data(), buffer.size(), 0);
  if (result == 0) throw connection_error("the server closed the connection");
  return {buffer.data(), bytes_transferred(result)};
}

bool tcp_socket::is_readable() const noexcept {
  pollfd request{context_->fd, POLLIN, 0};
  return ::poll(&request, 1, 0) != 0;
}

void tcp_socket::poll(std::span<poll_entry> entries, std::chrono::milliseconds timeout) {
  std::vector<pollfd> requests;
  requests.reserve(entries.size());
  for (const poll_entry& entry : entries) {
    const auto events = static_cast<short>(entry.wants_to_send ? POLLIN | POLLOUT : POLLIN);
    requests.push_back({entry.socket->context_->fd, events, 0});
  }
  const int result = ::poll(requests.data(), requests.size(), static_cast<int>(timeout.count()));
  if (result < 0 && errno != EINTR) throw_socket_errno();
  for (std::size_t i = 0; i < entries.size(); ++i) {
    entries[i].is_readable = (requests[i].revents & ~POLLOUT) != 0;
  }
}

bool is_ip_address(const std::string& host) {
  in6_addr parsed{};  // Large enough for either family.
  return ::inet_pton(AF_INET, host.c_str(), &parsed) == 1 ||
         ::inet_pton(AF_INET6, host.c_str(), &parsed) == 1;
}

}  // namespace bloomery::redis

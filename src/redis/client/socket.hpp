// A non-blocking TCP socket, and polling several at once. All socket calls are behind this header.
#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "bloomery/redis/address.hpp"

struct redisContext;

namespace bloomery::redis {

class tcp_socket;

/// One socket's part in `tcp_socket::poll`.
struct poll_entry {
  const tcp_socket* socket = nullptr;
  /// Input: wake up when the socket is writable, and not only when it is readable.
  bool wants_to_send = false;
  /// Output: `receive` has something to report, whether data, the end of the stream or an error.
  bool is_readable = false;
};

/// A client's socket. Sending and receiving never block, and never raise SIGPIPE. Members throw
/// `connection_error` on failure, and the socket is then unusable.
class tcp_socket {
 public:
  /// Resolves the host name, which may block, and starts to connect.
  explicit tcp_socket(const detail::endpoint& server);

  /// Returns how many of `bytes` the kernel accepted: 0 if its buffer is full, or while connecting.
  std::size_t send(std::string_view bytes);

  /// Returns the front of `buffer`, filled with what has arrived; empty if nothing has. Throws if
  /// the server has closed the connection.
  [[nodiscard]] std::string_view receive(std::span<char> buffer);

  /// Returns at once whether data, the end of the stream or an error is pending.
  [[nodiscard]] bool is_readable() const noexcept;

  /// Blocks until one of the sockets is ready, `timeout` passes or a signal arrives. Sets
  /// `is_readable` in every entry.
  static void poll(std::span<poll_entry> entries, std::chrono::milliseconds timeout);

 private:
  /// hiredis resolves the name, connects, and owns the file descriptor. This class does all sending
  /// and receiving itself.
  std::unique_ptr<redisContext, void (*)(redisContext*)> context_;
};

/// Returns whether `host` is a numeric IPv4 or IPv6 address, and not a name.
[[nodiscard]] bool is_ip_address(const std::string& host);

}  // namespace bloomery::redis

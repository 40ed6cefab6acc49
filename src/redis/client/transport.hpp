// One TCP connection to a Redis server, with or without TLS: bytes go out, and parsed replies come
// in. `connection` builds pipelining, authentication and reconnection on top of it.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "bloomery/redis/address.hpp"
#include "reply.hpp"
#include "resp_parser.hpp"
#include "socket.hpp"
#include "tls.hpp"

namespace bloomery::redis {

/// Sending and receiving never block. Members throw `connection_error` or `tls_error` on failure,
/// and the transport is then unusable.
class transport {
 public:
  /// Starts to connect. Uses TLS unless `tls` is null; the server's certificate must then be for
  /// `server.host` or for `url_host`.
  transport(const detail::endpoint& server, const tls_context& tls, const std::string& url_host);

  /// Sends what it can, and returns how many of `bytes` it accepted. Those may reach the server;
  /// the rest certainly do not. Also advances a TLS handshake, even if `bytes` is empty.
  std::size_t send(std::string_view bytes);

  /// Reads up to 64 KiB that have arrived on the socket, for `next_reply` to parse.
  void receive();

  /// Returns the next reply, or null if it has not been received in full.
  [[nodiscard]] reply next_reply();

  /// Returns what to poll for before the next `send` or `receive`.
  [[nodiscard]] poll_entry to_poll(bool has_more_to_send) const noexcept;

  /// Returns whether an idle transport can take further commands. It cannot if the server has
  /// closed it, or if this process inherited it through `fork`.
  [[nodiscard]] bool is_reusable() const noexcept;

  /// Returns a hint to append to an error message if bytes were sent and no reply ever came, which
  /// suggests that client and server disagree about TLS. Otherwise returns empty text.
  [[nodiscard]] std::string_view tls_mismatch_hint() const noexcept;

 private:
  std::size_t send_to_socket(std::string_view bytes);

  tcp_socket socket_;
  std::optional<tls_session> tls_;
  std::string unsent_ciphertext_;
  resp_parser parser_;
  long owner_process_;
  bool has_sent_ = false;
  bool has_received_reply_ = false;
};

}  // namespace bloomery::redis

// Moves bytes between a socket, an optional TLS session and the RESP parser.
#include "transport.hpp"

#include <array>

#include "connection_error.hpp"
#include "process.hpp"

namespace bloomery::redis {

transport::transport(const detail::endpoint& server, const tls_context& tls,
                     const std::string& url_host)
    : socket_(server), owner_process_(process_id()) {
  if (tls) tls_.emplace(tls, certificate_hosts{.node = server.host, .url = url_host});
}

std::size_t transport::send(std::string_view bytes) {
  if (!tls_) return send_to_socket(bytes);
  const std::size_t accepted =
      unsent_ciphertext_.empty() ? tls_->encrypt(bytes, unsent_ciphertext_) : 0;
  try {
    unsent_ciphertext_.erase(0, send_to_socket(unsent_ciphertext_));
  } catch (const connection_error&) {
    // A server that rejects the client's certificate sends a TLS alert before it closes the
    // connection. Reading the alert throws a `tls_error` that names the real cause.
    if (!has_received_reply_) receive();
    throw;
  }
  return accepted;
}

void transport::receive() {
  std::array<char, std::size_t{64} << 10> buffer;
  const std::string_view bytes = socket_.receive(buffer);
  if (bytes.empty()) return;
  if (tls_) {
    parser_.append(tls_->decrypt(bytes, unsent_ciphertext_));
  } else {
    parser_.append(bytes);
  }
}

reply transport::next_reply() {
  reply next = parser_.next_reply();
  if (next) has_received_reply_ = true;
  return next;
}

poll_entry transport::to_poll(bool has_more_to_send) const noexcept {
  const bool accepts_bytes = !tls_ || tls_->is_established();
  return {.socket = &socket_,
          .wants_to_send = !unsent_ciphertext_.empty() || (has_more_to_send && accepts_bytes)};
}

bool transport::is_reusable() const noexcept {
  // After a fork, parent and child would read each other's replies. And a server sends nothing
  // unasked, so an idle socket is readable only if it has been closed.
  return owner_process_ == process_id() && !socket_.is_readable();
}

std::string_view transport::tls_mismatch_hint() const noexcept {
  if (!has_sent_ || has_received_reply_) return "";
  if (!tls_) return "; if the port speaks TLS, use rediss://";
  return tls_->is_established()
             ? "; the server may require a client certificate"
             : " during the TLS handshake; if the port speaks plain text, use redis://";
}

std::size_t transport::send_to_socket(std::string_view bytes) {
  const std::size_t count = socket_.send(bytes);
  if (count != 0) has_sent_ = true;
  return count;
}

}  // namespace bloomery::redis

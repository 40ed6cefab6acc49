// The client's side of TLS, from one memory buffer to another. It never touches a socket, so it
// never blocks and never raises SIGPIPE. Debian 12's hiredis has no TLS of its own.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "bloomery/redis/address.hpp"

// OpenSSL's SSL_CTX and SSL. Only tls.cpp includes OpenSSL's headers.
struct ssl_ctx_st;
struct ssl_st;

namespace bloomery::redis {

/// The trusted authorities and the client certificate, for all connections of one `router` and of
/// its copies. Null means that they use no TLS.
using tls_context = std::shared_ptr<ssl_ctx_st>;

/// Loads the PEM files that `options` name, or returns null if `options.tls` is off. Throws
/// `std::invalid_argument` if a file cannot be used, or if the key does not match the certificate.
[[nodiscard]] tls_context make_tls_context(const client_options& options);

/// A server's certificate must name one of these hosts. There are two because a cluster names its
/// nodes by IP address, while their certificates tend to have only the host name in the URL.
struct certificate_hosts {
  std::string node;  ///< The host that is being connected to.
  std::string url;   ///< The host in the filter's URL.
};

/// The TLS state of one connection. `encrypt` and `decrypt` both advance the handshake, append what
/// the caller has to send to `outgoing`, and throw `tls_error` on failure.
class tls_session {
 public:
  /// `context` must not be null.
  tls_session(const tls_context& context, certificate_hosts hosts);

  // OpenSSL keeps a pointer to `hosts_`.
  tls_session(const tls_session&) = delete;
  tls_session& operator=(const tls_session&) = delete;
  ~tls_session() = default;

  /// Returns whether the handshake is complete.
  [[nodiscard]] bool is_established() const noexcept;

  /// Encrypts up to 64 KiB from the front of `plaintext`, and returns how many bytes that was.
  /// Returns 0 until the handshake is complete.
  std::size_t encrypt(std::string_view plaintext, std::string& outgoing);

  /// Returns the plaintext of the TLS records that `incoming` completes. `incoming` must not be
  /// empty.
  [[nodiscard]] std::string decrypt(std::string_view incoming, std::string& outgoing);

 private:
  /// Throws if the `result` of an OpenSSL call is a TLS error. Otherwise moves the bytes that the
  /// call produced to `outgoing`.
  void finish_call(int result, std::string& outgoing) const;

  /// Throws a `tls_error` that explains the failure of the latest OpenSSL call.
  [[noreturn]] void throw_failure() const;

  std::unique_ptr<ssl_st, void (*)(ssl_st*)> ssl_;
  certificate_hosts hosts_;
};

}  // namespace bloomery::redis

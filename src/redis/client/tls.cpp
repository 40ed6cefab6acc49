// TLS through OpenSSL's memory BIOs, with verification of the server's certificate and host name.
#include "tls.hpp"

#include <algorithm>
#include <array>
#include <new>
#include <stdexcept>
#include <system_error>
#include <utility>

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "bloomery/error.hpp"
#include "connection_error.hpp"
#include "socket.hpp"

namespace bloomery::redis {
namespace {

/// The index of an SSL object's application data, which points to its `certificate_hosts`.
constexpr int certificate_hosts_index = 0;

/// Empties this thread's OpenSSL error queue. Returns the text of its first error, which is the
/// cause of the rest.
std::string pop_openssl_error() {
  const unsigned long first = ERR_get_error();
  ERR_clear_error();
  if (ERR_GET_LIB(first) == ERR_LIB_SYS) {
    return std::generic_category().message(ERR_GET_REASON(first));
  }
  const char* const reason = ERR_reason_error_string(first);
  return reason != nullptr ? reason : "no reason is given";
}

/// Throws `std::invalid_argument` unless `result` says that the file of a URL `setting` was loaded.
void check_pem_loaded(int result, std::string_view setting, const std::string& path) {
  if (result == 1) return;
  detail::fail<std::invalid_argument>("cannot use the ", setting, ' ', path, ": ",
                                      pop_openssl_error());
}

void load_client_certificate(SSL_CTX* context, const std::string& cert, const std::string& key) {
  // With the key loaded first, the one check below finds a mismatch, whatever the key's algorithm.
  check_pem_loaded(SSL_CTX_use_PrivateKey_file(context, key.c_str(), SSL_FILETYPE_PEM), "key", key);
  check_pem_loaded(SSL_CTX_use_certificate_chain_file(context, cert.c_str()), "cert", cert);
  if (SSL_CTX_check_private_key(context) != 1) {
    ERR_clear_error();
    detail::fail<std::invalid_argument>("the key ", key, " does not fit the cert ", cert);
  }
}

bool certificate_matches(X509* certificate, const std::string& host) {
  if (is_ip_address(host)) return X509_check_ip_asc(certificate, host.c_str(), 0) == 1;
  return X509_check_host(certificate, host.data(), host.size(),
                         X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS, nullptr) == 1;
}

/// OpenSSL's verify callback, which is called for each certificate of the chain with OpenSSL's own
/// verdict. Adds the host name check for the server's certificate, at depth 0. Returns 1 to accept.
int verify_host_name(int is_trusted, X509_STORE_CTX* chain) {
  if (is_trusted == 0 || X509_STORE_CTX_get_error_depth(chain) != 0) return is_trusted;
  const auto* const ssl =
      static_cast<SSL*>(X509_STORE_CTX_get_ex_data(chain, SSL_get_ex_data_X509_STORE_CTX_idx()));
  const auto* const hosts =
      static_cast<const certificate_hosts*>(SSL_get_ex_data(ssl, certificate_hosts_index));
  X509* const certificate = X509_STORE_CTX_get0_cert(chain);
  if (certificate_matches(certificate, hosts->node) ||
      certificate_matches(certificate, hosts->url)) {
    return 1;
  }
  X509_STORE_CTX_set_error(chain, X509_V_ERR_HOSTNAME_MISMATCH);
  return 0;
}

}  // namespace

tls_context make_tls_context(const client_options& options) {
  if (!options.tls) return nullptr;
  ERR_clear_error();
  tls_context owner(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  SSL_CTX* const context = owner.get();
  if (context == nullptr) throw std::bad_alloc();
  // The minimum is only raised, since the system's configuration may demand a later version.
  if (SSL_CTX_get_min_proto_version(context) < TLS1_2_VERSION) {
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  }
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
  // Without a callback, OpenSSL would prompt on the terminal for an encrypted key's password.
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return 0; });

  const std::string cacert(options.cacert);
  check_pem_loaded(cacert.empty() ? SSL_CTX_set_default_verify_paths(context)
                                  : SSL_CTX_load_verify_locations(context, cacert.c_str(), nullptr),
                   "cacert", cacert);
  if (!options.cert.empty()) {
    load_client_certificate(context, std::string(options.cert),
                            std::string(options.key.empty() ? options.cert : options.key));
  }
  return owner;
}

tls_session::tls_session(const tls_context& context, certificate_hosts hosts)
    : ssl_(SSL_new(context.get()), SSL_free), hosts_(std::move(hosts)) {
  SSL* const ssl = ssl_.get();
  if (ssl != nullptr) SSL_set_bio(ssl, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  if (ssl == nullptr || SSL_get_rbio(ssl) == nullptr || SSL_get_wbio(ssl) == nullptr) {
    throw std::bad_alloc();
  }
  SSL_set_ex_data(ssl, certificate_hosts_index, &hosts_);
  SSL_set_verify(ssl, SSL_VERIFY_PEER, verify_host_name);
  // Server Name Indication (SNI) may carry only a host name, never an IP address.
  std::string& server_name = is_ip_address(hosts_.node) ? hosts_.url : hosts_.node;
  if (!is_ip_address(server_name)) {
    SSL_ctrl(ssl, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, server_name.data());
  }
  SSL_set_connect_state(ssl);
}

bool tls_session::is_established() const noexcept { return SSL_is_init_finished(ssl_.get()) != 0; }

std::size_t tls_session::encrypt(std::string_view plaintext, std::string& outgoing) {
  ERR_clear_error();
  if (!is_established()) finish_call(SSL_do_handshake(ssl_.get()), outgoing);
  if (!is_established() || plaintext.empty()) return 0;
  constexpr std::size_t max_bytes = std::size_t{64} << 10;
  const int consumed = SSL_write(ssl_.get(), plaintext.data(),
                                 static_cast<int>(std::min(plaintext.size(), max_bytes)));
  finish_call(consumed, outgoing);
  return static_cast<std::size_t>(std::max(consumed, 0));
}

std::string tls_session::decrypt(std::string_view incoming, std::string& outgoing) {
  ERR_clear_error();
  BIO* const input = SSL_get_rbio(ssl_.get());
  if (BIO_write(input, incoming.data(), static_cast<int>(incoming.size())) <= 0) {
    throw std::bad_alloc();
  }
  std::string plaintext;
  std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> buffer;
  int count = 0;
  while ((count = SSL_read(ssl_.get(), buffer.data(), static_cast<int>(buffer.size()))) > 0) {
    plaintext.append(buffer.data(), static_cast<std::size_t>(count));
  }
  finish_call(count, outgoing);
  return plaintext;
}

void tls_session::finish_call(int result, std::string& outgoing) const {
  if (SSL_get_error(ssl_.get(), result) == SSL_ERROR_SSL) throw_failure();
  BIO* const output = SSL_get_wbio(ssl_.get());
  const std::size_t count = BIO_ctrl_pending(output);
  outgoing.resize(outgoing.size() + count);
  BIO_read(output, &outgoing[outgoing.size() - count], static_cast<int>(count));
}

void tls_session::throw_failure() const {
  const bool looks_like_plaintext = ERR_GET_REASON(ERR_peek_error()) == SSL_R_WRONG_VERSION_NUMBER;
  const std::string reason = pop_openssl_error();
  const long verify_result = SSL_get_verify_result(ssl_.get());
  if (verify_result == X509_V_ERR_HOSTNAME_MISMATCH) {
    detail::fail<tls_error>("TLS: the server's certificate is not for the host name ", hosts_.node);
  }
  if (verify_result != X509_V_OK) {
    detail::fail<tls_error>("TLS: the server's certificate is not trusted: ",
                            X509_verify_cert_error_string(verify_result),
                            "; ?cacert=FILE names an authority that the system does not know");
  }
  detail::fail<tls_error>(
      "TLS: ", reason, looks_like_plaintext ? "; if the port speaks plain text, use redis://" : "");
}

}  // namespace bloomery::redis

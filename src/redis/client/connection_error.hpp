// The exceptions of the layers below `connection`. That class catches both, so no user sees them.
#pragma once

#include <stdexcept>

namespace bloomery::redis {

/// The socket failed or was closed, or the server's bytes are not RESP. A new connection may work.
struct connection_error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// TLS failed, as on a certificate that is not trusted. A new connection would fail the same way.
struct tls_error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace bloomery::redis

// The URL of a filter in Redis, and the options of the client that connects to its servers.
#pragma once

#include <chrono>
#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace bloomery::detail {

/// The network address of one server. `host` is a name, or an IP address without brackets.
struct endpoint {
  std::string host;
  std::uint16_t port = 0;

  friend bool operator==(const endpoint&, const endpoint&) = default;
};

/// The arguments of AUTH. The client sends no AUTH if both are empty.
struct credentials {
  std::string user;
  std::string password;
};

/// Parses `HOST:PORT`, and returns no value if that is malformed. The host may be empty, or an IPv6
/// address with or without brackets, as in Redis Cluster's redirects.
[[nodiscard]] std::optional<endpoint> parse_endpoint(std::string_view text);

/// Returns `HOST:PORT`, with brackets around an IPv6 address.
[[nodiscard]] std::string to_string(const endpoint& server);

}  // namespace bloomery::detail

namespace bloomery::redis {

struct client_options {
  /// The time limit of each exchange, which is one set of pipelined commands with all of its
  /// retries, reconnections and redirects. From 1 ms to a day.
  std::chrono::milliseconds timeout = std::chrono::seconds(5);
  /// How often an open filter checks that its name still refers to it. A filter normally learns
  /// that it was replaced or dropped when it finds its Redis keys deleted. This check covers the
  /// case that the replacing client died before it deleted them. From zero to a day.
  std::chrono::milliseconds recheck = std::chrono::seconds(1);

  // The URL can also set the options from `db` to `wait_for_replicas`, and takes precedence.

  /// The number of the database to SELECT.
  std::uint32_t db = 0;
  /// Whether to use TLS even if the URL begins with `redis://`.
  bool tls = false;
  /// Paths of PEM files, which an `address` copies: the certificate authorities to trust in place
  /// of the system's, the client's certificate, and its private key. If `key` is empty, the key is
  /// read from `cert`.
  std::string_view cacert{};
  std::string_view cert{};
  std::string_view key{};

  /// If true, a write returns only once the primary's online replicas have acknowledged it, and no
  /// reply is accepted from a replica. If false, calls are faster, but a failover can lose writes
  /// that have returned.
  bool wait_for_replicas = true;

  /// A compact filter answers lookups from this client's copy, with no round trip, for this long
  /// after it last read from the server. It may then miss the latest changes of other clients.
  std::chrono::milliseconds max_staleness{0};

  /// If true, a call that creates or drops a filter whose name is free first scans all Redis keys,
  /// for shards that have outlived that name. If false, such a call takes the same time however
  /// many keys the servers have, but a filter whose name was evicted is silently created anew. The
  /// URL can also set this option, and takes precedence.
  bool scan_for_orphans = true;
};

/// A parsed URL of the form `redis[s]://[[USER:]PASSWORD@]HOST[:PORT]/NAME[?SETTING&...]`, with the
/// client's options. The host may be any node of a cluster. The settings are `db=N`, `cacert=FILE`,
/// `cert=FILE`, `key=FILE`, and `wait_for_replicas` and `scan_for_orphans` as 0 or 1. The user, the
/// password, the name and the settings' values are percent-decoded.
///
/// A user or password that the URL leaves out comes from the environment variable
/// `BLOOMERY_REDIS_USER` or `BLOOMERY_REDIS_PASSWORD`. If the password variable is set, a single
/// word before the @ is the user.
class address {
 public:
  /// Parses `url`, and does not connect. Throws `std::invalid_argument` for a malformed URL or an
  /// option that is out of range. The message never quotes the URL, which may hold a password.
  address(std::string_view url, const client_options& options);

  /// Uses the default options. Implicit, so that a string can be passed wherever an address goes.
  template <std::convertible_to<std::string_view> Url>
  address(const Url& url) : address(url, client_options{}) {}

  [[nodiscard]] const detail::endpoint& server() const noexcept { return server_; }
  /// Returns the filter's name, which is the URL's path without its first slash.
  [[nodiscard]] const std::string& name() const noexcept { return name_; }
  [[nodiscard]] const detail::credentials& login() const noexcept { return login_; }
  /// Returns the options, with the URL's settings applied.
  [[nodiscard]] const client_options& options() const noexcept { return options_; }

  /// Returns the URL without credentials or any setting but `db`, so that it is safe to log.
  friend std::string to_string(const address& url);

 private:
  struct tls_paths {
    std::string cacert;
    std::string cert;
    std::string key;
  };

  /// Applies the URL's settings to `options_`. `query` is empty, or begins with its question mark.
  void apply_query(std::string_view query);

  detail::endpoint server_;
  std::string name_;
  detail::credentials login_;
  client_options options_;
  /// Owns the paths that `options_` views. A shared pointer keeps a copy's views valid too.
  std::shared_ptr<const tls_paths> paths_;
};

}  // namespace bloomery::redis

namespace bloomery::detail {

/// Returns advice for a URL such as `redis://host/2/name`. Other clients read its 2 as a database,
/// while here it is part of the filter's name. Returns empty text for any other URL.
[[nodiscard]] std::string database_hint(const redis::address& url);

}  // namespace bloomery::detail

// Where a shared filter is, and how to talk to its servers.
#pragma once

#include <array>
#include <chrono>
#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace bloomery::detail {

/// One server.
struct endpoint {
  std::string host;
  std::uint16_t port = 0;

  friend bool operator==(const endpoint&, const endpoint&) = default;
};

/// Nothing is sent to the server if both are empty.
struct credentials {
  std::string user;
  std::string password;
};

/// `HOST:PORT`, where the host may be empty, or an IPv6 address with or without brackets.
[[nodiscard]] std::optional<endpoint> parse_endpoint(std::string_view text);
[[nodiscard]] std::string to_string(const endpoint& server);

}  // namespace bloomery::detail

namespace bloomery::redis {

struct client_options {
  /// The deadline of each exchange with the servers, with its reconnections and redirections. Above
  /// zero and at most a day.
  std::chrono::milliseconds timeout = std::chrono::seconds(5);
  /// An open filter learns from its shards that it was replaced or dropped. In case the client that
  /// did it died before deleting them, a call also checks the name if this long has passed. From
  /// zero to a day.
  std::chrono::milliseconds recheck = std::chrono::seconds(1);

  // What a URL can also say, and then overrules. An `address` keeps copies of the paths.

  std::uint32_t db = 0;
  bool tls = false;
  /// PEM files: the authorities to trust in place of the system's, and a client's certificate and
  /// key. The key may be in the certificate's file.
  std::string_view cacert{};
  std::string_view cert{};
  std::string_view key{};

  /// A change returns only once the primary's replicas have it, and no answer is taken from a
  /// replica. Without that, calls are faster, and a failover can lose changes that have returned.
  bool wait_for_replicas = true;

  /// A compact filter answers a lookup from this client's copy, without asking the server, if it
  /// has asked within this time. It may then miss the changes that others have made since.
  std::chrono::milliseconds max_staleness{0};
};

/// `redis[s]://[[USER:]PASSWORD@]HOST[:PORT]/NAME[?SETTING&...]`, where the server may be any node
/// of a cluster, and the settings are `db=N`, `cacert=FILE`, `cert=FILE`, `key=FILE` and
/// `wait_for_replicas=0` or 1. All but the host is percent-decoded. A user or password
/// that the URL leaves out comes from `BLOOMERY_REDIS_USER` or `BLOOMERY_REDIS_PASSWORD`; if the
/// second is set, a lone word before the @ is the user.
class address {
 public:
  /// Throws `std::invalid_argument`, whose message never quotes the URL.
  address(std::string_view url, const client_options& options);

  template <std::convertible_to<std::string_view> Url>
  address(const Url& url) : address(url, client_options{}) {}

  [[nodiscard]] const detail::endpoint& server() const noexcept { return server_; }
  [[nodiscard]] const std::string& name() const noexcept { return name_; }
  [[nodiscard]] const detail::credentials& login() const noexcept { return login_; }
  [[nodiscard]] const client_options& options() const noexcept { return options_; }

  /// The URL without user, password and files, and so fit for a message.
  friend std::string to_string(const address& where);

 private:
  void take_login(std::string_view text);
  void take_settings(std::string_view query);

  detail::endpoint server_;
  std::string name_;
  detail::credentials login_;
  client_options options_;
  std::shared_ptr<const std::array<std::string, 3>> paths_;  ///< Those of `options_`.
};

}  // namespace bloomery::redis

namespace bloomery::detail {

/// A sentence for someone whose name begins with what other clients take for a database; or empty.
[[nodiscard]] std::string database_hint(const redis::address& where);

}  // namespace bloomery::detail

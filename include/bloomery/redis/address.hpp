// Where a shared filter is, and how to talk to its servers.
#pragma once

#include <chrono>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

namespace bloomery::redis {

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

struct client_options {
  /// The deadline of each exchange with the servers, with its reconnections and redirections. Above
  /// zero and at most a day.
  std::chrono::milliseconds timeout = std::chrono::seconds(5);
  /// An open filter learns from its shards that it was replaced or dropped. In case the client that
  /// did it died before deleting them, a call also checks the name if this long has passed. From
  /// zero to a day.
  std::chrono::milliseconds recheck = std::chrono::seconds(1);
};

/// `redis://[[USER]:PASSWORD@]HOST:PORT/NAME`, where the server may be any node of a cluster. User,
/// password and name are percent-decoded. A user or password that the URL leaves out comes from
/// `BLOOMERY_REDIS_USER` or `BLOOMERY_REDIS_PASSWORD`.
class address {
 public:
  /// Throws `std::invalid_argument`, whose message never quotes the URL.
  address(std::string_view url, const client_options& options);

  template <std::convertible_to<std::string_view> Url>
  address(const Url& url) : address(url, client_options{}) {}

  [[nodiscard]] const endpoint& server() const noexcept { return server_; }
  [[nodiscard]] const std::string& name() const noexcept { return name_; }
  [[nodiscard]] const credentials& login() const noexcept { return login_; }
  [[nodiscard]] const client_options& options() const noexcept { return options_; }

 private:
  endpoint server_;
  std::string name_;
  credentials login_;
  client_options options_;
};

/// `HOST:PORT`.
[[nodiscard]] std::string to_string(const endpoint& server);

/// The URL without user and password, and so fit for a message.
[[nodiscard]] std::string to_string(const address& where);

}  // namespace bloomery::redis

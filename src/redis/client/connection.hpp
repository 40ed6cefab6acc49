// A pipelined connection to one Redis server. It connects and logs in when it is first used, and
// again after it breaks. Retrying commands is the job of `router`.
#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bloomery/redis/address.hpp"
#include "command.hpp"
#include "reply.hpp"
#include "server_info.hpp"
#include "tls.hpp"
#include "transport.hpp"

namespace bloomery::redis {

/// The clock of all deadlines.
using clock = std::chrono::steady_clock;

/// A pipeline is `begin_pipeline`, any number of `enqueue`, `await_replies`, and then `take_reply`
/// for each command. It can be extended with a further `enqueue` and `await_replies`.
///
/// A failure of the network, of TLS or of the login does not throw. It closes the socket, leaves
/// the remaining commands without a reply, and is described by `failure`. Not thread-safe.
class connection {
 public:
  /// Does not connect yet. `url` supplies the credentials and the database; it and `tls` must
  /// outlive the connection.
  connection(detail::endpoint server, const address& url, const tls_context& tls);

  /// Forgets the previous pipeline, and starts to connect unless the socket can be reused.
  void begin_pipeline();

  /// Appends a command, and returns its position in the pipeline. May start to send at once.
  /// A pipeline with a `side_effect` is refused, and not sent, if the server is too old.
  std::size_t enqueue(const argument_list& arguments, effect side_effect = effect::none);

  /// Sends and receives on all `connections` at once, until each has all of its replies or has
  /// failed. Any that is still waiting at `deadline` fails.
  static void await_replies(std::span<connection* const> connections, clock::time_point deadline);

  /// Moves out the reply to the command at `position`. Returns null if none came.
  [[nodiscard]] reply take_reply(std::size_t position);

  /// As `take_reply`, for the command that was enqueued last.
  [[nodiscard]] reply take_last_reply();

  /// Fails the pipeline after its replies have come: drops all of them but the errors, records
  /// `reason` as the failure, and disconnects.
  void discard_replies(const std::string& reason);

  /// Closes the socket, so that the next pipeline connects anew.
  void disconnect() noexcept { transport_.reset(); }

  /// Returns whether the whole command at `position` was sent. If not, the server has not run it.
  [[nodiscard]] bool was_sent(std::size_t position) const {
    return command_ends_[position] <= sent_bytes_;
  }

  /// Returns whether any command of this pipeline, or of its login, got a reply.
  [[nodiscard]] bool has_replied() const noexcept { return has_replied_; }

  /// Returns why this pipeline failed, or empty text if it did not.
  [[nodiscard]] const std::string& failure() const noexcept { return failure_; }

  /// Returns whether the failure is one that no retry would mend: the server rejected the
  /// connection or the login, or is too old, or TLS failed.
  [[nodiscard]] bool was_refused() const noexcept { return was_refused_; }

  [[nodiscard]] const detail::endpoint& server() const noexcept { return server_; }

  /// Returns what the server said of itself at the latest login.
  [[nodiscard]] const server_identity& identity() const noexcept { return identity_; }

 private:
  enum class failure_kind { retryable, refused };

  void add_login_command(const argument_list& arguments);
  void connect();
  void send_pending();
  void receive_replies();
  void handle_login_reply(const redisReply& login_reply);

  /// Runs `io`, which takes no arguments. Turns the transport's exceptions into `fail_pipeline`.
  template <class Io>
  void run_io(Io io);
  void fail_pipeline(std::string_view reason, failure_kind kind);

  [[nodiscard]] bool is_awaiting_replies() const noexcept;
  /// Returns how much of `output_` may be sent by now.
  [[nodiscard]] std::size_t sendable_bytes() const noexcept;

  detail::endpoint server_;
  const address& url_;
  const tls_context& tls_;
  std::optional<transport> transport_;  ///< Empty while disconnected.

  /// The commands that open each new socket, in RESP: AUTH and SELECT as needed, and then INFO.
  std::string login_;
  unsigned login_command_count_ = 0;
  unsigned pending_login_replies_ = 0;
  server_identity identity_;

  /// The pipeline in RESP. It begins with `login_` if the socket has yet to log in.
  std::string output_;
  std::size_t sent_bytes_ = 0;
  std::vector<std::size_t> command_ends_;  ///< The offset in `output_` after each command.
  bool has_writes_ = false;
  std::vector<reply> replies_;
  bool has_replied_ = false;
  std::string failure_;
  bool was_refused_ = false;
};

}  // namespace bloomery::redis

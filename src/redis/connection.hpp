// A pipeline to one server, opened when it is needed and again after it breaks.
#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "bloomery/redis/address.hpp"
#include "command.hpp"
#include "reply.hpp"

namespace bloomery::redis {

using clock = std::chrono::steady_clock;

/// A round is `begin`, any number of `enqueue`, one `converse`, and then `take`. A failure closes
/// the socket and leaves the remaining commands without a reply; it does not throw.
class connection {
 public:
  connection(endpoint server, const credentials& login);

  void begin();

  /// Returns the command's ticket. It may be sent at once.
  std::size_t enqueue(const argument_list& request);

  /// Writes to and reads from all of the connections at once, until each has its replies or has
  /// failed. Those that are still waiting at the deadline fail.
  static void converse(std::span<connection* const> all, clock::time_point deadline);

  /// Null if no reply came.
  [[nodiscard]] reply take(std::size_t ticket);

  /// False if the server cannot have run the command.
  [[nodiscard]] bool was_sent(std::size_t ticket) const { return ends_[ticket] <= written_; }

  [[nodiscard]] const endpoint& server() const noexcept { return server_; }

  /// Why the latest round failed; empty if it did not.
  [[nodiscard]] const std::string& failure() const noexcept { return failure_; }

  /// The failure was the server's answer to the credentials, so trying again is of no use.
  [[nodiscard]] bool login_refused() const noexcept { return login_refused_; }

 private:
  struct context_deleter {
    void operator()(redisContext* owned) const noexcept { redisFree(owned); }
  };

  void open();
  void close(std::string reason);
  void write();
  void read();
  [[nodiscard]] bool waiting() const noexcept { return context_ && replies_.size() < ends_.size(); }

  /// Nothing follows the login until it is accepted, or it would run as the default user.
  [[nodiscard]] std::size_t writable_end() const noexcept {
    return logging_in_ ? login_.size() : output_.size();
  }

  endpoint server_;
  std::string login_;  ///< The AUTH command, if there is one.
  std::unique_ptr<redisContext, context_deleter> context_;
  std::string output_;
  std::size_t written_ = 0;
  std::vector<std::size_t> ends_;  ///< Where each command ends in `output_`.
  std::vector<reply> replies_;
  std::string failure_;
  bool logging_in_ = false;
  bool login_refused_ = false;
};

}  // namespace bloomery::redis

// A pipeline to one server, opened when it is needed and again after it breaks.
#pragma once

#include <cerrno>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "bloomery/redis/address.hpp"
#include "command.hpp"
#include "wire.hpp"

namespace bloomery::redis {

using clock = std::chrono::steady_clock;

/// A round is `begin`, any number of `enqueue`, one `converse`, and then `take`. A failure closes
/// the socket and leaves the remaining commands without a reply; it does not throw.
class connection {
 public:
  /// `where` and `tls` must outlive it.
  connection(endpoint server, const address& where, const tls_context& tls)
      : server_(std::move(server)), where_(where), tls_(tls) {
    if (const detail::credentials& login = where.login();
        !login.user.empty() || !login.password.empty()) {
      argument_list authenticate;
      authenticate.add("AUTH");
      if (!login.user.empty()) authenticate.add(login.user);
      authenticate.add(login.password).write_to(login_);
      ++login_commands_;
    }
    if (where.options().db != 0) {
      argument_list().add("SELECT", where.options().db).write_to(login_);
      ++login_commands_;
    }
    pings_ = login_commands_ == 0;
    if (pings_) {
      argument_list().add("PING").write_to(login_);
      ++login_commands_;
    }
  }

  void begin() {
    // Replies that an exception left unread must not be taken for those of this round.
    const bool usable = wire_ && !waiting() && !wire_->is_inherited() && !wire_->hung_up();
    output_.clear();
    written_ = 0;
    ends_.clear();
    replies_.clear();
    failure_.clear();
    refused_ = false;
    if (!usable) {
      or_close([this] { wire_.emplace(server_, tls_, where_.server().host); });
      login_replies_due_ = login_commands_;
    }
    if (login_replies_due_ != 0) output_ = login_;
  }

  /// Returns the command's ticket. It may be sent at once.
  std::size_t enqueue(const argument_list& request) {
    request.write_to(output_);
    ends_.push_back(output_.size());
    if (wire_ && output_.size() - written_ >= server_read_bytes) write();
    return ends_.size() - 1;
  }

  /// Writes to and reads from all of the connections at once, until each has its replies or has
  /// failed. Those that are still waiting at the deadline fail.
  static void converse(std::span<connection* const> all, clock::time_point deadline) {
    std::vector<connection*> busy(all.begin(), all.end());
    std::vector<pollfd> sockets;
    for (;;) {
      const auto left =
          std::chrono::ceil<std::chrono::milliseconds>(deadline - clock::now()).count();
      for (connection* const each : busy) {
        if (each->waiting() && left <= 0) each->close("no reply before the deadline");
        if (each->waiting()) each->write();
      }
      std::erase_if(busy, [](const connection* each) { return !each->waiting(); });
      if (busy.empty()) return;

      sockets.clear();
      for (const connection* const each : busy) {
        sockets.push_back(each->wire_->awaited(each->written_ < each->writable_end()));
      }
      const bool failed =
          ::poll(sockets.data(), sockets.size(), static_cast<int>(left)) < 0 && errno != EINTR;
      for (std::size_t at = 0; at < busy.size(); ++at) {
        if (failed) {
          busy[at]->close(std::generic_category().message(errno));
        } else if ((sockets[at].revents & ~POLLOUT) != 0) {
          busy[at]->read();
        }
      }
    }
  }

  /// Null if no reply came.
  [[nodiscard]] reply take(std::size_t ticket) {
    if (ticket >= replies_.size()) return nullptr;
    return std::move(replies_[ticket]);
  }

  [[nodiscard]] reply take_last() { return take(ends_.size() - 1); }

  /// Fails the round after all, as if only its errors had come.
  void withdraw(const std::string& reason) {
    for (reply& each : replies_) {
      if (each && error_word(*each).empty()) each.reset();
    }
    failure_ = reason;
    hang_up();
  }

  /// False if the server cannot have run the command.
  [[nodiscard]] bool was_sent(std::size_t ticket) const { return ends_[ticket] <= written_; }

  [[nodiscard]] bool answered() const noexcept { return !replies_.empty(); }
  [[nodiscard]] const endpoint& server() const noexcept { return server_; }

  /// Why the latest round failed; empty if it did not.
  [[nodiscard]] const std::string& failure() const noexcept { return failure_; }

  /// The failure was the server's answer to the login or to TLS, so trying again is of no use.
  [[nodiscard]] bool refused() const noexcept { return refused_; }

  /// The next round connects anew.
  void hang_up() noexcept { wire_.reset(); }

 private:
  /// What Redis reads from a socket at a time. With that much written, it has work to begin on.
  static constexpr std::size_t server_read_bytes = std::size_t{16} << 10;

  template <std::invocable Step>
  void or_close(Step step) {
    try {
      step();
    } catch (const wire::broken& trouble) {
      close(trouble.what());
    } catch (const tls_failure& trouble) {
      close(trouble.what(), true);
    }
  }

  void close(std::string_view reason, bool refusal = false) {
    failure_ = reason;
    if (wire_ && !refusal) failure_ += wire_->advice();
    refused_ = refusal;
    wire_.reset();
  }

  void write() {
    or_close([this] {
      written_ +=
          wire_->send(std::string_view(output_).substr(written_, writable_end() - written_));
    });
  }

  void read() {
    or_close([this] {
      for (wire_->receive(); waiting();) {
        reply next = wire_->next_reply();
        if (!next) return;
        if (login_replies_due_ == 0) {
          replies_.push_back(std::move(next));
        } else {
          take_login_reply(*next);
        }
      }
    });
  }

  void take_login_reply(const redisReply& answer) {
    const bool selects = --login_replies_due_ == 0 && where_.options().db != 0;
    const std::string_view word = error_word(answer);
    if (turns_away(answer)) {
      close(shown(answer), true);
      return;
    }
    // Any other answer to PING will do: the commands that follow get errors of their own.
    if (word.empty() || pings_) return;
    // The rest of the server's answer to AUTH may quote the credentials.
    close(selects ? "the database cannot be selected: " + shown(answer)
                  : "the login failed with " + std::string(word),
          !is_temporary(word));
  }

  [[nodiscard]] bool waiting() const noexcept { return wire_ && replies_.size() < ends_.size(); }

  /// Nothing follows the login until it is accepted, or it would run as the default user. It also
  /// shows that a server is there: a proxy, or a listener that is closing, takes connections only
  /// to drop them, and a change that was sent into one would be in doubt.
  [[nodiscard]] std::size_t writable_end() const noexcept {
    return login_replies_due_ != 0 ? login_.size() : output_.size();
  }

  endpoint server_;
  const address& where_;
  const tls_context& tls_;
  std::string login_;  ///< AUTH and SELECT as far as they are needed, or else PING.
  bool pings_ = false;
  unsigned login_commands_ = 0;
  unsigned login_replies_due_ = 0;
  std::optional<wire> wire_;
  std::string output_;
  std::size_t written_ = 0;
  std::vector<std::size_t> ends_;  ///< Where each command ends in `output_`.
  std::vector<reply> replies_;
  std::string failure_;
  bool refused_ = false;
};

}  // namespace bloomery::redis

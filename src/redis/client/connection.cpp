// Pipelining to one server: the login, the poll loop, and matching replies with commands.
#include "connection.hpp"

#include <utility>

#include "connection_error.hpp"
#include "socket.hpp"

namespace bloomery::redis {
namespace {

/// How much Redis reads from a socket at a time. `enqueue` sends as soon as that much is pending,
/// so that the server works while the client builds the rest of the pipeline.
constexpr std::size_t server_read_bytes = std::size_t{16} << 10;

}  // namespace

connection::connection(detail::endpoint server, const address& url, const tls_context& tls)
    : server_(std::move(server)), url_(url), tls_(tls) {
  const detail::credentials& login = url.login();
  if (!login.user.empty()) {
    add_login_command(argument_list().add("AUTH", login.user, login.password));
  } else if (!login.password.empty()) {
    add_login_command(argument_list().add("AUTH", login.password));
  }
  if (url.options().db != 0) add_login_command(argument_list().add("SELECT", url.options().db));
  add_login_command(argument_list().add("INFO", "server"));
}

void connection::add_login_command(const argument_list& arguments) {
  arguments.write_to(login_);
  ++login_command_count_;
}

template <class Io>
void connection::run_io(Io io) {
  try {
    io();
  } catch (const connection_error& error) {
    fail_pipeline(error.what(), failure_kind::retryable);
  } catch (const tls_error& error) {
    fail_pipeline(error.what(), failure_kind::refused);
  }
}

void connection::fail_pipeline(std::string_view reason, failure_kind kind) {
  failure_ = reason;
  was_refused_ = kind == failure_kind::refused;
  if (transport_ && !was_refused_) failure_ += transport_->tls_mismatch_hint();
  disconnect();
}

void connection::begin_pipeline() {
  // If an exception left replies unread, they must not be mistaken for those of this pipeline.
  const bool can_reuse = transport_ && !is_awaiting_replies() && transport_->is_reusable();
  output_.clear();
  sent_bytes_ = 0;
  command_ends_.clear();
  has_writes_ = false;
  replies_.clear();
  has_replied_ = false;
  failure_.clear();
  was_refused_ = false;
  if (!can_reuse) connect();
  if (pending_login_replies_ != 0) output_ = login_;
}

void connection::connect() {
  run_io([this] { transport_.emplace(server_, tls_, url_.server().host); });
  pending_login_replies_ = login_command_count_;
}

std::size_t connection::enqueue(const argument_list& arguments, effect side_effect) {
  if (side_effect != effect::none) has_writes_ = true;
  arguments.write_to(output_);
  command_ends_.push_back(output_.size());
  if (transport_ && output_.size() - sent_bytes_ >= server_read_bytes) send_pending();
  return command_ends_.size() - 1;
}

void connection::await_replies(std::span<connection* const> connections,
                               clock::time_point deadline) {
  std::vector<connection*> awaiting(connections.begin(), connections.end());
  std::vector<poll_entry> entries;
  for (;;) {
    const auto time_left = std::chrono::ceil<std::chrono::milliseconds>(deadline - clock::now());
    for (connection* const node : awaiting) {
      if (!node->is_awaiting_replies()) continue;
      if (time_left.count() > 0) {
        node->send_pending();
      } else {
        node->fail_pipeline("no reply before the deadline", failure_kind::retryable);
      }
    }
    std::erase_if(awaiting, [](const connection* node) { return !node->is_awaiting_replies(); });
    if (awaiting.empty()) return;

    entries.clear();
    for (const connection* const node : awaiting) {
      entries.push_back(node->transport_->to_poll(node->sent_bytes_ < node->sendable_bytes()));
    }
    try {
      tcp_socket::poll(entries, time_left);
    } catch (const connection_error& error) {
      for (connection* const node : awaiting) {
        node->fail_pipeline(error.what(), failure_kind::retryable);
      }
      return;
    }
    for (std::size_t i = 0; i < awaiting.size(); ++i) {
      if (entries[i].is_readable) awaiting[i]->receive_replies();
    }
  }
}

reply connection::take_reply(std::size_t position) {
  if (position >= replies_.size()) return nullptr;
  return std::move(replies_[position]);
}

reply connection::take_last_reply() { return take_reply(command_ends_.size() - 1); }

void connection::discard_replies(const std::string& reason) {
  for (reply& received : replies_) {
    if (received && !is_error_reply(*received)) received.reset();
  }
  failure_ = reason;
  disconnect();
}

void connection::send_pending() {
  if (has_writes_ && pending_login_replies_ == 0 && identity_.is_too_old()) {
    return fail_pipeline("changes need Redis 6.2.7 or later, and it has " + identity_.version,
                         failure_kind::refused);
  }
  const std::string_view pending =
      std::string_view(output_).substr(sent_bytes_, sendable_bytes() - sent_bytes_);
  run_io([&] { sent_bytes_ += transport_->send(pending); });
}

void connection::receive_replies() {
  run_io([this] {
    transport_->receive();
    while (is_awaiting_replies()) {
      reply next = transport_->next_reply();
      if (!next) return;
      has_replied_ = true;
      if (pending_login_replies_ == 0) {
        replies_.push_back(std::move(next));
      } else {
        handle_login_reply(*next);
      }
    }
  });
}

void connection::handle_login_reply(const redisReply& login_reply) {
  --pending_login_replies_;
  if (is_connection_rejection(login_reply)) {
    fail_pipeline(printable_error(login_reply), failure_kind::refused);
    return;
  }
  // A server that refuses INFO has still shown that it is there. Its identity stays empty.
  if (pending_login_replies_ == 0 && !is_transient_error(login_reply)) {
    identity_ = server_identity::parse(text_of(login_reply));
    return;
  }
  if (!is_error_reply(login_reply)) return;

  const failure_kind kind =
      is_transient_error(login_reply) ? failure_kind::retryable : failure_kind::refused;
  const bool is_reply_to_select = pending_login_replies_ == 1 && url_.options().db != 0;
  if (is_reply_to_select) {
    fail_pipeline("the database cannot be selected: " + printable_error(login_reply), kind);
  } else {
    // Only the prefix is reported, since the rest of an error to AUTH may quote the credentials.
    fail_pipeline("the login failed with " + std::string(error_prefix(login_reply)), kind);
  }
}

bool connection::is_awaiting_replies() const noexcept {
  return transport_ && replies_.size() < command_ends_.size();
}

// Commands are held back until the login has succeeded, or they would run as the default user. The
// login's reply also proves that a server is there. A proxy, or a listener that is closing, accepts
// connections only to drop them, and a write that was sent into one would have an unknown outcome.
std::size_t connection::sendable_bytes() const noexcept {
  return pending_login_replies_ != 0 ? login_.size() : output_.size();
}

}  // namespace bloomery::redis

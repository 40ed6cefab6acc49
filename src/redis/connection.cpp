#include "connection.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <new>
#include <system_error>
#include <utility>

namespace bloomery::redis {
namespace {

/// What Redis reads from a socket at a time. With that much written, it has work to begin on.
constexpr std::size_t server_read_bytes = std::size_t{16} << 10;

/// A server sends nothing unasked, so an idle socket that can be read has been closed.
bool hung_up(int socket) {
  pollfd idle{socket, POLLIN, 0};
  return ::poll(&idle, 1, 0) != 0;
}

std::string errno_text() { return std::generic_category().message(errno); }

}  // namespace

connection::connection(endpoint server, const credentials& login) : server_(std::move(server)) {
  if (login.user.empty() && login.password.empty()) return;
  argument_list authenticate;
  authenticate.add("AUTH");
  if (!login.user.empty()) authenticate.add(login.user);
  authenticate.add(login.password).write_to(login_);
}

void connection::begin() {
  // Replies that an exception left unread must not be taken for those of this round.
  const bool usable = context_ && !waiting() && !hung_up(context_->fd);
  output_.clear();
  written_ = 0;
  ends_.clear();
  replies_.clear();
  failure_.clear();
  login_refused_ = false;
  if (!usable) open();
  if (logging_in_) output_ = login_;
}

std::size_t connection::enqueue(const argument_list& request) {
  request.write_to(output_);
  ends_.push_back(output_.size());
  if (context_ && output_.size() - written_ >= server_read_bytes) write();
  return ends_.size() - 1;
}

reply connection::take(std::size_t ticket) {
  if (ticket >= replies_.size()) return nullptr;
  return std::move(replies_[ticket]);
}

void connection::converse(std::span<connection* const> all, clock::time_point deadline) {
  std::vector<connection*> busy(all.begin(), all.end());
  std::vector<pollfd> sockets;
  for (;;) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - clock::now()).count();
    for (connection* const each : busy) {
      if (each->waiting() && left <= 0) each->close("no reply before the deadline");
      if (each->waiting()) each->write();
    }
    std::erase_if(busy, [](const connection* each) { return !each->waiting(); });
    if (busy.empty()) return;

    sockets.clear();
    for (const connection* const each : busy) {
      const int events = each->written_ < each->writable_end() ? POLLIN | POLLOUT : POLLIN;
      sockets.push_back({each->context_->fd, static_cast<short>(events), 0});
    }
    const bool failed =
        ::poll(sockets.data(), sockets.size(), static_cast<int>(left)) < 0 && errno != EINTR;
    for (std::size_t at = 0; at < busy.size(); ++at) {
      if (failed) {
        busy[at]->close(errno_text());
      } else if ((sockets[at].revents & ~POLLOUT) != 0) {
        busy[at]->read();
      }
    }
  }
}

void connection::open() {
  context_.reset(redisConnectNonBlock(server_.host.c_str(), server_.port));
  if (!context_) throw std::bad_alloc();
  if (context_->err != 0) return close(context_->errstr);
  // A program that the process starts must not inherit a socket that is logged in.
  ::fcntl(context_->fd, F_SETFD, FD_CLOEXEC);
  logging_in_ = !login_.empty();
}

void connection::close(std::string reason) {
  failure_ = std::move(reason);
  context_.reset();
}

// Not redisBufferWrite, which raises SIGPIPE on a broken connection.
void connection::write() {
  if (written_ == writable_end()) return;
  const ssize_t sent =
      ::send(context_->fd, &output_[written_], writable_end() - written_, MSG_NOSIGNAL);
  if (sent >= 0) {
    written_ += static_cast<std::size_t>(sent);
  } else if (errno != EAGAIN && errno != EINTR) {
    close(errno_text());
  }
}

void connection::read() {
  if (redisBufferRead(context_.get()) != REDIS_OK) return close(context_->errstr);
  while (waiting()) {
    void* parsed = nullptr;
    if (redisGetReplyFromReader(context_.get(), &parsed) != REDIS_OK) {
      return close(context_->errstr);
    }
    reply next(static_cast<redisReply*>(parsed));
    if (!next) return;
    if (!std::exchange(logging_in_, false)) {
      replies_.push_back(std::move(next));
    } else if (!error_word(*next).empty()) {
      // The rest of the server's message may quote the credentials.
      login_refused_ = true;
      return close("the login failed with " + std::string(error_word(*next)));
    }
  }
}

}  // namespace bloomery::redis

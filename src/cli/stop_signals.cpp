#include "stop_signals.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

namespace bloomery::cli {
namespace {

volatile std::sig_atomic_t received = 0;
// A flag alone would be missed by a wait that begins just after it was tested.
std::array<int, 2> wake_pipe{-1, -1};

void note_signal(int number) {
  if (received != 0) return;
  received = number;
  [[maybe_unused]] const ssize_t written = ::write(wake_pipe[1], "", 1);
}

}  // namespace

void defer_stop_signals() {
  if (::pipe(wake_pipe.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
  }
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(number, note_signal) == SIG_IGN) std::signal(number, SIG_IGN);  // As by nohup.
  }
}

void await_input(int handle) {
  std::array<pollfd, 2> watched{{{handle, POLLIN, 0}, {wake_pipe[0], POLLIN, 0}}};
  while (::poll(watched.data(), watched.size(), -1) < 0 && errno == EINTR) continue;
  if (received != 0) throw stop_requested{};
}

void obey_stop_signal() {
  if (received == 0) return;
  std::signal(received, SIG_DFL);
  std::raise(received);
}

}  // namespace bloomery::cli

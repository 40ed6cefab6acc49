// Implements deferred stop signals with a flag and the self-pipe trick.
#include "stop_signals.hpp"

#include <poll.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

#include "console.hpp"

namespace bloomery::cli {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

/// The longest that one write to standard output may block.
constexpr std::chrono::milliseconds write_timeout = 100ms;
/// How long the reader of the output gets to take the remaining text after a stop signal.
constexpr std::chrono::milliseconds stop_grace_period = 500ms;

/// The number of the first stop signal, or zero.
volatile std::sig_atomic_t deferred_signal = 0;
/// When the reader's time is up. It is set when `stop_grace_has_passed` first sees a stop signal.
std::optional<steady_clock::time_point> stop_deadline;
/// Becomes readable with the first stop signal, and stays so. The flag alone would be missed by a
/// `poll` that begins just after the flag was tested.
std::array<int, 2> self_pipe{-1, -1};

void on_stop_signal(int signal_number) {
  if (deferred_signal != 0) return;
  deferred_signal = signal_number;
  [[maybe_unused]] const ssize_t written = ::write(self_pipe[1], "", 1);
}

/// Installs `handler` without SA_RESTART, unlike `std::signal`, so that the signal interrupts a
/// blocked system call.
void install_interrupting_handler(int signal_number, void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  ::sigaction(signal_number, &action, nullptr);
}

void raise_with_default_action(int signal_number) {
  std::signal(signal_number, SIG_DFL);
  std::raise(signal_number);
}

/// Polls `fd` for `event`, and returns whether `fd` became ready. A stop signal ends the wait. A
/// negative `fd` waits only for the signal, and a negative timeout waits without limit.
bool poll_until_stopped(int fd, short event, int timeout_ms) {
  std::array<pollfd, 2> watched{{{fd, event, 0}, {self_pipe[0], POLLIN, 0}}};
  return ::poll(watched.data(), watched.size(), timeout_ms) > 0 && watched[0].revents != 0;
}

/// Makes one write to standard output, and returns the bytes written, which may be none. SIGALRM
/// interrupts the write after `write_timeout`. O_NONBLOCK is not an option, because the flag would
/// also apply to the other processes that have this output open.
std::size_t write_with_timeout(std::string_view text) {
  constexpr timeval interval{0, std::chrono::microseconds(write_timeout).count()};
  const itimerval armed{interval, interval};  // Repeats, in case it fires before the write begins.
  const itimerval disarmed{};
  ::setitimer(ITIMER_REAL, &armed, nullptr);
  const ssize_t count = ::write(STDOUT_FILENO, text.data(), text.size());
  const int error = errno;
  ::setitimer(ITIMER_REAL, &disarmed, nullptr);
  if (count >= 0) return static_cast<std::size_t>(count);
  if (error == EPIPE || error == ECONNRESET) fail_on_closed_output();
  if (error == EAGAIN) poll_until_stopped(STDOUT_FILENO, POLLOUT, write_timeout.count());
  if (error == EAGAIN || error == EINTR) return 0;
  // After SIGHUP, writes to the terminal fail. That is a normal stop, and not an error.
  throw_if_stop_requested();
  throw std::system_error(error, std::generic_category(), "cannot write to standard output");
}

}  // namespace

void defer_stop_signals() {
  if (::pipe(self_pipe.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
  }
  for (const int signal_number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction inherited {};
    ::sigaction(signal_number, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN)
      install_interrupting_handler(signal_number, on_stop_signal);
  }
  install_interrupting_handler(SIGALRM, [](int /*signal_number*/) {});
  std::signal(SIGPIPE, SIG_IGN);
}

void throw_if_stop_requested() {
  if (deferred_signal != 0) throw stop_requested{};
}

bool stop_grace_has_passed() {
  if (deferred_signal == 0) return false;
  if (!stop_deadline) stop_deadline = steady_clock::now() + stop_grace_period;
  return steady_clock::now() > *stop_deadline;
}

bool await_input(int fd, std::optional<steady_clock::time_point> deadline) {
  // The cap of an hour keeps the milliseconds within an int.
  const auto timeout = std::chrono::ceil<std::chrono::milliseconds>(
      deadline ? std::clamp<steady_clock::duration>(*deadline - steady_clock::now(), 0s, 1h)
               : -1ms);
  const bool ready = poll_until_stopped(fd, POLLIN, static_cast<int>(timeout.count()));
  throw_if_stop_requested();
  return ready;
}

bool await_output(std::chrono::milliseconds timeout) {
  return poll_until_stopped(STDOUT_FILENO, POLLOUT, static_cast<int>(timeout.count()));
}

void print_until_stopped(std::string_view text,
                         const std::function<void(std::size_t)>& on_progress) {
  if (!text.empty()) clear_status_before_output();
  for (std::size_t written = 0; written < text.size();) {
    if (stop_grace_has_passed()) throw stop_requested{};
    written += write_with_timeout(text.substr(written));
    on_progress(written);
  }
}

void fail_on_closed_output() {
  // Ctrl-C signals a whole pipeline, and can end the reader first. So wait briefly for a stop
  // signal.
  poll_until_stopped(-1, 0, write_timeout.count());
  throw_if_stop_requested();
  throw output_closed{};
}

void reraise_stop_signal() {
  if (deferred_signal != 0) raise_with_default_action(deferred_signal);
}

void raise_broken_pipe() {
  raise_with_default_action(SIGPIPE);
  // The parent process has left the signal blocked.
  throw std::system_error(EPIPE, std::generic_category(), "cannot write to standard output");
}

}  // namespace bloomery::cli

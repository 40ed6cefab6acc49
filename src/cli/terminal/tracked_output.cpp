// Asks the kernel how many bytes are still queued in a pipe or a socket.
#include "tracked_output.hpp"

#include <poll.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <thread>

#include "../../os/posix_file.hpp"
#include "stop_signals.hpp"

namespace bloomery::cli {
namespace {

/// Returns which of POLLERR and POLLHUP standard output has.
int output_errors() {
  pollfd output{STDOUT_FILENO, 0, 0};
  ::poll(&output, 1, 0);
  return output.revents & (POLLERR | POLLHUP);
}

/// See pipe(7) and tcp(7). A local socket also counts the overhead of its buffers, so there the
/// result is an upper bound, which is zero once all has been read.
std::uint64_t queued_bytes(bool is_socket) {
  int count = 0;
  ::ioctl(STDOUT_FILENO, is_socket ? TIOCOUTQ : FIONREAD, &count);
  return static_cast<std::uint64_t>(count);
}

std::uint64_t saturating_difference(std::uint64_t from, std::uint64_t amount) {
  return from - std::min(from, amount);
}

}  // namespace

tracked_output::tracked_output() {
  const mode_t mode = detail::status_of(STDOUT_FILENO, "standard output").st_mode;
  if (S_ISREG(mode)) type_ = file_type::regular;
  if (S_ISFIFO(mode)) type_ = file_type::pipe;
  if (S_ISSOCK(mode)) type_ = file_type::socket;
}

void tracked_output::print(std::string_view text, const std::function<void()>& on_stall) {
  is_writing_ = true;
  print_until_stopped(text, [&, start = written_](std::size_t done) {
    written_ = start + done;
    measure();
    if (done < text.size()) on_stall();
  });
  is_writing_ = false;
}

std::uint64_t tracked_output::taken() {
  measure();
  return taken_;
}

bool tracked_output::is_abandoned() { return taken() < written_ && is_closed_; }

void tracked_output::measure() {
  if (type_ != file_type::pipe && type_ != file_type::socket) taken_ = written_;
  if (taken_ == written_ || is_closed_) return;

  // This is asked first, so that the count that follows is final if the reader has gone.
  is_closed_ = output_errors() != 0;
  const std::uint64_t queued = queued_bytes(type_ == file_type::socket);
  if (type_ == file_type::socket) {
    // A socket's queue is discarded when its reader closes it. Only the error ECONNRESET then shows
    // that some of it was unread, and a write may have cleared that error.
    const int errors = output_errors();
    if ((errors & POLLERR) != 0 || (errors != 0 && is_writing_)) {
      is_closed_ = true;
      return;
    }
  }

  // Other writers may keep the queue from ever emptying, but it only shrinks by what is read.
  const bool has_written = written_ != measured_written_;
  backlog_ = has_written ? queued
                         : saturating_difference(backlog_, saturating_difference(queued_, queued));
  if (has_written || queued < queued_) idle_time_ = {};
  measured_written_ = written_;
  queued_ = queued;
  taken_ = std::max(taken_, saturating_difference(written_, backlog_));
}

void tracked_output::pause() {
  using namespace std::chrono_literals;
  const auto moment = std::clamp<std::chrono::microseconds>(idle_time_ / 4, 20us, 50ms);
  std::this_thread::sleep_for(moment);
  idle_time_ += moment;
}

void tracked_output::sync() {
  if (!is_regular_file() || synced_ == written_) return;
  detail::checked_call("write to", "standard output",
                       [] { return detail::full_fsync(STDOUT_FILENO); });
  synced_ = written_;
}

}  // namespace bloomery::cli

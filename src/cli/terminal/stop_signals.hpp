// Graceful shutdown. A subcommand can defer the stop signals SIGINT, SIGTERM and SIGHUP, so that it
// finishes its current lines and saves its filter first. The waits here end when one arrives.
#pragma once

#include <chrono>
#include <cstddef>
#include <exception>
#include <functional>
#include <optional>
#include <string_view>

namespace bloomery::cli {

/// Unwinds to the code that saves the filter, after a deferred stop signal.
struct stop_requested : std::exception {};

/// Unwinds to the code that releases leases and calls `raise_broken_pipe`, once the reader of
/// standard output has gone.
struct output_closed : std::exception {};

/// Installs handlers that only record a stop signal. A signal that is being ignored, as under
/// nohup, stays ignored. Also takes over SIGALRM and ignores SIGPIPE, for `print_until_stopped`.
/// Throws `std::system_error` if a pipe cannot be created.
void defer_stop_signals();

/// Throws `stop_requested` if a stop signal has been deferred.
void throw_if_stop_requested();

/// Returns whether the half second has passed that the reader of the output gets after a stop
/// signal. That time begins with the first call after the signal.
[[nodiscard]] bool stop_grace_has_passed();

/// Waits until the file descriptor `fd` is readable, and returns true. Returns false at `deadline`,
/// and may do so earlier. Throws `stop_requested` after a stop signal.
[[nodiscard]] bool await_input(int fd,
                               std::optional<std::chrono::steady_clock::time_point> deadline);

/// Waits until standard output is writable or has failed, and returns true. Returns false if
/// `timeout` passes or a stop signal arrives first. Does not throw.
[[nodiscard]] bool await_output(std::chrono::milliseconds timeout);

/// Writes `text` like `print`, but a stalled or closed pipe cannot keep the command from stopping:
/// throws `stop_requested` if the text is not written within half a second of a stop signal. Calls
/// `on_progress` with the total bytes written, after each write and about ten times a second during
/// a stall. A closed pipe ends in `fail_on_closed_output`. Requires `defer_stop_signals`.
void print_until_stopped(std::string_view text,
                         const std::function<void(std::size_t)>& on_progress);

/// Throws `output_closed`, or `stop_requested` if a stop signal has come or comes within a moment.
[[noreturn]] void fail_on_closed_output();

/// If a stop signal was deferred, raises it again with its default action, so that the parent
/// process sees which signal ended the command.
void reraise_stop_signal();

/// Ends the process by SIGPIPE, as a write to a closed pipe does by default.
[[noreturn]] void raise_broken_pipe();

}  // namespace bloomery::cli

// Lets a command that is told to end finish the lines at hand and save its work.
#pragma once

#include <exception>

namespace bloomery::cli {

struct stop_requested : std::exception {};

/// From now on SIGINT, SIGTERM and SIGHUP only make `await_input` throw `stop_requested`.
void defer_stop_signals();

/// Returns when the open file `handle` can be read.
void await_input(int handle);

/// Ends the process by the signal that was deferred, if one was.
void obey_stop_signal();

}  // namespace bloomery::cli

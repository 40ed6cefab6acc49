// What the Redis code needs from the operating system besides sockets: the process id, and threads
// that receive no signals.
#pragma once

#include <functional>
#include <thread>

namespace bloomery::redis {

/// Returns the id of the calling process. Comparing it with a stored id detects a `fork`.
[[nodiscard]] long process_id() noexcept;

/// Starts a thread that blocks all signals and then runs `body`, so that signals go on interrupting
/// the application's own threads. Throws `std::system_error` if no thread can be started.
[[nodiscard]] std::thread start_thread_without_signals(std::function<void()> body);

}  // namespace bloomery::redis

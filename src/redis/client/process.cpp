// The process id and signal masks, through POSIX.
#include "process.hpp"

#include <unistd.h>

#include <csignal>
#include <utility>

namespace bloomery::redis {

long process_id() noexcept { return ::getpid(); }

std::thread start_thread_without_signals(std::function<void()> body) {
  return std::thread([run = std::move(body)] {
    sigset_t all_signals;
    sigfillset(&all_signals);
    ::pthread_sigmask(SIG_BLOCK, &all_signals, nullptr);
    run();
  });
}

}  // namespace bloomery::redis

// Counts forks with a `pthread_atfork` handler.
#include "fork.hpp"

#ifndef _WIN32
#include <pthread.h>
#endif

namespace bloomery::detail::os {

unsigned fork_generation() noexcept {
  static unsigned generation = 0;  // Not atomic: only a new child writes it, and has one thread.
#ifndef _WIN32
  [[maybe_unused]] static const int registered =
      ::pthread_atfork(nullptr, nullptr, [] { ++generation; });
#endif
  return generation;
}

}  // namespace bloomery::detail::os

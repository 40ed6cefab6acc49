// The lock of one stripe of a concurrent compact filter: a seqlock, so that lookups take no lock.
//
// A lookup loads the version, reads the table, and keeps its answer only if the version was even
// and is still the same. reader_epochs.hpp keeps the table from being freed in the meantime.
#pragma once

#include <atomic>
#include <mutex>

#include "../cpu/bits.hpp"

namespace bloomery::detail::compact {

/// A writer locks the whole object. A thread that only has to keep writers out locks just `mutex`,
/// which does not disturb lookups.
struct seqlock {
  std::mutex mutex;
  std::atomic<word> version = 0;  ///< Odd during a change. Only the holder of `mutex` writes it.

  void begin_change() noexcept {
    version.store(version.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    // Orders the odd version before the change itself.
    std::atomic_thread_fence(std::memory_order_release);
  }
  void end_change() noexcept {
    version.store(version.load(std::memory_order_relaxed) + 1, std::memory_order_release);
  }

  /// Tells whether the reads that followed a load of `seen` from `version` are consistent.
  BLOOMERY_INLINE bool is_unchanged(word seen) const {
    std::atomic_thread_fence(std::memory_order_acquire);
    return version.load(std::memory_order_relaxed) == seen;
  }

  void lock() {
    mutex.lock();
    begin_change();
  }
  bool try_lock() {
    if (!mutex.try_lock()) return false;
    begin_change();
    return true;
  }
  void unlock() {
    end_change();
    mutex.unlock();
  }
};

}  // namespace bloomery::detail::compact

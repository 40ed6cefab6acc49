// The lock of one stripe of a concurrent compact filter: a seqlock, so that lookups take no lock.
//
// A lookup loads the version, reads the table, and keeps its answer only if the version was even
// and is still the same. reader_epochs.hpp keeps the table from being freed in the meantime.
#pragma once

#include <atomic>
#include <mutex>

#include "../cpu/bits.hpp"

namespace bloomery::detail::compact {

/// A writer locks `mutex`, and then makes a `stripe_change` if the stripe admits writers. A thread
/// that only has to keep writers out locks just `mutex`, which does not disturb lookups.
struct seqlock {
  std::mutex mutex;
  /// Odd during a change, and while the stripe is closed. Only the holder of `mutex` writes it.
  std::atomic<word> version = 0;
  /// False while the whole filter is being rebuilt, and while the stripe is closed. A writer then
  /// waits for the filter's root lock, and starts again. `mutex` guards this flag.
  bool admits_writers = true;

  /// Tells the holder of `mutex` whether the stripe is *closed*: all tables are being replaced, or
  /// the filter has gone back to an entry array. A reader then asks the filter's root.
  [[nodiscard]] bool is_closed() const noexcept {
    return version.load(std::memory_order_relaxed) % 2 != 0;
  }

  /// Also closes the stripe, if `mutex` is unlocked before `end_change`.
  void begin_change() noexcept {
    version.store(version.load(std::memory_order_relaxed) | 1, std::memory_order_relaxed);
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
};

/// Keeps the version odd for as long as it lives.
class stripe_change {
 public:
  BLOOMERY_INLINE explicit stripe_change(seqlock& lock) noexcept : lock_(lock) {
    lock_.begin_change();
  }
  stripe_change(const stripe_change&) = delete;
  stripe_change& operator=(const stripe_change&) = delete;
  BLOOMERY_INLINE ~stripe_change() { lock_.end_change(); }

 private:
  seqlock& lock_;
};

}  // namespace bloomery::detail::compact

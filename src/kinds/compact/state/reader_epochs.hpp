// Safe memory reclamation for the lock-free lookups of a concurrent compact filter: a writer waits
// for a grace period, as in RCU, before it frees a table or changes an entry array.
//
// Each reader announces itself in one of several counters, which its thread's number selects. Each
// counter has a cache line to itself, so readers seldom slow one another. seqlock.hpp tells a
// reader of a table whether what it read is valid.
#pragma once

#include <array>
#include <atomic>
#include <thread>

#include "../cpu/bits.hpp"

namespace bloomery::detail::compact {

/// Numbers the threads from 1, in the order of their first lookup.
BLOOMERY_INLINE unsigned thread_number() {
  static std::atomic<unsigned> thread_count = 0;
  thread_local unsigned number = 0;
  if (number == 0) [[unlikely]]
    number = ++thread_count;
  return number;
}

template <unsigned CounterCount>
class reader_epochs {
 public:
  /// Returns the calling thread's counter, which is odd while a reader is active.
  BLOOMERY_INLINE std::atomic<word>& own_epoch() {
    return counters_[thread_number() % CounterCount].epoch;
  }

  /// Waits until each reader that is active now has left. A writer calls this after it has
  /// announced its change, as by an odd version, and then no reader is in its way until that ends.
  void wait_for_readers() const noexcept {
    // Either a reader sees the announcement, or this thread sees the reader's odd epoch.
    std::atomic_thread_fence(std::memory_order_seq_cst);
    for (const counter& reader : counters_) {
      const word seen = reader.epoch.load();
      while (seen % 2 != 0 && reader.epoch.load() == seen) std::this_thread::yield();
    }
  }

 private:
  /// Keeps a counter apart from its neighbours. Alignment would do too, but an aligned allocation
  /// wastes more than this.
  using padding = std::array<word, cache_line_bytes / sizeof(word) - 1>;
  struct counter {
    std::atomic<word> epoch = 0;
    padding after{};
  };

  [[maybe_unused]] padding before_{};
  std::array<counter, CounterCount> counters_;
};

/// A read-side critical section. Threads may share a counter, so entering fails, and the guard
/// converts to false, while another thread is using the same one.
///
/// The holder of an active guard may read once it has seen that no writer has announced a change.
/// It must not wait for a lock, since that lock's holder may be waiting for this reader.
class reader_guard {
 public:
  template <unsigned CounterCount>
  BLOOMERY_INLINE explicit reader_guard(reader_epochs<CounterCount>& readers)
      : epoch_(readers.own_epoch()) {
    start_ = epoch_.load(std::memory_order_relaxed) & ~word{1};
    is_active_ = epoch_.compare_exchange_strong(start_, start_ + 1);
  }
  reader_guard(const reader_guard&) = delete;
  reader_guard& operator=(const reader_guard&) = delete;
  BLOOMERY_INLINE ~reader_guard() {
    if (is_active_) epoch_.store(start_ + 2, std::memory_order_release);
  }

  explicit operator bool() const noexcept { return is_active_; }

 private:
  std::atomic<word>& epoch_;
  word start_;
  bool is_active_;
};

}  // namespace bloomery::detail::compact

// Safe memory reclamation for the lock-free lookups of a concurrent compact filter: a writer waits
// for a grace period, as in RCU, before it frees a table.
//
// Each reader announces itself in one of 64 counters, which its thread's number selects. Each
// counter has a cache line to itself, so readers seldom slow one another. seqlock.hpp tells a
// reader whether what it read is valid.
#pragma once

#include <array>
#include <atomic>
#include <thread>

#include "../cpu/bits.hpp"

namespace bloomery::detail::compact {

class reader_epochs {
 public:
  /// A read-side critical section. Threads may share a counter, so entering fails, and the guard
  /// converts to false, while another thread is using the same one.
  ///
  /// The holder of an active guard may read a stripe once it has seen an even version in that
  /// stripe's seqlock. It must not wait for a lock, since that lock's holder may be waiting for
  /// this reader.
  class guard {
   public:
    BLOOMERY_INLINE explicit guard(reader_epochs& readers)
        : epoch_(readers.counters_[thread_number() % counter_count].epoch) {
      start_ = epoch_.load(std::memory_order_relaxed) & ~word{1};
      is_active_ = epoch_.compare_exchange_strong(start_, start_ + 1);
    }
    guard(const guard&) = delete;
    guard& operator=(const guard&) = delete;
    BLOOMERY_INLINE ~guard() {
      if (is_active_) epoch_.store(start_ + 2, std::memory_order_release);
    }

    explicit operator bool() const noexcept { return is_active_; }

   private:
    std::atomic<word>& epoch_;
    word start_;
    bool is_active_;
  };

  /// Waits until each reader that is active now has left. A writer calls this while its stripe's
  /// version is odd, and then no reader touches that stripe until the change ends.
  void wait_for_readers() const noexcept {
    // Either a reader sees the odd version, or this thread sees the reader's odd epoch.
    std::atomic_thread_fence(std::memory_order_seq_cst);
    for (const counter& reader : counters_) {
      const word seen = reader.epoch.load();
      while (seen % 2 != 0 && reader.epoch.load() == seen) std::this_thread::yield();
    }
  }

 private:
  static constexpr unsigned counter_count = 64;

  struct alignas(cache_line_bytes) counter {
    std::atomic<word> epoch = 0;  ///< Odd while a reader is active.
  };

  /// Numbers the threads from 1, in the order of their first lookup.
  BLOOMERY_INLINE static unsigned thread_number() {
    static std::atomic<unsigned> thread_count = 0;
    thread_local unsigned number = 0;
    if (number == 0) [[unlikely]]
      number = ++thread_count;
    return number;
  }

  std::array<counter, counter_count> counters_;
};

}  // namespace bloomery::detail::compact

// How lookups in a concurrent filter do without locks.
//
// A lookup notes its stripe's version, reads, and keeps the answer if the version is still the
// same. It writes only to its own thread's seat, so readers do not slow one another. A writer who
// is about to free a table first waits for whoever is seated.
#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <thread>

#include "bits.hpp"

namespace bloomery::detail::compact {

/// The lock of a writer. One who only reads, but must not be disturbed, takes just `mutex`.
struct versioned_mutex {
  std::mutex mutex;
  std::atomic<word> version = 0;  ///< Odd during a change. Only the mutex's holder writes it.

  void begin_change() noexcept {
    version.store(version.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    std::atomic_thread_fence(std::memory_order_release);  // Before the change itself.
  }
  void end_change() noexcept {
    version.store(version.load(std::memory_order_relaxed) + 1, std::memory_order_release);
  }

  /// After reads that followed a load of `seen` from the version.
  BLOOMERY_INLINE bool is_still(word seen) const {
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

class reader_seats {
 public:
  /// Takes the thread's seat, unless a thread that shares it is there. Whoever is seated may read a
  /// stripe whose version it has since seen to be even, and must wait for no lock.
  class visit {
   public:
    BLOOMERY_INLINE explicit visit(reader_seats& all)
        : seat_(all.seats_[thread_number() % seat_count].visits) {
      count_ = seat_.load(std::memory_order_relaxed) & ~word{1};
      is_seated_ = seat_.compare_exchange_strong(count_, count_ + 1);
    }
    visit(const visit&) = delete;
    visit& operator=(const visit&) = delete;
    BLOOMERY_INLINE ~visit() {
      if (is_seated_) seat_.store(count_ + 2, std::memory_order_release);
    }

    explicit operator bool() const noexcept { return is_seated_; }

   private:
    std::atomic<word>& seat_;
    word count_;
    bool is_seated_;
  };

  /// For a writer during a change: afterwards, nobody reads that stripe until the change ends.
  void wait_for_readers() const noexcept {
    // Either a reader sees the odd version, or this sees the reader.
    std::atomic_thread_fence(std::memory_order_seq_cst);
    for (const seat& each : seats_) {
      const word seen = each.visits.load();
      while (seen % 2 != 0 && each.visits.load() == seen) std::this_thread::yield();
    }
  }

 private:
  static constexpr unsigned seat_count = 64;

  struct alignas(cache_line_bytes) seat {
    std::atomic<word> visits = 0;  ///< Odd while it is taken.
  };

  BLOOMERY_INLINE static unsigned thread_number() {
    static std::atomic<unsigned> threads = 0;
    thread_local unsigned number = 0;
    if (number == 0) [[unlikely]]
      number = ++threads;
    return number;
  }

  std::array<seat, seat_count> seats_;
};

}  // namespace bloomery::detail::compact

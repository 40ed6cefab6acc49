// A mutex and an atomic that can be members of a copyable class, and lock guards for the mutex.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <type_traits>

#include "bloomery/detail/fixed/reset_on_move.hpp"

namespace bloomery::detail {

/// A mutex if `Concurrent`, and otherwise an empty class whose members do nothing.
template <bool Concurrent>
class optional_mutex {
 public:
  static void lock() noexcept {}
  static bool try_lock() noexcept { return true; }
  static void unlock() noexcept {}
};

/// A `std::recursive_mutex`, since one filter may be both sides of a merge. A copy is a new mutex,
/// and an assignment does nothing.
template <>
class optional_mutex<true> : public std::recursive_mutex {
 public:
  optional_mutex() = default;
  optional_mutex(const optional_mutex& /*other*/) noexcept : optional_mutex() {}
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment,cert-oop54-cpp): it copies nothing.
  optional_mutex& operator=(const optional_mutex& /*other*/) noexcept { return *this; }
  ~optional_mutex() = default;
};

/// Holds `mutex` while it lives, unless `needed` is false.
template <bool Concurrent>
class mutex_lock {
 public:
  explicit mutex_lock(optional_mutex<Concurrent>& mutex, bool needed = true)
      : mutex_(needed ? &mutex : nullptr) {
    if (needed) mutex.lock();
  }
  mutex_lock(const mutex_lock&) = delete;
  mutex_lock& operator=(const mutex_lock&) = delete;
  ~mutex_lock() {
    if (mutex_ != nullptr) mutex_->unlock();
  }

 private:
  optional_mutex<Concurrent>* mutex_;
};

/// Holds two mutexes, which may be the same one, while it lives. It locks them in the order of
/// their addresses, so that `a.merge(b)` and `b.merge(a)` cannot deadlock.
template <bool ConcurrentA, bool ConcurrentB>
class mutex_pair_lock {
 public:
  mutex_pair_lock(optional_mutex<ConcurrentA>& a, optional_mutex<ConcurrentB>& b)
      : a_if_first_(a, address(a) < address(b)), b_(b), a_if_last_(a, address(a) >= address(b)) {}

 private:
  static std::uintptr_t address(const auto& mutex) noexcept {
    return reinterpret_cast<std::uintptr_t>(&mutex);
  }

  mutex_lock<ConcurrentA> a_if_first_;
  mutex_lock<ConcurrentB> b_;
  mutex_lock<ConcurrentA> a_if_last_;
};

/// An atomic whose value is copied and moved with its owner. A move leaves zero behind.
template <class T>
struct atomic_value : std::atomic<T> {
  atomic_value() noexcept : atomic_value(T{}) {}
  explicit atomic_value(T value) noexcept : std::atomic<T>(value) {}
  atomic_value(const atomic_value& other) noexcept : atomic_value(other.load()) {}
  atomic_value(atomic_value&& other) noexcept : atomic_value(other.exchange(T{})) {}
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment,cert-oop54-cpp): it copies only a value.
  atomic_value& operator=(const atomic_value& other) noexcept {
    this->store(other.load());
    return *this;
  }
  atomic_value& operator=(atomic_value&& other) noexcept {
    this->store(other.exchange(T{}));
    return *this;
  }
  ~atomic_value() = default;
};

/// A flag that a move leaves false, and that is atomic if `Concurrent`.
template <bool Concurrent>
using movable_flag = std::conditional_t<Concurrent, atomic_value<bool>, reset_on_move<bool>>;

}  // namespace bloomery::detail

// What keeps threads apart in the rare steps of a concurrent slice.
#pragma once

#include <atomic>
#include <mutex>

namespace bloomery::detail {

template <bool Concurrent>
struct optional_mutex {
  static void lock() noexcept {}
  static bool try_lock() noexcept { return true; }
  static void unlock() noexcept {}
};

/// It stays with its object when that is copied or assigned. It is recursive, since a filter may
/// be both sides of a merge.
template <>
struct optional_mutex<true> : std::recursive_mutex {
  optional_mutex() = default;
  optional_mutex(const optional_mutex& /*other*/) noexcept : optional_mutex() {}
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment,cert-oop54-cpp): it copies nothing.
  optional_mutex& operator=(const optional_mutex& /*other*/) noexcept { return *this; }
  ~optional_mutex() = default;
};

/// An atomic that goes with its object when that is copied or moved. A move leaves zero behind.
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

}  // namespace bloomery::detail

// Watches and limits the heap. A program that links heap.cpp has all of its `new` go through here.
#pragma once

#include <cstddef>

namespace bloomery::test {

/// Counts from its construction on; for one thread.
class heap_watch {
 public:
  heap_watch();
  heap_watch(const heap_watch&) = delete;
  heap_watch& operator=(const heap_watch&) = delete;
  ~heap_watch();

  /// Lets so many more allocations succeed. The next one throws `std::bad_alloc`.
  static void fail_after(std::size_t allocations);
  /// Fails any allocation that would go past so many more bytes, as `ulimit -v` does.
  static void limit_to(std::size_t more_bytes);
  [[nodiscard]] std::size_t peak_bytes() const;
  /// Returns the bytes that are in use now, beyond those that were at the start.
  [[nodiscard]] std::size_t live_bytes() const;

 private:
  std::size_t bytes_before_;
};

}  // namespace bloomery::test

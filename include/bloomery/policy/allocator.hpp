// `aligned_allocator`, the default allocator of cells, and the memory functions behind it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

namespace bloomery {
namespace detail {

/// Allocates as `aligned_allocator` describes, or throws `std::bad_alloc`. `free_aligned` must be
/// given the same size.
[[nodiscard]] void* allocate_aligned(std::size_t size_bytes);
void free_aligned(void* memory, std::size_t size_bytes) noexcept;

/// Calls `allocate`, and returns false if it throws `std::bad_alloc`. Headers cannot catch that
/// themselves, since they must compile with -fno-exceptions.
[[nodiscard]] bool try_allocating(const std::function<void()>& allocate);

/// Throws `std::bad_alloc` if one allocation of `size_bytes` would fail; sizes below 64 MiB are not
/// tried. A filter that allocates many parts calls this first, so that it fails at once instead of
/// zeroing part after part until memory runs out.
void check_heap_can_allocate(std::uint64_t size_bytes);

/// Gives the physical pages of a block from `allocate_aligned` back to the operating system, in
/// whole units of 2 MiB. The block can still be read and written, but its contents are unspecified.
void release_pages(std::span<std::byte> block) noexcept;

}  // namespace detail

/// A standard allocator that aligns to a cache line. It aligns blocks of 2 MiB or more to 2 MiB and
/// asks for transparent huge pages, which avoids most TLB misses of random probes.
template <class T>
struct aligned_allocator {
  using value_type = T;

  aligned_allocator() = default;
  template <class U>
  aligned_allocator(const aligned_allocator<U>& /*other*/) noexcept {}

  [[nodiscard]] T* allocate(std::size_t count) {
    return static_cast<T*>(detail::allocate_aligned(count * sizeof(T)));
  }
  void deallocate(T* memory, std::size_t count) noexcept {
    detail::free_aligned(memory, count * sizeof(T));
  }

  friend bool operator==(aligned_allocator, aligned_allocator) = default;
};

}  // namespace bloomery

// The default home of cells: aligned to cache lines, and on huge pages when large.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

namespace bloomery {
namespace detail {

[[nodiscard]] void* allocate_aligned(std::size_t size_bytes);
void free_aligned(void* memory, std::size_t size_bytes) noexcept;

/// False if `allocate` throws `std::bad_alloc`.
[[nodiscard]] bool try_allocating(const std::function<void()>& allocate);

/// Throws `std::bad_alloc` unless the heap could give so many bytes at once. A filter of many parts
/// asks first, or it would fill each part with zeros until memory runs out.
void check_heap_has(std::uint64_t size_bytes);

/// Returns the pages of a large block from `allocate_aligned` to the system. The block can still be
/// read and written, but what it holds is unspecified.
void release_pages(std::span<std::byte> block) noexcept;

}  // namespace detail

/// Aligns to 64 bytes. From 2 MiB on it aligns to 2 MiB and asks for huge pages, which spares most
/// of the address translations of random probes.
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

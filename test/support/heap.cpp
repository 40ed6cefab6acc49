#include "support/heap.hpp"

#include <malloc.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <new>

namespace {

constexpr std::size_t never = std::numeric_limits<std::size_t>::max();
std::size_t bytes_in_use = 0;
std::size_t most_bytes = 0;
std::size_t allocations_left = never;
std::size_t byte_limit = never;

/// Where a block notes the size that was asked for: in its last bytes. Its usable size is no
/// measure, since that includes slack from alignment, which varies with the address by up to 2 MiB.
void* size_note(void* memory) noexcept {
  return static_cast<char*>(memory) + ::malloc_usable_size(memory) - sizeof(std::size_t);
}

void* try_allocate(std::size_t size, std::size_t alignment) noexcept {
  void* memory = nullptr;
  if (allocations_left-- == 0) return nullptr;  // Wraps round to `never`.
  if (size > byte_limit - bytes_in_use) return nullptr;
  if (::posix_memalign(&memory, std::max(alignment, sizeof memory), size + sizeof size) != 0) {
    return nullptr;
  }
  std::memcpy(size_note(memory), &size, sizeof size);
  bytes_in_use += size;
  most_bytes = std::max(most_bytes, bytes_in_use);
  return memory;
}

void* allocate(std::size_t size, std::size_t alignment = alignof(std::max_align_t)) {
  void* const memory = try_allocate(size, alignment);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void release(void* memory) noexcept {
  if (memory == nullptr) return;
  std::size_t size = 0;
  std::memcpy(&size, size_note(memory), sizeof size);
  bytes_in_use -= size;
  std::free(memory);
}

}  // namespace

void* operator new(std::size_t size) { return allocate(size); }
void* operator new(std::size_t size, std::align_val_t to) {
  return allocate(size, static_cast<std::size_t>(to));
}
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return try_allocate(size, alignof(std::max_align_t));
}
void operator delete(void* memory) noexcept { release(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { release(memory); }
void operator delete(void* memory, std::align_val_t /*to*/) noexcept { release(memory); }
void operator delete(void* memory, std::size_t /*size*/, std::align_val_t /*to*/) noexcept {
  release(memory);
}

// The standard library's array forms call the ones above, but those of a sanitizer do not.
void* operator new[](std::size_t size) { return operator new(size); }
void* operator new[](std::size_t size, std::align_val_t to) { return operator new(size, to); }
void* operator new[](std::size_t size, const std::nothrow_t& tag) noexcept {
  return operator new(size, tag);
}
void operator delete[](void* memory) noexcept { release(memory); }
void operator delete[](void* memory, std::size_t /*size*/) noexcept { release(memory); }
void operator delete[](void* memory, std::align_val_t /*to*/) noexcept { release(memory); }
void operator delete[](void* memory, std::size_t /*size*/, std::align_val_t /*to*/) noexcept {
  release(memory);
}

namespace bloomery::test {

heap_watch::heap_watch() : bytes_before_(bytes_in_use) { most_bytes = bytes_in_use; }
heap_watch::~heap_watch() { allocations_left = byte_limit = never; }
void heap_watch::fail_after(std::size_t allocations) { allocations_left = allocations; }
void heap_watch::limit_to(std::size_t more_bytes) { byte_limit = bytes_in_use + more_bytes; }
std::size_t heap_watch::peak_bytes() const { return most_bytes - bytes_before_; }
std::size_t heap_watch::live_bytes() const { return bytes_in_use - bytes_before_; }

}  // namespace bloomery::test

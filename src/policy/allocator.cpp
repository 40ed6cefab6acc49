// The heap behind `aligned_allocator`: small blocks are aligned to a cache line, and large blocks
// to a huge page.
#include "bloomery/policy/allocator.hpp"

#include <bit>
#include <new>

#include "../os/memory.hpp"
#include "bloomery/digest.hpp"

namespace bloomery::detail {
namespace {

constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;

/// Over-allocates by a cache line, aligns within the block, and stores the size of the gap in the
/// byte before the result.
///
/// An aligned `new` would be simpler, but glibc frees the fragments on both sides of such a block.
/// Small objects settle in those and keep freed blocks from coalescing, which adds a tenth to the
/// peak memory of a growing compact filter.
void* allocate_line_aligned(std::size_t size_bytes) {
  auto* const block = static_cast<unsigned char*>(::operator new(size_bytes + cache_line_bytes));
  const std::size_t gap = cache_line_bytes - std::bit_cast<std::size_t>(block) % cache_line_bytes;
  block[gap - 1] = static_cast<unsigned char>(gap);
  return block + gap;
}

void free_line_aligned(void* memory) noexcept {
  auto* const aligned = static_cast<unsigned char*>(memory);
  const std::size_t gap = aligned[-1];
  ::operator delete(aligned - gap);
}

}  // namespace

void* allocate_aligned(std::size_t size_bytes) {
  if (size_bytes < huge_page_bytes) return allocate_line_aligned(size_bytes);
  void* const memory = ::operator new (size_bytes, std::align_val_t{huge_page_bytes});
  os::advise_huge_pages({static_cast<std::byte*>(memory), size_bytes});
  return memory;
}

void free_aligned(void* memory, std::size_t size_bytes) noexcept {
  if (size_bytes < huge_page_bytes) return free_line_aligned(memory);
  ::operator delete (memory, std::align_val_t{huge_page_bytes});
}

bool try_allocating(const std::function<void()>& allocate) {
  try {
    allocate();
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  }
}

void check_heap_can_allocate(std::uint64_t size_bytes) {
  // From this size on, allocators map fresh pages and touch almost none, so a trial is cheap.
  constexpr std::uint64_t min_trial_bytes = std::uint64_t{64} << 20;
  if (size_bytes < min_trial_bytes) return;
  void* volatile const trial = ::operator new(size_bytes);  // Volatile, or Clang elides both calls.
  ::operator delete(trial);
}

void release_pages(std::span<std::byte> block) noexcept {
  const std::size_t whole_page_bytes = block.size() / huge_page_bytes * huge_page_bytes;
  if (whole_page_bytes != 0) os::discard_pages(block.first(whole_page_bytes));
}

}  // namespace bloomery::detail

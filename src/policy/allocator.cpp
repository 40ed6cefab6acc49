#include "bloomery/policy/allocator.hpp"

#ifdef __linux__
#include <sys/mman.h>
#endif

#include <bit>
#include <new>

#include "bloomery/digest.hpp"

namespace bloomery::detail {
namespace {

constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;

/// Aligns within a plain block, and keeps the distance to its start in the byte before. An aligned
/// `new` would do, but glibc frees the slivers on both sides of each such block. Small objects
/// settle there and keep freed tables from joining, which adds a tenth to a growing filter's peak.
void* allocate_lines(std::size_t size_bytes) {
  auto* const block = static_cast<unsigned char*>(::operator new(size_bytes + cache_line_bytes));
  const std::size_t gap = cache_line_bytes - std::bit_cast<std::size_t>(block) % cache_line_bytes;
  block[gap - 1] = static_cast<unsigned char>(gap);
  return block + gap;
}

}  // namespace

void* allocate_aligned(std::size_t size_bytes) {
  if (size_bytes < huge_page_bytes) return allocate_lines(size_bytes);
  void* const memory = ::operator new (size_bytes, std::align_val_t{huge_page_bytes});
#ifdef MADV_HUGEPAGE
  // Only advice: where it is refused, small pages do the same job more slowly.
  ::madvise(memory, size_bytes, MADV_HUGEPAGE);
#endif
  return memory;
}

void free_aligned(void* memory, std::size_t size_bytes) noexcept {
  if (size_bytes < huge_page_bytes) {
    auto* const lines = static_cast<unsigned char*>(memory);
    ::operator delete(lines - lines[-1]);
  } else {
    ::operator delete (memory, std::align_val_t{huge_page_bytes});
  }
}

bool try_allocating(const std::function<void()>& allocate) {
  try {
    allocate();
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  }
}

void check_heap_has(std::uint64_t size_bytes) {
  // From here on, allocators map a block afresh and touch next to none of it.
  constexpr std::uint64_t mapped_bytes = std::uint64_t{64} << 20;
  if (size_bytes < mapped_bytes) return;
  void* volatile const trial = ::operator new(size_bytes);  // Or Clang drops the pair of calls.
  ::operator delete(trial);
}

void release_pages([[maybe_unused]] std::span<std::byte> block) noexcept {
#ifdef __linux__
  const std::size_t whole_pages = block.size() / huge_page_bytes * huge_page_bytes;
  if (whole_pages != 0) ::madvise(block.data(), whole_pages, MADV_DONTNEED);
#endif
}

}  // namespace bloomery::detail

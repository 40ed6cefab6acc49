// Memory advice through madvise(2) on Linux. Other systems get none.
#include "memory.hpp"

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace bloomery::detail::os {

void advise_huge_pages([[maybe_unused]] std::span<std::byte> block) noexcept {
#ifdef MADV_HUGEPAGE
  ::madvise(block.data(), block.size(), MADV_HUGEPAGE);
#endif
}

void discard_pages([[maybe_unused]] std::span<std::byte> block) noexcept {
#ifdef __linux__
  ::madvise(block.data(), block.size(), MADV_DONTNEED);
#endif
}

}  // namespace bloomery::detail::os

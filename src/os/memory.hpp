// Advice to the virtual memory system about large heap blocks. It has effect only on Linux.
#pragma once

#include <cstddef>
#include <span>

namespace bloomery::detail::os {

/// Asks for transparent huge pages behind `block`, which must be page-aligned. A refusal is
/// ignored, since small pages do the same job more slowly.
void advise_huge_pages(std::span<std::byte> block) noexcept;

/// Returns the physical pages behind `block`, which must be whole pages, to the system. The block
/// can still be read and written, but its contents are then unspecified.
void discard_pages(std::span<std::byte> block) noexcept;

}  // namespace bloomery::detail::os

// Shared memory mappings of whole files, on any system.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "file.hpp"

namespace bloomery::detail::os {

/// A mapped file. It is unmapped with the last copy of `owner`, and may outlive its `file`.
struct mapping {
  std::span<std::byte> bytes;  ///< Writable only if mapped with `access_mode::read_write`.
  std::shared_ptr<void> owner;
};

/// Maps all of `source`, which must not be empty. Throws `std::system_error`.
[[nodiscard]] mapping map(const file& source, access_mode mode);

/// Makes `source` durable, including what was written through `mapped`, as `msync` does. Throws
/// `std::system_error`.
void sync_mapping(const file& source, const mapping& mapped);

/// Marks every page of a writable mapping as dirty, so that the next sync writes them all. Unlike a
/// store to each page, this raises no SIGBUS if the file system has shut down. Returns false where
/// there is no system call to do this, which is everywhere but on Linux 5.14 and later.
[[nodiscard]] bool try_mark_dirty(const mapping& mapped) noexcept;

[[nodiscard]] std::size_t page_size() noexcept;

}  // namespace bloomery::detail::os

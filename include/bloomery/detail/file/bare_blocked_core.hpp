// Lookups in a blocked Bloom filter whose bits are borrowed, and may have any alignment.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "bloomery/digest.hpp"
#include "bloomery/policy/blocked_layout.hpp"

namespace bloomery::detail {

/// The read-only core of a `bare_view` of a blocked filter. It loads single bytes, since the
/// kernels need aligned words.
struct bare_blocked_core {
  using digest_type = digest;
  static constexpr bool writable = false;
  static constexpr bool erasable = false;

  [[nodiscard]] bool contains(digest hashed) const noexcept;
  void contains(std::span<const digest> digests, bool* answers) const noexcept;
  void prefetch(digest hashed) const noexcept;
  [[nodiscard]] std::uint64_t size_bytes() const noexcept { return bytes.size(); }

  std::span<const std::byte> bytes;  ///< Empty for an unallocated filter, which holds no key.
  layout::blocked block_layout;
};

}  // namespace bloomery::detail

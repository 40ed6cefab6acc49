// A compact filter's storage, allocator and access policy as run-time values. This type erasure
// lets the library compile `compact_core` once for all of them.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "bloomery/digest.hpp"

namespace bloomery::detail {

/// Words in a storage of any type. They stay valid for as long as `owner` lives.
struct word_buffer {
  std::span<word> words;
  std::shared_ptr<const void> owner;
};

struct compact_policy {
  /// Allocates `count` words of zeros, given `allocator.get()`. Null for a view.
  word_buffer (*allocate)(const void* allocator, std::uint64_t count) = nullptr;
  std::shared_ptr<const void> allocator{};  ///< Null if the allocator is stateless.
  bool concurrent = false;
  bool uses_heap = false;    ///< Whether a large reservation is first checked against the heap.
  bool enforces_cap = true;  ///< Whether `max_bytes` applies. False while a log is replayed.

  /// Tells whether the filter only reads words that belong to someone else.
  [[nodiscard]] bool is_view() const noexcept { return allocate == nullptr; }
};

}  // namespace bloomery::detail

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

/// The bytes that `std::make_shared<T>` asks for: a `T`, a virtual table pointer and two counts.
template <class T>
inline constexpr std::uint16_t shared_block_bytes = (sizeof(T) + 7) / 8 * 8 + 16;

struct compact_policy {
  /// Allocates `count` words of zeros, given `allocator.get()`. Null for a view.
  word_buffer (*allocate)(const void* allocator, std::uint64_t count) = nullptr;
  std::shared_ptr<const void> allocator{};  ///< Null if the allocator is stateless.
  bool concurrent = false;
  bool uses_heap = false;    ///< Whether the storage's words come from `operator new`.
  bool enforces_cap = true;  ///< Whether `max_bytes` applies. False while a log is replayed.
  bool uses_arrays = true;   ///< Whether few entries are kept in a sorted array, and not in tables.
  std::uint16_t storage_overhead = 0;  ///< The bytes that a `word_buffer` owns besides its words.
  std::uint16_t allocator_bytes = 0;   ///< The bytes that `allocator` owns.

  /// Tells whether the filter only reads words that belong to someone else.
  [[nodiscard]] bool is_view() const noexcept { return allocate == nullptr; }
};

}  // namespace bloomery::detail

// The *entry array*: a sorted array of entries, which a compact filter has in place of tables while
// it holds few keys. hash_table.hpp has a glossary of the other terms.
//
//   | entries in ascending order, two words each | zeros, up to the capacity |
//
// Those words are also its stored form. A new entry has `max_entry_length` bits, so it can later be
// truncated to whatever length a table needs. Shorter entries come only from tables.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "bloomery/detail/compact/compact_policy.hpp"
#include "bloomery/detail/compact/compact_settings.hpp"
#include "entry.hpp"

namespace bloomery::detail::compact {

/// The limit on an array's capacity, also in a stored filter.
inline constexpr std::uint32_t max_array_capacity = 4096;

class entry_array {
 public:
  /// Constructs a null array, which has no words.
  entry_array() = default;
  /// Copies `source`, which has at most `capacity` entries, into storage from `policy`.
  entry_array(std::span<const entry> source, std::uint32_t capacity, compact_mode mode,
              const compact_policy& policy);
  /// Opens the stored array that takes up all of `section`, without copying it. Throws
  /// `format_error` unless every word is valid.
  entry_array(const word_buffer& section, compact_mode mode);

  entry_array(entry_array&& other) noexcept { swap(other); }
  entry_array& operator=(entry_array&& other) noexcept {
    entry_array(std::move(other)).swap(*this);
    return *this;
  }
  ~entry_array();

  /// Returns a deep copy or, if `policy` is that of a view, an array over the same words.
  [[nodiscard]] entry_array copy(const compact_policy& policy) const;

  explicit operator bool() const noexcept { return entries_ != nullptr; }
  [[nodiscard]] std::span<const entry> entries() const noexcept { return {entries_, size_}; }
  [[nodiscard]] std::uint32_t capacity() const noexcept { return capacity_; }
  [[nodiscard]] std::span<const word> words() const noexcept {
    return {reinterpret_cast<const word*>(entries_), 2 * std::size_t{capacity_}};
  }
  /// Returns the bytes of the words, and of what their storage allocates besides.
  [[nodiscard]] std::uint64_t heap_bytes(const compact_policy& policy) const noexcept {
    return words().size_bytes() + (owner_ ? policy.storage_overhead : 0U);
  }

  // In a digest set, these four match whole digests, and a digest's count is at most one.

  [[nodiscard]] bool contains(word hashed) const noexcept { return count(hashed) != 0; }
  /// Returns the sum of the counts of all entries that match the digest.
  [[nodiscard]] std::uint64_t count(word hashed) const noexcept;
  /// Adds `copies` to the count of the digest's longest possible entry. Returns whether the digest
  /// tested absent before. Returns nothing, and changes nothing, if that entry is new and the array
  /// is full.
  [[nodiscard]] std::optional<bool> try_insert(word hashed, std::uint64_t copies) noexcept;
  /// Lowers the count of the digest's longest match by one. Returns false if there is no match.
  bool erase(word hashed) noexcept;

 private:
  void swap(entry_array& other) noexcept;
  /// These two are `try_insert` in a filter that counts, and in a digest set.
  [[nodiscard]] std::optional<bool> try_add(word hashed, std::uint64_t copies) noexcept;
  [[nodiscard]] std::optional<bool> try_insert_member(word hashed) noexcept;
  /// Returns the entries that share the digest's first `min_entry_length` bits. All of its matches
  /// are among them.
  [[nodiscard]] std::span<entry> candidates(word hashed) const noexcept;

  entry* entries_ = nullptr;
  std::uint32_t size_ = 0;
  std::uint16_t capacity_ = 0;
  compact_mode mode_ = compact_mode::counting;
  /// The storage of the words. It is null if that storage would only call `operator new`, which the
  /// array then does itself: a storage object and its alignment would double a tiny filter's heap.
  std::shared_ptr<const void> owner_;
};

}  // namespace bloomery::detail::compact

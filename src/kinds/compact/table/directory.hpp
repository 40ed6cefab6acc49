// The directory that maps a digest to its hash table, as in extendible hashing. hash_table.hpp has
// a glossary of the terms.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "hash_table.hpp"

namespace bloomery::detail::compact {

/// Owns the tables of one stripe, and indexes them by a digest's leading bits. A table that is
/// shallower than the deepest table has several adjacent pointers in the index.
class directory {
 public:
  directory() = default;

  /// `tables` must cover the stripe's range of digests, in order.
  explicit directory(table_list tables) : tables_(std::move(tables)) {
    unsigned depth = 0;
    for (const hash_table& table : tables_) depth = std::max(depth, table.range.depth);
    for (hash_table& table : tables_) {
      pointers_.insert(pointers_.end(), std::size_t{1} << (depth - table.range.depth), &table);
    }
    shift_ = (word_bits - depth) % word_bits;
    mask_ = (pointers_.size() - 1) << shift_;
  }

  // Move-only, since the pointers of a copy would refer to the original's tables.
  directory(directory&&) = default;
  directory& operator=(directory&&) = default;

  template <cpu_policy Cpu = portable_cpu>
  BLOOMERY_INLINE const hash_table& find(word hashed) const {
    return *pointer_for<Cpu>(hashed);
  }
  [[nodiscard]] std::span<const hash_table> all() const noexcept { return tables_; }
  /// Returns the bytes of the index and of the tables' handles.
  [[nodiscard]] std::uint64_t heap_bytes() const noexcept {
    return pointers_.capacity() * sizeof(void*) + tables_.capacity() * sizeof(hash_table);
  }

  /// Puts `replacements` in the place of the tables that cover the same digests. Changes nothing if
  /// it throws.
  void replace(table_list replacements) {
    hash_table* const first = pointer_for(replacements.front().range.first);
    hash_table* const last = pointer_for(replacements.back().range.last());
    // This is the common case, since few resizes split or join tables.
    if (first == last && replacements.size() == 1) {
      *first = std::move(replacements.front());
      return;
    }
    replacements.insert(replacements.begin(), tables_.data(), first);
    replacements.insert(replacements.end(), last + 1, tables_.data() + tables_.size());
    *this = directory(std::move(replacements));
  }

 private:
  template <cpu_policy Cpu = portable_cpu>
  BLOOMERY_INLINE hash_table* pointer_for(word hashed) const {
    return pointers_[Cpu::extract(hashed, mask_, shift_)];
  }

  std::vector<hash_table*> pointers_;
  word shift_ = 0;
  word mask_ = 0;
  table_list tables_;
};

}  // namespace bloomery::detail::compact

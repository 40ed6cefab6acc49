// The spin locks for the cache lines of a concurrent slice of bits in the blocked layout. Many
// lines share each lock. An insert writes a line under its lock and without compare-and-swap, so
// every other writer of the slice has to take the lock too.
#pragma once

#include <concepts>
#include <cstddef>
#include <span>

#include "bloomery/detail/kernel/concurrent_blocks.hpp"
#include "bloomery/policy/access.hpp"
#include "bloomery/policy/cell.hpp"
#include "bloomery/policy/storage.hpp"

namespace bloomery::detail {

template <class Layout, class Cell, class Access>
concept concurrent_blocked_bits = std::same_as<Layout, layout::blocked> &&
    std::same_as<Cell, cell::bit> && std::same_as<Access, word_access::atomic>;

/// The primary template, for slices that have no locks. Those include concurrent blocked bits in
/// any storage but `owned`, since other processes may write to that storage and would not see the
/// locks.
template <class Layout, class Cell, class Storage, class Access>
struct line_locks {
  static constexpr bool in_use = false;

  line_locks() = default;
  explicit line_locks(const Storage& /*cells*/) noexcept {}

  static std::size_t heap_bytes() noexcept { return 0; }

  /// Replaces the word `cells[index]` by `change` of it, and returns its former value.
  template <std::invocable<word> Change>
  static word update(word* cells, std::size_t index, Change change) {
    return Access::update(cells[index], change);
  }
};

/// The locks come from the allocator of the cells. So if that allocator puts the cells in shared
/// memory, the locks are there too.
template <class Layout, class Cell, class Allocator, class Access>
requires concurrent_blocked_bits<Layout, Cell, Access>
struct line_locks<Layout, Cell, storage::owned<Allocator>, Access> {
  static constexpr bool in_use = true;

  storage::owned<Allocator> locks;  ///< One word for each lock. A storage is sized in bits.

  line_locks() = default;
  explicit line_locks(const storage::owned<Allocator>& cells)
      : locks(cells.words().empty() ? 0 : kernel::lock_count(cells.words().size()) * word_bits,
              cells.get_allocator()) {}

  [[nodiscard]] std::size_t heap_bytes() const noexcept { return locks.words().size_bytes(); }

  /// As above, under the lock of the word's line. Takes no lock if the word would not change.
  template <std::invocable<word> Change>
  word update(word* cells, std::size_t index, Change change) {
    if (const word before = Access::load(cells[index]); change(before) == before) return before;
    const kernel::line_guard lock(locks.words(), index);
    return Access::update(cells[index], change);
  }
};

}  // namespace bloomery::detail

// The calls for one digest in the classic and the partitioned layout. From RAM their cost follows
// their count of instructions, since that decides how many of a caller's cache misses overlap.

#include <cstdint>

#include "bloomery/detail/kernel/entry_points.hpp"

namespace bloomery::kernel::BLOOMERY_CPU {

/// The bits of each of the two counters in a byte. Looking them up is shorter than shifting.
struct counter_masks {
  std::uint8_t one[2]{0x01, 0x10};
  std::uint8_t high[2]{0x08, 0x80};
  std::uint8_t all[2]{0x0f, 0xf0};
};
constexpr counter_masks in_pair;

template <class V, class Layout, cell_policy Cell>
struct scattered_singles {
  /// Enters each call's versions, from `Version` on.
  template <std::uint32_t Version = 0>
  static constexpr void fill(scattered_calls<Layout, Cell>& calls) {
    if constexpr (Version == 0 || V::width == 1) {
      calls.contains[Version] = by_threes;
      if constexpr (counting_cell<Cell>) {
        calls.insert[Version] = raise_each;
        calls.erase[Version] = erase_each;
      }
    } else {
      calls.contains[Version] = contains<Version>;
      if constexpr (counting_cell<Cell>) {
        calls.insert[Version] = insert<Version>;
        calls.erase[Version] = erase<Version>;
      } else if constexpr (Version > 3) {  // Fewer bits are set faster inline than through a call.
        calls.insert[Version] = set<Version>;
      }
    }
    if constexpr (Version < Layout::vector_probes) fill<Version + 1>(calls);
  }

 private:
  using sequence = scattered_sequence<V, Cell>;

  // A probe to each lane, and no branch that hangs on one cell.

  template <std::uint32_t Probes>
  [[gnu::always_inline]] BLOOMERY_KERNEL static auto all_at_once(const Layout& layout,
                                                                 const word* words, digest hashed) {
    return typename V::template eight_cells<Layout, Cell, Probes>(layout, words, hashed);
  }

  template <std::uint32_t Probes>
  BLOOMERY_KERNEL static bool contains(const Layout& layout, const word* words,
                                       digest hashed) noexcept {
    return all_at_once<Probes>(layout, words, hashed).all_occupied();
  }

  template <std::uint32_t Probes>
  BLOOMERY_KERNEL static void set(const Layout& layout, word* words, digest hashed) noexcept {
    all_at_once<Probes>(layout, words, hashed).set();
  }

  template <std::uint32_t Probes>
  BLOOMERY_KERNEL static bool insert(const Layout& layout, word* words, digest hashed,
                                     excess& table) noexcept {
    return all_at_once<Probes>(layout, words, hashed).insert([&] {
      return raise_each(layout, words, hashed, table);
    });
  }

  template <std::uint32_t Probes>
  BLOOMERY_KERNEL static bool erase(const Layout& layout, word* words, digest hashed) noexcept {
    return all_at_once<Probes>(layout, words, hashed).erase([&] {
      return lower_each(layout, words, hashed);
    });
  }

  // One probe after another.

  /// True if a counter was zero.
  [[gnu::noinline]] BLOOMERY_KERNEL static bool raise_each(const Layout& layout, word* words,
                                                           digest hashed, excess& table) noexcept {
    typename Layout::cursor at(layout, hashed);
    bool was_new = false;
    for (std::uint32_t left = layout.probes; left != 0; --left) {
      const word cell = at.next();
      std::uint8_t& pair = reinterpret_cast<std::uint8_t*>(words)[cell / 2];
      if ((pair & in_pair.high[cell % 2]) != 0) [[unlikely]] {
        table.raise(words, cell);
      } else {
        was_new |= (pair & in_pair.all[cell % 2]) == 0;
        pair += in_pair.one[cell % 2];
      }
    }
    return was_new;
  }

  [[gnu::noinline]] BLOOMERY_KERNEL static bool erase_each(const Layout& layout, word* words,
                                                           digest hashed) noexcept {
    return by_threes(layout, words, hashed) && lower_each(layout, words, hashed);
  }

  /// Always true, so that an erase can end with a jump to it.
  [[gnu::noinline]] BLOOMERY_KERNEL static bool lower_each(const Layout& layout, word* words,
                                                           digest hashed) {
    typename Layout::cursor at(layout, hashed);
    for (std::uint32_t left = layout.probes; left != 0; --left) {
      const word cell = at.next();
      single_cell<Cell>::lower(words + sequence::word_at(cell), sequence::pattern_at(cell, 0));
    }
    return true;
  }

  /// Three probes turn seven of eight absent keys away, so that branch is seldom mispredicted.
  [[gnu::noinline]] BLOOMERY_KERNEL static bool by_threes(const Layout& layout, const word* words,
                                                          digest hashed) noexcept {
    typename Layout::cursor at(layout, hashed);
    word all = 1;
    std::uint32_t left = layout.probes;
    for (; left >= 3; left -= 3) {
#pragma GCC unroll 3
      for (int probe = 0; probe < 3; ++probe) all &= occupied(words, at.next());
      if (all == 0) return false;
    }
    for (; left != 0; --left) all &= occupied(words, at.next());
    return all != 0;
  }

  /// In the lowest bit.
  [[gnu::always_inline]] BLOOMERY_KERNEL static word occupied(const word* words, word cell) {
    const word value = words[sequence::word_at(cell)] >> (cell * Cell::bits % word_bits);
    return counting_cell<Cell> ? word{(value & Cell::max) != 0} : value;
  }
};

}  // namespace bloomery::kernel::BLOOMERY_CPU

// The loops behind `scattered_calls`: the calls for one digest in the classic and the partitioned
// layout. From RAM their cost follows their number of instructions, since that decides how many of
// a caller's cache misses overlap.

#include <cstdint>

#include "bloomery/detail/kernel/entry_points.hpp"

namespace bloomery::kernel::BLOOMERY_CPU {

/// Masks for the low and the high counter of a byte. Looking a mask up takes fewer instructions
/// than shifting.
struct counter_masks {
  std::uint8_t one[2]{0x01, 0x10};
  std::uint8_t high[2]{0x08, 0x80};
  std::uint8_t all[2]{0x0f, 0xf0};
};
constexpr counter_masks nibble_masks;

template <class V, class Layout, cell_policy Cell>
struct scattered_singles {
  /// Points each entry point of `calls` at its function below, for the versions from `Version` on.
  /// A version is a number of probes, or zero for any number. The insert into bits stays null
  /// unless it has a vector version.
  template <std::uint32_t Version = 0>
  static constexpr void fill(scattered_calls<Layout, Cell>& calls) {
    if constexpr (Version == 0 || V::width == 1) {
      calls.contains[Version] = contains_by_threes;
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

  // The vector versions: a lane for each probe, and no branch that depends on a single cell.

  template <std::uint32_t Probes>
  [[gnu::always_inline]] BLOOMERY_KERNEL static auto locate_all(const Layout& layout,
                                                                const word* words, digest hashed) {
    return typename V::template vector_probe<Layout, Cell, Probes>(layout, words, hashed);
  }

  template <std::uint32_t Probes>
  BLOOMERY_KERNEL static bool contains(const Layout& layout, const word* words,
                                       digest hashed) noexcept {
    return locate_all<Probes>(layout, words, hashed).all_occupied();
  }

  template <std::uint32_t Probes>
  BLOOMERY_KERNEL static void set(const Layout& layout, word* words, digest hashed) noexcept {
    locate_all<Probes>(layout, words, hashed).set();
  }

  template <std::uint32_t Probes>
  BLOOMERY_KERNEL static bool insert(const Layout& layout, word* words, digest hashed,
                                     full_count_map& counts) noexcept {
    return locate_all<Probes>(layout, words, hashed).insert([&] {
      return raise_each(layout, words, hashed, counts);
    });
  }

  template <std::uint32_t Probes>
  BLOOMERY_KERNEL static bool erase(const Layout& layout, word* words, digest hashed) noexcept {
    return locate_all<Probes>(layout, words, hashed).erase([&] {
      return lower_each(layout, words, hashed);
    });
  }

  // The scalar versions: one probe after another.

  /// Raises the digest's counters, and returns true if one was zero.
  [[gnu::noinline]] BLOOMERY_KERNEL static bool raise_each(const Layout& layout, word* words,
                                                           digest hashed,
                                                           full_count_map& counts) noexcept {
    typename Layout::cursor cursor(layout, hashed);
    bool was_new = false;
    for (std::uint32_t remaining = layout.probes; remaining != 0; --remaining) {
      const word cell = cursor.next();
      std::uint8_t& pair = reinterpret_cast<std::uint8_t*>(words)[cell / 2];
      if ((pair & nibble_masks.high[cell % 2]) != 0) [[unlikely]] {
        counts.raise(words, cell);
      } else {
        was_new |= (pair & nibble_masks.all[cell % 2]) == 0;
        pair += nibble_masks.one[cell % 2];
      }
    }
    return was_new;
  }

  [[gnu::noinline]] BLOOMERY_KERNEL static bool erase_each(const Layout& layout, word* words,
                                                           digest hashed) noexcept {
    return contains_by_threes(layout, words, hashed) && lower_each(layout, words, hashed);
  }

  /// Lowers the digest's counters. Always returns true, so that an erase can end with a tail call
  /// to it.
  [[gnu::noinline]] BLOOMERY_KERNEL static bool lower_each(const Layout& layout, word* words,
                                                           digest hashed) {
    typename Layout::cursor cursor(layout, hashed);
    for (std::uint32_t remaining = layout.probes; remaining != 0; --remaining) {
      const word cell = cursor.next();
      single_cell<Cell>::lower(words + sequence::word_at(cell), sequence::pattern_at(cell, 0));
    }
    return true;
  }

  /// Looks a digest up with a branch after every three probes. With half of the cells occupied,
  /// three probes reject seven of eight absent keys, so that branch is seldom mispredicted.
  [[gnu::noinline]] BLOOMERY_KERNEL static bool contains_by_threes(const Layout& layout,
                                                                   const word* words,
                                                                   digest hashed) noexcept {
    typename Layout::cursor cursor(layout, hashed);
    word all = 1;
    std::uint32_t remaining = layout.probes;
    for (; remaining >= 3; remaining -= 3) {
#pragma GCC unroll 3
      for (int probe = 0; probe < 3; ++probe) all &= occupied(words, cursor.next());
      if (all == 0) return false;
    }
    for (; remaining != 0; --remaining) all &= occupied(words, cursor.next());
    return all != 0;
  }

  /// Returns, in the lowest bit, whether `cell` is occupied.
  [[gnu::always_inline]] BLOOMERY_KERNEL static word occupied(const word* words, word cell) {
    const word value = words[sequence::word_at(cell)] >> (cell * Cell::bits % word_bits);
    return counting_cell<Cell> ? word{(value & Cell::max) != 0} : value;
  }
};

}  // namespace bloomery::kernel::BLOOMERY_CPU

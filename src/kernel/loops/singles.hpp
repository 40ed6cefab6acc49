// The calls for one digest. From RAM their cost follows their count of instructions, since that
// decides how many of a caller's cache misses overlap.

#include <concepts>
#include <cstdint>

#include "bloomery/detail/kernel/table.hpp"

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
  BLOOMERY_KERNEL static bool contains(const Layout& layout, const word* words,
                                       digest hashed) noexcept {
    if constexpr (has_vectors) {
      if (layout.probes <= scattered_spots::most) [[likely]]
        return all_at_once(layout, hashed).all_occupied(words);
    }
    return by_threes(layout, words, hashed);
  }

  BLOOMERY_KERNEL static bool insert(const Layout& layout, word* words, digest hashed,
                                     excess& table) noexcept {
    if constexpr (has_vectors) {
      bool present = false;
      if (layout.probes <= scattered_spots::most &&
          all_at_once(layout, hashed).try_raise(words, present)) [[likely]]
        return !present;
    }
    return raise_each(layout, words, hashed, table);
  }

  BLOOMERY_KERNEL static bool erase(const Layout& layout, word* words, digest hashed) noexcept {
    if constexpr (has_vectors) {
      if (layout.probes <= scattered_spots::most) [[likely]]
        return all_at_once(layout, hashed).lower_if_occupied(words);
    }
    return lower_each(layout, words, hashed);
  }

  BLOOMERY_KERNEL static std::size_t locate(const Layout& layout, digest hashed,
                                            scattered_spots& spots) noexcept {
    return all_at_once(layout, hashed).store(spots);
  }

 private:
  using sequence = scattered_sequence<V, Cell>;
  static constexpr bool has_vectors = V::width > 1;

  /// A probe to each lane, and no branch that hangs on a cell.
  [[gnu::always_inline]] BLOOMERY_KERNEL static auto all_at_once(const Layout& layout,
                                                                 digest hashed) {
    return typename V::template eight_cells<Cell>(layout, hashed);
  }

  /// True if a counter was zero.
  [[gnu::noinline]] BLOOMERY_KERNEL static bool raise_each(const Layout& layout, word* words,
                                                           digest hashed, excess& table) {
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

  [[gnu::noinline]] BLOOMERY_KERNEL static bool lower_each(const Layout& layout, word* words,
                                                           digest hashed) {
    if (!by_threes(layout, words, hashed)) return false;
    typename Layout::cursor at(layout, hashed);
    for (std::uint32_t left = layout.probes; left != 0; --left) {
      const word cell = at.next();
      single_cell<Cell>::lower(words + sequence::word_at(cell), sequence::pattern_at(cell, 0));
    }
    return true;
  }

  /// Three probes turn seven of eight absent keys away, so that branch is seldom mispredicted.
  [[gnu::noinline]] BLOOMERY_KERNEL static bool by_threes(const Layout& layout, const word* words,
                                                          digest hashed) {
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

template <class Line, cell_policy Cell>
struct blocked_singles {
  using blocked = layout::blocked;

  BLOOMERY_KERNEL static bool test_line(const word* block, word pattern) noexcept {
    return Line::test(block, pattern & Line::pattern_bits);
  }

  template <std::same_as<spill>... Spill>
  BLOOMERY_KERNEL static bool raise_line(word* block, word pattern, Spill... to) noexcept {
    return Line::raise(block, pattern & Line::pattern_bits, to...);
  }

  BLOOMERY_KERNEL static bool contains(const blocked& layout, const word* words,
                                       digest hashed) noexcept {
    return is_narrow(layout) ? test_each<narrow>(layout, words, hashed)
                             : test_each<Line>(layout, words, hashed);
  }

  template <std::same_as<excess>... Excess>
  BLOOMERY_KERNEL static bool insert(const blocked& layout, word* words, digest hashed,
                                     Excess&... table) noexcept {
    return is_narrow(layout) ? raise_each<narrow>(layout, words, hashed)
                             : raise_each<Line>(layout, words, hashed, spill{words, &table}...);
  }

  BLOOMERY_KERNEL static bool erase(const blocked& layout, word* words, digest hashed) noexcept {
    if (!contains(layout, words, hashed)) return false;
    lower(layout, words, hashed);
    return true;
  }

  BLOOMERY_KERNEL static unsigned raise(const blocked& layout, word* words, digest hashed,
                                        excess& table) noexcept {
    unsigned were_zero = 0;
    blocked::cursor at(layout, hashed);
    do {
      word* const block = words + at.block * Line::words;
      were_zero += Line::vacancies(block, at.pattern() & Line::pattern_bits);
      Line::raise(block, at.pattern() & Line::pattern_bits, {words, &table});
    } while (at.advance(layout, hashed));
    return were_zero;
  }

  [[gnu::always_inline]] BLOOMERY_KERNEL static unsigned lower(const blocked& layout, word* words,
                                                               digest hashed) noexcept {
    unsigned became_zero = 0;
    blocked::cursor at(layout, hashed);
    do {
      word* const block = words + at.block * Line::words;
      const word pattern = at.pattern() & Line::pattern_bits;
      const unsigned before = Line::vacancies(block, pattern);
      Line::lower(block, pattern);
      became_zero += Line::vacancies(block, pattern) - before;
    } while (at.advance(layout, hashed));
    return became_zero;
  }

 private:
  using narrow = bit_block<narrow_lane_bits>;

  static bool is_narrow(const blocked& layout) {
    return !counting_cell<Cell> && layout.lane_cells != word_bits;
  }

  template <class Block>
  BLOOMERY_KERNEL static bool test_each(const blocked& layout, const word* words, digest hashed) {
    blocked::cursor at(layout, hashed);
    while (Block::test(words + at.block * Block::words, at.pattern() & Block::pattern_bits)) {
      if (!at.advance(layout, hashed)) return true;
    }
    return false;
  }

  template <class Block, std::same_as<spill>... Spill>
  BLOOMERY_KERNEL static bool raise_each(const blocked& layout, word* words, digest hashed,
                                         Spill... to) {
    bool present = true;
    blocked::cursor at(layout, hashed);
    do {
      present &=
          Block::raise(words + at.block * Block::words, at.pattern() & Block::pattern_bits, to...);
    } while (at.advance(layout, hashed));
    return !present;
  }
};

}  // namespace bloomery::kernel::BLOOMERY_CPU

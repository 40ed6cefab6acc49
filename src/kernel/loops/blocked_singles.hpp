// The calls for one digest in the blocked layout: in one slice, and in a chain of slices.

#include <concepts>
#include <cstddef>

#include "bloomery/detail/kernel/entry_points.hpp"

namespace bloomery::kernel::BLOOMERY_CPU {

template <class Line, cell_policy Cell>
struct blocked_singles {
  using blocked = layout::blocked;

  BLOOMERY_KERNEL static bool test_line(const word* block, word pattern) noexcept {
    return Line::test(block, pattern & Line::pattern_bits);
  }

  BLOOMERY_KERNEL static bool raise_line(word* block, word pattern) noexcept {
    return Line::raise(block, pattern & Line::pattern_bits);
  }

  BLOOMERY_KERNEL static bool raise_line(word* block, word pattern, word* words,
                                         excess* table) noexcept {
    return Line::raise(block, pattern & Line::pattern_bits, {words, table});
  }

  BLOOMERY_KERNEL static bool contains(const blocked& layout, const word* words,
                                       digest hashed) noexcept {
    if (is_narrow(layout)) [[unlikely]]
      return test_narrow(layout, words, hashed);
    return test_each<Line>(layout, words, hashed);
  }

  template <std::same_as<excess>... Excess>
  [[gnu::noinline]] BLOOMERY_KERNEL static bool insert(const blocked& layout, word* words,
                                                       digest hashed, Excess&... table) noexcept {
    if (is_narrow(layout)) [[unlikely]]
      return raise_narrow(layout, words, hashed);
    return raise_each<Line>(layout, words, hashed, spill{words, &table}...);
  }

  template <std::same_as<excess>... Excess>
  BLOOMERY_KERNEL static bool insert_two_lines(const blocked& layout, word* words, digest hashed,
                                               Excess&... table) noexcept {
    blocked::cursor at(layout, hashed);
    at.left = 2;  // As it is already, but so that the compiler knows.
    word* const first = words + at.block * Line::words;
    const word first_pattern = at.pattern() & Line::pattern_bits;
    at.advance(layout, hashed);
    word* const second = words + at.block * Line::words;
    const word second_pattern = at.pattern() & Line::pattern_bits;
    if constexpr (counting_cell<Cell>) {
      // If both lines are one, the second `raise` may meet an eight, which it allows.
      if (Line::has_high(first, first_pattern) || Line::has_high(second, second_pattern))
          [[unlikely]]
        return insert(layout, words, hashed, table...);
    }
    const bool in_first = Line::raise(first, first_pattern);
    const bool in_second = Line::raise(second, second_pattern);
    return !(in_first && in_second);
  }

  /// A key has the same pattern in its first block of every slice, so that is worked out once. Few
  /// slices pass that block, and only those are asked about the key's other blocks.
  [[gnu::noinline]] BLOOMERY_KERNEL static std::size_t newest_match(const chain_link* link,
                                                                    std::size_t count,
                                                                    std::size_t stride,
                                                                    digest hashed) noexcept {
    const word pattern = blocked::pattern_of(hashed.value) & Line::pattern_bits;
    for (;; link = older(link, stride)) {
      const word* const line =
          link->lines + detail::scale(hashed.value, link->line_count) * Line::words;
      if (test_in_loop(line, pattern)) [[unlikely]]
        break;
      if (--count == 0) return 0;
    }
    if (link->probing.only_block_lane_cells == word_bits / Cell::bits) return count;
    return is_narrow(link->probing) ? confirm_match<test_narrow>(link, count, stride, hashed)
                                    : confirm_match<test_after_first>(link, count, stride, hashed);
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

  [[gnu::always_inline]] BLOOMERY_KERNEL static bool test_in_loop(const word* block,
                                                                  const word& pattern) {
    if constexpr (requires { Line::test_by_mask(block, pattern); })
      return Line::test_by_mask(block, pattern);
    return Line::test(block, pattern);
  }

  static const chain_link* older(const chain_link* link, std::size_t stride) {
    return reinterpret_cast<const chain_link*>(reinterpret_cast<const std::byte*>(link) - stride);
  }

  // These three are apart, so that the usual calls have fewer registers to save.

  [[gnu::noinline]] BLOOMERY_KERNEL static bool test_narrow(const blocked& layout,
                                                            const word* words, digest hashed) {
    return test_each<narrow>(layout, words, hashed);
  }

  [[gnu::noinline]] BLOOMERY_KERNEL static bool raise_narrow(const blocked& layout, word* words,
                                                             digest hashed) {
    return raise_each<narrow>(layout, words, hashed);
  }

  /// As `newest_match`, once the first line of `link` has passed. `Test` finishes its lookup.
  template <bool (*Test)(const blocked&, const word*, digest)>
  [[gnu::noinline]] BLOOMERY_KERNEL static std::size_t confirm_match(const chain_link* link,
                                                                     std::size_t count,
                                                                     std::size_t stride,
                                                                     digest hashed) noexcept {
    if (Test(link->probing, link->words, hashed)) return count;
    return count == 1 ? 0 : newest_match(older(link, stride), count - 1, stride, hashed);
  }

  BLOOMERY_KERNEL static bool test_after_first(const blocked& layout, const word* words,
                                               digest hashed) {
    for (blocked::cursor at(layout, hashed); at.advance(layout, hashed);) {
      if (!Line::test(words + at.block * Line::words, at.pattern() & Line::pattern_bits))
        return false;
    }
    return true;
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

// The loops behind `blocked_calls`, which describes them: the calls for one digest in the blocked
// layout, in one slice and in a chain of slices.

#include <concepts>
#include <cstddef>

#include "bloomery/detail/kernel/entry_points.hpp"

namespace bloomery::kernel::BLOOMERY_CPU {

/// `Line` probes a block that fills a cache line, as `vector_line` does.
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
                                         full_count_map* counts) noexcept {
    return Line::raise(block, pattern & Line::pattern_bits, {words, counts});
  }

  BLOOMERY_KERNEL static bool contains(const blocked& layout, const word* words,
                                       digest hashed) noexcept {
    if (is_narrow(layout)) [[unlikely]]
      return test_narrow(layout, words, hashed);
    return test_each<Line>(layout, words, hashed);
  }

  template <std::same_as<full_count_map>... Counts>
  [[gnu::noinline]] BLOOMERY_KERNEL static bool insert(const blocked& layout, word* words,
                                                       digest hashed, Counts&... counts) noexcept {
    if (is_narrow(layout)) [[unlikely]]
      return raise_narrow(layout, words, hashed);
    return raise_each<Line>(layout, words, hashed, counter_sink{words, &counts}...);
  }

  template <std::same_as<full_count_map>... Counts>
  BLOOMERY_KERNEL static bool insert_two_lines(const blocked& layout, word* words, digest hashed,
                                               Counts&... counts) noexcept {
    blocked::cursor cursor(layout, hashed);
    cursor.left = 2;  // It is 2 already, but the compiler does not know that.
    word* const first = words + cursor.block * Line::words;
    const word first_pattern = cursor.pattern() & Line::pattern_bits;
    cursor.advance(layout, hashed);
    word* const second = words + cursor.block * Line::words;
    const word second_pattern = cursor.pattern() & Line::pattern_bits;
    if constexpr (counting_cell<Cell>) {
      // If both blocks are the same line, the first `raise` may take a counter from seven to eight.
      // The second is still correct, since `Line::raise` accepts counters of up to eight.
      if (Line::has_high(first, first_pattern) || Line::has_high(second, second_pattern))
          [[unlikely]]
        return insert(layout, words, hashed, counts...);
    }
    const bool in_first = Line::raise(first, first_pattern);
    const bool in_second = Line::raise(second, second_pattern);
    return !(in_first && in_second);
  }

  /// A key has the same pattern in its first block of every slice, so the pattern is computed once.
  /// Few slices match in that block, and only those are probed in the key's other blocks.
  [[gnu::noinline]] BLOOMERY_KERNEL static std::size_t newest_match(const chain_link* link,
                                                                    std::size_t count,
                                                                    std::size_t stride,
                                                                    digest hashed) noexcept {
    const word pattern = blocked::pattern_of(hashed.value) & Line::pattern_bits;
    for (;; link = older_link(link, stride)) {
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
                                        full_count_map& counts) noexcept {
    unsigned were_zero = 0;
    blocked::cursor cursor(layout, hashed);
    do {
      word* const block = words + cursor.block * Line::words;
      were_zero += Line::count_zeros(block, cursor.pattern() & Line::pattern_bits);
      Line::raise(block, cursor.pattern() & Line::pattern_bits, {words, &counts});
    } while (cursor.advance(layout, hashed));
    return were_zero;
  }

  [[gnu::always_inline]] BLOOMERY_KERNEL static unsigned lower(const blocked& layout, word* words,
                                                               digest hashed) noexcept {
    unsigned became_zero = 0;
    blocked::cursor cursor(layout, hashed);
    do {
      word* const block = words + cursor.block * Line::words;
      const word pattern = cursor.pattern() & Line::pattern_bits;
      const unsigned before = Line::count_zeros(block, pattern);
      Line::lower(block, pattern);
      became_zero += Line::count_zeros(block, pattern) - before;
    } while (cursor.advance(layout, hashed));
    return became_zero;
  }

 private:
  using narrow = bit_block<narrow_lane_bits>;

  /// Returns whether the blocks are smaller than a cache line; see `narrow_lane_bits`.
  static bool is_narrow(const blocked& layout) {
    return !counting_cell<Cell> && layout.lane_cells != word_bits;
  }

  /// Tests a line in the way that is fastest when the pattern stays the same from line to line.
  [[gnu::always_inline]] BLOOMERY_KERNEL static bool test_in_loop(const word* block,
                                                                  const word& pattern) {
    if constexpr (requires { Line::test_by_mask(block, pattern); })
      return Line::test_by_mask(block, pattern);
    return Line::test(block, pattern);
  }

  static const chain_link* older_link(const chain_link* link, std::size_t stride) {
    return reinterpret_cast<const chain_link*>(reinterpret_cast<const std::byte*>(link) - stride);
  }

  // The next three are kept out of line, so that the usual calls have fewer registers to save.

  [[gnu::noinline]] BLOOMERY_KERNEL static bool test_narrow(const blocked& layout,
                                                            const word* words, digest hashed) {
    return test_each<narrow>(layout, words, hashed);
  }

  [[gnu::noinline]] BLOOMERY_KERNEL static bool raise_narrow(const blocked& layout, word* words,
                                                             digest hashed) {
    return raise_each<narrow>(layout, words, hashed);
  }

  /// Continues `newest_match` once the first block of `link` has matched. `Test` finishes the
  /// lookup in that slice.
  template <bool (*Test)(const blocked&, const word*, digest)>
  [[gnu::noinline]] BLOOMERY_KERNEL static std::size_t confirm_match(const chain_link* link,
                                                                     std::size_t count,
                                                                     std::size_t stride,
                                                                     digest hashed) noexcept {
    if (Test(link->probing, link->words, hashed)) return count;
    return count == 1 ? 0 : newest_match(older_link(link, stride), count - 1, stride, hashed);
  }

  /// Tests each of the digest's blocks except the first.
  BLOOMERY_KERNEL static bool test_after_first(const blocked& layout, const word* words,
                                               digest hashed) {
    for (blocked::cursor cursor(layout, hashed); cursor.advance(layout, hashed);) {
      if (!Line::test(words + cursor.block * Line::words, cursor.pattern() & Line::pattern_bits))
        return false;
    }
    return true;
  }

  template <class Block>
  BLOOMERY_KERNEL static bool test_each(const blocked& layout, const word* words, digest hashed) {
    blocked::cursor cursor(layout, hashed);
    while (
        Block::test(words + cursor.block * Block::words, cursor.pattern() & Block::pattern_bits)) {
      if (!cursor.advance(layout, hashed)) return true;
    }
    return false;
  }

  /// Raises the cells in each of the digest's blocks, and returns true if one was zero.
  template <class Block, std::same_as<counter_sink>... Sink>
  BLOOMERY_KERNEL static bool raise_each(const blocked& layout, word* words, digest hashed,
                                         Sink... sink) {
    bool present = true;
    blocked::cursor cursor(layout, hashed);
    do {
      present &= Block::raise(words + cursor.block * Block::words,
                              cursor.pattern() & Block::pattern_bits, sink...);
    } while (cursor.advance(layout, hashed));
    return !present;
  }
};

}  // namespace bloomery::kernel::BLOOMERY_CPU

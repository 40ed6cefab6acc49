// The trait through which a slice finds faster ways to do what its reference loops do.
#pragma once

#include <concepts>
#include <tuple>

#include "bloomery/kernel/line.hpp"
#include "bloomery/kernel/table.hpp"

namespace bloomery {

/// Specialise this to give a layout and a cell of your own faster batches. `batch()` returns an
/// object whose functions do what the loop over at most 1,024 digests does:
///
///     contains(const Layout&, std::span<const word>, std::span<const digest>, bool* answers)
///     insert(const Layout&, std::span<word>, std::span<const digest>, bool* answers_or_null)
///     erase, as insert, for counting cells
template <class Layout, class Cell>
struct batch_accelerator {};

}  // namespace bloomery

namespace bloomery::kernel {

/// The built-in ones may also have `contains`, `insert` and `lower` for single keys, to be inlined,
/// and `fused`.
template <class Layout, class Cell>
struct accelerator : batch_accelerator<Layout, Cell> {};

template <class Cell>
concept built_in_cell = std::same_as<Cell, cell::bit> || std::same_as<Cell, cell::counter>;

template <class Layout>
concept built_in_scattered =
    std::same_as<Layout, layout::classic> || std::same_as<Layout, layout::partitioned>;

template <built_in_scattered Layout, built_in_cell Cell>
struct accelerator<Layout, Cell> {
  static const batches<layout::scattered, Cell>& batch() {
    return std::get<batches<layout::scattered, Cell>>(active().by_layout);
  }

  /// Two probes to a branch: on absent keys, half as many branches are mispredicted.
  [[gnu::always_inline]] static bool contains(const Layout& probing, const word* words,
                                              digest hashed) noexcept {
    cursor at(probing, hashed);
    for (std::uint32_t pairs = probing.probes / 2; pairs != 0; --pairs) {
      const word first = at.next_cell(words);
      if ((first & at.next_cell(words) & 1) == 0) return false;
    }
    return probing.probes % 2 == 0 || (at.next_cell(words) & 1) != 0;
  }

  [[gnu::always_inline]] static bool insert(const Layout& probing, word* words,
                                            digest hashed) noexcept {
    cursor at(probing, hashed);
    word all = 1;
    const std::uint32_t probes = probing.probes;
    for (std::uint32_t pairs = probes / 2; pairs != 0; --pairs) {
      all &= at.raise_next(words);
      all &= at.raise_next(words);
    }
    if (probes % 2 != 0) all &= at.raise_next(words);
    return all == 0;
  }

 private:
  /// Its reads and writes return, in their lowest bit, whether the cell was occupied.
  struct cursor : Layout::cursor {
    using Layout::cursor::cursor;
    static constexpr unsigned word_cells = word_bits / Cell::bits;

    word next_cell(const word* words) noexcept {
      const std::uint64_t cell = this->next();
      return Cell::occupied(words[cell / word_cells]) >> (cell % word_cells * Cell::bits);
    }
    word raise_next(word* words) noexcept {
      const std::uint64_t cell = this->next();
      const auto shift = static_cast<unsigned>(cell % word_cells * Cell::bits);
      const word before = words[cell / word_cells];
      words[cell / word_cells] = Cell::raise(before, shift);
      return Cell::occupied(before) >> shift;
    }
  };
};

template <built_in_cell Cell>
struct accelerator<layout::blocked, Cell> {
  static const batches<layout::blocked, Cell>& batch() {
    return std::get<batches<layout::blocked, Cell>>(active().by_layout);
  }

  [[gnu::always_inline]] static bool contains(const layout::blocked& probing, const word* words,
                                              digest hashed) noexcept {
    if (!is_one_line(probing)) [[unlikely]]
      return test_each<line>(probing, words, hashed);
    return test<line>(words, probing.first_block(hashed),
                      layout::blocked::pattern_of(hashed.value));
  }

  [[gnu::always_inline]] static bool insert(const layout::blocked& probing, word* words,
                                            digest hashed) noexcept {
    if (!is_one_line(probing)) [[unlikely]]
      return !raise_each<line>(probing, words, hashed);
    return !raise<line>(words, probing.first_block(hashed),
                        layout::blocked::pattern_of(hashed.value));
  }

  static void lower(const layout::blocked& probing, word* words,
                    digest hashed) noexcept requires counting_cell<Cell> {
    probing.probe_blocks(hashed, [words](std::uint64_t block, word pattern) {
      line::lower(words + block * line::words, pattern & line::pattern_bits);
      return true;
    });
  }

  /// Null unless the layout and the kernel in use both suit them.
  static const fused_batches* fused(const layout::blocked& probing) requires(!counting_cell<Cell>) {
    return is_one_line(probing) && active().fused.insert != nullptr ? &active().fused : nullptr;
  }

 private:
  using line = inlined::line<Cell>;

  static bool is_narrow(const layout::blocked& probing) noexcept {
    return probing.lane_cells * Cell::bits != word_bits;
  }
  static bool is_one_line(const layout::blocked& probing) noexcept {
    return probing.only_block_lane_cells == word_bits / Cell::bits;
  }

  template <class Block>
  [[gnu::always_inline]] static bool test(const word* words, std::uint64_t block, word pattern) {
    return Block::test(words + block * Block::words, pattern & Block::pattern_bits);
  }
  template <class Block>
  [[gnu::always_inline]] static bool raise(word* words, std::uint64_t block, word pattern) {
    return Block::raise(words + block * Block::words, pattern & Block::pattern_bits);
  }

  // These two stay out of line, where they take no registers from the caller's loop. `Line` is
  // part of their names, so that the linker keeps the versions for different CPUs apart.

  template <class Line>
  [[gnu::noinline]] static bool test_each(const layout::blocked& probing, const word* words,
                                          digest hashed) noexcept {
    return probing.probe_blocks(hashed, [&](std::uint64_t block, word pattern) {
      return is_narrow(probing) ? test<portable::narrow_block>(words, block, pattern)
                                : test<Line>(words, block, pattern);
    });
  }

  template <class Line>
  [[gnu::noinline]] static bool raise_each(const layout::blocked& probing, word* words,
                                           digest hashed) noexcept {
    bool present = true;
    probing.probe_blocks(hashed, [&](std::uint64_t block, word pattern) {
      present &= is_narrow(probing) ? raise<portable::narrow_block>(words, block, pattern)
                                    : raise<Line>(words, block, pattern);
      return true;
    });
    return present;
  }
};

template <class Layout, class Cell>
concept has_fused_batches = requires(const Layout& probing) {
  accelerator<Layout, Cell>::fused(probing);
};

template <built_in_cell Cell>
const sweeps<Cell>& sweep() {
  return std::get<sweeps<Cell>>(active().by_cell);
}

}  // namespace bloomery::kernel

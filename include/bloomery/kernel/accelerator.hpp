// The trait through which a slice finds faster ways to do what its reference loops do.
#pragma once

#include <concepts>
#include <tuple>

#include "bloomery/kernel/line.hpp"
#include "bloomery/kernel/table.hpp"

namespace bloomery::kernel {

/// A specialisation has `batch()`, which returns the `batches` for a layout and a cell. It may also
/// have the single-key `contains` and `insert`, for the layouts of which `inlines` holds.
template <class Layout, class Cell>
struct accelerator {};

template <class Cell>
concept built_in_cell = std::same_as<Cell, cell::bit> || std::same_as<Cell, cell::counter>;

template <class Layout, built_in_cell Cell>
requires std::same_as<Layout, layout::classic> || std::same_as<Layout, layout::partitioned>
struct accelerator<Layout, Cell> {
  static const batches<layout::scattered, Cell>& batch() {
    return std::get<batches<layout::scattered, Cell>>(active().by_layout);
  }
};

template <built_in_cell Cell>
struct accelerator<layout::blocked, Cell> {
  using line = inlined::line<Cell>;

  static const batches<layout::blocked, Cell>& batch() {
    return std::get<batches<layout::blocked, Cell>>(active().by_layout);
  }

  static bool inlines(const layout::blocked& walk) noexcept {
    return counting_cell<Cell> || walk.lane_cells == word_bits;
  }

  [[gnu::always_inline]] static bool contains(const layout::blocked& walk, const word* words,
                                              digest hashed) noexcept {
    return walk.probe_blocks(hashed, [words](std::uint64_t block, word pattern) {
      return line::test(words + block * line::words, pattern & portable::shift_bits<Cell>);
    });
  }

  [[gnu::always_inline]] static bool insert(const layout::blocked& walk, word* words,
                                            digest hashed) noexcept {
    bool present = true;
    walk.probe_blocks(hashed, [words, &present](std::uint64_t block, word pattern) {
      present &= line::raise(words + block * line::words, pattern & portable::shift_bits<Cell>);
      return true;
    });
    return !present;
  }
};

template <built_in_cell Cell>
const sweeps<Cell>& sweep() {
  return std::get<sweeps<Cell>>(active().by_cell);
}

}  // namespace bloomery::kernel

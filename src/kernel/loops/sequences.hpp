// The probe sequences of the built-in layouts, computed for a vector of digests at a time.
//
// A key is probed in *rounds*, and each round touches one *probe unit*: a single cell in the
// scattered layouts, or a block in the blocked layout. A sequence's `locate` stores a position and
// a pattern for each round and key. `word_at` turns the position into the index of the unit's first
// word, and `pattern_at` gives the key's cells within the unit. The type `probe_unit` tests, raises
// and lowers those cells. policy/scattered_layout.hpp and policy/blocked_layout.hpp have the scalar
// forms, and define windows and blocks.

#include <cstdint>

#include "bloomery/detail/kernel/entry_points.hpp"

namespace bloomery::kernel::BLOOMERY_CPU {

/// The probe unit of the scattered layouts. Its pattern is a mask of the cell's lowest bit. `raise`
/// returns whether the cell was occupied before, and takes a `counter_sink` for counters. Storing
/// only the cell's byte gained nothing.
template <cell_policy Cell>
struct single_cell {
  static constexpr unsigned words = 1;

  static bool test(const word* cells, word lowest_bit) {
    return (*cells & (lowest_bit * Cell::max)) != 0;
  }

  static bool raise(word* cells, word lowest_bit) {
    const bool was_occupied = test(cells, lowest_bit);
    *cells |= lowest_bit;
    return was_occupied;
  }

  static bool raise(word* cells, word lowest_bit, counter_sink sink) {
    if ((*cells & (lowest_bit * Cell::high)) != 0) [[unlikely]]
      return raise_high_cell(cells, lowest_bit, sink);
    const bool was_occupied = (*cells & (lowest_bit * (Cell::high - 1))) != 0;
    *cells += lowest_bit;
    return was_occupied;
  }

  static void lower(word* cells, word lowest_bit) {
    const word value = *cells & (lowest_bit * Cell::max);
    *cells -= value - 1 < lowest_bit * Cell::max - 1 ? lowest_bit : 0;  // Neither zero nor full.
  }
};

/// The vector form of the classic and the partitioned layout's `probe`.
template <class V, cell_policy Cell>
struct scattered_sequence {
  using vec = typename V::vec;
  using layout_type = layout::scattered;
  using probe_unit = single_cell<Cell>;
  static constexpr word cells_per_word = word_bits / Cell::bits;

  static std::uint32_t rounds(const layout_type& layout) { return layout.probes; }

  BLOOMERY_KERNEL static vec first_state(vec digests) { return digests ^ layout_type::state_salt; }

  BLOOMERY_KERNEL static vec region_start(const layout_type& layout, vec digests) {
    return V::low_product(V::scale(digests, layout.regions), layout.region_cells);
  }

  /// Advances `state`, and returns the cell that it picks in the window that begins at `first`.
  BLOOMERY_KERNEL static vec next_cell(const layout_type& layout, vec& state, vec first) {
    state *= detail::probe_multiplier;
    return first + V::scale_small(state, layout.window_cells);
  }

  /// Stores a vector of positions for each round, `pitch` words apart. A position is the number of
  /// a cell. No pattern is stored, since loading one cost more than computing it.
  BLOOMERY_KERNEL static void locate(const layout_type& layout, std::uint32_t rounds, vec digests,
                                     word* positions, word* /*patterns*/, std::size_t pitch) {
    const vec start = first_state(digests);
    vec first = region_start(layout, digests);
    for (std::size_t round = 0; round < rounds; ++round, first += layout.stride) {
      // Not `next_cell`, whose multiplications would wait for one another, 15 cycles each.
      const vec state = start * probe_powers[round];
      V::store(positions + round * pitch, first + V::scale_small(state, layout.window_cells));
    }
  }

  static word word_at(word position) { return position / cells_per_word; }
  static word pattern_at(word position, const word& /*stored*/) {
    return word{1} << (position % cells_per_word * Cell::bits);
  }
};

/// The vector form of `layout::blocked::probe_blocks`. A position is the index of a block's first
/// word.
template <class V, class Block>
struct blocked_sequence {
  using vec = typename V::vec;
  using layout_type = layout::blocked;
  using probe_unit = Block;

  static std::uint32_t rounds(const layout_type& layout) { return layout.blocks_per_key; }

  BLOOMERY_KERNEL static void locate(const layout_type& layout, std::uint32_t rounds, vec digests,
                                     word* positions, word* patterns, std::size_t pitch) {
    V::store(positions, V::scale(digests, layout.blocks) * Block::words);
    V::store(patterns, pattern_of(digests));
    if (rounds == 1) return;
    const vec first = V::low_product(V::scale(digests, layout.regions), layout.region_blocks);
    vec state = digests;
    for (std::size_t round = 1; round < rounds; ++round) {
      state = (V::fold_halves(state) ^ detail::golden_ratio) * detail::mix_multiplier;
      const vec block = first + V::scale_small(state, layout.region_blocks);
      V::store(positions + round * pitch, block * Block::words);
      V::store(patterns + round * pitch, pattern_of(state));
    }
  }

  static word word_at(word position) { return position; }
  static const word& pattern_at(word /*position*/, const word& stored) { return stored; }

 private:
  BLOOMERY_KERNEL static vec pattern_of(vec state) {
    return (state * detail::probe_multiplier) & Block::pattern_bits;
  }
};

/// `Sequence` for integer keys, which it hashes first.
template <class V, class Sequence>
struct mixing_sequence : Sequence {
  struct layout_type : Sequence::layout_type {
    seed salt;
  };

  BLOOMERY_KERNEL static void locate(const layout_type& layout, std::uint32_t rounds,
                                     typename V::vec keys, word* positions, word* patterns,
                                     std::size_t pitch) {
    Sequence::locate(layout, rounds, V::mix(keys, layout.salt), positions, patterns, pitch);
  }
};

}  // namespace bloomery::kernel::BLOOMERY_CPU

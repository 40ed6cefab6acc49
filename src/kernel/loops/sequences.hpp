// The probe sequences of the built-in layouts, for a vector of digests at a time.
//
// A sequence yields one *spot* per round and key, as a site and a pattern. `word_at` and
// `pattern_at` make them the index of a word and the cells from there on, which its `spot` type
// tests, raises and lowers.

#include <cstdint>

#include "bloomery/detail/kernel/entry_points.hpp"

namespace bloomery::kernel::BLOOMERY_CPU {

/// A single cell. Its pattern is its lowest bit. Storing only its byte gained nothing.
template <cell_policy Cell>
struct single_cell {
  static constexpr unsigned words = 1;

  static bool test(const word* cells, word one) { return (*cells & (one * Cell::max)) != 0; }

  static bool raise(word* cells, word one) {
    const bool was_occupied = test(cells, one);
    *cells |= one;
    return was_occupied;
  }

  static bool raise(word* cells, word one, spill to) {
    if ((*cells & (one * Cell::high)) != 0) [[unlikely]]
      return raise_high_cell(cells, one, to);
    const bool was_occupied = (*cells & (one * (Cell::high - 1))) != 0;
    *cells += one;
    return was_occupied;
  }

  static void lower(word* cells, word one) {
    const word value = *cells & (one * Cell::max);
    *cells -= value - 1 < one * Cell::max - 1 ? one : 0;  // Neither zero nor full.
  }
};

/// `layout::scattered::probe`.
template <class V, cell_policy Cell>
struct scattered_sequence {
  using vec = typename V::vec;
  using layout_type = layout::scattered;
  using spot = single_cell<Cell>;
  static constexpr word word_cells = word_bits / Cell::bits;

  static std::uint32_t rounds(const layout_type& layout) { return layout.probes; }

  BLOOMERY_KERNEL static vec first_state(vec digests) { return digests ^ layout_type::state_salt; }

  BLOOMERY_KERNEL static vec region_start(const layout_type& layout, vec digests) {
    return V::low_product(V::scale(digests, layout.regions), layout.region_cells);
  }

  /// Steps `state` on, and returns the cell that it picks in the window that begins at `first`.
  BLOOMERY_KERNEL static vec next_cell(const layout_type& layout, vec& state, vec first) {
    state *= detail::probe_multiplier;
    return first + V::scale_small(state, layout.window_cells);
  }

  /// Writes the spots of each round `pitch` further on than those of the one before. A site is a
  /// cell, and needs no pattern: loading one cost more than working it out.
  BLOOMERY_KERNEL static void locate(const layout_type& layout, std::uint32_t rounds, vec digests,
                                     word* sites, word* /*patterns*/, std::size_t pitch) {
    const vec start = first_state(digests);
    vec first = region_start(layout, digests);
    for (std::size_t round = 0; round < rounds; ++round, first += layout.stride) {
      // Not `next_cell`, whose multiplications would wait for one another, 15 cycles each.
      const vec state = start * probe_powers[round];
      V::store(sites + round * pitch, first + V::scale_small(state, layout.window_cells));
    }
  }

  static word word_at(word site) { return site / word_cells; }
  static word pattern_at(word site, const word& /*stored*/) {
    return word{1} << (site % word_cells * Cell::bits);
  }
};

/// `layout::blocked::probe_blocks`, over blocks of type `Block`.
template <class V, class Block>
struct blocked_sequence {
  using vec = typename V::vec;
  using layout_type = layout::blocked;
  using spot = Block;

  static std::uint32_t rounds(const layout_type& layout) { return layout.blocks_per_key; }

  BLOOMERY_KERNEL static void locate(const layout_type& layout, std::uint32_t rounds, vec digests,
                                     word* sites, word* patterns, std::size_t pitch) {
    V::store(sites, V::scale(digests, layout.blocks) * Block::words);
    V::store(patterns, pattern_of(digests));
    if (rounds == 1) return;
    const vec first = V::low_product(V::scale(digests, layout.regions), layout.region_blocks);
    vec state = digests;
    for (std::size_t round = 1; round < rounds; ++round) {
      state = (V::fold_halves(state) ^ detail::golden_ratio) * detail::mix_multiplier;
      const vec block = first + V::scale_small(state, layout.region_blocks);
      V::store(sites + round * pitch, block * Block::words);
      V::store(patterns + round * pitch, pattern_of(state));
    }
  }

  static word word_at(word site) { return site; }
  static const word& pattern_at(word /*site*/, const word& stored) { return stored; }

 private:
  BLOOMERY_KERNEL static vec pattern_of(vec state) {
    return (state * detail::probe_multiplier) & Block::pattern_bits;
  }
};

/// `Sequence`, for integer keys in the place of digests.
template <class V, class Sequence>
struct mixing_sequence : Sequence {
  struct layout_type : Sequence::layout_type {
    seed salt;
  };

  BLOOMERY_KERNEL static void locate(const layout_type& layout, std::uint32_t rounds,
                                     typename V::vec keys, word* sites, word* patterns,
                                     std::size_t pitch) {
    Sequence::locate(layout, rounds, V::mix(keys, layout.salt), sites, patterns, pitch);
  }
};

}  // namespace bloomery::kernel::BLOOMERY_CPU

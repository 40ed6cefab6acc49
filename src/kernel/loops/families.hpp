// Names the loop behind each entry point, for one CPU. The headers in this folder have no include
// guards, since they are compiled once for each CPU. The CPU's header first defines BLOOMERY_CPU as
// its namespace and BLOOMERY_KERNEL as its target attribute.
//
// Only functions that carry the attribute may use wide instructions. A per-file -m flag would also
// reach inline functions, whose one copy the linker gives to code for older CPUs too.

#include <concepts>
#include <span>

#include "../cpu/bit_block.hpp"
#include "../cpu/primitives.hpp"
#include "bloomery/detail/kernel/entry_points.hpp"

// Each header needs those before it.
// clang-format off
#include "vectors.hpp"
#include "line.hpp"
#include "sequences.hpp"
#include "pipeline.hpp"
#include "sieve.hpp"
#include "scattered_singles.hpp"
#include "blocked_singles.hpp"
#include "erases.hpp"
#include "sweeps.hpp"
// clang-format on

namespace bloomery::kernel::BLOOMERY_CPU {

template <class Word>
using blocked_batch = void(const layout::blocked&, std::span<Word>, std::span<const digest>, bool*);

/// Runs `ForLines` on blocks of bits that fill a cache line, and `ForNarrowBlocks` on smaller ones;
/// see `narrow_lane_bits`.
template <class Word, blocked_batch<Word>* ForLines, blocked_batch<Word>* ForNarrowBlocks>
void by_lane_width(const layout::blocked& layout, std::span<Word> words,
                   std::span<const digest> digests, bool* answers) {
  (layout.lane_cells == word_bits ? ForLines : ForNarrowBlocks)(layout, words, digests, answers);
}

// Hashes and probes integer keys in one pass. The pipeline reads its input only as bytes, so the
// keys can stand in for digests.
template <class V, class Lines, action Action, class Word>
void run_fused(const layout::blocked& layout, std::span<Word> words, integers keys, bool* answers) {
  run_rounds<V, mixing_sequence<V, Lines>, Action, 1>(
      {layout, keys.salt}, words, {static_cast<const digest*>(keys.values), keys.count}, answers);
}

/// Each `of` takes an empty struct of entry_points.hpp, whose type selects the overload, and
/// returns that struct filled in with this CPU's loops. An instruction set that cannot multiply
/// vectors has scalar `Primitives`, but can still use vectors through `Line` and `SweepPrimitives`.
template <class Primitives, template <class, class> class Line = vector_line,
          class SweepPrimitives = Primitives>
struct families {
  using V = vectors<Primitives>;
  using sweep_vectors = vectors<SweepPrimitives>;
  template <class Cell>  // Clang 14 crashes on a constraint here.
  using line_sequence = blocked_sequence<V, Line<V, Cell>>;

  static constexpr chunk_calls of(chunk_calls /*tag*/) { return {mix_all<V>, keep_flagged<V>}; }

  template <cell_policy Cell>
  static constexpr sweeps<Cell> of(sweeps<Cell> /*tag*/) {
    return {merge_all<sweep_vectors, Cell>, count_occupied<sweep_vectors, Cell>};
  }

  template <cell_policy Cell>
  static constexpr auto of(batches<layout::scattered, Cell> calls) {
    calls.contains = scattered_sieve<V, Cell>::run;
    calls.insert = run_pipeline<V, scattered_sequence<V, Cell>, action::insert>;
    if constexpr (counting_cell<Cell>) {
      calls.erase = erase_scattered<V, Cell>;
    }
    return calls;
  }

  template <cell_policy Cell>
  static constexpr auto of(batches<layout::blocked, Cell> calls) {
    using lines = line_sequence<Cell>;
    if constexpr (counting_cell<Cell>) {
      calls.contains = sieve_blocks<V, lines>;
      calls.insert = run_pipeline<V, lines, action::insert, word, counter_sink>;
      calls.erase = run_pipeline<V, lines, action::erase, word>;
    } else {
      using narrow = blocked_sequence<V, bit_block<narrow_lane_bits>>;
      calls.contains = by_lane_width<const word, &sieve_blocks<V, lines>, &sieve_blocks<V, narrow>>;
      calls.insert = by_lane_width<word, &run_pipeline<V, lines, action::insert, word>,
                                   &run_pipeline<V, narrow, action::insert, word>>;
    }
    return calls;
  }

  static constexpr fused_batches of(fused_batches calls) {
    if constexpr (V::width == layout::blocked::lanes) {
      using lines = line_sequence<cell::bit>;
      calls = {run_fused<V, lines, action::test, const word>,
               run_fused<V, lines, action::insert, word>};
    }
    return calls;
  }

  template <class Layout, class Cell>
  static constexpr auto of(scattered_calls<Layout, Cell> calls) {
    scattered_singles<V, Layout, Cell>::fill(calls);
    return calls;
  }

  template <cell_policy Cell>
  static constexpr auto of(blocked_calls<Cell> calls) {
    using singles = blocked_singles<Line<V, Cell>, Cell>;
    calls.contains = singles::contains;
    calls.insert = singles::insert;
    calls.insert_two_lines = singles::insert_two_lines;
    calls.test_line = singles::test_line;
    calls.raise_line = singles::raise_line;
    calls.newest_match = singles::newest_match;
    if constexpr (counting_cell<Cell>) {
      calls.erase = singles::erase;
      calls.raise = singles::raise;
      calls.lower = singles::lower;
    }
    return calls;
  }
};

}  // namespace bloomery::kernel::BLOOMERY_CPU

#undef BLOOMERY_CPU
#undef BLOOMERY_KERNEL

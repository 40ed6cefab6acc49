// For each built-in layout and cell, the calls that pick a kernel's entry point and enter it. A
// slice reaches these through `detail::kernel_accelerator` in fixed/slice_accelerator.hpp, which
// handles the slice's state; the calls here see only a layout and allocated words.
//
// entry_points.hpp describes the function pointers. src/kernel/loops/families.hpp names the
// function behind each, and leaves those of `scattered_calls` to `scattered_singles::fill`.
#pragma once

#include <concepts>
#include <cstdint>

#include "bloomery/detail/kernel/entry_points.hpp"
#include "bloomery/detail/kernel/inline_line.hpp"
#include "bloomery/policy/batch_accelerator.hpp"

namespace bloomery::kernel {

/// The faster calls for a layout and a cell, as static members. For a user's policies these are
/// just those of `batch_accelerator`. The concepts at the end of this file name the members that
/// the library's own specialisations may have.
template <class Layout, class Cell>
struct accelerator : batch_accelerator<Layout, Cell> {};

/// The classic and the partitioned layout. Each call for one digest has a version for each number
/// of probes up to eight. With more probes `probes_in_vector` is zero, which selects a general
/// loop.
template <built_in_scattered Layout, built_in_cell Cell>
struct accelerator<Layout, Cell> {
  static const batches<layout::scattered, Cell>& batch() {
    return checked_entry_points<batches<layout::scattered, Cell>>();
  }

  [[gnu::always_inline]] static bool contains(const Layout& probing, const word* words,
                                              digest hashed) noexcept {
    return entry_points<calls>().contains[probing.probes_in_vector](probing, words, hashed);
  }

  /// Inserts into counters, and returns true if the digest tested absent before.
  [[gnu::always_inline]] static bool insert(const Layout& probing, word* words, digest hashed,
                                            full_count_map& counts) noexcept {
    return entry_points<calls>().insert[probing.probes_in_vector](probing, words, hashed, counts);
  }

  /// Inserts into bits, and returns true if the digest tested absent before. On x86, if the kernel
  /// has an entry point that sets the bits, the answer comes from a separate lookup, which the
  /// compiler drops if the caller ignores the result. Otherwise an inline loop does both.
  [[gnu::always_inline]] static bool insert(const Layout& probing, word* words,
                                            digest hashed) noexcept {
#ifdef __x86_64__
    const calls& versions = entry_points<calls>();
    if (const auto set_bits = versions.insert[probing.probes_in_vector]) [[likely]] {
      const bool was_present =
          call_as_pure(probing, words, hashed, versions.contains[probing.probes_in_vector]);
      set_bits(probing, words, hashed);
      return !was_present;
    }
#endif
    typename Layout::cursor cursor(probing, hashed);
    word all_set = 1;
#pragma GCC unroll 4
    for (std::uint32_t remaining = probing.probes; remaining != 0; --remaining)
      all_set &= set_bit(words, cursor.next());
    return all_set == 0;
  }

  static bool erase(const Layout& probing, word* words,
                    digest hashed) noexcept requires counting_cell<Cell> {
    return entry_points<calls>().erase[probing.probes_in_vector](probing, words, hashed);
  }

 private:
  using calls = scattered_calls<Layout, Cell>;

  /// Returns `lookup(probing, words, hashed)`. The attribute tells the compiler that this call
  /// through a pointer has no side effects, so that it may be dropped.
  [[gnu::pure, gnu::noinline]] static bool call_as_pure(const Layout& probing, const word* words,
                                                        digest hashed,
                                                        bool (*lookup)(const Layout&, const word*,
                                                                       digest) noexcept) noexcept {
    return lookup(probing, words, hashed);
  }

  /// Sets a bit, and returns a word whose lowest bit is the bit's former value.
  [[gnu::always_inline]] static word set_bit(word* words, std::uint64_t bit) noexcept {
    const word before = words[bit / word_bits];
    words[bit / word_bits] = before | word{1} << bit % word_bits;
    return before >> bit % word_bits;
  }
};

/// The blocked layout. There is a shorter path for a geometry in which each key has one block and
/// that block fills a cache line. Other geometries give a key several blocks, or smaller ones.
template <built_in_cell Cell>
struct accelerator<layout::blocked, Cell> {
  using blocked = layout::blocked;
#ifdef __aarch64__
  using line = neon::line<Cell>;
#else
  using line = called_line<Cell>;
#endif

  static const batches<blocked, Cell>& batch() {
    return checked_entry_points<batches<blocked, Cell>>();
  }

  [[gnu::always_inline]] static bool contains(const blocked& probing, const word* words,
                                              digest hashed) noexcept {
    if (is_one_line(probing)) [[likely]] {
      return line::test(words + probing.first_block(hashed) * blocked::lanes,
                        blocked::pattern_of(hashed.value) & line::pattern_bits);
    }
    return entry_points<blocked_calls<Cell>>().contains(probing, words, hashed);
  }

  /// Returns true if the digest tested absent before, which is the opposite of what `line::raise`
  /// returns. `counts` is one map for counters, and nothing for bits.
  template <std::derived_from<full_count_map>... Counts>
  [[gnu::always_inline]] static bool insert(const blocked& probing, word* words, digest hashed,
                                            Counts&... counts) noexcept {
    // Bits seldom come here with one line, since their slice inlines that probe.
    if (__builtin_expect(is_one_line(probing), counting_cell<Cell>)) {
      return !line::raise(words + probing.first_block(hashed) * blocked::lanes,
                          blocked::pattern_of(hashed.value) & line::pattern_bits,
                          counter_sink{words, &counts}...);
    }
    const auto& calls = entry_points<blocked_calls<Cell>>();
    if (probing.blocks_per_key == 2 && probing.lane_cells == word_bits / Cell::bits) [[likely]]
      return calls.insert_two_lines(probing, words, hashed, counts...);
    return calls.insert(probing, words, hashed, counts...);
  }

  static bool erase(const blocked& probing, word* words,
                    digest hashed) noexcept requires counting_cell<Cell> {
    return entry_points<blocked_calls<Cell>>().erase(probing, words, hashed);
  }

  /// These two return how many of the digest's counters were zero, and how many became zero.
  static unsigned raise(const blocked& probing, word* words, digest hashed,
                        full_count_map& counts) noexcept requires counting_cell<Cell> {
    return entry_points<blocked_calls<Cell>>().raise(probing, words, hashed, counts);
  }
  static unsigned lower(const blocked& probing, word* words,
                        digest hashed) noexcept requires counting_cell<Cell> {
    return entry_points<blocked_calls<Cell>>().lower(probing, words, hashed);
  }

  /// Returns the batches that hash integers themselves, or null unless both the geometry and the
  /// active kernel suit them.
  static const fused_batches* fused(const blocked& probing) requires(!counting_cell<Cell>) {
    const auto& calls = checked_entry_points<fused_batches>();
    return is_one_line(probing) && calls.insert != nullptr ? &calls : nullptr;
  }

 private:
  static bool is_one_line(const blocked& probing) noexcept {
    return probing.only_block_lane_cells == word_bits / Cell::bits;
  }
};

/// `batch()` returns the calls for a chunk, as `batch_accelerator` describes them.
template <class Layout, class Cell>
concept has_batches = requires {
  accelerator<Layout, Cell>::batch();
};

/// There are `contains` and `insert` for one digest, and for counters `erase`.
template <class Layout, class Cell>
concept has_single_calls = requires(const Layout& probing, typename Layout::digest_type hashed) {
  accelerator<Layout, Cell>::contains(probing, nullptr, hashed);
};

/// There are `raise` and `lower` for one digest, which count the cells that leave or reach zero.
template <class Layout, class Cell>
concept has_raise_and_lower = requires(const Layout& probing, typename Layout::digest_type hashed) {
  { accelerator<Layout, Cell>::lower(probing, nullptr, hashed) } -> std::same_as<unsigned>;
};

/// `fused` may return batches that hash and probe integers in one pass.
template <class Layout, class Cell>
concept has_fused_batches = requires(const Layout& probing) {
  accelerator<Layout, Cell>::fused(probing);
};

}  // namespace bloomery::kernel

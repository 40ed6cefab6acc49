// The trait through which a slice finds faster ways to do what its reference loops do.
#pragma once

#include <concepts>

#include "bloomery/detail/kernel/entry_points.hpp"
#include "bloomery/detail/kernel/inline_line.hpp"

namespace bloomery {

/// Specialise this to give a layout and a cell of your own faster batches. `batch()` returns an
/// object whose functions do what the loop over at most 1,024 digests does:
///
///     contains(const Layout&, std::span<const word>, std::span<const digest>, bool* answers)
///     insert(const Layout&, std::span<word>, std::span<const digest>, bool* answers_or_null)
///     erase, as insert, for counting cells
///
/// The words are not all of a `cell::counter` that is full. So for those the library inserts by
/// itself, and calls `erase` only while it counts none past 14.
template <class Layout, class Cell>
struct batch_accelerator {};

}  // namespace bloomery

namespace bloomery::kernel {

/// The built-in ones may also have `contains`, `insert`, `erase`, `raise` and `lower` for single
/// digests, and `fused`.
template <class Layout, class Cell>
struct accelerator : batch_accelerator<Layout, Cell> {};

template <built_in_scattered Layout, built_in_cell Cell>
struct accelerator<Layout, Cell> {
  static const batches<layout::scattered, Cell>& batch() {
    return active<batches<layout::scattered, Cell>>();
  }

  [[gnu::always_inline]] static bool contains(const Layout& probing, const word* words,
                                              digest hashed) noexcept {
    return single<calls>().contains[probing.probes_in_vector](probing, words, hashed);
  }

  [[gnu::always_inline]] static bool insert(const Layout& probing, word* words, digest hashed,
                                            excess& table) noexcept {
    return single<calls>().insert[probing.probes_in_vector](probing, words, hashed, table);
  }

  /// The answer is found apart, so that the compiler can drop that code where it is not used.
  [[gnu::always_inline]] static bool insert(const Layout& probing, word* words,
                                            digest hashed) noexcept {
#ifdef __x86_64__
    const calls& versions = single<calls>();
    if (const auto set = versions.insert[probing.probes_in_vector]) [[likely]] {
      const bool was_present =
          call_droppably(probing, words, hashed, versions.contains[probing.probes_in_vector]);
      set(probing, words, hashed);
      return !was_present;
    }
#endif
    typename Layout::cursor at(probing, hashed);
    word all = 1;
#pragma GCC unroll 4
    for (std::uint32_t left = probing.probes; left != 0; --left) all &= set_bit(words, at.next());
    return all == 0;
  }

  static bool erase(const Layout& probing, word* words,
                    digest hashed) noexcept requires counting_cell<Cell> {
    return single<calls>().erase[probing.probes_in_vector](probing, words, hashed);
  }

 private:
  using calls = scattered_calls<Layout, Cell>;

  /// A compiler cannot know that a call through a pointer has no effects, unless this says so.
  [[gnu::pure, gnu::noinline]] static bool call_droppably(
      const Layout& probing, const word* words, digest hashed,
      bool (*lookup)(const Layout&, const word*, digest) noexcept) noexcept {
    return lookup(probing, words, hashed);
  }

  /// Returns what the bit was, in the lowest place.
  [[gnu::always_inline]] static word set_bit(word* words, std::uint64_t bit) noexcept {
    const word before = words[bit / word_bits];
    words[bit / word_bits] = before | word{1} << bit % word_bits;
    return before >> bit % word_bits;
  }
};

template <built_in_cell Cell>
struct accelerator<layout::blocked, Cell> {
  using blocked = layout::blocked;
#ifdef __aarch64__
  using line = neon::line<Cell>;
#else
  using line = called_line<Cell>;
#endif

  static const batches<blocked, Cell>& batch() { return active<batches<blocked, Cell>>(); }

  [[gnu::always_inline]] static bool contains(const blocked& probing, const word* words,
                                              digest hashed) noexcept {
    if (is_one_line(probing)) [[likely]] {
      return line::test(words + probing.first_block(hashed) * blocked::lanes,
                        blocked::pattern_of(hashed.value) & line::pattern_bits);
    }
    return single<blocked_calls<Cell>>().contains(probing, words, hashed);
  }

  template <std::derived_from<excess>... Excess>
  [[gnu::always_inline]] static bool insert(const blocked& probing, word* words, digest hashed,
                                            Excess&... table) noexcept {
    // A slice of bits usually inlines the probe of one line, and does not come here for it.
    if (__builtin_expect(is_one_line(probing), counting_cell<Cell>)) {
      return !line::raise(words + probing.first_block(hashed) * blocked::lanes,
                          blocked::pattern_of(hashed.value) & line::pattern_bits,
                          spill{words, &table}...);
    }
    const auto& calls = single<blocked_calls<Cell>>();
    if (probing.blocks_per_key == 2 && probing.lane_cells == word_bits / Cell::bits) [[likely]]
      return calls.insert_two_lines(probing, words, hashed, table...);
    return calls.insert(probing, words, hashed, table...);
  }

  static bool erase(const blocked& probing, word* words,
                    digest hashed) noexcept requires counting_cell<Cell> {
    return single<blocked_calls<Cell>>().erase(probing, words, hashed);
  }
  static unsigned raise(const blocked& probing, word* words, digest hashed,
                        excess& table) noexcept requires counting_cell<Cell> {
    return single<blocked_calls<Cell>>().raise(probing, words, hashed, table);
  }
  static unsigned lower(const blocked& probing, word* words,
                        digest hashed) noexcept requires counting_cell<Cell> {
    return single<blocked_calls<Cell>>().lower(probing, words, hashed);
  }

  /// Null unless the layout and the kernel in use both suit them.
  static const fused_batches* fused(const blocked& probing) requires(!counting_cell<Cell>) {
    const auto& calls = active<fused_batches>();
    return is_one_line(probing) && calls.insert != nullptr ? &calls : nullptr;
  }

 private:
  static bool is_one_line(const blocked& probing) noexcept {
    return probing.only_block_lane_cells == word_bits / Cell::bits;
  }
};

template <class Layout, class Cell>
concept has_fused_batches = requires(const Layout& probing) {
  accelerator<Layout, Cell>::fused(probing);
};

template <built_in_cell Cell>
const sweeps<Cell>& sweep() {
  return active<sweeps<Cell>>();
}

}  // namespace bloomery::kernel

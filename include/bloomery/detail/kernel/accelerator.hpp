// The trait through which a slice finds faster ways to do what its reference loops do.
#pragma once

#include <concepts>

#include "bloomery/detail/kernel/inline_line.hpp"
#include "bloomery/detail/kernel/table.hpp"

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
#ifdef __x86_64__
    // From RAM, an absent key is better off fetching only three bits, and with no call on its way.
    // Counters take too many instructions one by one for that to pay.
    constexpr std::uint32_t cached_regions = 32;
    if (!counting_cell<Cell> && probing.regions > cached_regions && probing.probes > 3 &&
        probing.probes <= scattered_spots::most) {
      typename Layout::cursor at(probing, hashed);
      word all = get_bit(words, at.next());
      all &= get_bit(words, at.next());
      all &= get_bit(words, at.next());
      if (all % 2 == 0) return false;
    }
#endif
    return single<Layout, Cell>().contains(probing, words, hashed);
  }

  [[gnu::always_inline]] static bool insert(const Layout& probing, word* words, digest hashed,
                                            excess& table) noexcept {
    return single<Layout, Cell>().insert(probing, words, hashed, table);
  }

  /// Bits are inlined, so that a caller who ignores the answer does not pay for it.
  [[gnu::always_inline]] static bool insert(const Layout& probing, word* words,
                                            digest hashed) noexcept {
    const std::uint32_t probes = probing.probes;
#ifdef __x86_64__
    const auto locate = single<Layout, Cell>().locate;
    if (probes <= scattered_spots::most && locate != nullptr) [[likely]] {
      scattered_spots spots;
      half_word* halves = reinterpret_cast<half_word*>(words) + locate(probing, hashed, spots);
      asm("" : "+r"(halves));  // GCC would repeat that addition for each probe.
      std::uint32_t missing = 0;
#pragma GCC unroll 8
      for (std::size_t at = 0; at < scattered_spots::most; ++at) {
        half_word& cells = halves[spots.places[at]];
        missing |= spots.ones[at] & ~cells;
        cells |= spots.ones[at];
        if (at + 1 == probes) break;
      }
      return missing != 0;
    }
#endif
    typename Layout::cursor at(probing, hashed);
    word all = 1;
#pragma GCC unroll 4
    for (std::uint32_t left = probes; left != 0; --left) all &= set_bit(words, at.next());
    return all == 0;
  }

  static bool erase(const Layout& probing, word* words,
                    digest hashed) noexcept requires counting_cell<Cell> {
    return single<Layout, Cell>().erase(probing, words, hashed);
  }

 private:
  // Each returns what the bit was, in the lowest place.

  [[gnu::always_inline]] static word get_bit(const word* words, std::uint64_t bit) noexcept {
    return words[bit / word_bits] >> bit % word_bits;
  }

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
    return single<blocked, Cell>().contains(probing, words, hashed);
  }

  template <std::derived_from<excess>... Excess>
  [[gnu::always_inline]] static bool insert(const blocked& probing, word* words, digest hashed,
                                            Excess&... table) noexcept {
    if (is_one_line(probing)) [[likely]] {
      return !line::raise(words + probing.first_block(hashed) * blocked::lanes,
                          blocked::pattern_of(hashed.value) & line::pattern_bits,
                          spill{words, &table}...);
    }
    return single<blocked, Cell>().insert(probing, words, hashed, table...);
  }

  static bool erase(const blocked& probing, word* words,
                    digest hashed) noexcept requires counting_cell<Cell> {
    return single<blocked, Cell>().erase(probing, words, hashed);
  }
  static unsigned raise(const blocked& probing, word* words, digest hashed,
                        excess& table) noexcept requires counting_cell<Cell> {
    return single<blocked, Cell>().raise(probing, words, hashed, table);
  }
  static unsigned lower(const blocked& probing, word* words,
                        digest hashed) noexcept requires counting_cell<Cell> {
    return single<blocked, Cell>().lower(probing, words, hashed);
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

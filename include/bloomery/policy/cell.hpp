// Cell policies: whether a cell is a bit or a counter, and the operations on a word of packed
// cells.
#pragma once

#include <concepts>

#include "bloomery/digest.hpp"

namespace bloomery {

/// `cells` is a word of packed cells, and `shift` is the position of one cell's lowest bit in it.
///
/// - `bits` is the width of a cell, and `max` its largest value.
/// - `raise` returns the word with that cell set or incremented.
/// - `merge` and `intersect` return the cell-by-cell union and intersection of two words. For
///   counters, those are the saturating sum and the minimum.
/// - `occupied` returns a mask with the lowest bit of each nonzero cell set.
template <class C>
concept cell_policy = requires(word cells, unsigned shift) {
  { C::bits } -> std::convertible_to<unsigned>;
  { C::max } -> std::convertible_to<word>;
  { C::raise(cells, shift) } -> std::same_as<word>;
  { C::merge(cells, cells) } -> std::same_as<word>;
  { C::intersect(cells, cells) } -> std::same_as<word>;
  { C::occupied(cells) } -> std::same_as<word>;
};

/// A cell that supports erasing.
///
/// - `lower` returns the word with one cell decremented, unless that cell is zero or `max`.
/// - `saturated` returns a mask with the lowest bit set of each cell that equals `max`.
template <class C>
concept counting_cell = cell_policy<C> && requires(word cells, unsigned shift) {
  { C::lower(cells, shift) } -> std::same_as<word>;
  { C::saturated(cells) } -> std::same_as<word>;
};

namespace cell {

/// One bit, as in the textbook Bloom filter.
struct bit {
  static constexpr unsigned bits = 1;
  static constexpr word max = 1;

  static constexpr word raise(word cells, unsigned shift) noexcept {
    return cells | (word{1} << shift);
  }
  static constexpr word merge(word a, word b) noexcept { return a | b; }
  static constexpr word intersect(word a, word b) noexcept { return a & b; }
  static constexpr word occupied(word cells) noexcept { return cells; }
};

/// A 4-bit saturating counter. Neither `raise` nor `lower` changes a counter of 15, since its true
/// count may be higher. A slice keeps the whole count of such a counter in a
/// `kernel::full_count_map`. The exception is a concurrent slice in any storage but
/// `storage::owned`, such as a mapped file: there a full counter stays at 15.
struct counter {
  static constexpr unsigned bits = 4;
  static constexpr word max = 15;
  static constexpr word high = 8;                          ///< A counter's top bit.
  static constexpr word lowest_bits = 0x1111111111111111;  ///< Bit 0 of every counter.

  static constexpr word raise(word cells, unsigned shift) noexcept {
    return cells + (static_cast<word>(((cells >> shift) & max) != max) << shift);
  }

  static constexpr word lower(word cells, unsigned shift) noexcept {
    const word value = (cells >> shift) & max;
    return cells - (static_cast<word>(value != 0 && value != max) << shift);
  }

  /// Returns the saturating sum of each pair of counters. The top bits are added separately, so
  /// that no carry crosses into the next counter.
  static constexpr word merge(word a, word b) noexcept {
    constexpr word top_bits = lowest_bits << 3;
    const word low_sum = (a & ~top_bits) + (b & ~top_bits);
    const word overflow = ((a & b) | ((a | b) & low_sum)) & top_bits;
    return low_sum | ((a | b) & top_bits) | (overflow - (overflow >> 3));
  }

  /// Returns the minimum of each pair of counters.
  static constexpr word intersect(word a, word b) noexcept {
    return min_low_nibbles(a, b) | (min_low_nibbles(a >> bits, b >> bits) << bits);
  }

  static constexpr word occupied(word cells) noexcept {
    const word pairs = cells | (cells >> 2);
    return (pairs | (pairs >> 1)) & lowest_bits;
  }

  static constexpr word saturated(word cells) noexcept { return occupied(~cells) ^ lowest_bits; }

 private:
  // Returns the minimum of the low nibbles of each pair of bytes. In each byte, 16 + a - b keeps
  // bit 4 exactly when a >= b.
  static constexpr word min_low_nibbles(word a, word b) noexcept {
    constexpr word low_nibbles = 0x0f0f0f0f0f0f0f0f;
    constexpr word borrow_bits = 0x1010101010101010;
    const word b_is_min =
        (((((a & low_nibbles) | borrow_bits) - (b & low_nibbles)) & borrow_bits) >> bits) * max;
    return (b & b_is_min) | (a & low_nibbles & ~b_is_min);
  }
};

}  // namespace cell
}  // namespace bloomery

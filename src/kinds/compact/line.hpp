// One cache line of a table: a small sorted multiset of pairs of a quotient and a slot.
//
//   bit 0                                                                  bit 511
//   | 1 | 0 0 1 | 1 | 0 1 | ...  zeros | slot 0 | slot 1 | slot 2 | ...    zeros |
//
// The *marks* come first: a one, and then for each quotient a zero for each of its slots and a one.
// The slots of one quotient are its *run*. The last slot ends with the line, so that a shift drops
// it. A slot is a fingerprint above some bits of a count. A fingerprint ends in a one and then
// zeros, and matches every digest that begins with its bits before that one.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "bits.hpp"

namespace bloomery::detail::compact {

inline constexpr unsigned line_words = cache_line_bytes / sizeof(word);
inline constexpr unsigned line_bits = line_words * word_bits;

/// So that the marks before a run's are in the first word, and all of its own in one load.
inline constexpr unsigned line_quotient_bits = 6;
inline constexpr unsigned max_line_quotients = 1U << line_quotient_bits;
inline constexpr unsigned max_line_slots = window_bits - 2;

[[nodiscard]] constexpr unsigned slots_in_line(unsigned width, unsigned quotients) noexcept {
  return std::min(max_line_slots, (line_bits - 1 - quotients) / (width + 1));
}

struct line_shape {
  line_shape() = default;
  line_shape(unsigned slot_width, unsigned count_bits, unsigned quotients) noexcept
      : width(slot_width),
        slots(slots_in_line(slot_width, quotients)),
        first_bit(line_bits - slots * width),
        last_mark(slots + quotients),
        last_slot_one(word{1} << (word_bits - width)),
        all_marks((double_word{2} << last_mark) - 1) {
    for (unsigned bit = 0; bit + width <= window_bits; bit += width) {
      ones |= word{1} << (bit + count_bits);
      tops |= word{1} << (bit + width - 1);
    }
  }

  word ones = 0;  ///< The lowest bit of each fingerprint that one load brings,
  word tops = 0;  ///< and the highest.
  std::uint32_t width = 0;
  std::uint32_t slots = 0;
  std::uint32_t first_bit = 0;
  std::uint32_t last_mark = 0;  ///< Set only in a full line.
  word last_slot_one = 0;       ///< Within the last word.
  double_word all_marks = 0;
};

/// Slots by their number. In a damaged line they may lie past its end, or end before they start.
struct run {
  word start;
  word end;
};

/// A slot with its quotient.
struct item {
  word quotient;
  word slot;
};

template <cpu_policy Cpu>
BLOOMERY_INLINE run run_of(const word* line, word quotient) {
  // Counted from bit `quotient`, the mark that opens the run stands at the number of its first
  // slot.
  const word passed = ones_in(low_bits(load(line), quotient));
  const word marks = Cpu::skip(bits_from(line, quotient), quotient - passed);
  return {Cpu::first_one(marks), Cpu::first_one(marks & (marks - 1)) - 1};
}

/// Two words with a one at bit q + i for slot number i, of quotient q.
BLOOMERY_INLINE std::array<word, 2> slot_marks(const word* line, const line_shape& shape) {
  const word low = (load(line) & static_cast<word>(shape.all_marks)) | 1;
  const word high = load(line + 1) & static_cast<word>(shape.all_marks >> word_bits);
  // The zeros below the last one. Which word has that cannot be predicted.
  const word in_low = high == 0 ? ~word{0} : 0;
  const word below_last = ~word{0} >> std::countl_zero((low & in_low) | high);
  const word low_zeros = ~low & (below_last | ~in_low);
  const word high_zeros = ~high & below_last & ~in_low;
  return {low_zeros >> 1 | high_zeros << (word_bits - 1), high_zeros >> 1};
}

/// No slot in use is zero.
BLOOMERY_INLINE bool is_full(const word* line, const line_shape& shape) {
  return load(line + line_words - 1) >= shape.last_slot_one;
}

/// Where a word that holds a slot and those after it is loaded from. It never passes the line's
/// end, since that would fetch another.
struct window {
  word byte;
  word shift;

  BLOOMERY_INLINE window(const line_shape& shape, word index) {
    const word bit = shape.first_bit + static_cast<std::uint32_t>(index) * shape.width;
    byte = std::min<word>(bit / 8, cache_line_bytes - sizeof(word));
    shift = (bit - 8 * byte) % word_bits;
  }

  BLOOMERY_INLINE word slots_of(const word* line) const { return load(line, byte) >> shift; }
};

BLOOMERY_INLINE word slot_at(const word* line, const line_shape& shape, word index) {
  return low_bits(window(shape, index).slots_of(line), shape.width);
}

/// The top bit of each of `slots` that matches the fingerprint in the same place of `asked`.
BLOOMERY_INLINE word matches_among(word slots, word asked, const line_shape& shape) {
  // Taking one from a fingerprint flips its last one and the zeros after that.
  const word differences = (slots ^ asked) & ((slots - shape.ones) ^ asked);
  return (differences - shape.ones) & ~differences & shape.tops;
}

/// The top bit of each of `slots` that is less than the one in the same place of `others`.
BLOOMERY_INLINE word less_than(word slots, word others, const line_shape& shape) {
  const word rest_is_not_less = (slots | shape.tops) - (others & ~shape.tops);
  return ((~slots & others) | ~((slots ^ others) | rest_is_not_less)) & shape.tops;
}

/// Whether any slot of a run matches a fingerprint. Safe on a damaged line.
BLOOMERY_INLINE bool run_matches(const word* line, const line_shape& shape, run slots, word asked) {
  const word end = std::min<word>(slots.end, shape.slots);
  const word at_once = ones_in(shape.ones);
  word matches = 0;
  for (word index = slots.start; index < end; index += at_once) {
    const word all = matches_among(window(shape, index).slots_of(line), asked * shape.ones, shape);
    matches |= low_bits(all, std::min(end - index, at_once) * shape.width);
  }
  return matches != 0;
}

/// The number that a slot of this value would have.
BLOOMERY_INLINE word place_in(const word* line, const line_shape& shape, run slots, word slot) {
  while (slots.start != slots.end && slot_at(line, shape, slots.start) < slot) ++slots.start;
  return slots.start;
}

// The two shifts have no branch. Only their lanes' neighbours depend on the width of a piece.

/// Moves the slots from `index` on up by one, and puts `slot` there.
template <cpu_policy Cpu>
BLOOMERY_INLINE void shift_up(word* line, const line_shape& shape, word index, word slot) {
  using piece = typename Cpu::piece;
  const word width = shape.width;
  const word bit = shape.first_bit + index * width;
  const std::uint8_t* const before = mask_of(bit);
  const std::uint8_t* const through = mask_of(bit + width);
  const word turned = turned_left(slot, bit);
  piece previous{};
#pragma GCC unroll 4
  for (word at = 0; at < cache_line_bytes; at += sizeof(piece)) {
    piece old, lower, kept, replaced;
    std::memcpy(&old, line + at / sizeof(word), sizeof old);
    std::memcpy(&kept, before + at, sizeof kept);
    std::memcpy(&replaced, through + at, sizeof replaced);
    if constexpr (sizeof(piece) == 16) {
      lower = __builtin_shufflevector(previous, old, 1, 2);
    } else {
      lower = __builtin_shufflevector(previous, old, 3, 4, 5, 6);
    }
    piece made = old << width | lower >> (word_bits - width);
    made ^= (made ^ turned) & replaced;
    made ^= (made ^ old) & kept;
    store(line, at, made);
    previous = old;
  }
}

/// Moves the slots after `index` down by one.
template <cpu_policy Cpu>
BLOOMERY_INLINE void shift_down(word* line, const line_shape& shape, word index) {
  using piece = typename Cpu::piece;
  const word width = shape.width;
  const std::uint8_t* const before = mask_of(shape.first_bit + index * width);
  piece next{};
#pragma GCC unroll 4
  for (word done = sizeof(piece); done <= cache_line_bytes; done += sizeof(piece)) {
    const word at = cache_line_bytes - done;
    piece old, higher, kept;
    std::memcpy(&old, line + at / sizeof(word), sizeof old);
    std::memcpy(&kept, before + at, sizeof kept);
    if constexpr (sizeof(piece) == 16) {
      higher = __builtin_shufflevector(old, next, 1, 2);
    } else {
      higher = __builtin_shufflevector(old, next, 1, 2, 3, 4);
    }
    piece made = old >> width | higher << (word_bits - width);
    made ^= (made ^ old) & kept;
    store(line, at, made);
    next = old;
  }
}

/// The first two words of a line, which have its marks.
using front [[gnu::vector_size(16)]] = word;

/// Writes them, with zeros beside the marks. `held` is what `slot_marks` would return, and `count`
/// is the number of marks.
BLOOMERY_INLINE void store_marks(word* line, const front& held, word count) {
  front all;
  load_vector(all, mask_of(count), 0);
  const front carried = __builtin_shufflevector(front{}, held, 1, 2) >> (word_bits - 1);
  store(line, 0, ~(held << 1 | carried) & all);
}

/// Makes way for the mark of slot `index`, a zero, or else removes it.
template <bool Adds>
BLOOMERY_INLINE void shift_marks(word* line, const line_shape& shape, word quotient, word index) {
  front old, all, before;
  std::memcpy(&old, line, sizeof old);
  std::memcpy(&all, &shape.all_marks, sizeof all);
  std::memcpy(&before, mask_of(1 + quotient + index), sizeof before);
  const front moved = old & all & ~before;
  const front carried = Adds ? __builtin_shufflevector(front{}, moved, 1, 2) >> (word_bits - 1)
                             : __builtin_shufflevector(moved, front{}, 1, 2) << (word_bits - 1);
  store(line, 0, (old ^ moved) | (Adds ? moved << 1 : moved >> 1) | carried);
}

/// Into a line that is not full.
template <cpu_policy Cpu>
BLOOMERY_INLINE void insert_item(word* line, const line_shape& shape, word index, item added) {
  shift_up<Cpu>(line, shape, index, added.slot);
  shift_marks<true>(line, shape, added.quotient, index);
}

/// Into a full line. Returns the highest item, which has no room: it may be the added one.
template <cpu_policy Cpu>
BLOOMERY_INLINE item exchange_item(word* line, const line_shape& shape, word index, item added) {
  if (index == shape.slots) return added;
  const word last_slot = load(line, cache_line_bytes - sizeof(word)) >> (word_bits - shape.width);
  // The last slot's mark is the highest zero, as far past the number of slots as its quotient.
  const auto zeros = static_cast<word>((~load<double_word>(line) & shape.all_marks) >> shape.slots);
  const word last_quotient = static_cast<word>(std::bit_width(zeros)) - 1;
  shift_up<Cpu>(line, shape, index, added.slot);
  shift_marks<false>(line, shape, last_quotient, shape.slots - 1);
  shift_marks<true>(line, shape, added.quotient, index);
  return {last_quotient, last_slot};
}

template <cpu_policy Cpu>
BLOOMERY_INLINE void remove_item(word* line, const line_shape& shape, word index, word quotient) {
  shift_down<Cpu>(line, shape, index);
  shift_marks<false>(line, shape, quotient, index);
}

/// Into the last slot of a line that has just that one free.
BLOOMERY_INLINE void append_item(word* line, const line_shape& shape, item added) {
  shift_marks<true>(line, shape, added.quotient, shape.slots - 1);
  line[line_words - 1] |= added.slot << (word_bits - shape.width);
}

}  // namespace bloomery::detail::compact

// One bit-packed cache line: a small sorted multiset of slots, grouped into one run for each
// quotient.
//
//   bit 0                                                                  bit 511
//   | 1 | 0 0 1 | 1 | 0 1 | ...  zeros | slot 0 | slot 1 | slot 2 | ...    zeros |
//
// The *marks* come first, and give the length of each run in unary: a one, and then for each
// quotient a zero for each of its slots and a one. The space for the last slot ends exactly with
// the line, so that shifting the slots up drops that slot. Quotients in this file count from the
// line's first quotient.
//
// A slot is a fingerprint above some count bits. A fingerprint ends in a one (the terminator) and
// then zeros, and matches every digest that begins with its bits before the terminator.
// table/hash_table.hpp has a glossary of the other terms.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "../cpu/cpu_policy.hpp"

namespace bloomery::detail::compact {

inline constexpr unsigned line_words = cache_line_bytes / sizeof(word);
inline constexpr unsigned line_bits = line_words * word_bits;

/// The bits of a quotient within a packed line (a *tag*). With at most 64 quotients, the bit at
/// which `run_of` starts to search lies in the first word.
inline constexpr unsigned packed_tag_bits = 6;
inline constexpr unsigned max_quotients_per_packed_line = 1U << packed_tag_bits;
/// This limit lets one load bring the marks of a whole run.
inline constexpr unsigned max_line_slots = window_bits - 2;

/// Returns how many slots of `width` bits fit a line beside the marks for `quotients` quotients.
[[nodiscard]] constexpr unsigned slots_in_line(unsigned width, unsigned quotients) noexcept {
  return std::min(max_line_slots, (line_bits - 1 - quotients) / (width + 1));
}

/// Where the marks and slots lie in a packed line, with masks for comparing several slots at once
/// within a word (SWAR).
struct line_geometry {
  line_geometry() = default;
  line_geometry(unsigned slot_width, unsigned count_bits, unsigned quotients) noexcept
      : width(slot_width),
        slots(slots_in_line(slot_width, quotients)),
        first_bit(line_bits - slots * width),
        last_mark(slots + quotients),
        last_slot_lsb(word{1} << (word_bits - width)),
        marks_mask((double_word{2} << last_mark) - 1) {
    for (unsigned bit = 0; bit + width <= window_bits; bit += width) {
      fingerprint_lsbs |= word{1} << (bit + count_bits);
      fingerprint_msbs |= word{1} << (bit + width - 1);
    }
  }

  word fingerprint_lsbs = 0;    ///< The lowest bit of each fingerprint that one load brings.
  word fingerprint_msbs = 0;    ///< The highest bit of each of those fingerprints.
  std::uint32_t width = 0;      ///< Bits per slot.
  std::uint32_t slots = 0;      ///< Slots per line.
  std::uint32_t first_bit = 0;  ///< The offset of slot 0.
  std::uint32_t last_mark = 0;  ///< The offset of the highest bit that can be a mark.
  word last_slot_lsb = 0;       ///< The lowest bit of the last slot, within the last word.
  double_word marks_mask = 0;   ///< Bits 0 to `last_mark`.
};

/// The indexes of one quotient's slots, from `start` up to but excluding `end`. In a damaged line
/// they may lie past the last slot, or `end` may be below `start`.
struct run {
  word start;
  word end;
};

/// A slot with its quotient.
struct tagged_slot {
  word quotient;
  word slot;
};

/// Finds the run of a quotient, by a rank and a select on the marks.
template <cpu_policy Cpu>
BLOOMERY_INLINE run run_of(const word* line, word quotient) {
  // Counted from bit `quotient`, the set bit that opens the run is at the index of the run's first
  // slot.
  const word ones_before = popcount(low_bits(load(line), quotient));
  const word marks = Cpu::clear_lowest_ones(bits_from(line, quotient), quotient - ones_before);
  return {Cpu::first_one(marks), Cpu::first_one(marks & (marks - 1)) - 1};
}

/// Returns the marks in inverted form: two words with a one at bit q + i for slot number i, whose
/// quotient is q.
BLOOMERY_INLINE std::array<word, 2> slot_marks(const word* line, const line_geometry& shape) {
  const word low = (load(line) & static_cast<word>(shape.marks_mask)) | 1;
  const word high = load(line + 1) & static_cast<word>(shape.marks_mask >> word_bits);
  // Selects the zeros below the highest set bit. Branchless, since the word that has that bit is
  // unpredictable.
  const word in_low = high == 0 ? ~word{0} : 0;
  const word below_last = ~word{0} >> std::countl_zero((low & in_low) | high);
  const word low_zeros = ~low & (below_last | ~in_low);
  const word high_zeros = ~high & below_last & ~in_low;
  return {low_zeros >> 1 | high_zeros << (word_bits - 1), high_zeros >> 1};
}

/// Tells whether the last slot is in use. A slot in use is never zero.
BLOOMERY_INLINE bool is_full(const word* line, const line_geometry& shape) {
  return load(line + line_words - 1) >= shape.last_slot_lsb;
}

/// The unaligned load that brings slot number `index` and the slots after it. The load never passes
/// the end of the line, since that would fetch a second cache line.
struct window {
  word byte;
  word shift;

  BLOOMERY_INLINE window(const line_geometry& shape, word index) {
    const word bit = shape.first_bit + static_cast<std::uint32_t>(index) * shape.width;
    byte = std::min<word>(bit / 8, cache_line_bytes - sizeof(word));
    shift = (bit - 8 * byte) % word_bits;
  }

  BLOOMERY_INLINE word slots_of(const word* line) const { return load(line, byte) >> shift; }
};

BLOOMERY_INLINE word slot_at(const word* line, const line_geometry& shape, word index) {
  return low_bits(window(shape, index).slots_of(line), shape.width);
}

/// Compares each slot in the word `slots` with the fingerprint at the same offset in `query`, and
/// returns the top bit of each slot that matches. Bits above the lowest set bit may be spurious.
BLOOMERY_INLINE word matches_among(word slots, word query, const line_geometry& shape) {
  // Subtracting one from a fingerprint flips its terminator and the zeros after that. So only the
  // bits before the terminator can differ from the query both before and after the subtraction.
  const word differences = (slots ^ query) & ((slots - shape.fingerprint_lsbs) ^ query);
  return (differences - shape.fingerprint_lsbs) & ~differences & shape.fingerprint_msbs;
}

/// Returns the top bit of each slot in `slots` that is less than the slot at the same offset in
/// `others`.
BLOOMERY_INLINE word less_than(word slots, word others, const line_geometry& shape) {
  const word rest_is_not_less =
      (slots | shape.fingerprint_msbs) - (others & ~shape.fingerprint_msbs);
  return ((~slots & others) | ~((slots ^ others) | rest_is_not_less)) & shape.fingerprint_msbs;
}

/// Tells whether any slot of a run matches the fingerprint `query`. Safe on a damaged line.
BLOOMERY_INLINE bool run_matches(const word* line, const line_geometry& shape, run slots,
                                 word query) {
  const word end = std::min<word>(slots.end, shape.slots);
  const word slots_per_load = popcount(shape.fingerprint_lsbs);
  word matches = 0;
  for (word index = slots.start; index < end; index += slots_per_load) {
    const word all =
        matches_among(window(shape, index).slots_of(line), query * shape.fingerprint_lsbs, shape);
    matches |= low_bits(all, std::min(end - index, slots_per_load) * shape.width);
  }
  return matches != 0;
}

/// Returns the index of the first slot of the run that is not less than `slot`.
BLOOMERY_INLINE word insertion_index(const word* line, const line_geometry& shape, run slots,
                                     word slot) {
  while (slots.start != slots.end && slot_at(line, shape, slots.start) < slot) ++slots.start;
  return slots.start;
}

/// Moves the slots from `index` on up by one slot, and writes `slot` at `index`. The last slot is
/// dropped, and the marks do not change. Branchless: it shifts the whole line and blends by masks.
template <cpu_policy Cpu>
BLOOMERY_INLINE void shift_up(word* line, const line_geometry& shape, word index, word slot) {
  using word_vector = typename Cpu::word_vector;
  const word width = shape.width;
  const word bit = shape.first_bit + index * width;
  const std::uint8_t* const before = prefix_mask(bit);
  const std::uint8_t* const through = prefix_mask(bit + width);
  const word rotated = rotate_left(slot, bit);
  word_vector previous{};
#pragma GCC unroll 4
  for (word i = 0; i < cache_line_bytes; i += sizeof(word_vector)) {
    word_vector old, lower, kept, replaced;
    std::memcpy(&old, line + i / sizeof(word), sizeof old);
    std::memcpy(&kept, before + i, sizeof kept);
    std::memcpy(&replaced, through + i, sizeof replaced);
    if constexpr (sizeof(word_vector) == 16) {
      lower = __builtin_shufflevector(previous, old, 1, 2);
    } else {
      lower = __builtin_shufflevector(previous, old, 3, 4, 5, 6);
    }
    word_vector shifted = old << width | lower >> (word_bits - width);
    shifted ^= (shifted ^ rotated) & replaced;
    shifted ^= (shifted ^ old) & kept;
    store(line, i, shifted);
    previous = old;
  }
}

/// Moves the slots after `index` down by one slot, over the slot at `index`. Branchless, like
/// `shift_up`.
template <cpu_policy Cpu>
BLOOMERY_INLINE void shift_down(word* line, const line_geometry& shape, word index) {
  using word_vector = typename Cpu::word_vector;
  const word width = shape.width;
  const std::uint8_t* const before = prefix_mask(shape.first_bit + index * width);
  word_vector next{};
#pragma GCC unroll 4
  for (word done = sizeof(word_vector); done <= cache_line_bytes; done += sizeof(word_vector)) {
    const word i = cache_line_bytes - done;
    word_vector old, higher, kept;
    std::memcpy(&old, line + i / sizeof(word), sizeof old);
    std::memcpy(&kept, before + i, sizeof kept);
    if constexpr (sizeof(word_vector) == 16) {
      higher = __builtin_shufflevector(old, next, 1, 2);
    } else {
      higher = __builtin_shufflevector(old, next, 1, 2, 3, 4);
    }
    word_vector shifted = old >> width | higher << (word_bits - width);
    shifted ^= (shifted ^ old) & kept;
    store(line, i, shifted);
    next = old;
  }
}

/// The first two words of a line, which contain all of its marks.
using mark_words [[gnu::vector_size(16)]] = word;

/// Writes the first two words of a new line: `count` bits of marks, and then zeros. `occupied` has
/// the marks in the inverted form of `slot_marks`.
BLOOMERY_INLINE void store_marks(word* line, const mark_words& occupied, word count) {
  mark_words all;
  load_vector(all, prefix_mask(count), 0);
  const mark_words carried =
      __builtin_shufflevector(mark_words{}, occupied, 1, 2) >> (word_bits - 1);
  store(line, 0, ~(occupied << 1 | carried) & all);
}

/// Inserts the zero that marks slot number `index` of `quotient`, or removes it if `Inserts` is
/// false.
template <bool Inserts>
BLOOMERY_INLINE void shift_marks(word* line, const line_geometry& shape, word quotient,
                                 word index) {
  mark_words old, all, before;
  std::memcpy(&old, line, sizeof old);
  std::memcpy(&all, &shape.marks_mask, sizeof all);
  std::memcpy(&before, prefix_mask(1 + quotient + index), sizeof before);
  const mark_words moved = old & all & ~before;
  const mark_words carried =
      Inserts ? __builtin_shufflevector(mark_words{}, moved, 1, 2) >> (word_bits - 1)
              : __builtin_shufflevector(moved, mark_words{}, 1, 2) << (word_bits - 1);
  store(line, 0, (old ^ moved) | (Inserts ? moved << 1 : moved >> 1) | carried);
}

/// Inserts a slot at `index`. The line must not be full.
template <cpu_policy Cpu>
BLOOMERY_INLINE void insert_into_line(word* line, const line_geometry& shape, word index,
                                      tagged_slot added) {
  shift_up<Cpu>(line, shape, index, added.slot);
  shift_marks<true>(line, shape, added.quotient, index);
}

/// Inserts a slot at `index` of a full line. Evicts and returns the highest slot, which may be the
/// added slot itself.
template <cpu_policy Cpu>
BLOOMERY_INLINE tagged_slot insert_and_evict(word* line, const line_geometry& shape, word index,
                                             tagged_slot added) {
  if (index == shape.slots) return added;
  const word last_slot = load(line, cache_line_bytes - sizeof(word)) >> (word_bits - shape.width);
  // The last slot's mark is the highest zero. Its offset is the number of slots plus its quotient.
  const auto zeros =
      static_cast<word>((~load<double_word>(line) & shape.marks_mask) >> shape.slots);
  const word last_quotient = static_cast<word>(std::bit_width(zeros)) - 1;
  shift_up<Cpu>(line, shape, index, added.slot);
  shift_marks<false>(line, shape, last_quotient, shape.slots - 1);
  shift_marks<true>(line, shape, added.quotient, index);
  return {last_quotient, last_slot};
}

template <cpu_policy Cpu>
BLOOMERY_INLINE void remove_from_line(word* line, const line_geometry& shape, word index,
                                      word quotient) {
  shift_down<Cpu>(line, shape, index);
  shift_marks<false>(line, shape, quotient, index);
}

/// Writes the last slot of a line that has exactly one slot free.
BLOOMERY_INLINE void append_to_line(word* line, const line_geometry& shape, tagged_slot added) {
  shift_marks<true>(line, shape, added.quotient, shape.slots - 1);
  line[line_words - 1] |= added.slot << (word_bits - shape.width);
}

}  // namespace bloomery::detail::compact

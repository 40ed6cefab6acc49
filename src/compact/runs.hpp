// All runs of a packed table end to end, without its lines: the form in which it is rebuilt.
//
// Most steps of growth only cut the same runs into other lines, and move whole lines' worth of bits
// at a time. The others go through a list of entries.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "overflow_streams.hpp"

namespace bloomery::detail::compact {

struct runs {
  /// Several lines' worth are copied or compared at a time, so the slots have this much room before
  /// and after them.
  static constexpr word margin_bits = 6 * line_bits;

  runs(word quotients, word most_slots, unsigned slot_bits)
      : marks((quotients + most_slots + margin_bits) / word_bits),
        slots((most_slots * slot_bits + 2 * margin_bits) / word_bits) {}

  /// A word can be loaded from any bit of the marks below this.
  [[nodiscard]] word mark_bits() const noexcept { return (marks.size() - 1) * word_bits; }

  std::vector<word> marks;  ///< Slot number i, of quotient q, has a one at bit q + i.
  std::vector<word> slots;
  word count = 0;
  word first_quotient = 0;  ///< The one that the marks count from.
};

/// Copies 64 bytes' worth of bits. It reads a byte more.
template <cpu_policy Cpu>
BLOOMERY_INLINE void copy_bits(const void* from, word from_bit, void* to, word to_byte) {
  const std::byte* const first = static_cast<const std::byte*>(from) + from_bit / 8;
#pragma GCC unroll 4
  for (word at = 0; at < cache_line_bytes; at += sizeof(typename Cpu::piece)) {
    typename Cpu::piece low, high;
    std::memcpy(&low, first + at, sizeof low);
    std::memcpy(&high, first + at + 1, sizeof high);
    low = low >> from_bit % 8 | high << (8 - from_bit % 8);
    store(to, to_byte + at, low);
  }
}

/// The first quotients of a packed table's lines one after another, without a division for each.
class line_starts {
 public:
  BLOOMERY_INLINE line_starts(const table& of, word number)
      : lines_(of.shape.lines),
        whole_step_(of.shape.quotients() / lines_),
        part_step_(of.shape.quotients() % lines_),
        quotient_(of.first_quotient(number)),
        surplus_(quotient_ * lines_ - number * of.shape.quotients()) {}

  BLOOMERY_INLINE word next() {
    const word carry = surplus_ < part_step_ ? 1 : 0;
    surplus_ += (lines_ & -carry) - part_step_;
    return quotient_ += whole_step_ + carry;
  }

 private:
  word lines_;
  word whole_step_;
  word part_step_;
  word quotient_;
  word surplus_;  ///< By which the quotient was rounded up, times the lines.
};

/// The runs of the lines from `first` up to `last`. Safe on a damaged table.
template <cpu_policy Cpu>
BLOOMERY_INLINE runs flatten(const table* in, word first, word last) {
  const line_shape own = in->own;
  const word first_quotient = in->first_quotient(first);
  runs all(in->first_quotient(last) - first_quotient,
           (last - first) * own.slots + most_overflow(*in, last - first), own.width);
  word* const marks = all.marks.data();
  word* const slots = all.slots.data();
  word count = 0;
  overflow_reader passed(*in, last - first);
  passed.read<Cpu>(first, last);
  scratch_vector<std::uint32_t> first_quotients(last - first);
  line_starts starts(*in, first);
  const word* line = in->lines + first * line_words;
  for (word offset = 0, quotient = 0; offset != last - first;
       ++offset, line += line_words, quotient = starts.next() - first_quotient) {
    first_quotients[offset] = static_cast<std::uint32_t>(quotient);
    const double_word held = slot_marks(line, own);
    const word used =
        ones_in(static_cast<word>(held)) + ones_in(static_cast<word>(held >> word_bits));
    if (used <= own.slots) [[likely]] {
      const word mark = quotient + count;  // The marks of a line have at most 119 bits.
      const word mark_byte = load<std::uint8_t>(marks, mark / 8);
      store(marks, mark / 8, held << mark % 8 | mark_byte);
      const word bit = runs::margin_bits + count * own.width;
      const word slot_byte = low_bits(load<std::uint8_t>(slots, bit / 8), bit % 8);
      copy_bits<Cpu>(line, own.first_bit - bit % 8, slots, bit / 8);
      store(slots, bit / 8,
            static_cast<std::uint8_t>(slot_byte | bits_from(line, own.first_bit) << bit % 8));
      count += used;
    }
    count = passed.leave_gap(offset, count);
  }
  const word slot_mask = low_bits(~word{0}, own.width);
  passed.fill_gaps([&](word index, word offset, word wide) BLOOMERY_INLINE_LAMBDA {
    const word mark = first_quotients[offset] + (wide >> own.width) + index;
    marks[mark / word_bits] |= word{1} << mark % word_bits;
    const word bit = runs::margin_bits + index * own.width;
    const word old = load(slots, bit / 8);
    store(slots, bit / 8, old ^ ((old ^ wide << bit % 8) & slot_mask << bit % 8));
  });
  all.count = count;
  all.first_quotient = first_quotient;
  return all;
}

/// The bit just after the next `count` ones from `bit` on, or zeros if `flip` is all ones.
template <cpu_policy Cpu>
BLOOMERY_INLINE word bit_after(const word* marks, word bit, word count, word flip) {
  for (;; bit += window_bits) {
    const word counted = low_bits(bits_from(marks, bit) ^ flip, window_bits);
    if (ones_in(counted) >= count) return bit + lowest_one(Cpu::skip(counted, count - 1)) + 1;
    count -= ones_in(counted);
  }
}

/// Writes every line of a new table, and returns the tail.
template <cpu_policy Cpu>
BLOOMERY_INLINE std::vector<word> cut(const runs* all, const table* into) {
  const line_shape own = into->own;
  const word* const marks = all->marks.data();
  const word* const slots = all->slots.data();
  overflow_writer passed(*into);
  line_starts starts(*into, 0);
  word count = 0;
  for (word number = 0, quotient = 0, next = 0; number != into->shape.lines;
       ++number, quotient = next) {
    next = starts.next();
    word* const line = into->lines + number * line_words;
    const word first_mark = quotient + count;
    const word end = bit_after<Cpu>(marks, first_mark, next - quotient, ~word{0}) - next;
    const word used = std::min<word>(end - count, own.slots);
    word mark = end - count == used ? next + end : bit_after<Cpu>(marks, first_mark, used, 0);

    copy_bits<Cpu>(slots, runs::margin_bits + count * own.width - own.first_bit, line, 0);
    const std::uint8_t* const before = mask_of(own.first_bit);
    const std::uint8_t* const through = mask_of(own.first_bit + used * own.width);
#pragma GCC unroll 4
    for (word at = 0; at < cache_line_bytes; at += sizeof(typename Cpu::piece)) {
      typename Cpu::piece bits, low, high;
      std::memcpy(&bits, line + at / sizeof(word), sizeof bits);
      std::memcpy(&low, before + at, sizeof low);
      std::memcpy(&high, through + at, sizeof high);
      bits &= high ^ low;
      store(line, at, bits);
    }
    const double_word held = load<double_word>(marks, first_mark / 8) >> first_mark % 8 &
                             load<double_word>(mask_of(mark - first_mark));
    store(line, 0, load<double_word>(line) | line_marks(held, used, own));

    for (count += used; count != end; ++count, ++mark) {
      mark = bit_after<Cpu>(marks, mark, 1, 0) - 1;
      const word slot =
          low_bits(bits_from(slots, runs::margin_bits + count * own.width), own.width);
      passed.add(number, quotient, (mark - count - quotient) << own.width | slot);
    }
  }
  return passed.finish();
}

/// Gathers the runs of a new table a slot at a time, and then cuts them into its lines.
template <cpu_policy Cpu>
class runs_writer {
 public:
  BLOOMERY_INLINE runs_writer(const table& into, word slots)
      : into_(into),
        all_(into.shape.quotients(), slots, into.own.width),
        marks_(all_.marks.data()),
        next_word_(all_.slots.data() + runs::margin_bits / word_bits),
        width_(into.own.width) {}

  BLOOMERY_INLINE void append(word quotient, word slot) {
    const word mark = quotient + count_++;
    // The word stays in a register: to read it back would wait for the last store.
    last_marks_ = ((mark ^ last_mark_) < word_bits ? last_marks_ : 0) | word{1} << mark % word_bits;
    marks_[mark / word_bits] = last_marks_;
    last_mark_ = mark;
    pending_ |= slot << pending_bits_;
    pending_bits_ += width_;
    if (pending_bits_ < word_bits) return;
    *next_word_++ = pending_;
    pending_bits_ -= word_bits;
    pending_ = slot >> (width_ - pending_bits_);
  }

  BLOOMERY_INLINE std::vector<word> finish() {
    *next_word_ = pending_;
    const runs all = std::move(all_);  // A pointer into this object would keep it out of registers.
    return Cpu::template call<&cut<Cpu>>(&all, &into_);
  }

 private:
  const table& into_;
  runs all_;
  word* marks_;
  word* next_word_;
  word width_;
  word count_ = 0;
  word last_mark_ = 0;
  word last_marks_ = 0;  ///< The word that has it.
  word pending_ = 0;     ///< The bits so far of `next_word_`.
  word pending_bits_ = 0;
};

}  // namespace bloomery::detail::compact

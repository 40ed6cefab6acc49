// Reading or writing the overflow lines and the stash of a whole table, in the order of the lines
// that they serve. Resizing and validation use these classes to stream a table's slots.
//
// table/hash_table.hpp has a glossary of the terms.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "../table/hash_table.hpp"

namespace bloomery::detail::compact {

/// About this many slots are read or written at a time, so that they stay in the first-level cache.
inline constexpr word slots_per_segment = 1024;

/// Returns an upper bound on the overflowed slots of `lines` adjacent lines.
BLOOMERY_INLINE word max_overflow_slots(const hash_table& table, word lines) {
  return ((lines >> table.shape.group_bits) + 2) * table.overflow_shape.slots +
         table.stash().size();
}

/// Merges the overflowed slots of some lines into the stream of the slots in those lines, with no
/// branch per line. Call `read`, then `leave_gap` after copying each line, and then `fill_gaps`.
/// Safe on a damaged table.
class overflow_reader {
 public:
  /// `lines` is the most lines that one call of `read` will cover.
  BLOOMERY_INLINE overflow_reader(const hash_table& table, word lines)
      : table_(table), buffer_(max_overflow_slots(table, lines)), gaps_(lines) {}

  /// Collects the overflowed slots of the lines [first, last).
  template <cpu_policy Cpu>
  BLOOMERY_INLINE void read(word first, word last) {
    const line_geometry shape = table_.overflow_shape;
    const word group_bits = table_.shape.group_bits;
    std::uint32_t* const gaps = gaps_.data();
    overflowed_slot* next = buffer_.data();
    const auto collect = [&](word offset, word local_position) BLOOMERY_INLINE_LAMBDA {
      *next++ = {offset, local_position};
      ++gaps[offset];
    };
    std::fill_n(gaps, last - first, 0);
    for (word group = first >> group_bits; group << group_bits < last; ++group) {
      const word* const overflow_line = table_.overflow_lines + group * line_words;
      const word marks = slot_marks(overflow_line, shape).front();
      if (popcount(marks) > shape.slots) continue;  // Damaged.
      word index = 0;
      for (word pending = marks; pending != 0; pending &= pending - 1, ++index) {
        const word offset = (group << group_bits) + Cpu::first_one(pending) - index - first;
        if (offset < last - first) collect(offset, slot_at(overflow_line, shape, index));
      }
    }

    const std::span<word> stash = table_.stash();
    const word width = table_.line_shape.width;
    const word first_quotient = table_.first_quotient(first);
    const word quotients = table_.first_quotient(last) - first_quotient;
    for (const word* stashed = safe_lower_bound(stash, first_quotient << width);
         stashed != std::to_address(stash.end()) &&
         (*stashed >> width) - first_quotient < quotients;
         ++stashed) {
      const word line_number = (*stashed >> width) * table_.line_step >> 32;
      collect(line_number - first, *stashed - (table_.first_quotient(line_number) << width));
    }
    collected_ = {buffer_.data(), next};
  }

  /// Reserves a gap at `index` of the stream for the overflowed slots of line `first + offset`.
  /// Returns the index after the gap.
  BLOOMERY_INLINE word leave_gap(word offset, word index) {
    return index + std::exchange(gaps_[offset], static_cast<std::uint32_t>(index));
  }

  /// Calls `write(index in the stream, offset of the line, local position)` for each overflowed
  /// slot.
  template <std::invocable<word, word, word> Write>
  BLOOMERY_INLINE void fill_gaps(Write write) {
    std::uint32_t* const gaps = gaps_.data();
    for (const overflowed_slot slot : collected_) {
      write(word{gaps[slot.offset]++}, slot.offset, slot.local_position);
    }
  }

 private:
  struct overflowed_slot {
    word offset;  ///< The slot's line, counted from `first`.
    word local_position;
  };

  const hash_table& table_;
  scratch_vector<overflowed_slot> buffer_;
  std::span<const overflowed_slot> collected_;
  /// For each line: the size of its gap, and after `leave_gap` the next index to fill.
  scratch_vector<std::uint32_t> gaps_;
};

/// Fills the overflow lines of a new table, which must be zeros, and collects its stash.
class overflow_writer {
 public:
  BLOOMERY_INLINE explicit overflow_writer(const hash_table& destination)
      : destination_(destination), overflow_line_(destination.overflow_lines) {}

  /// Appends a slot that did not fit its line. Slots must arrive in ascending order.
  /// `first_quotient` is that of the line.
  BLOOMERY_INLINE void add(word line_number, word first_quotient, word local_position) {
    finish_lines_before(
        destination_.overflow_line_of(destination_.lines + line_number * line_words));
    if (used_ == destination_.overflow_shape.slots) [[unlikely]] {
      stash_.push_back((first_quotient << destination_.line_shape.width) + local_position);
      return;
    }
    // Writes whole words, since a load that partly overlaps the last store would stall on it.
    const word bit =
        destination_.overflow_shape.first_bit + used_ * destination_.overflow_shape.width;
    const word in_low = local_position << bit % word_bits;
    overflow_line_[bit / word_bits] |= in_low;
    overflow_line_[(bit + destination_.overflow_shape.width - 1) / word_bits] |=
        rotate_left(local_position, bit) ^ in_low;
    occupied_ |= word{1} << (low_bits(line_number, destination_.shape.group_bits) + used_++);
  }

  /// Completes all overflow lines, and returns the stash.
  BLOOMERY_INLINE std::vector<word> finish() {
    finish_lines_before(destination_.overflow_lines +
                        destination_.shape.overflow_lines() * line_words);
    return std::move(stash_);
  }

 private:
  /// Writes the marks of each overflow line from the current one up to `next`.
  BLOOMERY_INLINE void finish_lines_before(const word* next) {
    for (; overflow_line_ != next; overflow_line_ += line_words) {
      // The marks of an overflow line fit one word.
      *overflow_line_ |=
          low_bits(~(occupied_ << 1), destination_.overflow_shape.last_mark -
                                          destination_.overflow_shape.slots + used_ + 1);
      used_ = 0;
      occupied_ = 0;
    }
  }

  const hash_table& destination_;
  word* overflow_line_;  ///< The overflow line that is being filled.
  word used_ = 0;
  word occupied_ = 0;  ///< Its marks so far, in the inverted form of `slot_marks`.
  std::vector<word> stash_;
};

}  // namespace bloomery::detail::compact

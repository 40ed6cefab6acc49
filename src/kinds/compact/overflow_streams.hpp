// The spare lines and the tail of a whole table, read or written in the order of their lines.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "table.hpp"

namespace bloomery::detail::compact {

/// About so many slots are read or written at a time, and stay in the first-level cache.
inline constexpr word slots_in_chunk = 1024;

/// The most slots that so many neighbouring lines can have passed on.
BLOOMERY_INLINE word most_overflow(const table& in, word lines) {
  return ((lines >> in.shape.group_bits) + 2) * in.spare.slots + in.tail().size();
}

/// Merges what some lines have passed on into the stream of their own slots, with no branch for
/// each line: the lines leave gaps, which are filled afterwards. Safe on a damaged table.
class overflow_reader {
 public:
  /// For at most so many lines at a time.
  BLOOMERY_INLINE overflow_reader(const table& in, word lines)
      : in_(in), passed_(most_overflow(in, lines)), gaps_(lines) {}

  /// Takes up the lines from `first` up to `last`.
  template <cpu_policy Cpu>
  BLOOMERY_INLINE void read(word first, word last) {
    const line_shape shape = in_.spare;
    const word group_bits = in_.shape.group_bits;
    std::uint32_t* const gaps = gaps_.data();
    passed_slot* next = passed_.data();
    const auto note = [&](word offset, word wide) BLOOMERY_INLINE_LAMBDA {
      *next++ = {offset, wide};
      ++gaps[offset];
    };
    std::fill_n(gaps, last - first, 0);
    for (word group = first >> group_bits; group << group_bits < last; ++group) {
      const word* const spare = in_.spare_lines + group * line_words;
      const word marks = slot_marks(spare, shape).front();
      if (ones_in(marks) > shape.slots) continue;
      word index = 0;
      for (word left = marks; left != 0; left &= left - 1, ++index) {
        const word offset = (group << group_bits) + Cpu::first_one(left) - index - first;
        if (offset < last - first) note(offset, slot_at(spare, shape, index));
      }
    }

    const std::span<word> tail = in_.tail();
    const word width = in_.own.width;
    const word first_quotient = in_.first_quotient(first);
    const word quotients = in_.first_quotient(last) - first_quotient;
    for (const word* listed = first_from(tail, first_quotient << width);
         listed != std::to_address(tail.end()) && (*listed >> width) - first_quotient < quotients;
         ++listed) {
      const word number = (*listed >> width) * in_.line_step >> 32;
      note(number - first, *listed - (in_.first_quotient(number) << width));
    }
    read_ = {passed_.data(), next};
  }

  /// The gap of the line at `offset` from the first begins at `index` of the stream. Returns its
  /// end.
  BLOOMERY_INLINE word leave_gap(word offset, word index) {
    return index + std::exchange(gaps_[offset], static_cast<std::uint32_t>(index));
  }

  /// Passes each slot's index in the stream, its line's offset, and its quotient in that line above
  /// the slot.
  template <std::invocable<word, word, word> Put>
  BLOOMERY_INLINE void fill_gaps(Put put) {
    std::uint32_t* const gaps = gaps_.data();
    for (const passed_slot each : read_) put(word{gaps[each.offset]++}, each.offset, each.wide);
  }

 private:
  struct passed_slot {
    word offset;
    word wide;
  };

  const table& in_;
  scratch_vector<passed_slot> passed_;
  std::span<const passed_slot> read_;
  scratch_vector<std::uint32_t> gaps_;  ///< The size of each line's, and then its next index.
};

/// For a new table, whose spare lines are zeros.
class overflow_writer {
 public:
  BLOOMERY_INLINE explicit overflow_writer(const table& into)
      : into_(into), spare_(into.spare_lines) {}

  /// Adds a slot, with its quotient in the line above it. `first` is the line's first quotient.
  BLOOMERY_INLINE void add(word number, word first, word wide) {
    finish_spares_before(into_.spare_of(into_.lines + number * line_words));
    if (used_ == into_.spare.slots) [[unlikely]] {
      tail_.push_back((first << into_.own.width) + wide);
      return;
    }
    // Whole words, since a load that overlaps the last store in part would wait for it.
    const word bit = into_.spare.first_bit + used_ * into_.spare.width;
    const word in_low = wide << bit % word_bits;
    spare_[bit / word_bits] |= in_low;
    spare_[(bit + into_.spare.width - 1) / word_bits] |= turned_left(wide, bit) ^ in_low;
    held_ |= word{1} << (low_bits(number, into_.shape.group_bits) + used_++);
  }

  /// Returns the tail.
  BLOOMERY_INLINE std::vector<word> finish() {
    finish_spares_before(into_.spare_lines + into_.shape.spare_lines() * line_words);
    return std::move(tail_);
  }

 private:
  BLOOMERY_INLINE void finish_spares_before(const word* next) {
    for (; spare_ != next; spare_ += line_words) {
      // The marks of a spare line fit a word.
      *spare_ |= low_bits(~(held_ << 1), into_.spare.last_mark - into_.spare.slots + used_ + 1);
      used_ = 0;
      held_ = 0;
    }
  }

  const table& into_;
  word* spare_;
  word used_ = 0;
  word held_ = 0;  ///< What `slot_marks` would return for `spare_`.
  std::vector<word> tail_;
};

}  // namespace bloomery::detail::compact

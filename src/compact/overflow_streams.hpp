// The spare lines and the tail of a whole table, read or written in the order of their lines.
#pragma once

#include <concepts>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "table.hpp"

namespace bloomery::detail::compact {

/// The most slots that so many neighbouring lines can have passed on.
BLOOMERY_INLINE word most_overflow(const table& in, word lines) {
  return ((lines >> in.shape.group_bits) + 2) * in.spare.slots + in.tail().size();
}

/// Safe on a damaged table: it passes no slot twice, and none beyond the tail's present end.
template <cpu_policy Cpu>
class overflow_reader {
 public:
  BLOOMERY_INLINE overflow_reader(const table& in, word first_line)
      : in_(in),
        tail_(in.tail()),
        listed_(first_from(tail_, in.first_quotient(first_line) << in.own.width)) {}

  /// Passes the slots of a full line, with their quotients in the line above them. The line is
  /// home to the quotients from `first` up to `last`.
  template <std::invocable<word> Visit>
  BLOOMERY_INLINE void for_each(word number, word first, word last, Visit visit) {
    const word* const spare = in_.spare_of(in_.lines + number * line_words);
    const run passed = run_of<Cpu>(spare, low_bits(number, in_.shape.group_bits));
    word index = std::max(passed.start, spare == last_spare_ ? taken_ : 0);
    for (; index < std::min<word>(passed.end, in_.spare.slots); ++index) {
      visit(slot_at(spare, in_.spare, index));
    }
    last_spare_ = spare;
    taken_ = index;
    if (index < in_.spare.slots) [[likely]]
      return;
    const word width = in_.own.width;
    for (; listed_ != std::to_address(tail_.end()) && (*listed_ >> width) - first < last - first;
         ++listed_) {
      visit(*listed_ - (first << width));
    }
  }

 private:
  const table& in_;
  std::span<word> tail_;
  const word* listed_;
  const word* last_spare_ = nullptr;
  word taken_ = 0;  ///< The slots of `last_spare_` that have been passed.
};

/// For a new table, whose spare lines are zeros.
template <cpu_policy Cpu>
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
    const window to(into_.spare, used_);
    store(spare_, to.byte, load(spare_, to.byte) | wide << to.shift);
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
      store(spare_, 0, load<double_word>(spare_) | line_marks(held_, used_, into_.spare));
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

// The slots that a full line has no room for: those in its spare line and in the tail.
#pragma once

#include <concepts>

#include "table.hpp"

namespace bloomery::detail::compact {

/// What a full line has passed on.
template <cpu_policy Cpu>
class overflow {
 public:
  BLOOMERY_INLINE overflow(const table& in, const word* line)
      : in_(in),
        number_(in.number_of(line)),
        member_(low_bits(number_, in.shape.group_bits)),
        spare_(in.spare_of(line)),
        slots_(run_of<Cpu>(spare_, member_)) {}

  /// Safe on a damaged table.
  template <std::invocable<word> Visit>
  BLOOMERY_INLINE void for_each(word quotient, Visit& visit) const {
    const word width = in_.own.width;
    for (word index = slots_.start; index < std::min<word>(slots_.end, in_.spare.slots); ++index) {
      const word wide = slot_at(spare_, in_.spare, index);
      if (wide >> width == quotient) visit(low_bits(wide, width));
    }
    if (!reaches_tail()) [[likely]]
      return;
    const std::span<word> tail = in_.tail();
    const word first = tail_word(number_, quotient << width);
    for (const word* each = first_from(tail, first);
         each != std::to_address(tail.end()) && (load(each) - first) >> width == 0; ++each) {
      visit(load(each) - first);
    }
  }

  /// Whether the spare line has a match, and whether the tail may have more. Safe on a damaged
  /// table.
  BLOOMERY_INLINE bool matches_in_spare(home at) const {
    return run_matches(spare_, in_.spare, slots_,
                       at.quotient << in_.shape.fingerprint_bits | at.fingerprint);
  }
  BLOOMERY_INLINE bool reaches_tail() const { return slots_.end == in_.spare.slots; }

  /// The lists must have a free word.
  BLOOMERY_INLINE void add(item added) const {
    const word wide = widened(added);
    const word index = place_in(spare_, in_.spare, slots_, wide);
    if (!is_full(spare_, in_.spare)) [[likely]] {
      insert_item<Cpu>(spare_, in_.spare, index, {member_, wide});
      return;
    }
    const item passed = exchange_item<Cpu>(spare_, in_.spare, index, {member_, wide});
    in_.add_to_tail(tail_word(number_ - member_ + passed.quotient, passed.slot));
  }

  /// It must be there.
  BLOOMERY_INLINE void remove(item gone) const {
    const word index = place_in(spare_, in_.spare, slots_, widened(gone));
    if (index != slots_.end) [[likely]] {
      remove_from_spare(index);
    } else {
      in_.remove_from_tail(first_from(in_.tail(), tail_word(number_, widened(gone))));
    }
  }

  /// Removes the lowest item, and returns its quotient above its slot. Zero if there is none.
  BLOOMERY_INLINE word take_lowest() const {
    word wide = 0;
    if (slots_.start != slots_.end) {
      wide = slot_at(spare_, in_.spare, slots_.start);
      remove_from_spare(slots_.start);
    } else if (word* const listed = reaches_tail() ? first_in_tail(number_, 1) : nullptr) {
      wide = *listed - tail_word(number_, 0);
      in_.remove_from_tail(listed);
    }
    return wide;
  }

 private:
  BLOOMERY_INLINE word widened(item narrow) const {
    return narrow.quotient << in_.own.width | narrow.slot;
  }

  /// A slot below its quotient in the whole table.
  BLOOMERY_INLINE word tail_word(word line_number, word wide) const {
    return (in_.first_quotient(line_number) << in_.own.width) + wide;
  }
  BLOOMERY_INLINE word line_of(word listed) const {
    return (listed >> in_.own.width) * in_.line_step >> 32;
  }

  /// The first word of any of `count` lines, or null.
  BLOOMERY_INLINE word* first_in_tail(word line_number, word count) const {
    const std::span<word> tail = in_.tail();
    word* const found = first_from(tail, tail_word(line_number, 0));
    const bool is_theirs =
        found != std::to_address(tail.end()) && line_of(*found) - line_number < count;
    return is_theirs ? found : nullptr;
  }

  BLOOMERY_INLINE void remove_from_spare(word index) const {
    const bool was_full = is_full(spare_, in_.spare);
    remove_item<Cpu>(spare_, in_.spare, index, member_);
    if (!was_full) [[likely]]
      return;
    const word first_line = number_ - member_;
    if (word* const listed = first_in_tail(first_line, word{1} << in_.shape.group_bits)) {
      const word owner = line_of(*listed);
      append_item(spare_, in_.spare, {owner - first_line, *listed - tail_word(owner, 0)});
      in_.remove_from_tail(listed);
    }
  }

  const table& in_;
  word number_;
  word member_;  ///< The line's number in its group.
  word* spare_;
  run slots_;
};

}  // namespace bloomery::detail::compact

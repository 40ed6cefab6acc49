// Reading and changing the slots that do not fit their line. A full line keeps its lowest slots.
// The rest go to the overflow line of its group, and what does not fit there goes to the table's
// stash. hash_table.hpp has a glossary of the terms.
#pragma once

#include <concepts>

#include "hash_table.hpp"

namespace bloomery::detail::compact {

/// The overflowed slots of one line. In the overflow line they form one run, whose quotient is the
/// line's index in its group, and each is stored as a local position: the slot with its quotient
/// within the line above it.
template <cpu_policy Cpu>
class line_overflow {
 public:
  BLOOMERY_INLINE line_overflow(const hash_table& table, const word* line)
      : table_(table),
        line_number_(table.line_number_of(line)),
        index_in_group_(low_bits(line_number_, table.shape.group_bits)),
        overflow_line_(table.overflow_line_of(line)),
        run_(run_of<Cpu>(overflow_line_, index_in_group_)) {}

  /// Visits the overflowed slots of one quotient in ascending order. Safe on a damaged table.
  template <std::invocable<word> Visit>
  BLOOMERY_INLINE void for_each(word quotient, Visit& visit) const {
    const word width = table_.line_shape.width;
    for (word index = run_.start; index < std::min<word>(run_.end, table_.overflow_shape.slots);
         ++index) {
      const word local_position = slot_at(overflow_line_, table_.overflow_shape, index);
      if (local_position >> width == quotient) visit(low_bits(local_position, width));
    }
    if (!may_reach_stash()) [[likely]]
      return;
    const std::span<word> stash = table_.stash();
    const word first = position_of(line_number_, quotient << width);
    for (const word* element = safe_lower_bound(stash, first);
         element != std::to_address(stash.end()) && (load(element) - first) >> width == 0;
         ++element) {
      visit(load(element) - first);
    }
  }

  /// Tells whether a slot in the overflow line matches. Safe on a damaged table.
  BLOOMERY_INLINE bool matches_in_overflow_line(location home) const {
    return run_matches(overflow_line_, table_.overflow_shape, run_,
                       home.quotient << table_.shape.fingerprint_bits | home.fingerprint);
  }
  /// Tells whether the run ends at the last slot of the overflow line, and so may continue in the
  /// stash.
  BLOOMERY_INLINE bool may_reach_stash() const { return run_.end == table_.overflow_shape.slots; }

  /// Adds a slot. The table's lists must have a free word.
  BLOOMERY_INLINE void add(tagged_slot added) const {
    const word local_position = local_position_of(added);
    const word index = insertion_index(overflow_line_, table_.overflow_shape, run_, local_position);
    if (!is_full(overflow_line_, table_.overflow_shape)) [[likely]] {
      insert_into_line<Cpu>(overflow_line_, table_.overflow_shape, index,
                            {index_in_group_, local_position});
      return;
    }
    const tagged_slot evicted = insert_and_evict<Cpu>(overflow_line_, table_.overflow_shape, index,
                                                      {index_in_group_, local_position});
    table_.add_to_stash(
        position_of(line_number_ - index_in_group_ + evicted.quotient, evicted.slot));
  }

  /// Removes a slot, which must be present.
  BLOOMERY_INLINE void remove(tagged_slot removed) const {
    const word index =
        insertion_index(overflow_line_, table_.overflow_shape, run_, local_position_of(removed));
    if (index != run_.end) [[likely]] {
      remove_from_overflow_line(index);
    } else {
      table_.remove_from_stash(
          safe_lower_bound(table_.stash(), position_of(line_number_, local_position_of(removed))));
    }
  }

  /// Removes the line's lowest overflowed slot, and returns its local position. Returns zero if
  /// there is none.
  BLOOMERY_INLINE word take_lowest() const {
    word local_position = 0;
    if (run_.start != run_.end) {
      local_position = slot_at(overflow_line_, table_.overflow_shape, run_.start);
      remove_from_overflow_line(run_.start);
    } else if (word* const stashed =
                   may_reach_stash() ? first_in_stash(line_number_, 1) : nullptr) {
      local_position = *stashed - position_of(line_number_, 0);
      table_.remove_from_stash(stashed);
    }
    return local_position;
  }

 private:
  BLOOMERY_INLINE word local_position_of(tagged_slot tagged) const {
    return tagged.quotient << table_.line_shape.width | tagged.slot;
  }

  /// Converts a local position to a position in the whole table, which is what the stash holds.
  BLOOMERY_INLINE word position_of(word line_number, word local_position) const {
    return (table_.first_quotient(line_number) << table_.line_shape.width) + local_position;
  }
  BLOOMERY_INLINE word line_of(word position) const {
    return (position >> table_.line_shape.width) * table_.line_step >> 32;
  }

  /// Returns the first stashed position of the `count` lines from `line_number` on, or null.
  BLOOMERY_INLINE word* first_in_stash(word line_number, word count) const {
    const std::span<word> stash = table_.stash();
    word* const candidate = safe_lower_bound(stash, position_of(line_number, 0));
    const bool is_in_range =
        candidate != std::to_address(stash.end()) && line_of(*candidate) - line_number < count;
    return is_in_range ? candidate : nullptr;
  }

  /// Removes a slot, and refills the overflow line with the group's lowest stashed slot, if any.
  BLOOMERY_INLINE void remove_from_overflow_line(word index) const {
    const bool was_full = is_full(overflow_line_, table_.overflow_shape);
    remove_from_line<Cpu>(overflow_line_, table_.overflow_shape, index, index_in_group_);
    if (!was_full) [[likely]]
      return;
    const word first_line = line_number_ - index_in_group_;
    if (word* const stashed = first_in_stash(first_line, word{1} << table_.shape.group_bits)) {
      const word home_line = line_of(*stashed);
      append_to_line(overflow_line_, table_.overflow_shape,
                     {home_line - first_line, *stashed - position_of(home_line, 0)});
      table_.remove_from_stash(stashed);
    }
  }

  const hash_table& table_;
  word line_number_;
  word index_in_group_;
  word* overflow_line_;
  run run_;
};

}  // namespace bloomery::detail::compact

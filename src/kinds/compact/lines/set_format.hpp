// The line format of a digest set (table/digest_set.hpp). Its lines are packed, and only its probe
// differs: slots are too wide for one load to bring two, and they match only if they are equal.
//
// table/hash_table.hpp has a glossary of the terms.
#pragma once

#include "packed_format.hpp"

namespace bloomery::detail::compact {

/// Returns the slot of a digest in a set: its fingerprint with a terminator in place of the last
/// bit, and then that bit.
BLOOMERY_INLINE word member_slot(location home) {
  return (home.fingerprint | 1) << 1 | (home.fingerprint & 1);
}

/// line_policy.hpp documents the members.
template <cpu_policy Cpu>
struct set_format : packed_format<Cpu> {
  using fallback = set_format;
  static constexpr line_format format = line_format::digest_set;

  /// Finds the place of a digest in its run. Safe on a damaged table.
  class probe {
   public:
    BLOOMERY_INLINE probe(const hash_table& table, location home)
        : home_(home), slot_(member_slot(home)) {
      const run slots = run_of<Cpu>(home.line, home.quotient);
      const word end = std::min<word>(slots.end, table.line_shape.slots);
      const word even_slot = slot_ & ~word{1};
      // The loads are independent and take no branch, which would often be mispredicted.
      word distance = ~word{0};
      index_ = slots.start;
#pragma GCC unroll 3
      for (word i = 0; i < compared_slots; ++i) {
        const word index = slots.start + i;
        const word slot = slot_at(home.line, table.line_shape, index) | word{index >= end}
                                                                            << max_slot_bits;
        index_ += slot < even_slot ? 1 : 0;
        distance = std::min(distance, slot - even_slot);  // A lower slot wraps around.
      }
      difference_ = distance ^ (slot_ & 1);
    }

    /// Tells whether the digest's place is past the line or the compared slots, or its entry holds
    /// the other digest.
    BLOOMERY_INLINE bool is_incomplete(const hash_table& table) const {
      const bool all_are_lower = difference_ >> (word_bits - 1) != 0;
      return (index_ >= table.line_shape.slots) | all_are_lower | (difference_ == 1);
    }
    BLOOMERY_INLINE bool has_match() const { return difference_ == 0; }
    BLOOMERY_INLINE bool insert(const hash_table& table) const {
      return set_format::insert_at(table, home_, index_, slot_);
    }

   private:
    /// About one digest in a hundred has this many lower slots in its run.
    static constexpr word compared_slots = 3;

    location home_;
    word slot_;
    word index_;  ///< The index of the run's first slot that is not of a lower entry.
    /// Zero if that slot is the digest's, and one if it is that of the entry's other digest.
    word difference_;
  };
};

}  // namespace bloomery::detail::compact

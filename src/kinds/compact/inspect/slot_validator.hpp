// Validating the slots of a table, and adding up the totals that its header should state.
//
// table/hash_table.hpp has a glossary of the terms.
#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <vector>

#include "../table/hash_table.hpp"

namespace bloomery::detail::compact {

/// The fields of `table_header` that follow from the entries, in types that cannot overflow.
struct table_totals {
  double_word coverage = 0;
  double_word inserts = 0;
  word used = 0;
  word second_slots = 0;
};

/// Consumes a table's positions in stored order. Throws `format_error` unless `pack` could have
/// written them: ascending, with no entry too short, at most two slots for an entry, and exactly
/// the void markers that the side list calls for.
class slot_validator {
 public:
  /// `range` is the table's range or its lower half. `side_list` is the part for that range, and
  /// its entries must be valid.
  slot_validator(const hash_table& table, digest_range range, std::span<const entry> side_list);

  template <cpu_policy Cpu, std::integral Position>
  BLOOMERY_INLINE void add(std::span<const Position> segment) {
    Cpu::template call<&add_segment<Position>>(this, segment);
  }

  /// Returns the totals of the slots, which exclude the side list. Throws `format_error` if a void
  /// marker is missing.
  [[nodiscard]] table_totals finish() const;

 private:
  /// Most blocks of this many positions contain only first slots of entries, and are summed with no
  /// branch.
  static constexpr std::size_t block_size = 16;

  template <std::integral Position>
  BLOOMERY_INLINE static void add_segment(slot_validator* self, std::span<const Position> segment) {
    const word count_mask = self->count_mask_;
    const word length_mask = self->length_mask_;
    for (std::size_t i = 0; i < segment.size();) {
      const Position* const next = &segment[i];
      std::size_t scalar_count = 1;
      if (i != 0 && segment.size() - i >= block_size) {
        // The top bit of `irregular` is set by a position that is out of order, a second slot, too
        // short, or itself so high that the test is unreliable.
        word irregular = 0;
        word terminators = 0;
        word counts = 0;
        for (std::size_t j = 0; j < block_size; ++j) {
          const auto position = static_cast<word>(next[j]);
          const word previous = static_cast<word>((next - 1)[j]) | count_mask;
          irregular |=
              position | previous | (position - previous - 1) | ((position & length_mask) - 1);
          terminators += position & ~count_mask & -(position & ~count_mask);
          counts += position & count_mask;
        }
        const auto last = static_cast<word>(next[block_size - 1]);
        if (irregular >> (word_bits - 1) == 0 && last <= self->last_position_) [[likely]] {
          self->terminator_sum_ += terminators;
          self->count_sum_ += counts;
          self->used_ += block_size;
          self->previous_ = last | count_mask;
          i += block_size;
          continue;
        }
        scalar_count = block_size;
      }
      for (const Position position : std::span(next, scalar_count)) {
        self->add_one(static_cast<word>(position));
      }
      i += scalar_count;
    }
  }

  /// Checks and adds one position of any sort.
  void add_one(word position);

  const hash_table& table_;
  bool is_whole_table_;
  word last_position_;
  word count_mask_;
  /// A slot has a one among these bits, unless it is a void marker or its entry is too short.
  word length_mask_;
  std::vector<word> expected_markers_;

  double_word terminator_sum_ = 0;  ///< Proportional to the entries' total coverage.
  double_word count_sum_ = 0;       ///< The count fields, each of which is a count minus one.
  word used_ = 0;
  word second_slots_ = 0;
  std::size_t markers_seen_ = 0;
  word previous_ = 0;  ///< The previous position, with all its count bits set.
  word last_second_slot_ = 0;
};

}  // namespace bloomery::detail::compact

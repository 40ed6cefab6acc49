// Adding up the slots of a table, and checking that they agree with one another.
#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <vector>

#include "table.hpp"

namespace bloomery::detail::compact {

/// What the header of a table says of its entries.
struct table_sums {
  double_word mass = 0;
  double_word inserts = 0;
  word used = 0;
  word second_slots = 0;
};

/// Takes a table's positions in the order in which it holds them. Throws `format_error` unless
/// `pack` could have made them.
class slot_tally {
 public:
  /// For `range`, which is that of the table or its lower half. `ledger` is the range's, and has
  /// valid entries.
  slot_tally(const table& in, digest_range range, std::span<const entry> ledger);

  template <cpu_policy Cpu, std::integral Position>
  BLOOMERY_INLINE void add(std::span<const Position> chunk) {
    Cpu::template call<&add_chunk<Position>>(this, chunk);
  }

  /// Without the ledger.
  [[nodiscard]] table_sums finish() const;

 private:
  /// Most blocks of so many have only first slots of entries, and are summed with no branch.
  static constexpr std::size_t block = 16;

  template <std::integral Position>
  BLOOMERY_INLINE static void add_chunk(slot_tally* self, std::span<const Position> chunk) {
    const word count_mask = self->count_mask_;
    const word length_mask = self->length_mask_;
    for (std::size_t at = 0; at < chunk.size();) {
      const Position* const next = &chunk[at];
      std::size_t singly = 1;
      if (at != 0 && chunk.size() - at >= block) {
        // The top bit is set by a position that is out of order or short, or too high to tell.
        word irregular = 0;
        word last_ones = 0;
        word counts = 0;
        for (std::size_t each = 0; each < block; ++each) {
          const auto position = static_cast<word>(next[each]);
          const word previous = static_cast<word>((next - 1)[each]) | count_mask;
          irregular |=
              position | previous | (position - previous - 1) | ((position & length_mask) - 1);
          last_ones += position & ~count_mask & -(position & ~count_mask);
          counts += position & count_mask;
        }
        const auto last = static_cast<word>(next[block - 1]);
        if (irregular >> (word_bits - 1) == 0 && last <= self->last_position_) [[likely]] {
          self->last_ones_ += last_ones;
          self->further_inserts_ += counts;
          self->used_ += block;
          self->previous_ = last | count_mask;
          at += block;
          continue;
        }
        singly = block;
      }
      for (const Position each : std::span(next, singly)) self->add_one(static_cast<word>(each));
      at += singly;
    }
  }

  void add_one(word position);

  const table& in_;
  bool is_whole_table_;
  word last_position_;
  word count_mask_;
  /// A fingerprint has a one among these, unless it is a marker or its entry is too short.
  word length_mask_;
  std::vector<word> markers_;

  double_word last_ones_ = 0;  ///< Each is half of its entry's mass.
  double_word further_inserts_ = 0;
  word used_ = 0;
  word second_slots_ = 0;
  std::size_t markers_seen_ = 0;
  word previous_ = 0;  ///< The last position, with the highest count.
  word last_second_slot_ = 0;
};

}  // namespace bloomery::detail::compact

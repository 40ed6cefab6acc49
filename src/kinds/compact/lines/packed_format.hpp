// The line format of `optimize_for::memory`: adapts the bit-packed line of packed_line.hpp to the
// `line_policy` interface.
//
// table/hash_table.hpp has a glossary of the terms.
#pragma once

#include <concepts>
#include <span>

#include "../bulk/flat_runs.hpp"
#include "../inspect/prefix_pairs.hpp"
#include "line_policy.hpp"

namespace bloomery::detail::compact {

/// line_policy.hpp documents the members.
template <cpu_policy Cpu>
struct packed_format {
  using cpu = Cpu;
  using fallback = packed_format;
  using target = location;
  using position = word;
  using writer = runs_writer<Cpu>;
  static constexpr line_format format = line_format::packed;
  static constexpr std::size_t prefetch_distance = 24;

  /// Loads a digest's run into one word, and compares all of its slots at once.
  class probe {
   public:
    BLOOMERY_INLINE probe(const hash_table& table, location home)
        : home_(home),
          run_(run_of<Cpu>(home.line, home.quotient)),
          run_bits_(static_cast<std::uint32_t>(run_.end - run_.start) * table.line_shape.width),
          window_(table.line_shape, run_.start),
          slots_(window_.slots_of(home.line)),
          query_(home.fingerprint * table.line_shape.fingerprint_lsbs),
          matches_(low_bits(matches_among(slots_, query_, table.line_shape), run_bits_)) {}

    /// Tells whether the run is too long for one load, or may continue in the overflow line.
    BLOOMERY_INLINE bool is_incomplete(const hash_table& table) const {
      return (run_bits_ > window_bits) | (run_.end >= table.line_shape.slots);
    }
    BLOOMERY_INLINE bool has_match() const { return matches_ != 0; }
    BLOOMERY_INLINE word matches() const { return matches_; }

    BLOOMERY_INLINE bool insert(const hash_table& table) const {
      const word lower_slots =
          less_than(slots_, query_ | table.line_shape.fingerprint_lsbs, table.line_shape);
      return insert_at(table, home_, run_.start + popcount(low_bits(lower_slots, run_bits_)),
                       (home_.fingerprint | 1) << table.shape.count_bits);
    }

    BLOOMERY_INLINE word match(const hash_table& table, word bit) const {
      return low_bits(slots_ >> start_of(table, bit), table.line_shape.width);
    }
    BLOOMERY_INLINE void add_to_match(const hash_table& table, word bit, word change) const {
      store(home_.line, window_.byte,
            load(home_.line, window_.byte) + (change << (window_.shift + start_of(table, bit))));
    }
    BLOOMERY_INLINE bool remove_match(const hash_table& table, word bit) const {
      return remove_at(table, home_,
                       run_.start + popcount(table.line_shape.fingerprint_msbs & (bit - 1)));
    }

   private:
    /// Converts a bit of `matches()`, which is the top bit of a slot, to that slot's offset in
    /// `slots_`.
    BLOOMERY_INLINE static word start_of(const hash_table& table, word bit) {
      return trailing_zeros(bit) + 1 - table.line_shape.width;
    }

    location home_;
    run run_;
    word run_bits_;
    window window_;
    word slots_;  ///< The slots from the start of the run on.
    word query_;  ///< The digest's fingerprint, repeated at the offset of each slot.
    word matches_;
  };

  BLOOMERY_INLINE static location target_of(const hash_table& table, word hashed) {
    return table.locate<Cpu>(hashed);
  }
  BLOOMERY_INLINE static word* overflow_line_of(const hash_table& table, const word* line) {
    return table.overflow_line_of(line);
  }
  BLOOMERY_INLINE static bool is_full(const hash_table& table, const word* line) {
    return compact::is_full(line, table.line_shape);
  }

  template <std::invocable<word> Visit>
  BLOOMERY_INLINE static void for_each_in_line(const hash_table& table, location home,
                                               Visit& visit) {
    const run slots = run_of<Cpu>(home.line, home.quotient);
    for (word index = slots.start; index < std::min<word>(slots.end, table.line_shape.slots);
         ++index) {
      visit(slot_at(home.line, table.line_shape, index));
    }
  }
  BLOOMERY_INLINE static bool matches_in_line(const hash_table& table, location home) {
    return run_matches(home.line, table.line_shape, run_of<Cpu>(home.line, home.quotient),
                       home.fingerprint);
  }
  BLOOMERY_INLINE static bool may_overflow(const hash_table& table, location home) {
    return run_of<Cpu>(home.line, home.quotient).end == table.line_shape.slots;
  }

  BLOOMERY_INLINE static void insert(const hash_table& table, location home, word slot) {
    insert_at(table, home, index_of(table, home, slot), slot);
  }
  BLOOMERY_INLINE static bool remove(const hash_table& table, location home, word slot) {
    const word index = index_of(table, home, slot);
    if (index != table.line_shape.slots) remove_at(table, home, index);
    return index != table.line_shape.slots;
  }

  template <std::invocable<std::span<const word>> Visit>
  BLOOMERY_INLINE static void for_each_segment(const hash_table& table, word first, word last,
                                               Visit&& visit) {
    const flat_runs runs = Cpu::template call<&flatten<Cpu>>(&table, first, last);
    for_each_segment_of<Cpu>(runs, table.line_shape.width, visit);
  }

  BLOOMERY_INLINE static word find_prefix_pairs(const hash_table* table, nesting_counter* pairs) {
    const flat_runs runs =
        Cpu::template call<&flatten<Cpu>>(table, word{0}, word{table->shape.lines});
    find_prefix_pairs_in_runs<Cpu>(*table, runs, *pairs);
    return runs.count;
  }

  BLOOMERY_INLINE static copy_result copy_slots(const hash_table* source,
                                                const hash_table* destination,
                                                slot_validator* validator) {
    const flat_runs runs =
        Cpu::template call<&flatten<Cpu>>(source, word{0}, word{source->shape.lines});
    if (validator != nullptr) {
      for_each_segment_of<Cpu>(runs, source->line_shape.width,
                               [=](auto segment)
                                   BLOOMERY_INLINE_LAMBDA { validator->add<Cpu>(segment); });
    }
    return {Cpu::template call<&write_packed_lines<Cpu>>(&runs, destination)};
  }

 protected:
  BLOOMERY_INLINE static bool insert_at(const hash_table& table, location home, word index,
                                        word slot) {
    if (is_full(table, home.line)) {
      return Cpu::template call<&insert_in_full_line>(&table, home.line, index,
                                                      tagged_slot{home.quotient, slot});
    }
    insert_into_line<Cpu>(home.line, table.line_shape, index, {home.quotient, slot});
    return true;
  }

 private:
  /// Returns the index at which `slot` is or belongs. That index is `line_shape.slots` if the slot
  /// belongs in the overflow line or the stash.
  BLOOMERY_INLINE static word index_of(const hash_table& table, location home, word slot) {
    return insertion_index(home.line, table.line_shape, run_of<Cpu>(home.line, home.quotient),
                           slot);
  }

  BLOOMERY_INLINE static bool remove_at(const hash_table& table, location home, word index) {
    const bool was_full = is_full(table, home.line);
    remove_from_line<Cpu>(home.line, table.line_shape, index, home.quotient);
    return !was_full || Cpu::template call<&refill>(&table, home.line);
  }

  // The slow paths of `insert_at` and `remove_at`, which `Cpu::call` keeps out of line.
  BLOOMERY_INLINE static bool insert_in_full_line(const hash_table* table, word* line, word index,
                                                  tagged_slot added) {
    const line_overflow<Cpu> overflow(*table, line);
    overflow.add(insert_and_evict<Cpu>(line, table->line_shape, index, added));
    return true;
  }

  /// Moves the line's lowest overflowed slot, if any, back into its one free slot.
  BLOOMERY_INLINE static bool refill(const hash_table* table, word* line) {
    if (const word local_position = line_overflow<Cpu>(*table, line).take_lowest();
        local_position != 0) {
      append_to_line(line, table->line_shape,
                     {local_position >> table->line_shape.width,
                      low_bits(local_position, table->line_shape.width)});
    }
    return true;
  }
};

}  // namespace bloomery::detail::compact

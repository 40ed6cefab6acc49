// The interface that the compact filter requires of a line format. packed_format.hpp,
// lane_format.hpp and set_format.hpp implement it, and code that is written against `line_policy`
// serves them all.
//
// A *position* is a slot with its quotient in the whole table above it. A *segment* is a stretch of
// consecutive positions that is small enough to stay in the first-level cache. table/hash_table.hpp
// has a glossary of the other terms.
#pragma once

#include <concepts>
#include <span>
#include <vector>

#include "../inspect/nesting.hpp"
#include "../inspect/slot_validator.hpp"
#include "../table/line_overflow.hpp"

namespace bloomery::detail::compact {

/// One load of a digest's line, which settles most lookups, inserts and erases. `insert` and
/// `remove_match` always return true, so that their work on a full line is a tail call and the
/// caller needs no stack frame.
template <class P, class Target>
concept line_probe = std::constructible_from<P, const hash_table&, Target> &&
    requires(const P probe, const hash_table& table) {
  /// Tells whether the probe may have missed part of the run. If so, a match may be missed, and no
  /// member that changes the table may be called.
  { probe.is_incomplete(table) } -> std::same_as<bool>;
  { probe.has_match() } -> std::same_as<bool>;
  /// Adds a slot for the digest, with a count of one. There must be no match.
  { probe.insert(table) } -> std::same_as<bool>;
};

/// A probe of slots that hold prefixes and counts, as those of every format but a digest set's do.
/// The functions of fast_path.hpp require it.
template <class P, class Target>
concept counting_probe = line_probe<P, Target> &&
    requires(const P probe, const hash_table& table, word bit, word change) {
  /// Returns one bit for each slot that matches. All but the lowest bit may be spurious.
  { probe.matches() } -> std::same_as<word>;
  /// Given one bit of `matches()`, these return that slot, add to its count, and remove it.
  { probe.match(table, bit) } -> std::same_as<word>;
  probe.add_to_match(table, bit, change);
  { probe.remove_match(table, bit) } -> std::same_as<bool>;
};

/// Writes every line of a new table from its positions in ascending order. The constructor takes
/// the table and the number of positions to expect. The caller calls `reserve` for a buffer of at
/// most `slots_per_segment` positions, fills it, and passes the end of what it wrote to `commit`.
/// `finish` returns the positions that belong in the stash.
template <class W, class Position>
concept line_writer = std::constructible_from<W, const hash_table&, word> &&
    requires(W writer, word count, Position* end) {
  { writer.reserve(count) } -> std::same_as<Position*>;
  writer.commit(end);
  { writer.finish() } -> std::same_as<std::vector<word>>;
};

/// The slots that `copy_slots` did not write to the new lines.
struct copy_result {
  std::vector<word> stash;
  /// Slots that a doubling of the quotients leaves with no fingerprint bits, in ascending order.
  std::vector<tagged_slot> too_short{};
};

/// A line format, compiled for one CPU. Functions that only read are safe on a damaged table.
/// Functions that add a slot need one free word in the table's lists.
template <class L>
concept line_policy = cpu_policy<typename L::cpu> &&
    line_probe<typename L::probe, typename L::target> &&
    line_writer<typename L::writer, typename L::position> &&
    requires(const hash_table& table, location home, word value, void (*visit_slot)(word slot),
             void (*visit_segment)(std::span<const typename L::position>), nesting_counter* pairs,
             slot_validator* validator) {
  /// The same format on the CPU whose code is used for the rare cases.
  typename L::fallback;
  { L::format } -> std::convertible_to<line_format>;
  /// The number of keys by which a batch's prefetches run ahead. It is larger if a key takes less
  /// work.
  { L::prefetch_distance } -> std::convertible_to<std::size_t>;
  /// Computes what a probe needs from a digest. The result's `line` is the digest's line even if
  /// the table has another format.
  { L::target_of(table, value) } -> std::same_as<typename L::target>;
  { L::overflow_line_of(table, home.line) } -> std::same_as<word*>;
  { L::is_full(table, home.line) } -> std::same_as<bool>;

  /// These three visit the slots of a run that are in its line, test those slots for a match, and
  /// tell whether the run may continue in the overflow line.
  L::for_each_in_line(table, home, visit_slot);
  { L::matches_in_line(table, home) } -> std::same_as<bool>;
  { L::may_overflow(table, home) } -> std::same_as<bool>;

  /// Adds a slot. A full line evicts its highest slot to the overflow line.
  L::insert(table, home, value);
  /// Removes a slot, and refills the line from the overflow line. Returns false, and does nothing,
  /// if the slot has overflowed.
  { L::remove(table, home, value) } -> std::same_as<bool>;

  /// Visits the positions of the lines [first, last), overflowed slots included, a segment at a
  /// time.
  L::for_each_segment(table, value, value, visit_segment);
  /// Passes to `pairs`, in order, each two adjacent slots of a run where one fingerprint is a
  /// prefix of the other. It may pass other pairs too. Returns the number of slots in the table.
  { L::find_prefix_pairs(&table, pairs) } -> std::same_as<word>;
  /// Writes every line of the second table from the slots of the first. `validator`, unless null,
  /// sees the slots first. With lanes, the second table may cover only a part of the first one's
  /// range, or have one more address bit.
  { L::copy_slots(&table, &table, validator) } -> std::same_as<copy_result>;
};

/// Returns the table's count bits, as the compile-time constant 0 for 16-bit lanes.
template <line_policy Lines>
BLOOMERY_INLINE unsigned count_bits_of(const hash_table& table) {
  return Lines::format == line_format::lanes16 ? 0 : table.shape.count_bits;
}

/// Visits a whole run in ascending order: in its line, the overflow line and the stash. Safe on a
/// damaged table.
template <line_policy Lines, std::invocable<word> Visit>
BLOOMERY_INLINE void for_each_slot(const hash_table& table, location home, Visit visit) {
  Lines::for_each_in_line(table, home, visit);
  if (Lines::may_overflow(table, home)) {
    line_overflow<typename Lines::cpu>(table, home.line).for_each(home.quotient, visit);
  }
}

/// Returns the whole run of a digest's quotient. It allocates, so it is not for hot paths.
template <line_policy Lines>
BLOOMERY_INLINE std::vector<word> slots_at(const hash_table* table, word hashed) {
  std::vector<word> slots;
  for_each_slot<Lines>(*table, table->locate(hashed), [&](word slot) { slots.push_back(slot); });
  return slots;
}

/// Adds a slot to the run of a digest's quotient. The table's lists must have a free word.
template <line_policy Lines>
BLOOMERY_INLINE void insert_slot(const hash_table* table, word hashed, word slot) {
  ++table->header().used;
  Lines::insert(*table, table->locate<typename Lines::cpu>(hashed), slot);
}

/// Removes a slot, which must be present, from the run of a digest's quotient.
template <line_policy Lines>
BLOOMERY_INLINE void remove_slot(const hash_table* table, word hashed, word slot) {
  --table->header().used;
  const location home = table->locate<typename Lines::cpu>(hashed);
  if (Lines::remove(*table, home, slot)) return;
  line_overflow<typename Lines::cpu>(*table, home.line).remove({home.quotient, slot});
}

}  // namespace bloomery::detail::compact

// What the rest of the compact filter asks of a format of lines, and the slots of one quotient
// wherever they are: in their line, its spare line or the tail.
//
// packed_lines.hpp and lane_lines.hpp are the two formats. Everything that is written against this
// concept serves both.
//
// A *position* is a slot below its quotient in the whole table, as in the tail.
#pragma once

#include <concepts>
#include <span>
#include <vector>

#include "nesting.hpp"
#include "overflow.hpp"
#include "tally.hpp"

namespace bloomery::detail::compact {

/// One look at a digest's line, which settles the usual case. `insert` and `remove_match` return
/// true, so that their work on a full line is a tail call, and the caller needs no stack frame.
template <class P, class Place>
concept line_probe = std::constructible_from<P, const table&, Place> &&
    requires(const P probe, const table& in, word bit, word change) {
  /// Whether a match may have gone unseen. Only `has_match` may then be asked.
  { probe.is_partial(in) } -> std::same_as<bool>;
  { probe.has_match() } -> std::same_as<bool>;
  /// One bit for each slot that matches. If there are several, any but the first may be false.
  { probe.matches() } -> std::same_as<word>;
  /// For no match: adds a slot for the digest, with a count of one.
  { probe.insert(in) } -> std::same_as<bool>;
  /// For one bit of `matches`: its slot, a change of its count, and its removal.
  { probe.match(in, bit) } -> std::same_as<word>;
  probe.add_to_match(in, bit, change);
  { probe.remove_match(in, bit) } -> std::same_as<bool>;
};

/// Writes every line of a new table from its positions in ascending order. The caller asks for room
/// for at most `slots_in_chunk` of them, and passes the end of those that it has put there.
/// `finish` returns the tail.
template <class W, class Position>
concept line_writer = std::constructible_from<W, const table&, word> &&
    requires(W writer, word count, Position* end) {
  { writer.room_for(count) } -> std::same_as<Position*>;
  writer.take(end);
  { writer.finish() } -> std::same_as<std::vector<word>>;
};

struct recut_result {
  std::vector<word> tail;
  /// The slots that have no bit to spare for the address, in ascending order. They are left out.
  std::vector<item> too_short{};
};

/// Whatever only reads is safe on a damaged table. Whatever adds a slot needs a free word in the
/// table's lists.
template <class L>
concept line_policy = cpu_policy<typename L::cpu> &&
    line_probe<typename L::probe, typename L::place> &&
    line_writer<typename L::writer, typename L::position> &&
    requires(const table& in, home at, word value, void (*visit_slot)(word slot),
             void (*visit_chunk)(std::span<const typename L::position>), nesting_counter* pairs,
             slot_tally* tally) {
  /// The same format on a CPU whose code serves this one for the rare cases.
  typename L::general;
  { L::format } -> std::convertible_to<line_format>;
  /// How many keys ahead of their use a batch fetches lines. The less work a key is, the more.
  { L::keys_ahead } -> std::convertible_to<std::size_t>;
  /// All that a probe needs of a digest. Its `line` is right for a table of any format.
  { L::place_of(in, value) } -> std::same_as<typename L::place>;
  { L::spare_of(in, at.line) } -> std::same_as<word*>;
  { L::is_full(in, at.line) } -> std::same_as<bool>;

  // The slots that a quotient has in its line, and whether its run may go on in the overflow.
  L::for_each_in_line(in, at, visit_slot);
  { L::matches_in_line(in, at) } -> std::same_as<bool>;
  { L::may_overflow(in, at) } -> std::same_as<bool>;

  /// Adds a slot, and passes the highest of a full line on.
  L::insert(in, at, value);
  /// Removes a slot, and refills the line. False if the slot is in the overflow.
  { L::remove(in, at, value) } -> std::same_as<bool>;

  /// The positions of the lines from one number up to another, a chunk at a time.
  L::for_each_chunk(in, value, value, visit_chunk);
  /// Passes on, in order, at least each two neighbouring slots of one quotient of which one has a
  /// prefix of the other's fingerprint. Returns the number of all slots.
  { L::find_close_pairs(&in, pairs) } -> std::same_as<word>;
  /// Writes one table's slots into every line of another. A `tally`, if given, sees them first.
  /// With lanes, the other table may have only a part of the range, or one more address bit.
  { L::recut(&in, &in, tally) } -> std::same_as<recut_result>;
};

/// Lanes of 16 bits have none, which the compiler can make use of.
template <line_policy Lines>
BLOOMERY_INLINE unsigned count_bits_of(const table& in) {
  return Lines::format == line_format::lanes16 ? 0 : in.shape.count_bits;
}

/// In ascending order. Safe on a damaged table.
template <line_policy Lines, std::invocable<word> Visit>
BLOOMERY_INLINE void for_each_slot(const table& in, home at, Visit visit) {
  Lines::for_each_in_line(in, at, visit);
  if (Lines::may_overflow(in, at)) {
    overflow<typename Lines::cpu>(in, at.line).for_each(at.quotient, visit);
  }
}

/// The same as a list, for callers that are in no hurry.
template <line_policy Lines>
BLOOMERY_INLINE std::vector<word> slots_at(const table* in, word hashed) {
  std::vector<word> slots;
  for_each_slot<Lines>(*in, in->home_of(hashed), [&](word slot) { slots.push_back(slot); });
  return slots;
}

/// The lists must have a free word.
template <line_policy Lines>
BLOOMERY_INLINE void insert_value(const table* in, word hashed, word slot) {
  ++in->header().used;
  Lines::insert(*in, in->home_of<typename Lines::cpu>(hashed), slot);
}

/// The slot must be there.
template <line_policy Lines>
BLOOMERY_INLINE void remove_value(const table* in, word hashed, word slot) {
  --in->header().used;
  const home at = in->home_of<typename Lines::cpu>(hashed);
  if (Lines::remove(*in, at, slot)) return;
  overflow<typename Lines::cpu>(*in, at.line).remove({at.quotient, slot});
}

}  // namespace bloomery::detail::compact

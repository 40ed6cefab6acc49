// The fast path of lookups, inserts and erases in one table, which a single probe of the digest's
// line settles. A lookup requires that the probe sees the whole run. An insert or erase also
// requires that at most one slot matches and that the table needs no resize, and returns the result
// of its `slow_path` callback in any case that it cannot handle. The slow paths, `insert_once` and
// `erase_once`, are here too, and end in general_path.hpp.
//
// table/hash_table.hpp has a glossary of the terms.
#pragma once

#include <algorithm>
#include <bit>
#include <concepts>

#include "general_path.hpp"

namespace bloomery::detail::compact {

template <line_policy Lines>
BLOOMERY_INLINE bool contains(const hash_table& table, word hashed) {
  using fallback = typename Lines::fallback;
  const typename Lines::probe probe(table, Lines::target_of(table, hashed));
  if (probe.is_incomplete(table)) [[unlikely]]
    return fallback::cpu::template call<&contains_general<fallback>>(&table, hashed);
  return probe.has_match();
}

/// Updates the header for a new entry with a count of one, and uses up one guaranteed insert.
BLOOMERY_INLINE void account_for_new_entry(const hash_table& table) {
  table_header& header = table.header();
  --table.guaranteed_inserts;
  header.budget.spent += table.new_entry_coverage;
  ++header.inserts;
  ++header.used;
}

/// Adds one to the count of the match at `bit`. Returns false, and changes nothing, if the slot's
/// count is at its maximum or the entry is too short (see `max_missing_bits`).
template <line_policy Lines>
BLOOMERY_INLINE bool try_increment(const hash_table& table, const typename Lines::probe& probe,
                                   word bit) {
  const unsigned count_bits = count_bits_of<Lines>(table);
  const word match = probe.match(table, bit);
  if (low_bits(match + 1, count_bits) == 0 ||
      trailing_zeros(match >> count_bits) > max_missing_bits) {
    return false;
  }
  probe.add_to_match(table, bit, 1);
  ++table.header().inserts;
  return true;
}

/// Lowers the count of the match at `bit` by one, and removes its slot at zero. Takes the slow path
/// if the match is a void marker or the table is about to shrink.
template <line_policy Lines, std::predicate SlowPath>
BLOOMERY_INLINE bool erase_match(const hash_table& table, const typename Lines::probe& probe,
                                 word bit, SlowPath slow_path) {
  const word match = probe.match(table, bit);
  const unsigned count_bits = count_bits_of<Lines>(table);
  const word fingerprint = match >> count_bits;
  const word coverage = (fingerprint & -fingerprint) * table.new_entry_coverage;
  // Only a void marker covers a whole quotient, so only its coverage is above `fingerprint_mask`.
  const bool is_marker = (coverage & table.fingerprint_mask) == 0;
  table_header& header = table.header();
  if (is_marker || header.used <= header.shrink_at) [[unlikely]]
    return slow_path();
  --header.inserts;
  if (match != fingerprint << count_bits) {
    probe.add_to_match(table, bit, ~word{0});
    return true;
  }
  header.budget.spent -= coverage;
  --header.used;
  return probe.remove_match(table, bit);
}

/// Inserts a digest. Returns true if it tested absent before.
template <line_policy Lines, std::predicate SlowPath>
BLOOMERY_INLINE bool insert(const hash_table& table, typename Lines::target target,
                            SlowPath slow_path) {
  const typename Lines::probe probe(table, target);
  if (probe.is_incomplete(table)) [[unlikely]]
    return slow_path();
  if (!probe.has_match() && table.guaranteed_inserts != 0) [[likely]] {
    account_for_new_entry(table);
    return probe.insert(table);
  }
  if (count_bits_of<Lines>(table) != 0 && std::has_single_bit(probe.matches()) &&
      try_increment<Lines>(table, probe, probe.matches())) {
    return false;
  }
  return slow_path();
}

/// Erases a digest. Returns false, and changes nothing, if it tests absent.
template <line_policy Lines, std::predicate SlowPath>
BLOOMERY_INLINE bool erase(const hash_table& table, typename Lines::target target,
                           SlowPath slow_path) {
  const typename Lines::probe probe(table, target);
  const word matches = probe.matches();
  if (probe.is_incomplete(table) || (matches & (matches - 1)) != 0) [[unlikely]]
    return slow_path();
  return matches != 0 && erase_match<Lines>(table, probe, matches, slow_path);
}

/// Returns the bit of `probe.matches()` for the longest match. Returns zero if there is no match,
/// if the probe is incomplete, or if the longest match has two slots.
template <line_policy Lines>
BLOOMERY_INLINE word longest_match_bit(const hash_table& table, const typename Lines::probe& probe,
                                       word hashed) {
  if (probe.is_incomplete(table)) return 0;
  const word query = table.locate<typename Lines::cpu>(hashed).fingerprint;
  word lowest_terminator = ~word{0};
  word longest = 0;
  for (word pending = probe.matches(); pending != 0; pending &= pending - 1) {
    const word fingerprint = probe.match(table, pending & -pending) >> count_bits_of<Lines>(table);
    const word terminator =
        fingerprint_matches(fingerprint, query) ? fingerprint & -fingerprint : ~word{0};
    if (terminator <= lowest_terminator) {
      longest = terminator == lowest_terminator ? 0 : pending & -pending;
    }
    lowest_terminator = std::min(lowest_terminator, terminator);
  }
  return longest;
}

/// The slow path of `insert`. Before the general path, it tries the two next most common cases: a
/// repeat that has several matches after growth, and a new key whose run reaches the overflow line.
template <line_policy Lines>
BLOOMERY_INLINE insert_result insert_once(const hash_table* table, word hashed) {
  using cpu = typename Lines::cpu;
  // Without a guaranteed insert, only the general path can tell whether the table must grow.
  if (table->guaranteed_inserts != 0) {
    const typename Lines::probe probe(*table, Lines::target_of(*table, hashed));
    if (const word bit = longest_match_bit<Lines>(*table, probe, hashed); bit != 0) {
      if (try_increment<Lines>(*table, probe, bit)) return insert_result::was_present;
    } else if (!cpu::template call<&contains_general<Lines>>(table, hashed)) {
      account_for_new_entry(*table);
      const location home = table->locate<cpu>(hashed);
      Lines::insert(*table, home, (home.fingerprint | 1) << count_bits_of<Lines>(*table));
      return insert_result::was_new;
    }
  }
  return cpu::template call<&insert_general<Lines>>(table, hashed, word{1});
}

/// The slow path of `erase`. Before the general path, it tries the case of several matches in one
/// line.
template <line_policy Lines>
BLOOMERY_INLINE bool erase_once(const hash_table* table, word hashed) {
  const auto general_path = [=]() BLOOMERY_INLINE_LAMBDA {
    return Lines::cpu::template call<&erase_general<Lines>>(table, hashed);
  };
  const typename Lines::probe probe(*table, Lines::target_of(*table, hashed));
  const word bit = longest_match_bit<Lines>(*table, probe, hashed);
  return bit != 0 ? erase_match<Lines>(*table, probe, bit, general_path) : general_path();
}

}  // namespace bloomery::detail::compact

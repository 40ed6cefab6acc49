// The general path of lookups, inserts and erases in one table. It handles every case: runs that
// overflow, several matches, counts of any size, and void entries. fast_path.hpp is tried first.
//
// table/hash_table.hpp has a glossary of the terms.
#pragma once

#include <cstdint>

#include "../lines/line_policy.hpp"

namespace bloomery::detail::compact {

/// `table_full` means that nothing was inserted: the table lacks slots, list space or error budget.
enum class insert_result { was_new, was_present, table_full };

/// The most that one change adds to the lists: two positions in the stash, and one side list entry.
inline constexpr word max_list_words_per_change = 4;

/// An insert raises the count of a match only if the match is at most this many bits shorter than a
/// new entry. A shorter match is too often another key's entry. Raising that entry's count would
/// keep the other key present after its erase, and steady inserts and erases would keep the short
/// entry alive.
inline constexpr unsigned max_missing_bits = 2;

/// Returns the highest count that an entry's two slots can hold.
BLOOMERY_INLINE std::uint64_t max_count_in_slots(unsigned count_bits) {
  return word{2} << count_bits;
}

/// Tells whether `stored`, up to its terminator, is a prefix of `query`.
BLOOMERY_INLINE bool fingerprint_matches(word stored, word query) {
  return ((stored ^ query) & ((stored - 1) ^ query)) == 0;
}

/// Returns the `entry::bits` that `fingerprint` stands for in the quotient of a digest.
BLOOMERY_INLINE word entry_bits_of(const hash_table& table, word hashed, word fingerprint) {
  const word address = hashed >> table.quotient_shift << table.quotient_shift;
  return address | fingerprint << table.fingerprint_shift;
}

/// Searches the digest's line, then its overflow line, and then the stash. Safe on a damaged table.
template <line_policy Lines>
BLOOMERY_INLINE bool contains_general(const hash_table* table, word hashed) {
  const location home = table->locate<typename Lines::cpu>(hashed);
  bool found = Lines::matches_in_line(*table, home);
  if (found || !Lines::may_overflow(*table, home)) return found;
  const line_overflow<typename Lines::cpu> overflow(*table, home.line);
  if (!overflow.may_reach_stash()) [[likely]]
    return found | overflow.matches_in_overflow_line(home);
  const auto compare = [&](word slot) {
    found |= fingerprint_matches(slot >> table->shape.count_bits, home.fingerprint);
  };
  overflow.for_each(home.quotient, compare);
  return found;
}

/// Returns the sum of the counts of all entries that match the digest. Safe on a damaged table.
template <line_policy Lines>
BLOOMERY_INLINE std::uint64_t count_matches(const hash_table* table, word hashed) {
  const location home = table->locate<typename Lines::cpu>(hashed);
  const unsigned count_bits = table->shape.count_bits;
  std::uint64_t total = 0;
  word previous = 0;
  for_each_slot<Lines>(*table, home, [&](word slot) {
    const word fingerprint = slot >> count_bits;
    if (!fingerprint_matches(fingerprint, home.fingerprint)) return;
    if (fingerprint == table->void_marker()) {
      for (entry void_entry = table->longest_void_match(hashed); void_entry.count != 0;
           void_entry = table->longest_void_match(hashed, void_entry.length())) {
        total += void_entry.count;
      }
      return;
    }
    total += low_bits(slot, count_bits) + 1;
    // An entry with a second slot may have more of its count in the side list.
    if (fingerprint == previous) {
      total += table->count_in_side_list(entry_bits_of(*table, hashed, fingerprint));
    }
    previous = fingerprint;
  });
  return total;
}

/// Returns the longest entry that matches the digest, with its whole count. The count is zero if
/// there is no match.
template <line_policy Lines>
BLOOMERY_INLINE entry longest_match(const hash_table& table, word hashed) {
  const location home = table.locate<typename Lines::cpu>(hashed);
  const unsigned count_bits = table.shape.count_bits;
  word longest = 0;
  std::uint64_t count = 0;
  for_each_slot<Lines>(table, home, [&](word slot) {
    const word fingerprint = slot >> count_bits;
    if (!fingerprint_matches(fingerprint, home.fingerprint)) return;
    if (trailing_zeros(fingerprint) < trailing_zeros(longest)) {
      longest = fingerprint;
      count = 0;
    }
    if (fingerprint == longest) count += low_bits(slot, count_bits) + 1;
  });
  if (longest == table.void_marker()) return table.longest_void_match(hashed);
  const word bits = entry_bits_of(table, hashed, longest);
  if (count == max_count_in_slots(count_bits)) count += table.count_in_side_list(bits);
  return {bits, count};
}

/// Removes the marker from each quotient that the void entry `removed` covered, unless another void
/// entry covers it too.
template <line_policy Lines>
BLOOMERY_INLINE void remove_markers(const hash_table& table, entry removed) {
  for (word offset = 0; offset != removed.coverage(); offset += word{1} << table.quotient_shift) {
    const word hashed = removed.first() + offset;
    if (table.longest_void_match(hashed).count != 0) continue;
    Lines::cpu::template call<&remove_slot<Lines>>(&table, hashed,
                                                   table.void_marker() << table.shape.count_bits);
  }
}

/// Changes the count of the entry `old` to `count`, and updates the header. An old count of zero
/// adds the entry, and a new count of zero removes it. The caller has checked that there is space.
template <line_policy Lines>
BLOOMERY_INLINE void set_count(const hash_table* table, entry old, std::uint64_t count) {
  table_header& header = table->header();
  header.inserts += count - old.count;
  if (old.count == 0) header.budget.spent += old.coverage();
  if (count == 0) header.budget.spent -= old.coverage();
  if (old.is_void(table->address_bits())) {
    table->set_in_side_list({old.bits, count});
    if (count == 0) remove_markers<Lines>(*table, old);
    return;
  }
  const unsigned count_bits = table->shape.count_bits;
  const std::uint64_t max_count = max_count_in_slots(count_bits);
  if (std::max(old.count, count) > max_count) {
    table->set_in_side_list({old.bits, count - std::min(count, max_count)});
  }
  // One slot holds the first `max_count / 2` of the count, and a second slot holds up to as much
  // again.
  const word base_slot = ((old.bits & table->fingerprint_mask) >> table->fingerprint_shift)
                         << count_bits;
  for (const std::uint64_t skipped : {word{0}, max_count / 2}) {
    const std::uint64_t old_share =
        std::clamp(old.count, skipped, skipped + max_count / 2) - skipped;
    const std::uint64_t new_share = std::clamp(count, skipped, skipped + max_count / 2) - skipped;
    if (old_share == new_share) continue;
    if (old_share != 0) {
      Lines::cpu::template call<&remove_slot<Lines>>(table, old.bits, base_slot + old_share - 1);
    }
    if (new_share != 0) {
      Lines::cpu::template call<&insert_slot<Lines>>(table, old.bits, base_slot + new_share - 1);
    }
  }
  header.second_slots += (count > max_count / 2 ? 1U : 0U) - (old.count > max_count / 2 ? 1U : 0U);
}

/// Inserts a digest `copies` times. If its longest match is nearly as long as a new entry, that
/// match's count is raised, so repeats take little space. Otherwise the digest gets a new entry.
template <line_policy Lines>
BLOOMERY_INLINE insert_result insert_general(const hash_table* table, word hashed,
                                             std::uint64_t copies) {
  const table_header& header = table->header();
  entry match = longest_match<Lines>(*table, hashed);
  const insert_result result =
      match.count == 0 ? insert_result::was_new : insert_result::was_present;
  const bool adds_entry = match.count == 0 || match.length() + max_missing_bits < table->length();
  if (adds_entry) match = {prefix_of(hashed, table->length()), 0};
  if (table->free_list_words() < max_list_words_per_change ||
      header.used >= table->shape.slot_capacity + (adds_entry ? 0 : slots_for_repeats) ||
      (adds_entry && header.budget.remaining_for(Lines::format) < match.coverage())) {
    return insert_result::table_full;
  }
  Lines::cpu::template call<&set_count<Lines>>(table, match, match.count + copies);
  // This many more new entries would pass the test for `table_full` above. So the fast path, which
  // skips the test, gives the same result.
  table->guaranteed_inserts = std::min(
      {word{table->shape.slot_capacity - std::min(header.used, table->shape.slot_capacity)},
       header.budget.remaining_for(Lines::format) >> table->fingerprint_shift >> 1,
       table->free_list_words() - std::min(table->free_list_words(), max_list_words_per_change)});
  return result;
}

/// Lowers the count of the digest's longest match by one. Returns false if there is no match.
///
/// That match may belong to another key. The digest's own insert is then in a shorter entry, which
/// matches the other key too and stands for it from now on. So there is no false negative.
template <line_policy Lines>
BLOOMERY_INLINE bool erase_general(const hash_table* table, word hashed) {
  const entry match = longest_match<Lines>(*table, hashed);
  if (match.count != 0) Lines::cpu::template call<&set_count<Lines>>(table, match, match.count - 1);
  return match.count != 0;
}

}  // namespace bloomery::detail::compact

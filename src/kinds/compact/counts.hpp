// Lookups, inserts and erases in full generality: any run, any count, and elders.
#pragma once

#include <cstdint>

#include "line_policy.hpp"

namespace bloomery::detail::compact {

enum class outcome { was_new, was_there, no_room };

/// The most that one change adds to the lists: two slots in the tail, and an entry in the ledger.
inline constexpr word list_words_for_change = 4;

/// A match that lacks more bits than this is too often another key's entry. Counting in it would
/// keep that key present after its erase, and keep a short entry alive under churn.
inline constexpr unsigned trusted_shortfall = 2;

/// The slots of an entry hold its count up to this.
BLOOMERY_INLINE std::uint64_t most_in_slots(unsigned count_bits) { return word{2} << count_bits; }

BLOOMERY_INLINE bool fingerprint_matches(word stored, word asked) {
  return ((stored ^ asked) & ((stored - 1) ^ asked)) == 0;
}

/// The entry that a fingerprint stands for in the digest's quotient.
BLOOMERY_INLINE word bits_of(const table& in, word hashed, word fingerprint) {
  return hashed >> in.quotient_shift << in.quotient_shift | fingerprint << in.fingerprint_shift;
}

template <line_policy Lines>
BLOOMERY_INLINE bool contains_anywhere(const table* in, word hashed) {
  const home at = in->home_of<typename Lines::cpu>(hashed);
  bool found = Lines::matches_in_line(*in, at);
  if (found || !Lines::may_overflow(*in, at)) return found;
  const overflow<typename Lines::cpu> passed(*in, at.line);
  if (!passed.reaches_tail()) [[likely]]
    return found | passed.matches_in_spare(at);
  const auto compare = [&](word slot) {
    found |= fingerprint_matches(slot >> in->shape.count_bits, at.fingerprint);
  };
  passed.for_each(at.quotient, compare);
  return found;
}

/// The sum of the counts of the digest's matches. Safe on a damaged table.
template <line_policy Lines>
BLOOMERY_INLINE std::uint64_t count_matches(const table* in, word hashed) {
  const home at = in->home_of<typename Lines::cpu>(hashed);
  const unsigned count_bits = in->shape.count_bits;
  std::uint64_t total = 0;
  word previous = 0;
  for_each_slot<Lines>(*in, at, [&](word slot) {
    const word fingerprint = slot >> count_bits;
    if (!fingerprint_matches(fingerprint, at.fingerprint)) return;
    if (fingerprint == in->marker()) {
      for (entry elder = in->elder_under(hashed); elder.count != 0;
           elder = in->elder_under(hashed, elder.length())) {
        total += elder.count;
      }
      return;
    }
    total += low_bits(slot, count_bits) + 1;
    if (fingerprint == previous) total += in->count_in_ledger(bits_of(*in, hashed, fingerprint));
    previous = fingerprint;
  });
  return total;
}

/// Its count is zero if the digest tests absent.
template <line_policy Lines>
BLOOMERY_INLINE entry longest_match(const table& in, word hashed) {
  const home at = in.home_of<typename Lines::cpu>(hashed);
  const unsigned count_bits = in.shape.count_bits;
  word longest = 0;
  std::uint64_t count = 0;
  for_each_slot<Lines>(in, at, [&](word slot) {
    const word fingerprint = slot >> count_bits;
    if (!fingerprint_matches(fingerprint, at.fingerprint)) return;
    if (lowest_one(fingerprint) < lowest_one(longest)) {
      longest = fingerprint;
      count = 0;
    }
    if (fingerprint == longest) count += low_bits(slot, count_bits) + 1;
  });
  if (longest == in.marker()) return in.elder_under(hashed);
  const word bits = bits_of(in, hashed, longest);
  if (count == most_in_slots(count_bits)) count += in.count_in_ledger(bits);
  return {bits, count};
}

/// Of the quotients that an elder covered, where no other does.
template <line_policy Lines>
BLOOMERY_INLINE void remove_markers(const table& in, entry gone) {
  for (word offset = 0; offset != gone.mass(); offset += word{1} << in.quotient_shift) {
    const word hashed = gone.first() + offset;
    if (in.elder_under(hashed).count != 0) continue;
    Lines::cpu::template call<&remove_value<Lines>>(&in, hashed,
                                                    in.marker() << in.shape.count_bits);
  }
}

/// Gives an entry another count. Either may be zero. The table has room for that.
template <line_policy Lines>
BLOOMERY_INLINE void recount(const table* in, entry old, std::uint64_t count) {
  table_header& header = in->header();
  header.inserts += count - old.count;
  if (old.count == 0) header.rate.mass += old.mass();
  if (count == 0) header.rate.mass -= old.mass();
  if (old.length() <= in->address_bits()) {
    in->write_in_ledger({old.bits, count});
    if (count == 0) remove_markers<Lines>(*in, old);
    return;
  }
  const unsigned count_bits = in->shape.count_bits;
  const std::uint64_t most = most_in_slots(count_bits);
  if (std::max(old.count, count) > most) {
    in->write_in_ledger({old.bits, count - std::min(count, most)});
  }
  // The second slot takes what the first is too small for.
  const word empty = (old.bits & in->fingerprint_mask) >> in->fingerprint_shift << count_bits;
  for (const std::uint64_t before : {word{0}, most / 2}) {
    const std::uint64_t had = std::clamp(old.count, before, before + most / 2) - before;
    const std::uint64_t has = std::clamp(count, before, before + most / 2) - before;
    if (had == has) continue;
    if (had != 0) Lines::cpu::template call<&remove_value<Lines>>(in, old.bits, empty + had - 1);
    if (has != 0) Lines::cpu::template call<&insert_value<Lines>>(in, old.bits, empty + has - 1);
  }
  header.second_slots += (count > most / 2 ? 1U : 0U) - (old.count > most / 2 ? 1U : 0U);
}

/// A digest is counted in its longest match if that is nearly as long as a new entry would be, so
/// repeats take little room.
template <line_policy Lines>
BLOOMERY_INLINE outcome insert_anywhere(const table* in, word hashed, std::uint64_t copies) {
  const table_header& header = in->header();
  entry match = longest_match<Lines>(*in, hashed);
  const outcome result = match.count == 0 ? outcome::was_new : outcome::was_there;
  const bool adds_entry = match.count == 0 || match.length() + trusted_shortfall < in->length();
  if (adds_entry) match = {prefix_of(hashed, in->length()), 0};
  if (in->free_list_words() < list_words_for_change ||
      header.used >= in->shape.room + (adds_entry ? 0 : slots_for_repeats) ||
      (adds_entry && header.rate.slack_for(Lines::format) < match.mass())) {
    return outcome::no_room;
  }
  Lines::cpu::template call<&recount<Lines>>(in, match, match.count + copies);
  // It stops short of what the test above refuses, so that it decides nothing.
  in->credit =
      std::min({word{in->shape.room - std::min(header.used, in->shape.room)},
                header.rate.slack_for(Lines::format) >> in->fingerprint_shift >> 1,
                in->free_list_words() - std::min(in->free_list_words(), list_words_for_change)});
  return result;
}

/// Takes one insert from the digest's longest match. False if it has none.
///
/// That insert may have been another key's. The digest's own is then in a shorter entry, which
/// matches the other key too and stands for it from now on. So no key is lost.
template <line_policy Lines>
BLOOMERY_INLINE bool erase_anywhere(const table* in, word hashed) {
  const entry match = longest_match<Lines>(*in, hashed);
  if (match.count != 0) Lines::cpu::template call<&recount<Lines>>(in, match, match.count - 1);
  return match.count != 0;
}

}  // namespace bloomery::detail::compact

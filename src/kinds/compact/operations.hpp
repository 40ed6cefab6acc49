// Lookups, inserts and erases that one probe settles. In the usual case, which is inlined, the
// probe sees the digest's whole run, at most one slot matches, and the table stays. A change leaves
// other cases to `otherwise`, which gives the answer.
#pragma once

#include <algorithm>
#include <bit>
#include <concepts>

#include "counts.hpp"

namespace bloomery::detail::compact {

template <line_policy Lines>
BLOOMERY_INLINE bool contains(const table& in, word hashed) {
  using general = typename Lines::general;
  const typename Lines::probe found(in, Lines::place_of(in, hashed));
  if (found.is_partial(in)) [[unlikely]]
    return general::cpu::template call<&contains_anywhere<general>>(&in, hashed);
  return found.has_match();
}

/// The table's account of a new entry with a count of one, for which it has credit.
BLOOMERY_INLINE void charge_new_entry(const table& in) {
  table_header& header = in.header();
  --in.credit;
  header.rate.mass += in.new_mass;
  ++header.inserts;
  ++header.used;
}

/// Raises the count of a match, unless its slot is full or its entry too short. False if not.
template <line_policy Lines>
BLOOMERY_INLINE bool count_repeat(const table& in, const typename Lines::probe& found, word bit) {
  const unsigned count_bits = count_bits_of<Lines>(in);
  const word match = found.match(in, bit);
  if (low_bits(match + 1, count_bits) == 0 || lowest_one(match >> count_bits) > trusted_shortfall) {
    return false;
  }
  found.add_to_match(in, bit, 1);
  ++in.header().inserts;
  return true;
}

/// Takes one insert from a match, unless that is a marker or the table is about to shrink.
template <line_policy Lines, std::predicate Otherwise>
BLOOMERY_INLINE bool erase_match(const table& in, const typename Lines::probe& found, word bit,
                                 Otherwise otherwise) {
  const word match = found.match(in, bit);
  const unsigned count_bits = count_bits_of<Lines>(in);
  const word fingerprint = match >> count_bits;
  const word mass = (fingerprint & -fingerprint) * in.new_mass;
  const bool is_marker = (mass & in.fingerprint_mask) == 0;
  table_header& header = in.header();
  if (is_marker || header.used <= header.shrink_at) [[unlikely]]
    return otherwise();
  --header.inserts;
  if (match != fingerprint << count_bits) {
    found.add_to_match(in, bit, ~word{0});
    return true;
  }
  header.rate.mass -= mass;
  --header.used;
  return found.remove_match(in, bit);
}

/// True if the digest is new.
template <line_policy Lines, std::predicate Otherwise>
BLOOMERY_INLINE bool insert(const table& in, typename Lines::place at, Otherwise otherwise) {
  const typename Lines::probe found(in, at);
  if (found.is_partial(in)) [[unlikely]]
    return otherwise();
  if (!found.has_match() && in.credit != 0) [[likely]] {
    charge_new_entry(in);
    return found.insert(in);
  }
  if (count_bits_of<Lines>(in) != 0 && std::has_single_bit(found.matches()) &&
      count_repeat<Lines>(in, found, found.matches())) {
    return false;
  }
  return otherwise();
}

/// False, with nothing changed, if the digest tests absent.
template <line_policy Lines, std::predicate Otherwise>
BLOOMERY_INLINE bool erase(const table& in, typename Lines::place at, Otherwise otherwise) {
  const typename Lines::probe found(in, at);
  const word matches = found.matches();
  if (found.is_partial(in) || (matches & (matches - 1)) != 0) [[unlikely]]
    return otherwise();
  return matches != 0 && erase_match<Lines>(in, found, matches, otherwise);
}

// The two changes in any case. They try the next most common ones before counts.hpp: a key that
// came again after growth has several matches, and a new one may only reach into the overflow.

/// The bit of the longest match. Zero if the probe cannot tell, or if that entry has two slots.
template <line_policy Lines>
BLOOMERY_INLINE word longest_match_bit(const table& in, const typename Lines::probe& found,
                                       word hashed) {
  if (found.is_partial(in)) return 0;
  const word asked = in.home_of<typename Lines::cpu>(hashed).fingerprint;
  word least_last_one = ~word{0};
  word longest = 0;
  for (word left = found.matches(); left != 0; left &= left - 1) {
    const word fingerprint = found.match(in, left & -left) >> count_bits_of<Lines>(in);
    const word last_one =
        fingerprint_matches(fingerprint, asked) ? fingerprint & -fingerprint : ~word{0};
    if (last_one <= least_last_one) longest = last_one == least_last_one ? 0 : left & -left;
    least_last_one = std::min(least_last_one, last_one);
  }
  return longest;
}

template <line_policy Lines>
BLOOMERY_INLINE outcome insert_once(const table* in, word hashed) {
  using cpu = typename Lines::cpu;
  // Without credit, the table may have to be replaced.
  if (in->credit != 0) {
    const typename Lines::probe found(*in, Lines::place_of(*in, hashed));
    if (const word bit = longest_match_bit<Lines>(*in, found, hashed); bit != 0) {
      if (count_repeat<Lines>(*in, found, bit)) return outcome::was_there;
    } else if (!cpu::template call<&contains_anywhere<Lines>>(in, hashed)) {
      charge_new_entry(*in);
      const home at = in->home_of<cpu>(hashed);
      Lines::insert(*in, at, (at.fingerprint | 1) << count_bits_of<Lines>(*in));
      return outcome::was_new;
    }
  }
  return cpu::template call<&insert_anywhere<Lines>>(in, hashed, word{1});
}

template <line_policy Lines>
BLOOMERY_INLINE bool erase_once(const table* in, word hashed) {
  const auto in_general = [=]() BLOOMERY_INLINE_LAMBDA {
    return Lines::cpu::template call<&erase_anywhere<Lines>>(in, hashed);
  };
  const typename Lines::probe found(*in, Lines::place_of(*in, hashed));
  const word bit = longest_match_bit<Lines>(*in, found, hashed);
  return bit != 0 ? erase_match<Lines>(*in, found, bit, in_general) : in_general();
}

}  // namespace bloomery::detail::compact

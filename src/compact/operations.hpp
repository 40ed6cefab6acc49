// Lookups, inserts and erases in the usual case: one probe sees the digest's whole run, at most one
// slot matches, and the table stays. A change leaves all other cases to `otherwise`, which gives
// the answer.
#pragma once

#include <concepts>

#include "counts.hpp"

namespace bloomery::detail::compact {

template <line_policy Lines>
BLOOMERY_INLINE bool contains(const table& in, word hashed) {
  const typename Lines::probe found(in, Lines::place_of(in, hashed));
  if (found.is_partial(in)) [[unlikely]]
    return Lines::cpu::template call<&contains_anywhere<Lines>>(&in, hashed);
  return found.has_match();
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
  const unsigned count_bits = count_bits_of<Lines>(in);
  if (count_bits != 0 && std::has_single_bit(found.matches())) {
    const word match = found.match(in);
    if (low_bits(match + 1, count_bits) != 0 &&
        lowest_one(match >> count_bits) <= trusted_shortfall) {
      found.add_to_match(in, 1);
      ++in.header().inserts;
      return false;
    }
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
  if (matches == 0) return false;
  const word match = found.match(in);
  const unsigned count_bits = count_bits_of<Lines>(in);
  const word fingerprint = match >> count_bits;
  const word last_one = fingerprint & -fingerprint;
  const word mass = last_one * in.new_mass;
  table_header& header = in.header();
  const bool is_marker = (mass & in.fingerprint_mask) == 0;
  if (is_marker || header.used <= header.shrink_at) [[unlikely]]
    return otherwise();
  --header.inserts;
  if (match != fingerprint << count_bits) {
    found.add_to_match(in, ~word{0});
    return true;
  }
  header.rate.mass -= mass;
  --header.used;
  return found.remove_match(in);
}

}  // namespace bloomery::detail::compact

// Lookups, inserts and erases in the usual case: one probe sees the digest's whole run, and at most
// one slot matches. counts.hpp takes the others.
#pragma once

#include "counts.hpp"

namespace bloomery::detail::compact {

template <line_policy Lines>
BLOOMERY_INLINE bool contains(const table* in, word hashed) {
  const typename Lines::probe found(*in, Lines::place_of(*in, hashed));
  if (found.is_partial(*in)) [[unlikely]]
    return Lines::cpu::template call<&contains_anywhere<Lines>>(in, hashed);
  return found.has_match();
}

template <line_policy Lines>
BLOOMERY_INLINE outcome insert(const table& in, typename Lines::place at, word hashed) {
  const typename Lines::probe found(in, at);
  table_header& header = in.header();
  const unsigned count_bits = count_bits_of<Lines>(in);
  const bool is_whole = !found.is_partial(in);
  if (is_whole && !found.has_match() && in.credit != 0) [[likely]] {
    --in.credit;
    header.rate.mass += word{2} << in.fingerprint_shift;
    ++header.inserts;
    ++header.used;
    found.insert(in);
    return outcome::was_new;
  }
  if (count_bits != 0 && is_whole && std::has_single_bit(found.matches())) {
    const word match = found.match(in);
    if (low_bits(match + 1, count_bits) != 0 &&
        lowest_one(match >> count_bits) <= trusted_shortfall) {
      found.add_to_match(in, 1);
      ++header.inserts;
      return outcome::was_there;
    }
  }
  return Lines::cpu::template call<&insert_anywhere<Lines>>(&in, hashed, word{1});
}

/// False, with nothing changed, if the digest tests absent.
template <line_policy Lines>
BLOOMERY_INLINE bool erase(const table& in, typename Lines::place at, word hashed) {
  const typename Lines::probe found(in, at);
  const word matches = found.matches();
  if (found.is_partial(in) || (matches & (matches - 1)) != 0) [[unlikely]]
    return Lines::cpu::template call<&erase_anywhere<Lines>>(&in, hashed);
  if (matches == 0) return false;
  const word match = found.match(in);
  const unsigned count_bits = count_bits_of<Lines>(in);
  const word fingerprint = match >> count_bits;
  if (fingerprint == in.marker()) [[unlikely]]
    return Lines::cpu::template call<&erase_anywhere<Lines>>(&in, hashed);
  table_header& header = in.header();
  --header.inserts;
  if (match != fingerprint << count_bits) {
    found.add_to_match(in, ~word{0});
    return true;
  }
  header.rate.mass -= (fingerprint & -fingerprint) * 2 << in.fingerprint_shift;
  --header.used;
  found.remove_match(in);
  return true;
}

}  // namespace bloomery::detail::compact

#include "entry.hpp"

#include <algorithm>

#include "bloomery/error.hpp"

namespace bloomery::detail::compact {

std::span<entry> tidy(std::span<entry> entries, unsigned length) {
  const word last_one = word{1} << (max_length - length);
  entry* next = entries.data();
  word previous = 0;
  for (const entry each : entries) {
    // Without a branch, since entries of all lengths are mixed.
    const word cut_off = each.bits & (last_one - 1);
    const word bits = (each.bits - cut_off) | ((cut_off + last_one - 1) & last_one);
    if (bits == previous) [[unlikely]] {
      next[-1].count += each.count;
    } else {
      *next++ = {bits, each.count};
    }
    previous = bits;
  }
  return {entries.data(), next};
}

entry_list merged(std::span<const entry> some, std::span<const entry> others) {
  entry_list all(some.size() + others.size());
  std::ranges::merge(some, others, all.begin(), {}, &entry::bits, &entry::bits);
  all.resize(tidy(all).size());
  return all;
}

std::span<const entry> within(digest_range range, std::span<const entry> entries) {
  return {std::ranges::lower_bound(entries, range.first, {}, &entry::bits),
          std::ranges::upper_bound(entries, range.last(), {}, &entry::bits)};
}

__uint128_t mass_of(std::span<const entry> entries, unsigned length) noexcept {
  const word least = word{2} << (max_length - length);
  __uint128_t mass = 0;
  for (const entry& each : entries) mass += std::max(each.mass(), least);
  return mass;
}

void refuse_damaged(const char* what) {
  fail<format_error>("the compact filter is damaged: ", what);
}

void check_entries(std::span<const entry> entries, digest_range range, unsigned length) {
  word previous = range.first;
  for (const entry& each : entries) {
    if (each.bits <= previous || each.bits > range.last() || each.length() < least_length ||
        each.length() > length || each.count == 0) {
      refuse_damaged("an entry is out of place");
    }
    previous = each.bits;
  }
}

bool is_innermost(std::span<const entry> entries, std::size_t at) noexcept {
  // Whatever lies within an entry is next to it in the order.
  const auto is_inside = [&, outer = entries[at]](std::size_t other) {
    return other < entries.size() && entries[other].mass() < outer.mass() &&
           outer.matches(entries[other].bits);
  };
  return !is_inside(at - 1) && !is_inside(at + 1);
}

std::uint64_t innermost(std::span<const entry> entries) noexcept {
  std::uint64_t count = 0;
  for (std::size_t at = 0; at < entries.size(); ++at) count += is_innermost(entries, at) ? 1U : 0U;
  return count;
}

}  // namespace bloomery::detail::compact

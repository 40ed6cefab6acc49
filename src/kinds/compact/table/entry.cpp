// Operations on sorted lists of entries: truncating, merging, measuring and validating them.
#include "entry.hpp"

#include <algorithm>
#include <stdexcept>

#include "bloomery/error.hpp"

namespace bloomery::detail::compact {

std::span<entry> truncate_entries(std::span<entry> entries, unsigned length) {
  const word terminator = word{1} << (max_entry_length - length);
  entry* next = entries.data();
  word previous = 0;
  for (const entry current : entries) {
    // Branchless, since entries of all lengths are mixed. The terminator is set only if a bit is
    // dropped.
    const word dropped = current.bits & (terminator - 1);
    const word bits = (current.bits - dropped) | ((dropped + terminator - 1) & terminator);
    if (bits == previous) [[unlikely]] {
      next[-1].count += current.count;
    } else {
      *next++ = {bits, current.count};
    }
    previous = bits;
  }
  return {entries.data(), next};
}

entry_list merge_entries(std::span<const entry> left, std::span<const entry> right) {
  entry_list merged(left.size() + right.size());
  std::ranges::merge(left, right, merged.begin(), {}, &entry::bits, &entry::bits);
  merged.resize(truncate_entries(merged).size());
  return merged;
}

std::span<const entry> entries_within(digest_range range, std::span<const entry> entries) {
  return {std::ranges::lower_bound(entries, range.first, {}, &entry::bits),
          std::ranges::upper_bound(entries, range.last(), {}, &entry::bits)};
}

__uint128_t total_coverage(std::span<const entry> entries, unsigned length) noexcept {
  const word floor = word{2} << (max_entry_length - length);
  __uint128_t coverage = 0;
  for (const entry& current : entries) coverage += std::max(current.coverage(), floor);
  return coverage;
}

__uint128_t total_count(std::span<const entry> entries) noexcept {
  __uint128_t inserts = 0;
  for (const entry& current : entries) inserts += current.count;
  return inserts;
}

void check_total_count(__uint128_t inserts) {
  if (inserts > max_inserts) fail<std::length_error>("the filter would count past 2^62 inserts");
}

void fail_damaged(const char* problem) {
  fail<format_error>("the compact filter is damaged: ", problem);
}

void check_entries(std::span<const entry> entries, digest_range range, unsigned length) {
  word previous = range.first;
  for (const entry& current : entries) {
    if (current.bits <= previous || current.bits > range.last() ||
        current.length() < min_entry_length || current.length() > length || current.count == 0) {
      fail_damaged("an entry is out of order or out of range");
    }
    previous = current.bits;
  }
}

bool is_innermost(std::span<const entry> entries, std::size_t index) noexcept {
  // If an entry is a prefix of other entries, then one of them is its neighbour in the list.
  const auto is_inside = [&, outer = entries[index]](std::size_t other) {
    return other < entries.size() && entries[other].coverage() < outer.coverage() &&
           outer.matches(entries[other].bits);
  };
  return !is_inside(index - 1) && !is_inside(index + 1);
}

std::uint64_t count_innermost(std::span<const entry> entries) noexcept {
  std::uint64_t count = 0;
  for (std::size_t index = 0; index < entries.size(); ++index) {
    count += is_innermost(entries, index) ? 1U : 0U;
  }
  return count;
}

}  // namespace bloomery::detail::compact

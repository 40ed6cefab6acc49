// Between the slots of a table and the list of its entries.
#pragma once

#include <span>
#include <vector>

#include "counts.hpp"
#include "overflow_streams.hpp"

namespace bloomery::detail::compact {

/// The entries of the lines from `first` up to `last`, with those of `ledger`. Safe on a damaged
/// table.
template <line_policy Lines>
BLOOMERY_INLINE entry_list unpack(const table* in, word first, word last,
                                  std::span<const entry> ledger) {
  const word count_bits = count_bits_of<Lines>(*in);
  const word count_mask = low_bits(~word{0}, count_bits);
  const word marker_mask = (in->marker() - 1) << count_bits;
  const word first_digest = in->range.first;
  const word quotient_shift = in->quotient_shift;
  const word fingerprint_shift = in->fingerprint_shift;

  entry_list entries((last - first) * in->own.slots + most_overflow(*in, last - first) +
                     ledger.size());
  entry* next = entries.data();
  auto listed = ledger.begin();
  word next_listed = listed == ledger.end() ? ~word{0} : listed->bits;
  word previous = 0;
  Lines::for_each_item(*in, first, last, [&](item each) BLOOMERY_INLINE_LAMBDA {
    entry found{first_digest + (each.quotient << quotient_shift |
                                each.slot >> count_bits << fingerprint_shift),
                (each.slot & count_mask) + 1};
    if (found.bits >= next_listed || found.bits == previous || (each.slot & marker_mask) == 0)
        [[unlikely]] {
      if ((each.slot & marker_mask) == 0) return;
      if (found.bits == previous) found.count += (--next)->count;
      for (; listed != ledger.end() && listed->bits < found.bits; ++listed) *next++ = *listed;
      if (listed != ledger.end() && listed->bits == found.bits) found.count += listed++->count;
      next_listed = listed == ledger.end() ? ~word{0} : listed->bits;
    }
    previous = found.bits;
    *next++ = found;
  });
  next = std::copy(listed, ledger.end(), next);
  entries.resize(static_cast<std::size_t>(next - entries.data()));
  return entries;
}

/// What the lines and spare lines of a table have no place for.
struct table_lists {
  entry_list ledger;
  std::vector<word> tail;
};

/// Writes every line of a new table. `entries` lie in its range, and none is too long for it.
/// `markers` are those of their elders, in ascending order. Together they take so many `slots`.
template <line_policy Lines>
BLOOMERY_INLINE table_lists pack(std::span<const entry> entries, std::span<const word> markers,
                                 word slots, const table* into) {
  const word width = into->own.width;
  const word most = most_in_slots(count_bits_of<Lines>(*into));
  const word address_bits = into->address_bits();
  const word quotient_mask = into->shape.quotients() - 1;

  typename Lines::writer lines(*into, slots);
  const auto append = [&](word bits, std::uint64_t copies) BLOOMERY_INLINE_LAMBDA {
    lines.append(turned_left(bits, address_bits) & quotient_mask,
                 (bits << address_bits >> (word_bits - width)) + copies - 1);
  };

  entry_list ledger;
  auto marker = markers.begin();
  for (auto each = entries.begin(); each != entries.end(); ++each) {
    // Most come before the next marker, are no elders, and take one slot.
    const word next_marker = marker == markers.end() ? ~word{0} : *marker;
    for (const auto last = entries.end() - 1;
         each != last && each->bits < next_marker && each->count <= most / 2 &&
         each->bits << address_bits << 1 != 0;
         ++each) {
      append(each->bits, each->count);
    }
    for (; marker != markers.end() && *marker < each->bits; ++marker) append(*marker, 1);
    if (each->length() <= address_bits) {
      ledger.push_back(*each);
      continue;
    }
    if (each->count > most) ledger.push_back({each->bits, each->count - most});
    if (each->count > most / 2) append(each->bits, std::min(each->count, most) - most / 2);
    append(each->bits, std::min(each->count, most / 2));
  }
  for (; marker != markers.end(); ++marker) append(*marker, 1);
  return {std::move(ledger), lines.finish()};
}

}  // namespace bloomery::detail::compact

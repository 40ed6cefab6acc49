// Between the runs of a table and the list of its entries.
#pragma once

#include <span>
#include <vector>

#include "counts.hpp"
#include "runs.hpp"

namespace bloomery::detail::compact {

/// The entries of runs that came from `in`, with those of `ledger`. Safe on a damaged table.
BLOOMERY_INLINE entry_list unpack(const table* in, const runs* all, std::span<const entry> ledger) {
  const word width = in->own.width;
  const word count_bits = in->shape.count_bits;
  const word count_mask = low_bits(~word{0}, count_bits);
  const word slot_mask = low_bits(~word{0}, width);
  const word marker_mask = (in->marker() - 1) << count_bits;
  const word quotient_shift = in->quotient_shift;
  const word fingerprint_shift = in->fingerprint_shift;
  const word* const slots = all->slots.data();

  entry_list entries(all->count + ledger.size() + 1);  // With room for an insert.
  entry* next = entries.data();
  auto listed = ledger.begin();
  word next_listed = listed == ledger.end() ? ~word{0} : listed->bits;
  word previous = 0;
  word bit = runs::margin_bits;
  word quotient = (in->range.first >> quotient_shift) + all->first_quotient;
  for (word marks : all->marks) {
    for (; marks != 0; marks &= marks - 1, bit += width, --quotient) {
      const word slot = bits_from(slots, bit) & slot_mask;
      entry found{(quotient + lowest_one(marks)) << quotient_shift |
                      slot >> count_bits << fingerprint_shift,
                  (slot & count_mask) + 1};
      if (found.bits >= next_listed || found.bits == previous || (slot & marker_mask) == 0)
          [[unlikely]] {
        if ((slot & marker_mask) == 0) continue;
        if (found.bits == previous) found.count += (--next)->count;
        for (; listed != ledger.end() && listed->bits < found.bits; ++listed) *next++ = *listed;
        if (listed != ledger.end() && listed->bits == found.bits) found.count += listed++->count;
        next_listed = listed == ledger.end() ? ~word{0} : listed->bits;
      }
      previous = found.bits;
      *next++ = found;
    }
    quotient += word_bits;
  }
  next = std::copy(listed, ledger.end(), next);
  entries.resize(static_cast<std::size_t>(next - entries.data()));
  return entries;
}

/// A list of entries as a table of some shape would hold it.
struct packed {
  runs all;
  entry_list ledger{};
  std::uint32_t second_slots = 0;
  std::uint64_t inserts = 0;
};

/// `entries` lie in a range of this depth, and none is too long for the shape. `markers` are those
/// of their elders, in ascending order.
BLOOMERY_INLINE packed pack(std::span<const entry> entries, std::span<const word> markers,
                            unsigned depth, table_shape shape) {
  const word width = shape.slot_bits();
  const word most = most_in_slots(shape.count_bits);
  const word address_bits = depth + shape.quotient_bits;
  const word quotient_mask = shape.quotients() - 1;

  packed made{{shape.quotients(), 2 * entries.size() + markers.size(), shape.slot_bits()}};
  word* const marks = made.all.marks.data();
  word* slots = made.all.slots.data() + runs::margin_bits / word_bits;
  word count = 0;
  word pending = 0;  // The bits so far of the word at `slots`.
  word pending_bits = 0;
  const auto append = [&](word bits, std::uint64_t copies) __attribute__((always_inline)) {
    const word mark = (turned_left(bits, address_bits) & quotient_mask) + count++;
    marks[mark / word_bits] |= word{1} << mark % word_bits;
    const word slot = (bits << address_bits >> (word_bits - width)) + copies - 1;
    pending |= slot << pending_bits;
    pending_bits += width;
    if (pending_bits < word_bits) return;
    *slots++ = pending;
    pending_bits -= word_bits;
    pending = slot >> (width - pending_bits);
  };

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
      made.ledger.push_back(*each);
      continue;
    }
    if (each->count > most) made.ledger.push_back({each->bits, each->count - most});
    if (each->count > most / 2) {
      append(each->bits, std::min(each->count, most) - most / 2);
      ++made.second_slots;
    }
    append(each->bits, std::min(each->count, most / 2));
  }
  for (; marker != markers.end(); ++marker) append(*marker, 1);
  *slots = pending;
  made.all.count = count;
  return made;
}

}  // namespace bloomery::detail::compact

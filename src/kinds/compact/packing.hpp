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
  const word fingerprint_shift = in->fingerprint_shift;

  entry_list entries((last - first) * in->own.slots + most_overflow(*in, last - first) +
                     ledger.size());
  entry* next = entries.data();
  auto listed = ledger.begin();
  word previous = 0;
  const auto entry_at = [=](word position) BLOOMERY_INLINE_LAMBDA {
    return entry{first_digest + (position >> count_bits << fingerprint_shift),
                 (position & count_mask) + 1};
  };
  Lines::for_each_chunk(*in, first, last, [&](auto chunk) BLOOMERY_INLINE_LAMBDA {
    for (auto each = chunk.begin(); each != chunk.end(); ++each) {
      // Most come before the ledger's next entry, and are no second slots and no markers.
      const word next_listed = listed == ledger.end() ? ~word{0} : listed->bits;
      entry found = entry_at(static_cast<word>(*each));
      while (found.bits < next_listed && found.bits != previous &&
             (static_cast<word>(*each) & marker_mask) != 0)
        [[likely]] {
          previous = found.bits;
          *next++ = found;
          if (++each == chunk.end()) return;
          found = entry_at(static_cast<word>(*each));
        }
      if ((static_cast<word>(*each) & marker_mask) == 0) continue;
      if (found.bits == previous) found.count += (--next)->count;
      for (; listed != ledger.end() && listed->bits < found.bits; ++listed) *next++ = *listed;
      if (listed != ledger.end() && listed->bits == found.bits) found.count += listed++->count;
      previous = found.bits;
      *next++ = found;
    }
  });
  next = std::copy(listed, ledger.end(), next);
  entries.resize(static_cast<std::size_t>(next - entries.data()));
  return entries;
}

/// Passes the slots of the lines before `last` to `tally`.
template <line_policy Lines>
BLOOMERY_INLINE void tally_lines(const table* in, word last, slot_tally* tally) {
  Lines::for_each_chunk(*in, 0, last, [=](auto chunk) BLOOMERY_INLINE_LAMBDA {
    tally->add<typename Lines::cpu>(chunk);
  });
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
  using position = typename Lines::position;
  const word count_bits = count_bits_of<Lines>(*into);
  const word most = most_in_slots(count_bits_of<Lines>(*into));
  const word own_bits = into->quotient_mask | into->fingerprint_mask;
  const word fingerprint_shift = into->fingerprint_shift;
  const word past_marker = into->fingerprint_mask >> 1;  // An elder has no one among these.
  const auto position_of = [=](word bits, std::uint64_t copies) BLOOMERY_INLINE_LAMBDA {
    const word own = Lines::cpu::extract(bits, own_bits, fingerprint_shift);
    return static_cast<position>((own << count_bits) + copies - 1);
  };

  typename Lines::writer lines(*into, slots);
  const auto append = [&](word bits, std::uint64_t copies) BLOOMERY_INLINE_LAMBDA {
    position* const out = lines.room_for(1);
    *out = position_of(bits, copies);
    lines.take(out + 1);
  };

  entry_list ledger;
  auto marker = markers.begin();
  for (auto each = entries.begin(); each != entries.end(); ++each) {
    // Most come before the next marker, are no elders, and take one slot.
    const word next_marker = marker == markers.end() ? ~word{0} : *marker;
    const word at_most = std::min(slots_in_chunk, static_cast<word>(entries.end() - each) - 1);
    position* out = lines.room_for(at_most);
    for (const position* const end = out + at_most;
         out != end && each->bits < next_marker && each->count <= most / 2 &&
         (each->bits & past_marker) != 0;
         ++each) {
      *out++ = position_of(each->bits, each->count);
    }
    lines.take(out);
    for (; marker != markers.end() && *marker < each->bits; ++marker) append(*marker, 1);
    if ((each->bits & past_marker) == 0) {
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

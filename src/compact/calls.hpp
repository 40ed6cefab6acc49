// The work that is compiled for each format of lines and each kind of CPU. All CPUs give the same
// words and answers.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "bloomery/detail/kernel/dispatch.hpp"
#include "bloomery/detail/kernel/table.hpp"
#include "packing.hpp"
#include "state.hpp"

namespace bloomery::detail::compact {

/// The positions in a batch whose answers a writer has spoilt.
struct undecided {
  std::array<std::uint16_t, kernel::chunk_size> positions;
  std::size_t count = 0;
};

/// An insert or an erase, short of replacing the table.
struct attempted_change {
  bool answer;
  bool table_stays;  ///< If not, it has to grow for the insert, or to shrink after the erase.
};

struct alignas(2 * cache_line_bytes) cpu_calls {
  // These take the digest's table, which has this format. A change may replace it in its stripe.
  bool (*contains)(const table*, word hashed);
  bool (*insert)(const table*, word hashed, stripe*);
  bool (*erase)(const table*, word hashed, stripe*);
  attempted_change (*try_insert)(const table*, word hashed);
  attempted_change (*try_erase)(const table*, word hashed);
  outcome (*insert_copies)(const table*, word hashed, std::uint64_t copies);
  std::uint64_t (*count)(const table*, word hashed);

  // Batches are quickest in tables of this format, and right in any. Each digest lies in the
  // stripe's range. Where it changes, `answers` may be null.
  void (*contains_many)(const stripe*, std::span<const digest>, bool* answers, undecided*);
  void (*insert_many)(stripe*, std::span<const digest>, bool* answers);
  void (*erase_many)(stripe*, std::span<const digest>, bool* answers);
  /// Over all stripes of a concurrent filter, for a reader who is seated.
  void (*contains_unlocked)(const stripe*, std::span<const digest>, bool* answers, undecided*);

  // Whole tables of this format.
  entry_list (*unpack)(const table*, word first_line, word last_line,
                       std::span<const entry> ledger);
  table_lists (*pack)(std::span<const entry>, std::span<const word> markers, word slots,
                      const table* into);
  std::vector<word> (*recut)(const table* from, const table* into);
  void (*audit)(const table*, std::span<const word> markers);
};

extern const std::array<kernel::per_cpu<cpu_calls>, line_formats> calls_by_format;

BLOOMERY_INLINE const cpu_calls& calls(line_format format) {
  return calls_by_format[static_cast<std::size_t>(format)].at_hand();
}

// A single digest, in a stripe that no other thread changes meanwhile.

BLOOMERY_INLINE bool contains_in(const stripe& part, word hashed) {
  const table& in = part.tables.find(hashed);
  return calls(in.format).contains(&in, hashed);
}

template <auto Change>
BLOOMERY_INLINE bool change_in(stripe& part, word hashed) {
  const table& in = part.tables.find(hashed);
  return (calls(in.format).*Change)(&in, hashed, &part);
}

}  // namespace bloomery::detail::compact

// The work that is compiled for each format of lines and each kind of CPU. All CPUs give the same
// words and answers.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "bloomery/detail/kernel/dispatch.hpp"
#include "bloomery/detail/kernel/entry_points.hpp"
#include "packing.hpp"
#include "state.hpp"
#include "tally.hpp"

namespace bloomery::detail::compact {

/// The positions in a batch whose answers a writer has spoilt.
struct undecided {
  std::array<std::uint16_t, kernel::chunk_size> positions;
  std::size_t count = 0;
};

struct alignas(2 * cache_line_bytes) cpu_calls {
  // Calls on a stripe are quickest in tables of this format, and right in any. Each digest lies in
  // the stripe's range. Where a batch changes it, `answers` may be null.
  bool (*contains)(const stripe*, word hashed);
  bool (*insert)(stripe*, word hashed);
  bool (*erase)(stripe*, word hashed);
  void (*contains_many)(const stripe*, std::span<const digest>, bool* answers, undecided*);
  void (*insert_many)(stripe*, std::span<const digest>, bool* answers);
  void (*erase_many)(stripe*, std::span<const digest>, bool* answers);
  /// Over all stripes of a concurrent filter, for a reader who is seated.
  void (*contains_unlocked)(const stripe*, std::span<const digest>, bool* answers, undecided*);

  // The others take a table of this format, and never replace it.
  bool (*contains_anywhere)(const table*, word hashed);
  outcome (*insert_once)(const table*, word hashed);
  outcome (*insert_copies)(const table*, word hashed, std::uint64_t copies);
  bool (*erase_once)(const table*, word hashed);
  std::uint64_t (*count)(const table*, word hashed);
  std::vector<word> (*slots_at)(const table*, word hashed);
  void (*insert_slot)(const table*, word hashed, word slot);

  entry_list (*unpack)(const table*, word first_line, word last_line,
                       std::span<const entry> ledger);
  table_lists (*pack)(std::span<const entry>, std::span<const word> markers, word slots,
                      const table* into);
  recut_result (*recut)(const table* from, const table* into, slot_tally*);
  void (*tally_lines)(const table*, word last_line, slot_tally*);
  word (*find_close_pairs)(const table*, nesting_counter*);
};

extern const std::array<kernel::per_cpu<cpu_calls>, line_formats> calls_by_format;

BLOOMERY_INLINE const kernel::per_cpu<cpu_calls>& calls_by_cpu(line_format format) {
  return calls_by_format[static_cast<std::size_t>(format)];
}
BLOOMERY_INLINE const cpu_calls& calls(line_format format) {
  return calls_by_cpu(format).at_hand();
}
BLOOMERY_INLINE const cpu_calls& calls(const state& filter) {
  return filter.usual_calls.load(std::memory_order_relaxed)->at_hand();
}

}  // namespace bloomery::detail::compact

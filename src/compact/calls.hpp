// The work that is compiled for each kind of CPU. All give the same words and answers.
#pragma once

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

struct alignas(2 * cache_line_bytes) cpu_calls {
  // Each digest lies in the stripe's range. Where it changes, `answers` may be null.
  bool (*contains)(const stripe*, word hashed);
  bool (*insert)(stripe*, word hashed);
  bool (*erase)(stripe*, word hashed);
  void (*contains_many)(const stripe*, std::span<const digest>, bool* answers, undecided*);
  void (*insert_many)(stripe*, std::span<const digest>, bool* answers);
  void (*erase_many)(stripe*, std::span<const digest>, bool* answers);

  /// Over all stripes of a concurrent filter, for a reader who is seated.
  void (*contains_unlocked)(const stripe*, std::span<const digest>, bool* answers, undecided*);

  outcome (*insert_copies)(const table*, word hashed, std::uint64_t copies);
  std::uint64_t (*count)(const table*, word hashed);

  runs (*flatten)(const table*, word first_line, word last_line);
  std::vector<word> (*cut)(const runs*, const table* into);
  entry_list (*unpack)(const table*, const runs*, std::span<const entry> ledger);
  packed (*pack)(std::span<const entry>, std::span<const word> markers, unsigned depth,
                 table_shape);
};

extern const kernel::per_cpu<cpu_calls> calls_by_cpu;

BLOOMERY_INLINE const cpu_calls& calls() { return calls_by_cpu.at_hand(); }

}  // namespace bloomery::detail::compact

// The compact filter's kernels: its hot code, compiled once for each line format and instruction
// set, and chosen at run time. All CPUs give the same bytes and answers.
//
// table/hash_table.hpp has a glossary of the terms.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "bloomery/detail/kernel/dispatch.hpp"
#include "bloomery/detail/kernel/entry_points.hpp"
#include "bulk/packing.hpp"
#include "inspect/slot_validator.hpp"
#include "state/filter_state.hpp"

namespace bloomery::detail::compact {

/// The digests of a batch lookup that raced with a writer, and must be looked up under the lock.
struct retry_list {
  std::array<std::uint16_t, kernel::chunk_size> indexes;
  std::size_t count = 0;
};

/// The entry points for one line format on one CPU.
struct alignas(2 * cache_line_bytes) compact_kernel {
  // Operations on a stripe (stripe_operations.hpp). They are fastest on tables of this kernel's
  // format, and correct on any. Each digest must lie in the stripe's range. `insert_many` and
  // `erase_many` accept null for `answers`.
  bool (*contains)(const lock_stripe*, word hashed);
  bool (*insert)(lock_stripe*, word hashed);
  bool (*erase)(lock_stripe*, word hashed);
  void (*contains_many)(const lock_stripe*, std::span<const digest>, bool* answers, retry_list*);
  void (*insert_many)(lock_stripe*, std::span<const digest>, bool* answers);
  void (*erase_many)(lock_stripe*, std::span<const digest>, bool* answers);
  /// Takes the array of all stripes of a concurrent filter. The caller must hold a
  /// `reader_guard`.
  void (*contains_many_lock_free)(const lock_stripe*, std::span<const digest>, bool* answers,
                                  retry_list*);

  // Operations on one table, which must have this kernel's format (fast_path.hpp, general_path.hpp
  // and line_policy.hpp). They never resize the table.
  bool (*contains_general)(const hash_table*, word hashed);
  insert_result (*insert_once)(const hash_table*, word hashed);
  insert_result (*insert_copies)(const hash_table*, word hashed, std::uint64_t copies);
  bool (*erase_once)(const hash_table*, word hashed);
  std::uint64_t (*count)(const hash_table*, word hashed);
  std::vector<word> (*slots_at)(const hash_table*, word hashed);
  void (*insert_slot)(const hash_table*, word hashed, word slot);

  // Passes over a whole table of this kernel's format (packing.hpp and line_policy.hpp).
  entry_list (*unpack)(const hash_table*, word first_line, word last_line,
                       std::span<const entry> side_list);
  table_lists (*pack)(std::span<const entry>, std::span<const word> void_markers, word slots,
                      const hash_table* destination);
  copy_result (*copy_slots)(const hash_table* source, const hash_table* destination,
                            slot_validator*);
  void (*validate_lines)(const hash_table*, word last_line, slot_validator*);
  word (*find_prefix_pairs)(const hash_table*, nesting_counter*);
};

extern const std::array<kernel::per_cpu<compact_kernel>, line_format_count> kernels_by_format;

/// Returns a format's kernels for all CPUs.
BLOOMERY_INLINE const kernel::per_cpu<compact_kernel>& kernels_for(line_format format) {
  return kernels_by_format[static_cast<std::size_t>(format)];
}
/// Returns a format's kernel for the active CPU.
BLOOMERY_INLINE const compact_kernel& kernel_for(line_format format) {
  return kernels_for(format).for_active_cpu();
}
/// Returns the kernel for the format that the filter's tables most likely have.
BLOOMERY_INLINE const compact_kernel& kernel_for(const filter_state& filter) {
  return filter.expected_kernels.load(std::memory_order_relaxed)->for_active_cpu();
}

}  // namespace bloomery::detail::compact

// Which slices keep the exact counts of their *full* counters, those at 15, and the memory for the
// counts. kernel/full_counts.hpp has the map itself.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "bloomery/detail/fixed/copyable_sync.hpp"
#include "bloomery/detail/fixed/stored_full_counts.hpp"
#include "bloomery/detail/kernel/full_counts.hpp"
#include "bloomery/policy/storage.hpp"

namespace bloomery::detail {

/// A `full_count_map` whose slots come from the allocator of the cells. It allocates nothing until
/// the first counter is full.
template <class Allocator, bool Concurrent>
class owned_full_counts final : public kernel::full_count_map {
 public:
  owned_full_counts(std::uint64_t cell_count, const Allocator& allocator)
      : full_count_map(cell_count), slots_(make_storage<slots_type>(allocator)) {}
  owned_full_counts(std::uint64_t cell_count, no_allocator /*none*/) : full_count_map(cell_count) {}

  /// Returns zero for an empty map, although the map may still hold a kibibyte of slots.
  [[nodiscard]] std::uint64_t size_bytes() const noexcept { return size() == 0 ? 0 : heap_bytes(); }
  [[nodiscard]] std::uint64_t heap_bytes() const noexcept { return slots().size_bytes(); }

  void clear() noexcept {
    slots_ = slots_type(slots_.get_allocator());
    reset_size();
  }

  /// Guards the map, and each step of a counter to or from 15.
  [[no_unique_address]] mutable optional_mutex<Concurrent> mutex;

 private:
  using slots_type = storage::owned<Allocator>;

  [[nodiscard]] std::span<word> slots() const noexcept override { return slots_.words(); }

  void rehash(std::size_t slot_count) override {
    const slots_type old_slots =
        std::exchange(slots_, slots_type(slot_count * word_bits, slots_.get_allocator()));
    insert_entries(old_slots.words());
  }

  mutable slots_type slots_;
};

/// Stands in for `owned_full_counts` where cells are bits, or saturate for good once they are full.
struct no_full_counts {
  template <class Allocator>
  no_full_counts(std::uint64_t /*cell_count*/, const Allocator& /*allocator*/) noexcept {}

  static std::size_t size() noexcept { return 0; }
  static std::uint64_t size_bytes() noexcept { return 0; }
  static std::uint64_t heap_bytes() noexcept { return 0; }
  static std::vector<word> entries() { return {}; }
  static void restore(std::span<const word> /*stored*/, std::uint64_t /*cell_count*/) noexcept {}
  static void clear() noexcept {}

  static inline optional_mutex<false> mutex;
};

/// Slices of `cell::counter` keep full counts, except concurrent ones in any storage but `owned`.
/// Other processes may write to such a storage, and would not see the counts.
template <class Cell, class Storage, class Access, class Allocator = allocator_of<Storage>,
          bool Owned = !std::same_as<Allocator, no_allocator>>
using slice_full_counts = std::conditional_t<
    std::same_as<Cell, cell::counter> && (Owned || !Access::concurrent),
    owned_full_counts<std::conditional_t<Owned, Allocator, aligned_allocator<word>>,
                      Access::concurrent>,
    no_full_counts>;

}  // namespace bloomery::detail

// The base class of `slice`: its cells, and all that can be done to them without a digest, such as
// clearing, merging, comparing and counting. slice.hpp defines *unallocated*. A cell is *occupied*
// if it is not zero. A counter is *full* if it shows `Cell::max`, and *stuck* if its exact count is
// then unknown; see kernel/full_counts.hpp.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "bloomery/detail/fixed/copyable_sync.hpp"
#include "bloomery/detail/fixed/default_limit.hpp"
#include "bloomery/detail/fixed/line_locks.hpp"
#include "bloomery/detail/fixed/slice_full_counts.hpp"
#include "bloomery/detail/kernel/accelerator.hpp"
#include "bloomery/error.hpp"
#include "bloomery/geometry.hpp"
#include "bloomery/policy/layout.hpp"

namespace bloomery::detail {

/// The access policy that can read words of both `A` and `B`: a concurrent one, if either is.
template <access_policy A, access_policy B>
using common_access = std::conditional_t<A::concurrent, A, B>;

/// Counts the cells that are occupied in at least one of `arrays`, which have equal lengths.
template <cell_policy Cell, access_policy Access>
[[nodiscard]] std::uint64_t occupied_in_any(std::span<const std::span<const word>> arrays) {
  if constexpr (kernel::built_in_cell<Cell> && !Access::concurrent) {
    if (arrays.size() <= 2)
      return kernel::checked_entry_points<kernel::sweeps<Cell>>().count_occupied(arrays.front(),
                                                                                 arrays.back());
  }
  std::uint64_t total = 0;
  for (std::size_t i = 0; i < arrays.front().size(); ++i) {
    word any = 0;
    for (const std::span<const word> array : arrays) any |= Access::load(array[i]);
    total += static_cast<unsigned>(std::popcount(Cell::occupied(any)));
  }
  return total;
}

template <layout_policy Layout, cell_policy Cell, storage_policy Storage, access_policy Access>
class cell_array {
  using full_counts_type = slice_full_counts<Cell, Storage, Access>;
  using locks_type = line_locks<Layout, Cell, Storage, Access>;

 public:
  using allocator_type = allocator_of<Storage>;
  static constexpr bool writable = writable_storage<Storage>;
  /// Whether a `kernel::full_count_map` keeps the exact counts of the full counters.
  static constexpr bool keeps_full_counts = !std::same_as<full_counts_type, no_full_counts>;
  /// See `concurrently_allocated_core`.
  static constexpr bool allocates_concurrently = Access::concurrent && writable;

  [[nodiscard]] bool unallocated() const noexcept {
    if constexpr (allocates_concurrently) return !allocated_.load(std::memory_order_acquire);
    return storage_.words().data() == nullptr;
  }

  /// Returns a lock that keeps other threads from allocating the cells. Once there are cells, it
  /// locks nothing.
  [[nodiscard]] mutex_lock<allocates_concurrently> lock_allocation() const {
    return mutex_lock(allocation_mutex_, unallocated());
  }

  [[nodiscard]] geometry shape() const noexcept { return unallocated() ? geometry{} : shape_; }
  [[nodiscard]] const Layout& layout() const noexcept { return layout_; }
  [[nodiscard]] const Storage& storage() const noexcept { return storage_; }
  [[nodiscard]] allocator_type get_allocator() const {
    const auto lock = lock_allocation();
    return allocator_in(storage_);
  }
  [[nodiscard]] std::span<const word> words() const noexcept {
    return allocates_concurrently && unallocated() ? std::span<const word>() : storage_.words();
  }
  [[nodiscard]] std::span<word> words() noexcept requires writable {
    return allocates_concurrently && unallocated() ? std::span<word>() : storage_.words();
  }
  [[nodiscard]] std::uint64_t size_bytes() const noexcept {
    if (unallocated()) return 0;
    const mutex_lock lock(full_counts_.mutex);
    return words().size_bytes() + full_counts_.size_bytes();
  }
  /// Returns all memory that the cells, their full counts and their locks take outside this object.
  [[nodiscard]] std::uint64_t heap_bytes() const noexcept {
    if (unallocated()) return 0;
    const mutex_lock lock(full_counts_.mutex);
    return words().size_bytes() + full_counts_.heap_bytes() + locks_.heap_bytes();
  }

  // For accelerators, which know that the cells are allocated.

  [[nodiscard]] std::span<word> allocated_words() noexcept requires writable {
    return storage_.words();
  }
  [[nodiscard]] std::span<word> lock_words() noexcept requires locks_type::in_use {
    return locks_.locks.words();
  }
  [[nodiscard]] full_counts_type& full_counts() noexcept { return full_counts_; }
  [[nodiscard]] const full_counts_type& full_counts() const noexcept { return full_counts_; }

  /// Returns the counts of the full counters in their stored form; see `kernel::full_count_map`.
  [[nodiscard]] std::vector<word> full_count_entries() const {
    if (unallocated()) return {};
    const mutex_lock lock(full_counts_.mutex);
    return full_counts_.entries();
  }
  /// Gives new cells their stored counts. Throws `format_error` if `entries` are not valid.
  void restore_full_counts(std::span<const word> entries) {
    full_counts_.restore(entries, shape_.cells);
  }

  void clear() noexcept requires writable {
    if (unallocated()) return;
    const mutex_lock lock(full_counts_.mutex);
    const std::span<word> cells = words();
    for (std::size_t i = 0; i < cells.size(); ++i) {
      locks_.update(cells.data(), i, [](word) { return word{0}; });
    }
    full_counts_.clear();
  }

  /// Lowers each cell to the smaller of itself and the cell of `other`. Throws
  /// `std::invalid_argument` if both arrays are allocated and their geometries differ.
  template <storage_policy S, access_policy A>
  void intersect(const cell_array<Layout, Cell, S, A>& other) requires writable {
    if (unallocated()) return;
    if (other.unallocated()) return clear();
    combine(
        other, [](word a, word b) { return Cell::intersect(a, b); }, std::ranges::min,
        [](std::span<word>, std::span<const word>) { return std::size_t{0}; });
  }

  /// Merges each occupied cell n of `source`, whose type of cell may differ, into the cell
  /// `target_of(n)` here. Only `source` may have other writers. Throws `std::bad_alloc` rather than
  /// let a counter stick.
  template <cell_policy C, storage_policy S, access_policy A,
            std::invocable<std::uint64_t> TargetOf>
  void merge_remapped(const cell_array<Layout, C, S, A>& source,
                      TargetOf target_of) requires writable {
    const std::span<const word> source_words = source.words();
    for (std::size_t i = 0; i < source_words.size(); ++i) {
      const word source_word = A::load(source_words[i]);
      for (word occupied = C::occupied(source_word); occupied != 0; occupied &= occupied - 1) {
        const auto shift = static_cast<unsigned>(std::countr_zero(occupied));
        const std::uint64_t source_cell = (i * word_bits + shift) / C::bits;
        const std::uint64_t cell = target_of(source_cell);
        word& target = storage_.words()[cell / cells_per_word];
        const word before = target;
        const word value = std::min((source_word >> shift) & C::max, Cell::max);
        target = Cell::merge(before, value << shift_of(cell));
        if constexpr (keeps_full_counts) {
          if (((target >> shift_of(cell)) & Cell::max) != Cell::max) continue;
          const std::uint64_t total = count_map::sum(exact_count(before, cell),
                                                     source.exact_count(source_word, source_cell));
          full_counts_.set_count(cell, total);
          if (total != count_map::unknown && exact_count(target, cell) == count_map::unknown)
            throw_bad_alloc();
        }
      }
    }
  }

  /// Counts the cells that are occupied here or in `other`. Throws `std::invalid_argument` if the
  /// geometries differ.
  template <storage_policy S, access_policy A>
  [[nodiscard]] std::uint64_t occupied_cells_with(
      const cell_array<Layout, Cell, S, A>& other) const {
    check_same(shape(), other.shape());
    return occupied_in_any<Cell, common_access<Access, A>>(std::array{words(), other.words()});
  }

  [[nodiscard]] std::uint64_t occupied_cells() const { return occupied_cells_with(*this); }

  [[nodiscard]] double estimated_size() const {
    return keys_for_occupancy(shape(), occupied_cells());
  }

  /// Counts the stuck counters: those that are full, and whose exact count is unknown.
  [[nodiscard]] std::uint64_t saturated_counters() const requires counting_cell<Cell> {
    if (unallocated()) return 0;
    const mutex_lock lock(full_counts_.mutex);
    std::uint64_t full = 0;
    for (const word& cells : words()) {
      full += static_cast<unsigned>(std::popcount(Cell::saturated(Access::load(cells))));
    }
    return full - std::min<std::uint64_t>(full, full_counts_.size());
  }

  template <storage_policy S, access_policy A>
  [[nodiscard]] bool operator==(const cell_array<Layout, Cell, S, A>& other) const {
    const auto same = [](const word& a, const word& b) { return Access::load(a) == A::load(b); };
    return shape() == other.shape() && std::ranges::equal(words(), other.words(), same) &&
           full_count_entries() == other.full_count_entries();
  }

 protected:
  static constexpr unsigned cells_per_word = word_bits / Cell::bits;

  cell_array() noexcept(std::is_nothrow_default_constructible_v<Storage>) requires(
      std::default_initializable<Storage>)
      : locks_(), storage_(), full_counts_(0, allocator_in(storage_)) {}

  cell_array(const geometry& shape, const Layout& probing, Storage cells)
      : locks_(cells),
        storage_(std::move(cells)),
        shape_(shape),
        layout_(probing),
        full_counts_(shape.cells, allocator_in(storage_)),
        allocated_(storage_.words().data() != nullptr) {}

  cell_array(const cell_array&) = default;
  cell_array(cell_array&&) noexcept(std::is_nothrow_move_constructible_v<Storage>) = default;
  cell_array& operator=(cell_array&&) noexcept(std::is_nothrow_move_assignable_v<Storage>) =
      default;
  /// Copies first, so that a failed allocation leaves the cells unchanged.
  cell_array& operator=(const cell_array& other) { return *this = cell_array(other); }
  ~cell_array() = default;

  /// Copies `other` into new cells of the same geometry. Threads may write to a concurrent `other`.
  template <storage_policy S, access_policy A>
  void copy_cells(const cell_array<Layout, Cell, S, A>& other) requires writable {
    const mutex_lock lock(other.full_counts_.mutex);
    std::transform(other.words().begin(), other.words().end(), words().begin(), A::load);
    restore_full_counts(other.full_count_entries());
  }

  /// Merges each cell of `other` into the same cell here. Both arrays have to be allocated.
  template <storage_policy S, access_policy A>
  void add_cells(const cell_array<Layout, Cell, S, A>& other) requires writable {
    const auto merge_run = []([[maybe_unused]] std::span<word> target,
                              [[maybe_unused]] std::span<const word> source) {
      if constexpr (kernel::built_in_cell<Cell> && !common_access<Access, A>::concurrent)
        return kernel::checked_entry_points<kernel::sweeps<Cell>>().merge(target, source);
      return std::size_t{0};
    };
    combine(
        other, [](word a, word b) { return Cell::merge(a, b); }, count_map::sum, merge_run);
  }

  /// Returns the position of a cell's lowest bit in its word.
  static unsigned shift_of(std::uint64_t cell) noexcept {
    return static_cast<unsigned>(cell % cells_per_word) * Cell::bits;
  }

  /// Returns the value of a cell's bits, which is `Cell::max` for any higher count.
  static word cell_value(const word* cells, std::uint64_t cell) noexcept {
    return (Access::load(cells[cell / cells_per_word]) >> shift_of(cell)) & Cell::max;
  }

  /// Returns the count of a cell whose word is `cell_word`, or `unknown` for a stuck counter. The
  /// caller holds the mutex of `full_counts_`.
  [[nodiscard]] std::uint64_t exact_count(word cell_word, std::uint64_t cell) const noexcept {
    const word value = (cell_word >> shift_of(cell)) & Cell::max;
    if constexpr (keeps_full_counts) return full_counts_.count(cell, value);
    return value == Cell::max ? count_map::unknown : value;
  }

  /// Adds `Step`, 1 or -1, to a cell, and returns the former value of its bits.
  template <int Step>
  [[gnu::always_inline]] word step_cell(word* cells, std::uint64_t cell) {
    // A step from this value or a higher one changes `full_counts_`, and needs its mutex.
    constexpr word min_full_step = Step > 0 ? Cell::max - 1 : Cell::max;
    const unsigned shift = shift_of(cell);
    const word before = locks_.update(cells, cell / cells_per_word, [shift](word current) {
      if (keeps_full_counts && ((current >> shift) & Cell::max) >= min_full_step) [[unlikely]]
        return current;
      if constexpr (Step > 0 && keeps_full_counts) {
        return current + (word{1} << shift);
      } else if constexpr (Step > 0) {
        return Cell::raise(current, shift);
      } else {
        return Cell::lower(current, shift);
      }
    });
    const word value = (before >> shift) & Cell::max;
    if constexpr (keeps_full_counts) {
      if (value >= min_full_step) [[unlikely]]
        return step_full_counter<Step>(cells, cell);
    }
    return value;
  }

  [[no_unique_address]] locks_type locks_;
  Storage storage_;
  geometry shape_{};
  Layout layout_{};
  [[no_unique_address]] full_counts_type full_counts_;
  default_limit<Access> limit_;

 private:
  template <layout_policy, cell_policy, storage_policy, access_policy>
  friend class cell_array;

  using count_map = kernel::full_count_map;

  /// Replaces each word by `combine_words` of it and the word of `other`, and the count of each
  /// counter that was or becomes full by `combine_counts`. `combine_run` is a fast path: it
  /// combines as many words from the front of its spans as it can, perhaps none, and returns their
  /// number.
  template <storage_policy S, access_policy A, std::invocable<word, word> CombineWords,
            std::invocable<std::uint64_t, std::uint64_t> CombineCounts,
            std::invocable<std::span<word>, std::span<const word>> CombineRun>
  void combine(const cell_array<Layout, Cell, S, A>& other, CombineWords combine_words,
               [[maybe_unused]] CombineCounts combine_counts, CombineRun combine_run) {
    check_same(shape(), other.shape());
    const mutex_pair_lock lock(full_counts_.mutex, other.full_counts_.mutex);
    const std::span<word> target = words();
    const std::span<const word> source = other.words();
    for (std::size_t i = 0; i < target.size(); ++i) {
      i += combine_run(target.subspan(i), source.subspan(i));
      if (i == target.size()) break;
      const word operand = A::load(source[i]);
      [[maybe_unused]] const word before = locks_.update(
          target.data(), i, [&](word current) { return combine_words(current, operand); });
      if constexpr (keeps_full_counts) {
        // Two counters below eight cannot make a full one.
        if (((before | operand) & (Cell::lowest_bits * Cell::high)) == 0) [[likely]]
          continue;
        word full = Cell::saturated(before) | Cell::saturated(combine_words(before, operand));
        for (; full != 0; full &= full - 1) {
          const std::uint64_t cell =
              i * cells_per_word + static_cast<unsigned>(std::countr_zero(full)) / Cell::bits;
          full_counts_.set_count(
              cell, combine_counts(exact_count(before, cell), other.exact_count(operand, cell)));
        }
      }
    }
  }

  template <int Step>
  [[gnu::cold, gnu::noinline]] word step_full_counter(word* cells, std::uint64_t cell) {
    const mutex_lock lock(full_counts_.mutex);
    return Step > 0 ? full_counts_.template raise<Access>(cells, cell)
                    : full_counts_.template lower<Access>(cells, cell);
  }

  // A thread allocates a concurrent slice by assigning to the slice under this mutex. `allocated_`
  // is declared last, and so is assigned last: a thread that sees it set also sees all other
  // members of this class.
  [[no_unique_address]] mutable optional_mutex<allocates_concurrently> allocation_mutex_;
  movable_flag<allocates_concurrently> allocated_;
};

}  // namespace bloomery::detail

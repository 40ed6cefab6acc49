// The state of a slice, and all that can be done to its cells without a digest.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "bloomery/detail/fixed/default_limit.hpp"
#include "bloomery/detail/fixed/line_locks.hpp"
#include "bloomery/detail/fixed/slice_excess.hpp"
#include "bloomery/detail/kernel/accelerator.hpp"
#include "bloomery/detail/kind.hpp"
#include "bloomery/geometry.hpp"
#include "bloomery/policy/layout.hpp"

namespace bloomery::detail {

/// The policy that can read the words of both.
template <access_policy A, access_policy B>
using common_access = std::conditional_t<A::concurrent, A, B>;

/// The cells that are occupied in any of some arrays of one length.
template <cell_policy Cell, access_policy Access>
[[nodiscard]] std::uint64_t occupied_in_any(std::span<const std::span<const word>> arrays) {
  if constexpr (kernel::built_in_cell<Cell> && !Access::concurrent) {
    if (arrays.size() <= 2)
      return kernel::sweep<Cell>().count_occupied(arrays.front(), arrays.back());
  }
  std::uint64_t total = 0;
  for (std::size_t at = 0; at < arrays.front().size(); ++at) {
    word any = 0;
    for (const std::span<const word> each : arrays) any |= Access::load(each[at]);
    total += static_cast<unsigned>(std::popcount(Cell::occupied(any)));
  }
  return total;
}

template <layout_policy Layout, cell_policy Cell, storage_policy Storage, access_policy Access>
class cell_array {
 public:
  using allocator_type = allocator_of<Storage>;
  static constexpr bool writable = writable_storage<Storage>;
  /// Its counters count on past 15.
  static constexpr bool has_excess = !std::same_as<slice_excess<Cell, Storage, Access>, no_excess>;
  /// Another thread may give it its first cells at any time.
  static constexpr bool allocates_concurrently = Access::concurrent && writable;

  [[nodiscard]] bool unallocated() const noexcept {
    if constexpr (allocates_concurrently) return !has_cells_.load(std::memory_order_acquire);
    return storage_.words().data() == nullptr;
  }

  /// While the result lives, an unallocated slice gets no cells from another thread.
  [[nodiscard]] auto lock_allocation() const {
    std::unique_lock held(first_cells_, std::defer_lock);
    if (unallocated()) held.lock();
    return held;
  }

  [[nodiscard]] geometry shape() const noexcept { return unallocated() ? geometry{} : shape_; }
  [[nodiscard]] const Layout& layout() const noexcept { return layout_; }
  [[nodiscard]] const Storage& storage() const noexcept { return storage_; }
  [[nodiscard]] allocator_type get_allocator() const {
    const auto held = lock_allocation();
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
    const std::scoped_lock held(excess_.mutex);
    return words().size_bytes() + excess_.size_bytes();
  }

  /// What the words do not tell of the full counters; see `kernel::excess`.
  [[nodiscard]] std::vector<word> excess_entries() const {
    if (unallocated()) return {};
    const std::scoped_lock held(excess_.mutex);
    return excess_.entries();
  }
  void restore_excess(std::span<const word> entries) { excess_.restore(entries, shape_.cells); }

  void clear() noexcept requires writable {
    if (unallocated()) return;
    const std::scoped_lock held(excess_.mutex);
    const std::span<word> ours = words();
    for (std::size_t at = 0; at < ours.size(); ++at) {
      locks_.update(ours.data(), at, [](word) { return word{0}; });
    }
    excess_.clear();
  }

  /// Throws `std::invalid_argument` if the geometries differ, unless one is unallocated.
  template <storage_policy S, access_policy A>
  void intersect(const cell_array<Layout, Cell, S, A>& other) requires writable {
    if (unallocated()) return;
    if (other.unallocated()) return clear();
    combine(
        other, [](word a, word b) { return Cell::intersect(a, b); }, std::ranges::min,
        [](std::span<word>, std::span<const word>) { return std::size_t{0}; });
  }

  /// Merges each occupied cell of `from`, which may have any cells, into the one that `destination`
  /// names. Only `from` may have other writers. It throws rather than let a counter stick.
  template <cell_policy C, storage_policy S, access_policy A, std::invocable<std::uint64_t> Place>
  void gather(const cell_array<Layout, C, S, A>& from, Place destination) requires writable {
    const std::span<const word> source = from.words();
    for (std::size_t at = 0; at < source.size(); ++at) {
      const word cells = A::load(source[at]);
      for (word left = C::occupied(cells); left != 0; left &= left - 1) {
        const auto shift = static_cast<unsigned>(std::countr_zero(left));
        const std::uint64_t theirs = (at * word_bits + shift) / C::bits;
        const std::uint64_t ours = destination(theirs);
        word& into = storage_.words()[ours / word_cells];
        const word own = into;
        into = Cell::merge(own, std::min((cells >> shift) & C::max, Cell::max) << shift_of(ours));
        if constexpr (has_excess) {
          if (((into >> shift_of(ours)) & Cell::max) != Cell::max) continue;
          const std::uint64_t total =
              kernel::excess::sum(count_in(own, ours), from.count_in(cells, theirs));
          excess_.note(ours, total);
          if (total != kernel::excess::unknown && count_in(into, ours) == kernel::excess::unknown)
            throw_bad_alloc();
        }
      }
    }
  }

  /// The cells that are occupied here or in `other`, which has the same geometry.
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

  /// Those that are full and stuck.
  [[nodiscard]] std::uint64_t saturated_counters() const requires counting_cell<Cell> {
    if (unallocated()) return 0;
    const std::scoped_lock held(excess_.mutex);
    std::uint64_t total = 0;
    for (const word& cells : words()) {
      total += static_cast<unsigned>(std::popcount(Cell::saturated(Access::load(cells))));
    }
    return total - std::min<std::uint64_t>(total, excess_.size());
  }

  void report(std::vector<report_field>& facts) const requires counting_cell<Cell> {
    if (const std::uint64_t stuck = saturated_counters())
      facts.push_back({"saturated_counters", stuck});
  }

  template <storage_policy S, access_policy A>
  [[nodiscard]] bool operator==(const cell_array<Layout, Cell, S, A>& other) const {
    const auto same = [](const word& a, const word& b) { return Access::load(a) == A::load(b); };
    return shape() == other.shape() && std::ranges::equal(words(), other.words(), same) &&
           excess_entries() == other.excess_entries();
  }

 protected:
  using excess_type = slice_excess<Cell, Storage, Access>;
  using locks_type = line_locks<Layout, Cell, Storage, Access>;
  static constexpr unsigned word_cells = word_bits / Cell::bits;

  cell_array() noexcept(std::is_nothrow_default_constructible_v<Storage>) requires(
      std::default_initializable<Storage>)
      : locks_(), storage_(), excess_(0, allocator_in(storage_)) {}

  cell_array(const geometry& shape, const Layout& probing, Storage cells)
      : locks_(cells),
        storage_(std::move(cells)),
        shape_(shape),
        layout_(probing),
        excess_(shape.cells, allocator_in(storage_)),
        has_cells_(storage_.words().data() != nullptr) {}

  cell_array(const cell_array&) = default;
  cell_array(cell_array&&) noexcept(std::is_nothrow_move_constructible_v<Storage>) = default;
  cell_array& operator=(cell_array&&) noexcept(std::is_nothrow_move_assignable_v<Storage>) =
      default;
  /// Copies first, so that a failed allocation leaves the cells whole.
  cell_array& operator=(const cell_array& other) { return *this = cell_array(other); }
  ~cell_array() = default;

  /// Into new cells of the same geometry. Threads may write to a concurrent `other`.
  template <storage_policy S, access_policy A>
  void copy_cells(const cell_array<Layout, Cell, S, A>& other) requires writable {
    const std::scoped_lock held(other.excess_.mutex);
    std::transform(other.words().begin(), other.words().end(), words().begin(), A::load);
    restore_excess(other.excess_entries());
  }

  /// Neither is unallocated.
  template <storage_policy S, access_policy A>
  void add_cells(const cell_array<Layout, Cell, S, A>& other) requires writable {
    const auto sweep = []([[maybe_unused]] std::span<word> ours,
                          [[maybe_unused]] std::span<const word> theirs) {
      if constexpr (kernel::built_in_cell<Cell> && !common_access<Access, A>::concurrent)
        return kernel::sweep<Cell>().merge(ours, theirs);
      return std::size_t{0};
    };
    combine(
        other, [](word a, word b) { return Cell::merge(a, b); }, kernel::excess::sum, sweep);
  }

  static unsigned shift_of(std::uint64_t cell) noexcept {
    return static_cast<unsigned>(cell % word_cells) * Cell::bits;
  }

  static word value(const word* cells, std::uint64_t cell) noexcept {
    return (Access::load(cells[cell / word_cells]) >> shift_of(cell)) & Cell::max;
  }

  /// The whole count of a cell whose word is `cells`. The caller holds the mutex of the excess.
  [[nodiscard]] std::uint64_t count_in(word cells, std::uint64_t cell) const noexcept {
    const word shown = (cells >> shift_of(cell)) & Cell::max;
    if constexpr (has_excess) return excess_.count(cell, shown);
    return shown == Cell::max ? kernel::excess::unknown : shown;
  }

  /// Raises or lowers a cell, and returns what it showed before.
  template <int Step>
  [[gnu::always_inline]] word step(word* cells, std::uint64_t cell) {
    constexpr word needs_excess = Step > 0 ? Cell::max - 1 : Cell::max;
    const unsigned shift = shift_of(cell);
    const word before = locks_.update(cells, cell / word_cells, [shift](word current) {
      if (has_excess && ((current >> shift) & Cell::max) >= needs_excess) [[unlikely]]
        return current;
      if constexpr (Step > 0 && has_excess) {
        return current + (word{1} << shift);
      } else if constexpr (Step > 0) {
        return Cell::raise(current, shift);
      } else {
        return Cell::lower(current, shift);
      }
    });
    const word shown = (before >> shift) & Cell::max;
    if constexpr (has_excess) {
      if (shown >= needs_excess) [[unlikely]]
        return step_with_excess<Step>(cells, cell);
    }
    return shown;
  }

  [[no_unique_address]] locks_type locks_;
  Storage storage_;
  geometry shape_{};
  Layout layout_{};
  [[no_unique_address]] excess_type excess_;
  default_limit<Access> limit_;

 private:
  template <layout_policy, cell_policy, storage_policy, access_policy>
  friend class cell_array;

  /// Replaces each word by `join` of it and the other's, and the count of each counter that was or
  /// becomes full by `join_counts`. `sweep` may do some words at once, and returns how many.
  template <storage_policy S, access_policy A, std::invocable<word, word> Join,
            std::invocable<std::uint64_t, std::uint64_t> JoinCounts,
            std::invocable<std::span<word>, std::span<const word>> Sweep>
  void combine(const cell_array<Layout, Cell, S, A>& other, Join join,
               [[maybe_unused]] JoinCounts join_counts, Sweep sweep) {
    check_same(shape(), other.shape());
    const std::scoped_lock both(excess_.mutex, other.excess_.mutex);
    const std::span<word> ours = words();
    const std::span<const word> theirs = other.words();
    for (std::size_t at = 0; at < ours.size(); ++at) {
      at += sweep(ours.subspan(at), theirs.subspan(at));
      if (at == ours.size()) break;
      const word given = A::load(theirs[at]);
      [[maybe_unused]] const word own =
          locks_.update(ours.data(), at, [&](word cells) { return join(cells, given); });
      if constexpr (has_excess) {
        if (((own | given) & (Cell::lowest_bits * Cell::high)) == 0) [[likely]]
          continue;
        word full = Cell::saturated(own) | Cell::saturated(join(own, given));
        for (; full != 0; full &= full - 1) {
          const std::uint64_t cell =
              at * word_cells + static_cast<unsigned>(std::countr_zero(full)) / Cell::bits;
          excess_.note(cell, join_counts(count_in(own, cell), other.count_in(given, cell)));
        }
      }
    }
  }

  template <int Step>
  [[gnu::cold, gnu::noinline]] word step_with_excess(word* cells, std::uint64_t cell) {
    const std::scoped_lock held(excess_.mutex);
    return Step > 0 ? excess_.template raise<Access>(cells, cell)
                    : excess_.template lower<Access>(cells, cell);
  }

  // Whoever gives a shared slice its first cells holds the mutex and assigns the flag last, so a
  // thread that sees it set also sees all that came before.
  [[no_unique_address]] mutable optional_mutex<allocates_concurrently> first_cells_;
  atomic_value<bool> has_cells_;
};

}  // namespace bloomery::detail

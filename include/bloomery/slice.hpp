// One array of cells: a layout, a cell, a storage and an access policy. It sees only digests.
#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <mutex>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "bloomery/detail/fixed/cell_array.hpp"
#include "bloomery/detail/fixed/crowding.hpp"
#include "bloomery/detail/fixed/prefetching.hpp"
#include "bloomery/detail/fixed/region_sorter.hpp"
#include "bloomery/detail/kernel/accelerator.hpp"
#include "bloomery/detail/occupancy.hpp"
#include "bloomery/digest.hpp"
#include "bloomery/error.hpp"
#include "bloomery/geometry.hpp"
#include "bloomery/policy/access.hpp"
#include "bloomery/policy/cell.hpp"
#include "bloomery/policy/layout.hpp"
#include "bloomery/policy/storage.hpp"

namespace bloomery {

/// Holds the reference loop of each operation, which every accelerator is tested against.
///
/// A slice that was made without arguments or moved from is *unallocated*: it has no cells and
/// holds no key, and its first insert allocates. Threads may race for that in a concurrent one. If
/// it never had a geometry it is then *unsized*: it has room for `default_capacity` keys, and
/// refuses more.
template <layout_policy Layout, cell_policy Cell, storage_policy Storage = storage::owned<>,
          access_policy Access = word_access::plain>
class slice : public detail::cell_array<Layout, Cell, Storage, Access> {
  using base = detail::cell_array<Layout, Cell, Storage, Access>;

  static_assert(std::has_single_bit(unsigned{Cell::bits}) && Cell::bits <= max_cell_bits,
                "a cell must have 1, 2, 4, 8, 16 or 32 bits, so that words hold whole cells");

 public:
  using layout_type = Layout;
  using cell_type = Cell;
  using storage_type = Storage;
  using access_type = Access;
  using allocator_type = detail::allocator_of<Storage>;
  using digest_type = typename Layout::digest_type;
  static constexpr bool writable = writable_storage<Storage>;
  static constexpr bool erasable = writable && counting_cell<Cell>;
  static constexpr bool fuses = !Access::concurrent && kernel::has_fused_batches<Layout, Cell>;
  static constexpr bool sorts = !Access::concurrent && writable &&
                                kernel::built_in_scattered<Layout> && kernel::built_in_cell<Cell>;

  using base::get_allocator, base::lock_allocation, base::unallocated, base::words;

  slice() = default;

  explicit slice(const allocator_type& allocator)
      : slice(geometry{}, Layout{}, detail::make_storage<Storage>(allocator)) {}

  explicit slice(const geometry& wanted,
                 const allocator_type& allocator = allocator_type()) requires writable
      : slice(allocator) {
    const geometry shape = Layout::fit(wanted, Cell::bits);
    *this = slice(shape, zeroed(shape));
  }

  /// `shape` has passed `check_stored`, and `cells` has its number of words.
  slice(const geometry& shape, Storage cells) : slice(shape, Layout(shape), std::move(cells)) {}

  /// As above, for a layout of `shape` that holds a choice which the geometry does not.
  slice(const geometry& shape, const Layout& probing, Storage cells)
      : base(shape, probing, std::move(cells)), takes_any_key_(!unallocated()) {
    if constexpr (inlines) inline_ = kernel::inline_blocks(probing);
  }

  /// Copies the cells; safe while threads write to a concurrent `other`.
  template <storage_policy S, access_policy A>
  explicit slice(const slice<Layout, Cell, S, A>& other) requires(writable)
      : slice(other, detail::allocator_for_copy<allocator_type>(other.get_allocator())) {}

  template <storage_policy S, access_policy A>
  slice(const slice<Layout, Cell, S, A>& other, const allocator_type& allocator) requires(writable)
      : slice(allocator) {
    if (other.unallocated()) return;
    *this = slice(other.shape(), other.layout(), zeroed(other.shape()));
    this->copy_cells(other);
    if (other.unsized()) mark_unsized();
  }

  friend slice copy_with(const slice& cells, const allocator_type& allocator) {
    return slice(cells, allocator);
  }

  /// Throws `format_error` unless the layout addresses exactly this geometry.
  static void check_stored(const geometry& shape) {
    detail::check_stored_fields(
        [&] { check_same(shape, Layout::fit(shape, Cell::bits)); },
        std::string("the stored geometry is not a ").append(Layout::name).append(" one"));
  }

  /// Gives it cells, unless it has some. A moved-from slice remembers its geometry and its layout.
  [[gnu::cold, gnu::noinline]] void allocate() requires writable {
    const auto held = lock_allocation();
    if (!unallocated()) return;
    const bool has_geometry = shape_.cells != 0;
    slice made = has_geometry
                     ? slice(shape_, layout_, zeroed(shape_))
                     : slice(Layout::plan(default_capacity, default_error_rate, Cell::bits),
                             get_allocator());
    if (!has_geometry || unsized()) made.mark_unsized();
    made.limit_.enforced = limit_.enforced;
    *this = std::move(made);
  }

  [[nodiscard]] bool unsized() const noexcept { return limit_.applies; }
  /// For a slice that no other thread has yet.
  void mark_unsized() noexcept {
    limit_.applies = true;
    takes_any_key_ = {};
    inline_ = {};
  }

  /// See `enforce_limits` in record.hpp.
  void enforce_limits(bool enforced) noexcept { limit_.enforced = enforced; }

  // One digest.

  [[nodiscard, gnu::always_inline]] bool contains(digest_type hashed) const {
    if constexpr (inlines) {
      if (inline_) [[likely]]
        return line::test(words().data() + inline_.first_word(hashed), pattern_of(hashed));
    }
    if (unallocated()) [[unlikely]]
      return false;
    const word* const cells = storage_.words().data();
    if constexpr (has_inline_probe) {
      return fast::contains(layout_, cells, hashed);
    } else if constexpr (detail::shared_lines<Layout, Cell, Access>) {
      return kernel::shared_contains(layout_, cells, hashed);
    } else {
      return layout_.probe(hashed, [cells](std::uint64_t cell) { return value(cells, cell) != 0; });
    }
  }

  /// True if the digest tested absent before.
  [[gnu::always_inline]] bool insert(digest_type hashed) requires writable {
    if constexpr (inlines) {
      if (inline_) [[likely]]
        return !line::raise(words().data() + inline_.first_word(hashed), pattern_of(hashed));
    }
    if (!takes_any_key_) [[unlikely]]
      make_room_for(hashed);
    if constexpr (has_inline_probe && has_excess) {
      return fast::insert(layout_, words().data(), hashed, excess_);
    } else if constexpr (has_inline_probe) {
      return fast::insert(layout_, words().data(), hashed);
    } else if constexpr (locks_type::in_use) {
      return kernel::locked_insert(layout_, storage_.words().data(), locks_.locks.words(), hashed);
    } else {
      return raise(hashed) != 0;
    }
  }

  /// False, with nothing changed, if the digest tests absent.
  bool erase(digest_type hashed) requires erasable {
    if constexpr (has_inline_probe && requires { fast::erase(layout_, nullptr, hashed); }) {
      if (excess_.size() == 0) [[likely]]
        return !unallocated() && fast::erase(layout_, words().data(), hashed);
    }
    return lower_if_present(hashed);
  }

  /// Raises the digest's cells, and returns how many of them were zero. Not for an unallocated
  /// slice.
  unsigned raise(digest_type hashed) requires writable {
    if constexpr (counts_fast) return fast::raise(layout_, words().data(), hashed, excess_);
    return update<1>(hashed);
  }

  /// Lowers the digest's cells, and returns how many of them became zero. Not for an unallocated
  /// slice.
  unsigned lower(digest_type hashed) requires erasable {
    if constexpr (counts_fast) {
      if (excess_.size() == 0) [[likely]]
        return fast::lower(layout_, words().data(), hashed);
    }
    return lower_each(hashed);
  }

  /// The smallest count of the digest's cells. One that is stuck counts only if all are.
  [[nodiscard]] unsigned count(digest_type hashed) const {
    if (unallocated()) return 0;
    word least = Cell::max;
    layout_.probe(hashed, [&, cells = storage_.words().data()](std::uint64_t cell) {
      least = std::min(least, value(cells, cell));
      return least != 0;
    });
    return least != Cell::max ? static_cast<unsigned>(least) : count_of_full(hashed);
  }

  /// Asks the memory system for the digest's cells.
  [[gnu::always_inline]] void prefetch(digest_type hashed) const {
    if constexpr (inlines) {
      if (inline_) return __builtin_prefetch(words().data() + inline_.first_word(hashed), 0, 2);
    }
    if (words().size_bytes() <= kernel::cached_bytes) return;
    const auto fetch = [cells = storage_.words().data()](std::uint64_t cell) {
      __builtin_prefetch(cells + cell / word_cells, 0, 2);
      asm volatile("");  // GCC deletes a loop whose only effect is to prefetch.
      return true;
    };
    if constexpr (requires { layout_.probe_lines(hashed, fetch); }) {
      layout_.probe_lines(hashed, fetch);
    } else {
      layout_.probe(hashed, fetch);
    }
  }

  // At most `kernel::chunk_size` digests, with one answer each. Inserts and erases take a null
  // `answers` when none are wanted.

  void contains(std::span<const digest_type> digests, bool* answers) const {
    if constexpr (has_kernel) {
      if (!unallocated()) return fast::batch().contains(layout_, words(), digests, answers);
    } else if constexpr (detail::shared_lines<Layout, Cell, Access>) {
      if (!unallocated()) return kernel::shared_contains(layout_, words().data(), digests, answers);
    }
    detail::prefetching(*this, digests, answers,
                        [this](digest_type hashed) { return contains(hashed); });
  }

  void insert(std::span<const digest_type> digests, bool* answers) requires writable {
    if constexpr (has_inline_probe && has_excess) {
      if (takes_any_key_)
        return fast::batch().insert(layout_, words(), digests, answers, {words().data(), &excess_});
    } else if constexpr (has_kernel && !has_excess) {
      if (takes_any_key_) return fast::batch().insert(layout_, words(), digests, answers);
    } else if constexpr (locks_type::in_use) {
      if (takes_any_key_)
        return kernel::locked_insert(layout_, words().data(), locks_.locks.words(), digests,
                                     answers);
    }
    detail::prefetching(*this, digests, answers,
                        [this](digest_type hashed) { return insert(hashed); });
  }

  void erase(std::span<const digest_type> digests, bool* answers) requires erasable {
    if constexpr (has_kernel) {
      if (!unallocated() && excess_.size() == 0)
        return fast::batch().erase(layout_, words(), digests, answers);
    }
    detail::prefetching(*this, digests, answers,
                        [this](digest_type hashed) { return erase(hashed); });
  }

  // Any number of integers that are not hashed yet. False, with nothing done, if no kernel takes
  // them like that.

  [[nodiscard]] bool try_contains(kernel::integers keys, bool* answers) const requires fuses {
    const kernel::fused_batches* const batch = unallocated() ? nullptr : fast::fused(layout_);
    if (batch != nullptr) batch->contains(layout_, words(), keys, answers);
    return batch != nullptr;
  }

  [[nodiscard]] bool try_insert(kernel::integers keys, bool* answers) requires fuses && writable {
    const kernel::fused_batches* const batch = takes_any_key_ ? fast::fused(layout_) : nullptr;
    if (batch != nullptr) batch->insert(layout_, words(), keys, answers);
    return batch != nullptr;
  }

  /// What takes a batch of `keys` whose answers are not wanted, in place of `insert`.
  [[nodiscard]] detail::region_sorter<slice> sorter(std::size_t keys) requires sorts {
    static_cast<void>(fast::batch());  // A kernel that does not run here throws now, and not later.
    return {*this, keys};
  }

  // All of the cells.

  /// Throws `std::invalid_argument` if the geometries differ. An unallocated slice is
  /// the empty one of any geometry.
  template <storage_policy S, access_policy A>
  void merge(const slice<Layout, Cell, S, A>& other) requires writable {
    if (other.unallocated()) return;
    if (const auto held = lock_allocation(); unallocated()) {
      *this = slice(other, get_allocator());
      return;
    }
    if (unsized()) limit_.check_merge(*this, other);
    this->add_cells(other);
  }

  /// As a chain's, with one element, or none if unallocated.
  [[nodiscard]] std::vector<detail::occupancy_stats> occupancy() const {
    if (unallocated()) return {};
    const auto model = [](const geometry& of, double keys) { return Layout::error_rate(of, keys); };
    detail::occupancy_stats found =
        detail::occupancy_stats_of(shape_, this->occupied_cells(), model);
    const auto occupied = [this](std::size_t first, std::size_t count) {
      const std::span<const word> part = words().subspan(first, count);
      return detail::occupied_in_any<Cell, Access>({&part, 1});
    };
    detail::allow_for_crowding(found, shape_, Cell::bits, occupied, model);
    return {found};
  }

  /// The layout's error model, at the number of keys that the fill suggests. If digests crowd into
  /// a part of the cells, it is the rate for more such digests.
  [[nodiscard]] double estimated_error_rate() const {
    return detail::combined(occupancy()).estimated_error_rate;
  }

 private:
  using base::excess_, base::has_excess, base::layout_, base::limit_, base::locks_, base::shape_,
      base::storage_;
  using base::value, base::word_cells;
  using typename base::locks_type;
  using fast = kernel::accelerator<Layout, Cell>;
  // Vector loads and stores are not atomic, so concurrent slices use no kernel.
  static constexpr bool has_kernel = !Access::concurrent && requires { fast::batch(); };
  static constexpr bool has_inline_probe =
      !Access::concurrent && requires(const Layout& probing, digest_type hashed) {
    fast::contains(probing, nullptr, hashed);
  };
  static constexpr bool counts_fast =
      has_inline_probe && requires(const Layout& probing, digest_type hashed) {
    { fast::lower(probing, nullptr, hashed) } -> std::same_as<unsigned>;
  };
  static constexpr bool inlines =
      !Access::concurrent && std::same_as<Layout, layout::blocked> && std::same_as<Cell, cell::bit>;
  using line = kernel::inline_line;

  [[nodiscard]] static word pattern_of(digest hashed) noexcept {
    return layout::blocked::pattern_of(hashed.value) & line::pattern_bits;
  }

  [[gnu::cold, gnu::noinline]] void make_room_for(digest_type hashed) requires writable {
    if (unallocated()) allocate();
    if (unsized()) limit_.check(*this, hashed);
  }

  [[nodiscard]] Storage zeroed(const geometry& shape) const {
    check_geometry(shape, Cell::bits);
    return detail::make_storage<Storage>(get_allocator(), shape.cells * Cell::bits);
  }

  [[nodiscard, gnu::cold, gnu::noinline]] unsigned count_of_full(digest_type hashed) const {
    const std::scoped_lock held(excess_.mutex);
    std::uint64_t least = kernel::excess::unknown;
    layout_.probe(hashed, [&](std::uint64_t cell) {
      least = std::min(least, this->count_in(Access::load(words()[cell / word_cells]), cell));
      return true;
    });
    if (least == kernel::excess::unknown) least = Cell::max;
    return static_cast<unsigned>(
        std::min<std::uint64_t>(least, std::numeric_limits<unsigned>::max()));
  }

  // These two are apart, so that the usual calls have no registers to save.

  [[gnu::noinline]] bool lower_if_present(digest_type hashed) {
    if (!contains(hashed)) return false;
    lower(hashed);
    return true;
  }

  [[gnu::noinline]] unsigned lower_each(digest_type hashed) { return update<-1>(hashed); }

  /// Raises or lowers the digest's cells, and counts those that leave or reach zero.
  template <int Step>
  unsigned update(digest_type hashed) {
    unsigned found = 0;
    layout_.probe(hashed, [&, cells = storage_.words().data()](std::uint64_t cell) {
      found += this->template step<Step>(cells, cell) == (Step > 0 ? 0 : 1) ? 1U : 0U;
      return true;
    });
    return found;
  }

  [[no_unique_address]] std::conditional_t<inlines, kernel::inline_blocks, std::false_type> inline_;
  /// It is neither unallocated nor unsized, so that an insert needs one test for both.
  std::conditional_t<base::allocates_concurrently, detail::atomic_value<bool>,
                     detail::cleared_by_move>
      takes_any_key_;
};

}  // namespace bloomery

// slice: one cell array of a Bloom filter, and the core of every fixed-size filter. It is a choice
// of four policies (layout, cell, storage and access), and sees only digests. A digest is the hash
// of a key. To *raise* a cell is to set a bit or add one to a counter; to *lower* one is to
// subtract.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "bloomery/detail/fixed/cell_array.hpp"
#include "bloomery/detail/fixed/crowding.hpp"
#include "bloomery/detail/fixed/default_limit.hpp"
#include "bloomery/detail/fixed/prefetching.hpp"
#include "bloomery/detail/fixed/region_sorter.hpp"
#include "bloomery/detail/fixed/slice_accelerator.hpp"
#include "bloomery/detail/fixed/stored_geometry.hpp"
#include "bloomery/detail/occupancy.hpp"
#include "bloomery/digest.hpp"
#include "bloomery/geometry.hpp"
#include "bloomery/policy/access.hpp"
#include "bloomery/policy/cell.hpp"
#include "bloomery/policy/layout.hpp"
#include "bloomery/policy/storage.hpp"

namespace bloomery {

/// Each operation on digests goes to the slice's accelerator (detail/fixed/slice_accelerator.hpp),
/// or else to a plain *reference loop* in this class. The reference loops work with any policies,
/// and the tests compare every accelerator with them. The base class has the cells, and the
/// operations that need no digest.
///
/// A slice that is default-constructed or moved from is *unallocated*: it has no cells and holds no
/// key, and its first insert allocates. Threads may race to allocate a concurrent slice. If the
/// slice never had a geometry, that insert makes it *unsized*: it gets cells for `default_capacity`
/// keys, and once those are full it refuses new keys with `std::length_error`.
template <layout_policy Layout, cell_policy Cell, storage_policy Storage = storage::owned<>,
          access_policy Access = word_access::plain>
class slice : public detail::cell_array<Layout, Cell, Storage, Access> {
  using base = detail::cell_array<Layout, Cell, Storage, Access>;
  using accelerator_type = detail::slice_accelerator<Layout, Cell, Storage, Access>;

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
  /// See `detail::fused_hashing_core`.
  static constexpr bool fuses_hashing = accelerator_type::has_fused_hashing;
  /// See `detail::sorting_core`.
  static constexpr bool sorts = writable && accelerator_type::gains_by_sorting;

  using base::get_allocator, base::lock_allocation, base::unallocated, base::words;

  slice() = default;

  explicit slice(const allocator_type& allocator)
      : slice(geometry{}, Layout{}, detail::make_storage<Storage>(allocator)) {}

  /// Allocates an empty slice of `min_shape`, rounded up to what the layout can address.
  explicit slice(const geometry& min_shape,
                 const allocator_type& allocator = allocator_type()) requires writable
      : slice(empty_slice(Layout::fit(min_shape, Cell::bits), allocator)) {}

  /// Adopts `cells`, which has the number of words of `shape`. `shape` has passed `check_stored`.
  slice(const geometry& shape, Storage cells) : slice(shape, Layout(shape), std::move(cells)) {}

  /// As above, for a layout `probing` with a setting that cannot be derived from the geometry.
  slice(const geometry& shape, const Layout& probing, Storage cells)
      : base(shape, probing, std::move(cells)),
        accelerator_(probing),
        accepts_any_key_(!unallocated()) {}

  /// Copies the cells of `other`. If `other` is concurrent, threads may go on writing to it.
  template <storage_policy S, access_policy A>
  explicit slice(const slice<Layout, Cell, S, A>& other) requires(writable)
      : slice(other, detail::allocator_for_copy<allocator_type>(other.get_allocator())) {}

  template <storage_policy S, access_policy A>
  slice(const slice<Layout, Cell, S, A>& other, const allocator_type& allocator) requires(writable)
      : slice(allocator) {
    if (other.unallocated()) return;
    *this = slice(other.shape(), other.layout(), zeroed_cells(other.shape(), allocator));
    this->copy_cells(other);
    if (other.unsized()) mark_unsized();
  }

  /// Returns a copy that uses `allocator`. `detail::propagating` finds this by its name.
  friend slice copy_with(const slice& cells, const allocator_type& allocator) {
    return slice(cells, allocator);
  }

  /// Throws `format_error` unless the layout addresses exactly the geometry `shape`.
  static void check_stored(const geometry& shape) {
    const auto fit = [](const geometry& stored) { return Layout::fit(stored, Cell::bits); };
    detail::check_stored_geometry(shape, fit, Layout::name);
  }

  /// Gives the slice cells, unless it has some. A moved-from slice gets its former geometry.
  [[gnu::cold, gnu::noinline]] void allocate() requires writable {
    const auto lock = lock_allocation();
    if (!unallocated()) return;
    const bool has_geometry = shape_.cells != 0;
    slice allocated = has_geometry
                          ? slice(shape_, layout_, zeroed_cells(shape_, get_allocator()))
                          : slice(Layout::plan(default_capacity, default_error_rate, Cell::bits),
                                  get_allocator());
    if (!has_geometry || unsized()) allocated.mark_unsized();
    allocated.limit_.enforced = limit_.enforced;
    *this = std::move(allocated);
  }

  [[nodiscard]] bool unsized() const noexcept { return limit_.applies; }

  /// Limits the slice to `default_capacity` keys. No other thread may have the slice yet.
  void mark_unsized() noexcept {
    limit_.applies = true;
    accepts_any_key_ = {};
    accelerator_ = {};  // Drops the fast path, which would skip the limit.
  }

  /// Ends the limit of an unsized slice, which has to be allocated. No other thread may be using
  /// it.
  void mark_sized() noexcept {
    limit_.applies = false;
    accepts_any_key_ = decltype(accepts_any_key_)(true);
    accelerator_ = accelerator_type(layout_);
  }

  /// Turns the limit of an unsized slice off while a log is replayed, and on again afterwards.
  void enforce_limits(bool enforced) noexcept { limit_.enforced = enforced; }

  // Operations on one digest.

  /// Returns whether all of the digest's cells are occupied.
  [[nodiscard, gnu::always_inline]] bool contains(digest_type hashed) const {
    if constexpr (accelerator_type::has_contains) {
      return accelerator_.contains(*this, hashed);
    } else {
      return reference_contains(hashed);
    }
  }

  /// Raises the digest's cells, and returns true if the digest tested absent before.
  [[gnu::always_inline]] bool insert(digest_type hashed) requires writable {
    if constexpr (accelerator_type::has_insert) {
      return accelerator_.insert(*this, hashed);
    } else {
      prepare_insert(hashed);
      return raise(hashed) != 0;
    }
  }

  /// Allocates an unallocated slice. Throws `std::length_error` if an unsized slice is full and the
  /// digest is new to it. An insert may skip this call only if the slice is known to be allocated
  /// and not unsized, as it is in accelerated batches and in the inlined probe.
  [[gnu::always_inline]] void prepare_insert(digest_type hashed) requires writable {
    if (!accepts_any_key_) [[unlikely]]
      allocate_and_check_limit(hashed);
  }

  /// Lowers the digest's cells. Returns false, with nothing changed, if the digest tests absent.
  bool erase(digest_type hashed) requires erasable {
    if constexpr (accelerator_type::has_erase) {
      if (accelerator_.can_lower(*this)) [[likely]]
        return accelerator_.erase(*this, hashed);
    }
    return reference_erase(hashed);
  }

  /// Raises the digest's cells, and returns how many were zero. The slice has to be allocated.
  unsigned raise(digest_type hashed) requires writable {
    if constexpr (accelerator_type::has_raise_and_lower) {
      return accelerator_.raise(*this, hashed);
    } else {
      return reference_update<1>(hashed);
    }
  }

  /// Lowers the digest's cells, and returns how many became zero. The slice has to be allocated.
  unsigned lower(digest_type hashed) requires erasable {
    if constexpr (accelerator_type::has_raise_and_lower) {
      if (accelerator_.can_lower(*this)) [[likely]]
        return accelerator_.lower(*this, hashed);
    }
    return reference_lower(hashed);
  }

  /// Returns the smallest count of the digest's cells. It ignores *stuck* counters, which are at
  /// `Cell::max` with an unknown count. If all of the cells are stuck, it returns `Cell::max`.
  [[nodiscard]] unsigned count(digest_type hashed) const {
    if (unallocated()) return 0;
    word min_value = Cell::max;
    layout_.probe(hashed, [&, cells = storage_.words().data()](std::uint64_t cell) {
      min_value = std::min(min_value, cell_value(cells, cell));
      return min_value != 0;
    });
    return min_value != Cell::max ? static_cast<unsigned>(min_value) : min_full_count(hashed);
  }

  /// Starts to fetch the digest's cells into the cache.
  [[gnu::always_inline]] void prefetch(digest_type hashed) const {
    if (!accelerator_.try_prefetch(*this, hashed)) reference_prefetch(hashed);
  }

  // Operations on a chunk of at most `kernel::chunk_size` digests, with one answer for each. An
  // insert or an erase takes null for `answers` when the caller needs none.

  void contains(std::span<const digest_type> digests, bool* answers) const {
    if (accelerator_.try_contains(*this, digests, answers)) return;
    detail::prefetching(*this, digests, answers,
                        [this](digest_type hashed) { return contains(hashed); });
  }

  void insert(std::span<const digest_type> digests, bool* answers) requires writable {
    if (accepts_any_key_ && accelerator_.try_insert(*this, digests, answers)) return;
    detail::prefetching(*this, digests, answers,
                        [this](digest_type hashed) { return insert(hashed); });
  }

  void erase(std::span<const digest_type> digests, bool* answers) requires erasable {
    if (accelerator_.try_erase(*this, digests, answers)) return;
    detail::prefetching(*this, digests, answers,
                        [this](digest_type hashed) { return erase(hashed); });
  }

  // Shortcuts for whole batches, which detail/core_protocols.hpp describes.

  [[nodiscard]] bool try_contains(kernel::integers keys,
                                  bool* answers) const requires fuses_hashing {
    return accelerator_.try_contains_unhashed(*this, keys, answers);
  }

  [[nodiscard]] bool try_insert(kernel::integers keys, bool* answers) requires fuses_hashing
      && writable {
    return accepts_any_key_ && accelerator_.try_insert_unhashed(*this, keys, answers);
  }

  [[nodiscard]] detail::region_sorter<slice> sorter(std::size_t key_count) requires sorts {
    return {*this, key_count};
  }

  // Operations on all of the cells.

  /// Adds the cells of `other`. Throws `std::invalid_argument` if the geometries differ, and
  /// `std::length_error` if an unsized slice would overfill. An unallocated slice counts as an
  /// empty slice of any geometry.
  template <storage_policy S, access_policy A>
  void merge(const slice<Layout, Cell, S, A>& other) requires writable {
    if (other.unallocated()) return;
    if (const auto lock = lock_allocation(); unallocated()) {
      *this = slice(other, get_allocator());
      return;
    }
    if (unsized()) limit_.check_merge(shape_, this->occupied_cells_with(other), model_error_rate);
    this->add_cells(other);
  }

  /// Returns the slice's occupancy as a list, as a chain does: one element, or none if unallocated.
  [[nodiscard]] std::vector<detail::occupancy_stats> occupancy() const {
    if (unallocated()) return {};
    detail::occupancy_stats stats =
        detail::occupancy_stats_of(shape_, this->occupied_cells(), model_error_rate);
    const auto count_occupied = [this](std::size_t first_word, std::size_t word_count) {
      const std::span<const word> part = words().subspan(first_word, word_count);
      return detail::occupied_in_any<Cell, Access>({&part, 1});
    };
    detail::correct_for_crowding(stats, shape_, Cell::bits, count_occupied, model_error_rate);
    return {stats};
  }

  /// Estimates the false-positive rate: the layout's model, at the number of keys that the
  /// occupancy suggests. If skewed digests crowd into a part of the cells, the result is the rate
  /// for absent digests that are skewed alike; see detail/fixed/crowding.hpp.
  [[nodiscard]] double estimated_error_rate() const {
    return detail::combined(occupancy()).estimated_error_rate;
  }

 private:
  using base::cell_value, base::cells_per_word;
  using base::layout_, base::limit_, base::shape_, base::storage_;

  [[nodiscard]] static double model_error_rate(const geometry& shape, double keys) {
    return Layout::error_rate(shape, keys);
  }

  [[nodiscard]] static Storage zeroed_cells(const geometry& shape,
                                            const allocator_type& allocator) {
    check_geometry(shape, Cell::bits);
    return detail::make_storage<Storage>(allocator, shape.cells * Cell::bits);
  }

  [[nodiscard]] static slice empty_slice(const geometry& shape, const allocator_type& allocator) {
    return slice(shape, zeroed_cells(shape, allocator));
  }

  [[gnu::cold, gnu::noinline]] void allocate_and_check_limit(digest_type hashed) requires writable {
    if (unallocated()) allocate();
    if (unsized()) limit_.check_insert(*this, hashed, model_error_rate);
  }

  /// Returns `count` for a digest whose counters all show `Cell::max`.
  [[nodiscard, gnu::cold, gnu::noinline]] unsigned min_full_count(digest_type hashed) const {
    const detail::mutex_lock lock(this->full_counts().mutex);
    std::uint64_t min_count = kernel::full_count_map::unknown;
    layout_.probe(hashed, [&](std::uint64_t cell) {
      const word cells = Access::load(words()[cell / cells_per_word]);
      min_count = std::min(min_count, this->exact_count(cells, cell));
      return true;
    });
    if (min_count == kernel::full_count_map::unknown) min_count = Cell::max;
    return static_cast<unsigned>(
        std::min<std::uint64_t>(min_count, std::numeric_limits<unsigned>::max()));
  }

  // The reference loops. Two are kept out of line, so that the accelerated calls which fall back on
  // them have no registers to save.

  [[nodiscard, gnu::always_inline]] bool reference_contains(digest_type hashed) const {
    if (unallocated()) [[unlikely]]
      return false;
    return layout_.probe(hashed, [cells = storage_.words().data()](std::uint64_t cell) {
      return cell_value(cells, cell) != 0;
    });
  }

  /// Adds `Step` to the digest's cells. Returns how many were zero if `Step` is 1, and how many
  /// became zero if it is -1.
  template <int Step>
  unsigned reference_update(digest_type hashed) {
    unsigned changed = 0;
    layout_.probe(hashed, [&, cells = storage_.words().data()](std::uint64_t cell) {
      changed += this->template step_cell<Step>(cells, cell) == (Step > 0 ? 0 : 1) ? 1U : 0U;
      return true;
    });
    return changed;
  }

  [[gnu::noinline]] unsigned reference_lower(digest_type hashed) {
    return reference_update<-1>(hashed);
  }

  [[gnu::noinline]] bool reference_erase(digest_type hashed) {
    if (!contains(hashed)) return false;
    lower(hashed);
    return true;
  }

  [[gnu::always_inline]] void reference_prefetch(digest_type hashed) const {
    if (words().size_bytes() <= kernel::cached_bytes) return;
    const auto fetch = [cells = storage_.words().data()](std::uint64_t cell) {
      __builtin_prefetch(cells + cell / cells_per_word, 0, 2);
      asm volatile("");  // GCC deletes a loop whose only effect is to prefetch.
      return true;
    };
    if constexpr (requires { layout_.probe_lines(hashed, fetch); }) {
      layout_.probe_lines(hashed, fetch);
    } else {
      layout_.probe(hashed, fetch);
    }
  }

  [[no_unique_address]] accelerator_type accelerator_;
  /// True if the slice is neither unallocated nor unsized, so that an insert tests both at once.
  detail::movable_flag<base::allocates_concurrently> accepts_any_key_;
};

}  // namespace bloomery

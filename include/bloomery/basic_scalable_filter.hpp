// basic_scalable_filter: the class behind scalable_filter, scalable_counting_filter and
// concurrent_scalable_filter, with every policy as a template parameter.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

#include "bloomery/basic_filter.hpp"
#include "bloomery/detail/capabilities.hpp"
#include "bloomery/detail/chain/adoption.hpp"
#include "bloomery/detail/chain/chained_filter.hpp"
#include "bloomery/detail/chain/counting_chain.hpp"
#include "bloomery/detail/chain/mergeable_chain.hpp"
#include "bloomery/error_rate_bound.hpp"
#include "bloomery/max_error_rate.hpp"
#include "bloomery/stored_filter.hpp"

namespace bloomery {
namespace detail {

/// The core of a scalable filter. Slices of counters get the chain that can also erase.
template <class Slice>
using scalable_chain = std::conditional_t<counting_cell<typename Slice::cell_type>,
                                          counting_chain<Slice>, mergeable_chain<Slice>>;

}  // namespace detail

/// A scalable Bloom filter (Almeida, Baquero, Preguica and Hutchison): a chain of Bloom filters,
/// called slices, that adds a slice when the newest is full. The whole chain stays under the
/// requested false-positive rate, however far it grows. That bound is higher only after a `merge`,
/// or in a filter that began as a fixed-size one.
///
/// The constructors, which are in `detail::chained_filter`, take the capacity of the first slice.
/// An insert throws `std::length_error` if it needs a slice past `growth_options::max_bytes`, past
/// `max_slices`, or past what 64-bit digests can tell apart. Every earlier key is kept.
///
/// In a concurrent filter `clear` frees no slice, because other threads may still be reading it.
/// Later growth reuses those slices.
template <class Key, layout_policy Layout, cell_policy Cell, class Hasher = default_hasher,
          storage_policy Storage = storage::owned<>, access_policy Access = word_access::plain>
class basic_scalable_filter
    : public detail::chained_filter<
          basic_scalable_filter<Key, Layout, Cell, Hasher, Storage, Access>, Key, Hasher,
          detail::scalable_chain<slice<Layout, Cell, Storage, Access>>> {
  using chain_type = detail::scalable_chain<slice<Layout, Cell, Storage, Access>>;
  using base = detail::chained_filter<basic_scalable_filter, Key, Hasher, chain_type>;

  static_assert(!(counting_cell<Cell> && Access::concurrent),
                "a scalable counting filter cannot be concurrent, because an erase has to see all "
                "slices at one moment: guard a plain one with a lock");

 public:
  using base::base;
  /// The read-only filter that `map` returns.
  using view_type = basic_scalable_filter<Key, Layout, Cell, Hasher, storage::view>;
  /// The same filter for one writer at a time.
  using plain_type = basic_scalable_filter<Key, Layout, Cell, Hasher, Storage>;
  /// The fixed-size filter that can become this filter's first slice without a copy.
  using fixed_type = basic_filter<Key, Layout, Cell, Hasher, Storage, Access>;

  static constexpr detail::capabilities can{.erase = counting_cell<Cell>,
                                            .grow = true,
                                            .merge = true,
                                            .live_in_redis = !counting_cell<Cell>};

  basic_scalable_filter() = default;

  /// Takes over the cells of a fixed-size filter as the first slice, so that the filter can grow on
  /// without its keys. The cells are read once, and not copied. If this throws, `fixed` is
  /// unchanged.
  ///
  /// New slices add at most `error_rate()` to the false-positive rate of the first. So
  /// `error_rate_bound()` is twice `error_rate()`, or more if `fixed` is overfull.
  template <std::same_as<fixed_type> Fixed>
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): the constraint admits only an rvalue.
  explicit basic_scalable_filter(Fixed&& fixed) : base(adopt(fixed), fixed.hash_seed()) {}

  /// As above, with a copy of a filter that stays in use, or that has another storage or access
  /// policy. Other threads may go on writing to a concurrent `fixed`.
  template <storage_policy S, access_policy A>
  explicit basic_scalable_filter(
      const basic_filter<Key, Layout, Cell, Hasher, S, A>& fixed) requires not_read_only<chain_type>
      : basic_scalable_filter(fixed_type(fixed)) {}

  // A compiler quotes the line of a deleted function, so the advice has to stay on that line.
  // clang-format off
  template <class L, class C, class S, class A> requires(!std::same_as<L, Layout> || !std::same_as<C, Cell>)
  explicit basic_scalable_filter(const basic_filter<Key, L, C, Hasher, S, A>&) = delete;  // Use scalable_filter<Key, L>, or scalable_counting_filter<Key, L> for counters. L is layout::classic for a standard_filter.
  // clang-format on

  [[nodiscard]] growth_options growth() const noexcept { return this->core().growth(); }

  /// Returns the number of keys that the current slices were sized for, in total.
  [[nodiscard]] std::uint64_t capacity() const noexcept {
    std::uint64_t total = 0;
    for (const auto& slice : this->core().slices()) total += slice.capacity;
    return total;
  }

  /// Returns the number of keys that the filter can grow to hold before an insert throws.
  [[nodiscard]] std::uint64_t max_capacity() const {
    return detail::max_scalable_capacity(this->describe(), Layout::plan);
  }

  /// Returns the false-positive rate that the filter stays under: `error_rate()`, or more after a
  /// merge and in a filter that began as a fixed-size one.
  [[nodiscard]] double error_rate_bound() const {
    return bloomery::error_rate_bound(this->describe());
  }

  /// Adds the keys of `other`, whose slices may have any size. The false-positive rate is then at
  /// most the sum of both filters' rates, as `error_rate_bound` reports.
  ///
  /// Throws `std::invalid_argument` if the seeds differ or `rate_limit` is out of range. Throws
  /// `std::length_error` past `growth_options::max_bytes` or `max_slices`, or if the rate could
  /// pass `rate_limit`, now or after any inserts. The default limit is twice the higher
  /// `error_rate()` of the two. A merge that throws changes nothing.
  ///
  /// A filter that has no cells yet becomes a copy of `other`, with its seed and settings. The
  /// default limit does not apply to that copy, but an explicit `rate_limit` does.
  template <storage_policy S, access_policy A>
  void merge(const basic_scalable_filter<Key, Layout, Cell, Hasher, S, A>& other,
             std::optional<max_error_rate> rate_limit = {}) requires not_read_only<chain_type> {
    if (other.slice_count() == 0) return;
    if (const auto lock = this->core().lock_allocation(); this->core().unallocated()) {
      auto copy = detail::copy_chain<chain_type>(other.core(), this->get_allocator());
      if (rate_limit) {
        // `other` may have *imported* slices from earlier merges, which add to its rate.
        detail::check_merged_rate(copy.rate_bound(copy.imported_occupancy()), copy.error_rate(),
                                  rate_limit);
      }
      this->take_seed(other.hash_seed());
      // Last, because a thread that sees slices reads the seed without the lock.
      this->core() = std::move(copy);
      return;
    }
    this->check_same_seed(other.hash_seed());
    this->core().merge(other.core(), rate_limit);
  }

  /// Returns the number of erases that are deferred because several slices match their key. The
  /// key of a pending erase still tests present.
  [[nodiscard]] std::size_t pending_erases() const noexcept requires counting_cell<Cell> {
    return this->core().ledger().pending_erases();
  }

  /// Retries the pending erases now, and frees empty slices that are not needed. `erase` does the
  /// same from time to time.
  void retry_pending_erases() requires made_of_counters<chain_type> {
    this->core().retry_pending_erases();
  }

  /// Rebuilds a filter as `chained_filter::restore` does. A stored fixed-size filter of this layout
  /// and cell becomes the first slice.
  template <std::invocable<std::size_t> StorageOf>
  [[nodiscard]] static basic_scalable_filter restore(
      const descriptor& stored, StorageOf storage_of,
      const typename base::allocator_type& allocator = typename base::allocator_type()) {
    if (stored.kind != filter_kind::fixed) return base::restore(stored, storage_of, allocator);
    detail::check_adoptable(stored, base::describe_type(chain_type::kind_name));
    return basic_scalable_filter(fixed_type::restore(stored, storage_of, allocator));
  }

 private:
  template <class, layout_policy, cell_policy, class, storage_policy, access_policy>
  friend class basic_scalable_filter;

  /// Returns a chain whose only slice has the cells of `fixed`, which keeps its seed.
  static chain_type adopt(fixed_type& fixed) {
    slice<Layout, Cell, Storage, Access>& cells = detail::core_access::of(fixed);
    const descriptor planned = detail::plan_adoption(
        {fixed.shape(), fixed.capacity(), fixed.error_rate()}, Cell::bits,
        detail::combined(cells.occupancy()),
        [](const geometry& shape, double keys) { return Layout::error_rate(shape, keys); });
    chain_type chain(planned, fixed.get_allocator());
    if (!cells.unallocated()) chain.adopt(cells, planned.slices.front());
    return chain;
  }
};

template <class K, class L, class C, class H, class S, class A>
inline constexpr bool enable_stored_filter<basic_scalable_filter<K, L, C, H, S, A>> = true;

}  // namespace bloomery

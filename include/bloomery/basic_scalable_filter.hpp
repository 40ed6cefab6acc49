// Filters that grow with their keys, with bits or with counters.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

#include "bloomery/detail/chain/chained_filter.hpp"
#include "bloomery/detail/chain/counting_chain.hpp"
#include "bloomery/detail/chain/growing_chain.hpp"
#include "bloomery/max_error_rate.hpp"

namespace bloomery {
namespace detail {

template <class Slice>
using scalable_chain = std::conditional_t<counting_cell<typename Slice::cell_type>,
                                          counting_chain<Slice>, growing_chain<Slice>>;

}  // namespace detail

/// The whole chain stays under the rate asked for, however far it grows. An insert that needs a
/// slice past `growth_options::max_bytes`, or past what 64-bit digests can tell apart, throws
/// `std::length_error`; every earlier key is kept.
///
/// It is made with the capacity of its first slice. The concurrent kind keeps the slices that
/// `clear` drops for later growth, since other threads may still be reading them.
template <class Key, layout_policy Layout, cell_policy Cell, class Hasher = default_hasher,
          storage_policy Storage = storage::owned<>, access_policy Access = word_access::plain>
class basic_scalable_filter
    : public detail::chained_filter<
          basic_scalable_filter<Key, Layout, Cell, Hasher, Storage, Access>, Key, Hasher,
          detail::scalable_chain<slice<Layout, Cell, Storage, Access>>> {
  using chain_type = detail::scalable_chain<slice<Layout, Cell, Storage, Access>>;
  using base = detail::chained_filter<basic_scalable_filter, Key, Hasher, chain_type>;

  static_assert(!(counting_cell<Cell> && Access::concurrent),
                "a scalable counting filter cannot be shared without a lock: its erases have to "
                "see all slices at one moment");

 public:
  using base::base;
  /// What `map` returns.
  using view_type = basic_scalable_filter<Key, Layout, Cell, Hasher, storage::view>;
  /// The same filter for one thread at a time.
  using plain_type = basic_scalable_filter<Key, Layout, Cell, Hasher, Storage>;

  static constexpr detail::capabilities can{
      .erase = counting_cell<Cell>, .grow = true, .merge = true, .share = !counting_cell<Cell>};

  [[nodiscard]] growth_options growth() const noexcept { return this->core().growth(); }

  /// The keys that the present slices were sized for.
  [[nodiscard]] std::uint64_t capacity() const noexcept {
    std::uint64_t total = 0;
    for (const auto& each : this->core().slices()) total += each.capacity;
    return total;
  }

  /// The keys that it can grow to hold, within its memory cap and the reach of 64-bit digests.
  [[nodiscard]] std::uint64_t max_capacity() const {
    return detail::reach_of_growth(this->describe(), Layout::plan);
  }

  /// The rate that the filter stays under: `error_rate`, or more after a merge.
  [[nodiscard]] double error_rate_bound() const {
    return bloomery::error_rate_bound(this->describe());
  }

  /// Adds the keys of `other`, whose slices may have any size. The rate is then at most the sum of
  /// both, as `error_rate_bound` reports. Throws `std::invalid_argument` if the seeds differ, and
  /// `std::length_error` past the memory cap or if the rate could pass `accepted`, now or after
  /// any inserts. By default that is twice the looser rate that the two were made for. Nothing
  /// changes then. A filter that has no cells yet becomes a copy of `other`.
  template <storage_policy S, access_policy A>
  void merge(const basic_scalable_filter<Key, Layout, Cell, Hasher, S, A>& other,
             std::optional<max_error_rate> accepted = {}) requires not_read_only<chain_type> {
    if (other.slice_count() == 0) return;
    if (const auto held = this->core().lock_allocation(); this->core().unallocated()) {
      auto copy = detail::copy_chain<chain_type>(other.core(), this->get_allocator());
      if (accepted) {
        detail::check_merged_rate(copy.highest_rate(copy.kept_occupancy()), copy.error_rate(),
                                  accepted);
      }
      this->take_seed(other.hash_seed());
      this->core() = std::move(copy);  // Last, since other threads go by the slices.
      return;
    }
    this->check_same_seed(other.hash_seed());
    this->core().merge(other.core(), accepted);
  }

  /// Erases that wait because several slices match their key, which meanwhile tests present.
  [[nodiscard]] std::size_t pending_erases() const noexcept requires counting_cell<Cell> {
    return this->core().ledger().pending_erases();
  }

  /// Retries the pending erases now; `erase` does so by itself from time to time.
  void retry_pending_erases() requires made_of_counters<chain_type> {
    this->core().retry_pending();
  }

 private:
  template <class, layout_policy, cell_policy, class, storage_policy, access_policy>
  friend class basic_scalable_filter;
};

template <class K, class L, class C, class H, class S, class A>
inline constexpr bool enable_stored_filter<basic_scalable_filter<K, L, C, H, S, A>> = true;

}  // namespace bloomery

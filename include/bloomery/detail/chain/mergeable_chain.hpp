// The core of a scalable filter: a growing chain that can also merge in another chain. chain.hpp
// defines load and error budget, and growth.hpp has the growth schedule.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "bloomery/detail/chain/growing_chain.hpp"
#include "bloomery/error_rate_bound.hpp"
#include "bloomery/max_error_rate.hpp"

namespace bloomery::detail {

/// Two chains cannot be merged slice by slice, since the union of two full slices would overspend
/// the error budget. A merge treats each slice of the other chain, a *source*, in one of two ways:
///
/// - It *joins* the source into a *host*, which is a slice of this chain with the same geometry, if
///   the union of their cells stays within the host's budget.
/// - Otherwise it *imports* the source: it puts a copy before this chain's first slice, and the
///   source's false-positive rate adds to the chain's. Imported slices take no inserts of new keys,
///   and the growth schedule goes on from the newest slice as before.
template <class Slice>
class mergeable_chain : public growing_chain<Slice> {
  using base = growing_chain<Slice>;
  using access = typename Slice::access_type;
  using cell = typename Slice::cell_type;

 public:
  using base::base, base::slices;

  /// Makes `cells` the first slice of this chain, which has none yet, without copying them.
  /// `planned` comes from `plan_adoption`. If this throws, `cells` is unchanged.
  void adopt(Slice& cells, const slice_descriptor& planned) {
    // A slice without cells holds the place, since only making that place can fail.
    this->append({Slice(this->get_allocator()), planned.capacity, planned.error_rate, 0});
    cells.mark_sized();
    slices_.items().back() = {std::move(cells), planned.capacity, planned.error_rate, planned.load};
  }

  /// Adds the keys of `other` to this chain, which must be allocated. Throws `std::length_error`,
  /// and changes nothing, past the memory cap or `max_slices`, or if the false-positive rate could
  /// pass `rate_limit`, whose default is in max_error_rate.hpp.
  ///
  /// Returns, for each slice of `other`, the index of the slice that now has its keys. Empty slices
  /// are skipped, and get zero.
  template <class Other>
  std::vector<std::uint32_t> merge(const chain<Other>& other,
                                   std::optional<max_error_rate> rate_limit) {
    if (static_cast<const void*>(&other) == this) {
      return merge(copy_chain<mergeable_chain>(*this, this->get_allocator()), rate_limit);
    }
    const std::scoped_lock lock(slices_mutex_);
    insert_barrier barrier(slices_.items().back());
    merge_plan<Other> plan = plan_merge(other);
    check_rate(plan, std::max(this->error_rate(), other.error_rate()), rate_limit);
    slices_.prepend(plan.imports);  // The last step that can fail.

    for (std::size_t i = 0; i < plan.joins.size(); ++i) {
      const join_source<Other>& source = plan.joins[i];
      if (source.slice == nullptr) continue;
      const std::size_t host_index = plan.imports.size() + i;
      sized_slice<Slice>& host = slices_.items()[host_index];
      const word reserved = i + 1 == plan.joins.size() ? barrier.reserved : 0;
      if (const std::optional<word> load = join(host, *source.slice, reserved)) {
        if (reserved != 0) {
          barrier.reserved = host.capacity - *load;  // Releasing this much leaves `*load`.
        } else {
          host.set_load(*load);
        }
      }
      plan.destinations[source.index] = static_cast<std::uint32_t>(host_index);
    }
    return std::move(plan.destinations);
  }

  /// Returns the false-positive rate that the chain stays under until its next merge, if its
  /// imported slices have the occupancy `imported`. Imported slices take no new keys, so the bound
  /// counts their current rates instead of their whole budgets.
  [[nodiscard]] double rate_bound(std::span<const occupancy_stats> imported) const {
    descriptor without_imports = this->describe();
    without_imports.slices.erase(without_imports.slices.begin(),
                                 without_imports.slices.begin() + std::ptrdiff_t(imported_count()));
    return std::min(1.0,
                    error_rate_bound(without_imports) + combined(imported).estimated_error_rate);
  }

  /// Returns how full each imported slice is, and so its current false-positive rate.
  [[nodiscard]] std::vector<occupancy_stats> imported_occupancy() const {
    std::vector<occupancy_stats> result;
    for (const sized_slice<Slice>& slice : slices().first(imported_count())) {
      result.push_back(slice.cells.occupancy().front());
    }
    return result;
  }

 protected:
  using base::growth_, base::slices_, base::slices_mutex_;

  /// Returns the number of imported slices, which is the index of the first slice of the growth
  /// schedule. That index is not stored.
  ///
  /// The schedule starts with a budget of (1 - tightening ratio) * `error_rate()`, and each later
  /// slice has less. So the schedule's first slice is the newest slice that has at least that
  /// budget. An adopted slice (see adoption.hpp) has more, and counts as imported once the chain
  /// has grown.
  [[nodiscard]] std::size_t imported_count() const {
    constexpr double rounding_margin = 1 - 1e-9;
    const double first_budget =
        this->error_rate() * (1 - growth_.tightening_ratio) * rounding_margin;
    std::size_t index = std::max<std::size_t>(slices().size(), 1) - 1;
    while (index != 0 && slices()[index].error_rate < first_budget) --index;
    return index;
  }

 private:
  /// The slice of the other chain that joins a host, and its index there. Null if there is none.
  template <class Other>
  struct join_source {
    const sized_slice<Other>* slice = nullptr;
    std::size_t index = 0;
  };

  /// What a merge will do, worked out before anything changes.
  template <class Other>
  struct merge_plan {
    std::vector<join_source<Other>> joins;  ///< One for each slice of this chain.
    std::vector<sized_slice<Slice>> imports;
    /// The result of `merge`. The entries of joined slices are filled in as they are joined.
    std::vector<std::uint32_t> destinations;
  };

  /// Reserves all free capacity of a concurrent chain's newest slice, until it is destroyed. Other
  /// threads that insert a new key then find the slice full and block in `grow`, so they cannot use
  /// the capacity that a merge counts on. In a plain chain it does nothing.
  struct insert_barrier {
    explicit insert_barrier(sized_slice<Slice>& slice) : newest(slice) {
      if constexpr (access::concurrent) {
        const word old_load = access::update(newest.load, [this](word) { return newest.capacity; });
        reserved = newest.capacity - old_load;
      }
    }
    insert_barrier(const insert_barrier&) = delete;
    insert_barrier& operator=(const insert_barrier&) = delete;
    ~insert_barrier() {
      if constexpr (access::concurrent) newest.release(reserved);
    }

    sized_slice<Slice>& newest;
    word reserved = 0;  ///< The part of `newest.load` that stands for no keys.
  };

  /// Finds a host for each slice of `other`, or else copies the slice for import. Throws
  /// `std::length_error` before a copy that would take the chain past its size limits.
  template <class Other>
  [[nodiscard]] merge_plan<Other> plan_merge(const chain<Other>& other) const {
    const auto sources = other.slices();
    merge_plan<Other> plan;
    plan.joins.resize(slices().size());
    plan.destinations.resize(sources.size());
    std::uint64_t total_bytes = this->size_bytes();
    for (std::size_t i = 0; i < sources.size(); ++i) {
      const sized_slice<Other>& source = sources[i];
      if (source.cells.occupied_cells() == 0) continue;
      if (const std::optional<std::size_t> host = find_host(source, plan)) {
        plan.joins[*host] = {&source, i};
      } else {
        plan.destinations[i] = static_cast<std::uint32_t>(plan.imports.size());
        total_bytes += source.cells.size_bytes();
        check_chain_size(slices().size() + plan.imports.size() + 1, total_bytes, growth_);
        plan.imports.push_back(sized_slice<Slice>::copy_of(source, this->get_allocator()));
      }
    }
    return plan;
  }

  /// Returns the index of a slice that can host `source` and is not a host in `plan` yet.
  ///
  /// Only the best candidate is read in full, so that merging many filters one by one takes linear
  /// time. The candidates are compared by their first words. The best is a slice that has all of
  /// the source's cells already, or else the slice whose union with the source is emptiest.
  template <class Other>
  [[nodiscard]] std::optional<std::size_t> find_host(const sized_slice<Other>& source,
                                                     const merge_plan<Other>& plan) const {
    constexpr std::size_t max_sample_words = 128;
    const std::span<const word> source_words = source.cells.words();
    const std::size_t sample_words = std::min(max_sample_words, source_words.size());
    // Whether the union adds cells to the candidate, and how many cells the union has.
    using join_cost = std::pair<bool, int>;
    std::optional<std::size_t> best;
    join_cost best_cost;
    for (std::size_t index = 0; index < slices().size(); ++index) {
      const Slice& candidate = slices()[index].cells;
      if (plan.joins[index].slice != nullptr || candidate.shape() != source.cells.shape()) continue;
      join_cost cost;
      for (std::size_t i = 0; i < sample_words; ++i) {
        const word before = cell::occupied(access::load(candidate.words()[i]));
        const word after = before | cell::occupied(Other::access_type::load(source_words[i]));
        cost = {cost.first || after != before, cost.second + std::popcount(after)};
      }
      if (!best || cost < best_cost) {
        best = index;
        best_cost = cost;
      }
    }
    if (!best) return best;
    const sized_slice<Slice>& host = slices()[*best];
    // A host that is past its budget can still take a source that adds no cell.
    const std::uint64_t max_cells = std::max(host.cells.occupied_cells(), host.cell_budget());
    return host.cells.occupied_cells_with(source.cells) <= max_cells ? best : std::nullopt;
  }

  /// Throws `std::length_error` if the false-positive rate could pass the limit after `plan` and
  /// any later inserts. `requested_rate` is the higher `error_rate()` of the two chains.
  template <class Other>
  void check_rate(const merge_plan<Other>& plan, double requested_rate,
                  std::optional<max_error_rate> rate_limit) const {
    // Each slice is kept within its error budget. So if the sum of all budgets is low enough, no
    // cell has to be read.
    double budgets = rate_bound({});
    for (const sized_slice<Slice>& slice : slices().first(imported_count())) {
      budgets += slice.error_rate;
    }
    for (const sized_slice<Slice>& slice : plan.imports) budgets += slice.error_rate;
    budgets = std::min(budgets, 1.0);
    if (budgets <= (rate_limit ? rate_limit->value : requested_rate)) {
      return check_merged_rate(budgets, requested_rate, rate_limit);  // Validates `rate_limit`.
    }

    // Otherwise the bound uses the occupancy that the old and new imported slices will really have.
    std::vector<occupancy_stats> imported = imported_occupancy();
    for (std::size_t i = 0; i < imported.size(); ++i) {
      if (plan.joins[i].slice == nullptr) continue;
      const Slice& host = slices()[i].cells;
      imported[i] =
          occupancy_stats_of(host.shape(), host.occupied_cells_with(plan.joins[i].slice->cells),
                             [](const geometry& shape, double keys) {
                               return Slice::layout_type::error_rate(shape, keys);
                             });
    }
    for (const sized_slice<Slice>& slice : plan.imports) {
      imported.push_back(slice.cells.occupancy().front());
    }
    check_merged_rate(rate_bound(imported), requested_rate, rate_limit);
  }

  /// Merges the cells of `source` into `host`. Returns the load that `host` should then have, or
  /// nothing if the load stays. `reserved` is the part of the host's load that an `insert_barrier`
  /// holds.
  template <class Other>
  [[nodiscard]] static std::optional<word> join(sized_slice<Slice>& host,
                                                const sized_slice<Other>& source, word reserved) {
    const std::uint64_t occupied_before = host.cells.occupied_cells();
    host.cells.merge(source.cells);
    const std::uint64_t occupied_after = host.cells.occupied_cells();
    if constexpr (counting_cell<cell>) {
      return occupied_after;  // A counting slice's load is its occupied cells.
    } else {
      if (occupied_after == occupied_before) return std::nullopt;
      // The sum of both loads counts common keys twice, so the estimate from the cells caps it.
      const word load = access::load(host.load);
      const word host_keys = load - std::min(load, reserved);
      const auto estimate = static_cast<std::uint64_t>(std::ceil(host.cells.estimated_size()));
      return std::min({host.capacity, host_keys + source.describe().load, estimate});
    }
  }
};

}  // namespace bloomery::detail
